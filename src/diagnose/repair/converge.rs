//! Changes the cluster's inputs until it renders bootstrap's name, waits for the nodes, and puts the change back.

use itertools::Itertools;

use super::plan::{self, Step};
use super::script::{Script, file_of, named};
use super::{Stuck, effect_in_words, patch};
use crate::diagnose::cause::WayBack;
use crate::diagnosis::{Checksum, Effect, Repair, Way};
use crate::evidence::{Config, Side};
use crate::mco::effect::Impact;
use crate::mco::kind::{Kind, ObjectRef};
use crate::mco::render::{Input, pools};
use crate::words::{shell_word, some_of};

const RENDER_MINUTES: u32 = 10;
const NODE_MINUTES: u32 = 60;

/// The changes after which the cluster renders `wanted`, where today it renders `target`.
pub fn steps(way_back: &WayBack, wanted: &Config, target: &Config) -> Option<Vec<Step>> {
    // Without this, the objects at hand are not all that the cluster renders from today.
    let today = way_back
        .bench
        .model
        .render(&way_back.bench.today, Side::Cluster)
        .ok()?;
    if wanted.checksum != Checksum::Ok || today.spec != *target.spec() {
        return None;
    }
    plan::smallest(way_back, wanted.spec())
}

pub fn repair(stuck: &Stuck, way_back: &WayBack, steps: &[Step]) -> Option<Repair> {
    // A config that was lost on its way into the cluster is wanted, and stays.
    let is_lost = |step: &&Step| {
        matches!(step, Step::Create(..))
            && stuck
                .pool
                .causes
                .iter()
                .any(|cause| cause.object == *step.object())
    };
    let (lost, mut put_back): (Vec<_>, Vec<_>) = steps.iter().partition(is_lost);
    let impact = if lost.is_empty() {
        stuck.to_target.clone()?
    } else {
        step_with(stuck, way_back, &lost)?
    };
    let mut script = Script::new(stuck);
    let (effect, ending) = if put_back.is_empty() {
        (
            Effect::None,
            "The nodes already run that config.".to_owned(),
        )
    } else if impact.effect == Effect::Refused {
        put_back.clear();
        (
            Effect::None,
            format!(
                "The change is saved in {} and is not put back, because {}.",
                script.folder, impact.reason
            ),
        )
    } else {
        (
            impact.effect,
            format!(
                "Then your change is put back as an ordinary update. {}",
                effect_in_words(&impact)
            ),
        )
    };

    script.check_cluster(stuck);
    let mut complete = Some(());
    script.once("converged", |script| complete = undo(script, stuck, steps));
    complete?;
    if !put_back.is_empty() {
        script.once("put-back", |script| {
            put_back.iter().for_each(|step| redo(script, step))
        });
    }
    script.say("Done. Run bootdrift diff on the cluster again to see how the pool stands.");

    let doing = some_of(&steps.iter().map(in_words).collect_vec(), 5);
    let others = if steps
        .iter()
        .any(|step| reaches_other_pools(stuck, way_back, step))
    {
        " Other pools get these changes too."
    } else {
        ""
    };
    Some(Repair {
        way: Way::Converge,
        verified: true,
        effect,
        summary: format!(
            "After {doing}, the cluster renders the config that the nodes wait for. {ending}{others}"
        ),
        commands: script.commands(),
    })
}

/// The step to what the cluster renders once it has the `lost` objects as well.
fn step_with(stuck: &Stuck, way_back: &WayBack, lost: &[&Step]) -> Option<Impact> {
    let mut objects = way_back.bench.today.clone();
    for step in lost {
        if let Step::Create(object, manifest) = step {
            objects.put(object.kind, manifest.clone());
        }
    }
    let rendering = way_back.bench.model.render(&objects, Side::Cluster).ok()?;
    Some(super::step(stuck.evidence, stuck.wanted, &rendering.spec))
}

/// Saves everything before it changes anything.
fn undo(script: &mut Script, stuck: &Stuck, steps: &[Step]) -> Option<()> {
    let mut changes = Vec::new();
    for step in steps {
        let object = step.object();
        let bootstraps = format!("bootstrap-{}", file_of(object));
        if !matches!(step, Step::Create(..)) {
            script.save(object, &file_of(object));
        }
        changes.push(match step {
            Step::Delete(_) => format!(
                "oc delete {} --ignore-not-found --timeout=5m",
                named(object)
            ),
            Step::Change(_, [before, after]) if let Some(flags) = patch::flags(before, after) => {
                format!("oc patch {} {flags}", named(object))
            }
            Step::Change(..) => {
                fetch_bootstraps(script, stuck, object, &bootstraps)?;
                format!("oc replace -f {}", script.file(&bootstraps))
            }
            Step::Create(..) => {
                fetch_bootstraps(script, stuck, object, &bootstraps)?;
                format!(
                    "oc get {} -o name 2>/dev/null || oc create -f {}",
                    named(object),
                    script.file(&bootstraps)
                )
            }
        });
    }
    changes.into_iter().for_each(|change| script.line(change));
    let (pool, name) = (&stuck.pool.name, &stuck.wanted.name);
    script.wait(pool, "spec.configuration.name", name, RENDER_MINUTES);
    script.wait(pool, "status.configuration.name", name, NODE_MINUTES);
    Some(())
}

/// Bootstrap's own copy of an object, for one whose secrets no command may hold.
pub fn fetch_bootstraps(
    script: &mut Script,
    stuck: &Stuck,
    object: &ObjectRef,
    file: &str,
) -> Option<()> {
    let copy = stuck
        .evidence
        .named(Side::Bootstrap, object.kind, &object.name)?;
    let what = format!(
        "--object {}",
        shell_word(&format!("{}/{}", object.kind.resource(), object.name))
    );
    script.restore(stuck, &what, &copy.value, file)
}

fn redo(script: &mut Script, step: &Step) {
    let file = file_of(step.object());
    match step {
        Step::Delete(object) => script.create(object, &file),
        Step::Change(..) => script.line(format!("oc replace -f {}", script.file(&file))),
        Step::Create(object, _) => script.line(format!(
            "oc delete {} --ignore-not-found --timeout=5m",
            named(object)
        )),
    }
}

fn in_words(step: &Step) -> String {
    match step {
        Step::Delete(object) => format!("deleting {object}"),
        Step::Create(object, _) => format!("creating {object}"),
        Step::Change(object, _) => format!("changing {object}"),
    }
}

fn reaches_other_pools(stuck: &Stuck, way_back: &WayBack, step: &Step) -> bool {
    let kind = step.object().kind;
    let is_cluster_wide = Input::find(kind).is_some() && !pools::OWNERS.contains(&kind);
    let others = way_back
        .bench
        .today
        .all(Kind::POOL)
        .filter(|pool| pool["metadata"]["name"] != *stuck.pool.name);
    let selected = |pool| {
        way_back
            .bench
            .today
            .get(step.object())
            .is_some_and(|object| pools::selects(pool, object))
    };
    others
        .into_iter()
        .any(|pool| is_cluster_wide || selected(pool))
}

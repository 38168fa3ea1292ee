//! Changes the cluster's inputs until it renders bootstrap's name, waits for the nodes, and puts the change back.

use itertools::Itertools;

use super::blockers::Blockers;
use super::converge_script::Converge;
use super::plan::{self, Step};
use super::script::Script;
use super::{FORCE_FILE_FIRST, Stuck, effect_in_words, summary};
use crate::diagnose::cause::WayBack;
use crate::diagnose::obstacles::{self, MastersMissing, Obstacle};
use crate::diagnosis::{Checksum, Effect, Repair, Way};
use crate::evidence::{Config, Side};
use common::words::some_of;
use mco::effect::Impact;
use mco::kind::{Kind, ObjectRef};
use mco::render::{Input, pools};

/// The changes after which the cluster renders `wanted`, where today it renders `target`.
pub fn steps(way_back: &WayBack, wanted: &Config, target: &Config) -> Option<Vec<Step>> {
    let today = way_back
        .bench
        .model
        .render(&way_back.bench.today, Side::Cluster)
        .ok()?;
    if wanted.checksum != Checksum::Ok {
        return None;
    }
    // Someone has already undone the change, and the controller has not followed.
    if today.spec == *wanted.spec() {
        return Some(Vec::new());
    }
    // Without this, the objects at hand are not all that the cluster renders from today.
    if today.spec != *target.spec() {
        return None;
    }
    plan::smallest(way_back, wanted.spec())
}

pub fn repair(stuck: &Stuck, way_back: &WayBack, steps: &[Step]) -> Option<Repair> {
    let blockers = Blockers::of(stuck, steps);
    if steps.is_empty() && blockers.is_none() {
        return None;
    }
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

    let converge = Converge {
        stuck,
        steps,
        blockers: &blockers,
        put_back: &put_back,
        effect,
    };
    converge.write(&mut script)?;

    let mut sentences = vec![opening(&converge)];
    sentences.extend(on_blockers(&blockers, &script.folder));
    sentences.push(ending);
    sentences.extend(on_missing_masters(stuck, effect));
    let reaches_others = |step| reaches_other_pools(stuck, way_back, step);
    if steps.iter().any(reaches_others) {
        sentences.push("Other pools get these changes too.".into());
    }
    sentences.push(FORCE_FILE_FIRST.into());
    let against = against(stuck, &blockers, effect);
    Some(Repair {
        way: Way::Converge,
        verified: against.is_empty(),
        effect: effect.max(early_update(stuck).map_or(Effect::None, |(_, effect)| effect)),
        summary: summary(&against, &sentences.join(" ")),
        commands: script.commands(),
    })
}

fn opening(converge: &Converge) -> String {
    let doing = some_of(&converge.steps.iter().map(in_words).collect_vec(), 5);
    let mut opening = match converge.steps {
        [] => "The cluster's inputs already give the config that the nodes wait for.".to_owned(),
        _ => format!("After {doing}, the cluster renders the config that the nodes wait for."),
    };
    if let Some(minutes) = converge.slow_render_minutes() {
        opening += &format!(
            " That can take {minutes} minutes, because the operator is slow to read this change while a pool is degraded."
        );
    }
    opening
}

fn on_blockers(blockers: &Blockers, folder: &str) -> Vec<String> {
    let mut sentences = Vec::new();
    if blockers.refuses_step_back {
        sentences.push(
            "The controller refuses the step back from its own rendered config, so the block deletes that one. No node uses it."
                .to_owned(),
        );
    }
    if !blockers.removable.is_empty() {
        sentences.push(format!(
            "A failed object stops all rendering of the pool, so the block saves it in {folder}, deletes it, and does not put it back: {}.",
            titles(&blockers.removable)
        ));
    }
    sentences
}

fn on_missing_masters(stuck: &Stuck, effect: Effect) -> Option<String> {
    let MastersMissing { joined, planned } =
        obstacles::masters_missing(stuck.evidence, stuck.facts)?;
    obstacles::is_disruptive(effect).then(|| {
        format!(
            "Only {joined} of {planned} masters have joined, so the block waits for all before it puts the change back. They can join once the pool has completed."
        )
    })
}

/// Why it would hang or do harm, in sentences.
fn against(stuck: &Stuck, blockers: &Blockers, effect: Effect) -> Vec<String> {
    let Stuck {
        evidence, facts, ..
    } = stuck;
    let mut found = obstacles::to_completing(evidence, facts);
    if obstacles::is_disruptive(effect) {
        found.extend(obstacles::many_at_once(evidence, facts));
    }
    let mut sentences = found.iter().map(ToString::to_string).collect_vec();
    if !blockers.lasting.is_empty() {
        sentences.push(format!(
            "The controller renders nothing for this pool until this is fixed: {}. Fix it first, and run `bootdrift diff` again.",
            titles(&blockers.lasting)
        ));
    }
    if let Some((node, effect)) = early_update(stuck) {
        let told = format!("{node} was already told to update to the cluster's own config");
        let missing = obstacles::masters_missing(evidence, facts).map(Obstacle::MastersMissing);
        if blockers.refuses_step_back || effect == Effect::Refused {
            sentences.push(format!("{told}, and that step is refused."));
        } else if let Some(missing) = missing.filter(|_| obstacles::is_disruptive(effect)) {
            sentences.push(format!("{told}. {missing}"));
        }
    }
    sentences
}

/// A node that goes to the cluster's config as soon as it finds its own, and what it goes through.
fn early_update<'a>(stuck: &Stuck<'a>) -> Option<(&'a str, Effect)> {
    let target = stuck.target?.name.as_str();
    let mut nodes = stuck.facts.nodes.iter();
    let node = nodes.find(|node| node.awaits.is_some() && node.desired() == Some(target))?;
    Some((node.name, stuck.to_target.as_ref()?.effect))
}

fn titles(objects: &[ObjectRef]) -> String {
    some_of(&objects.iter().map(ToString::to_string).collect_vec(), 5)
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

//! Changes the cluster's inputs until it renders bootstrap's name, waits for the nodes, and applies the user's change again.

use itertools::Itertools;

use super::blockers::Blockers;
use super::converge_script::Converge;
use super::script::Script;
use super::steps::{self, RepairStep};
use super::{FORCE_FILE_FIRST, StuckPool, effect_in_words, summary};
use crate::diagnose::cause::RevertPlan;
use crate::diagnose::cluster::daemon_of;
use crate::diagnose::obstacles::{self, MastersMissing, Obstacle};
use crate::diagnosis::{Checksum, Effect, Repair, Way};
use crate::evidence::Config;
use common::words::some_of;
use mco::api::Resource;
use mco::effect::Impact;
use mco::kind::{Kind, ObjectRef};
use mco::render::{Input, pools};

/// The changes after which the cluster renders `wanted`, instead of `target`.
fn needed_steps(plan: &RevertPlan, wanted: &Config, target: &Config) -> Option<Vec<RepairStep>> {
    let today = plan.replay.render_cluster(&plan.replay.today)?;
    if wanted.checksum != Checksum::Ok {
        return None;
    }
    // Someone has already undone the change, and the controller has not rendered again.
    if today.spec == *wanted.spec() {
        return Some(Vec::new());
    }
    // If these differ, the input does not include everything that the cluster renders from.
    if today.spec != *target.spec() {
        return None;
    }
    steps::smallest(plan, wanted.spec())
}

pub fn repair(stuck: &StuckPool, plan: &RevertPlan) -> Option<Repair> {
    let steps = &needed_steps(plan, stuck.wanted, stuck.target?)?;
    let blockers = Blockers::of(stuck, steps);
    if steps.is_empty() && blockers.is_empty() {
        return None;
    }
    // An object that bootstrap had and the cluster never got is wanted, so it stays.
    let is_lost = |step: &&RepairStep| {
        let mut causes = stuck.pool.causes.iter();
        matches!(step, RepairStep::Create(..)) && causes.any(|it| it.object == *step.object())
    };
    let (lost, mut reapplied): (Vec<_>, Vec<_>) = steps.iter().partition(is_lost);
    let impact = if lost.is_empty() {
        stuck.to_target.clone()?
    } else {
        impact_with(stuck, plan, &lost)?
    };
    let mut script = Script::new(stuck);
    let (effect, ending) = if reapplied.is_empty() {
        (Effect::None, "The nodes already run that config.".into())
    } else if impact.effect == Effect::Refused {
        reapplied.clear();
        let (folder, reason) = (&script.folder, &impact.reason);
        let ending =
            format!("Your change is saved in {folder}. It is not applied again, because {reason}.");
        (Effect::None, ending)
    } else {
        let words = effect_in_words(&impact);
        let ending = format!("Then your change is applied again as a normal update. {words}");
        (impact.effect, ending)
    };

    let converge = Converge {
        stuck,
        steps,
        blockers: &blockers,
        reapplied: &reapplied,
        effect,
    };
    converge.write(&mut script)?;

    let mut sentences = vec![opening(&converge)];
    sentences.extend(on_blockers(&blockers, &script.folder));
    sentences.push(ending);
    sentences.extend(on_missing_masters(stuck, effect));
    let reaches_others = |step| reaches_other_pools(stuck, plan, step);
    if steps.iter().any(reaches_others) {
        sentences.push("Other pools get these changes too.".into());
    }
    sentences.push(FORCE_FILE_FIRST.into());
    let warnings = warnings(stuck, &blockers, effect);
    Some(Repair {
        way: Way::Converge,
        verified: warnings.is_empty(),
        effect: effect.max(early_update(stuck).map_or(Effect::None, |(_, effect)| effect)),
        summary: summary(&warnings, &sentences.join(" ")),
        commands: script.commands(),
    })
}

fn opening(converge: &Converge) -> String {
    let changes = some_of(&converge.steps.iter().map(in_words).collect_vec(), 5);
    let mut opening = match converge.steps {
        [] => "The cluster's inputs already give the config that the nodes wait for.".to_owned(),
        _ => format!("After {changes}, the cluster renders the config that the nodes wait for."),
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
            "The controller refuses the update back from its own rendered config, so the commands delete that config. No node uses it."
                .to_owned(),
        );
    }
    if !blockers.removable.is_empty() {
        sentences.push(format!(
            "A failed object stops all rendering for the pool. The commands save it in {folder} and delete it, and do not create it again: {}.",
            titles(&blockers.removable)
        ));
    }
    sentences
}

fn on_missing_masters(stuck: &StuckPool, effect: Effect) -> Option<String> {
    let MastersMissing { joined, planned } =
        obstacles::masters_missing(stuck.evidence, stuck.facts)?;
    obstacles::is_disruptive(effect).then(|| {
        format!(
            "Only {joined} of {planned} masters have joined, so the commands wait for all of them before they apply your change again. The others can join when the pool is updated."
        )
    })
}

/// Why the repair would hang or do harm.
fn warnings(stuck: &StuckPool, blockers: &Blockers, effect: Effect) -> Vec<String> {
    let (evidence, facts) = (stuck.evidence, stuck.facts);
    let mut found = obstacles::to_completing(evidence, facts);
    if obstacles::is_disruptive(effect) {
        found.extend(obstacles::many_at_once(evidence, facts));
    }
    let mut sentences = found.iter().map(ToString::to_string).collect_vec();
    if !blockers.need_fixing.is_empty() {
        sentences.push(format!(
            "The controller renders nothing for this pool until this is fixed: {}. Fix it first, and run `bootdrift diff` again.",
            titles(&blockers.need_fixing)
        ));
    }
    if let Some((node, effect)) = early_update(stuck) {
        let told = format!("{node} was already told to update to the cluster's own config");
        let missing = obstacles::masters_missing(evidence, facts).map(Obstacle::MastersMissing);
        if blockers.refuses_step_back || effect == Effect::Refused {
            sentences.push(format!("{told}, and that update is refused."));
        } else if let Some(missing) = missing.filter(|_| obstacles::is_disruptive(effect)) {
            sentences.push(format!("{told}. {missing}"));
        }
    }
    sentences
}

/// A node that updates to the cluster's config as soon as it finds its own, and the effect of that update.
fn early_update<'a>(stuck: &StuckPool<'a>) -> Option<(&'a str, Effect)> {
    let target = stuck.target?.name.as_str();
    let mut nodes = stuck.facts.nodes.iter();
    let node = nodes.find(|node| node.awaits.is_some() && node.desired() == Some(target))?;
    Some((node.name, stuck.to_target.as_ref()?.effect))
}

fn titles(objects: &[ObjectRef]) -> String {
    some_of(&objects.iter().map(ToString::to_string).collect_vec(), 5)
}

/// The effect of the update to the config that the cluster renders when it also has the `lost` objects.
fn impact_with(stuck: &StuckPool, plan: &RevertPlan, lost: &[&RepairStep]) -> Option<Impact> {
    let mut objects = plan.replay.today.clone();
    for step in lost {
        if let RepairStep::Create(object, manifest) = step {
            objects.put(object.kind, manifest.clone());
        }
    }
    let rendering = plan.replay.render_cluster(&objects)?;
    Some(daemon_of(stuck.evidence).assess(stuck.wanted.spec(), &rendering.spec))
}

fn in_words(step: &RepairStep) -> String {
    match step {
        RepairStep::Delete(object) => format!("deleting {object}"),
        RepairStep::Create(object, _) => format!("creating {object}"),
        RepairStep::Change(object, _) => format!("changing {object}"),
    }
}

fn reaches_other_pools(stuck: &StuckPool, plan: &RevertPlan, step: &RepairStep) -> bool {
    let kind = step.object().kind;
    let is_cluster_wide = Input::find(kind).is_some() && !pools::OWNERS.contains(&kind);
    let today = &plan.replay.today;
    let object = today.get(step.object());
    let mut others = today
        .all(Kind::POOL)
        .filter(|it| it.name() != stuck.pool.name);
    others.any(|pool| is_cluster_wide || object.is_some_and(|it| pools::selects(pool, it)))
}

//! The ways out of a drifted install, each checked here and given as commands. Nothing here runs them.

mod blockers;
mod converge;
mod converge_script;
mod guards;
mod patch;
mod plan;
mod reinstall;
mod restore;
mod script;

use itertools::Itertools;
use serde_json::Value;

use super::cause::WayBack;
use super::pools::PoolFacts;
use crate::diagnosis::{Effect, Origin, Pool, Verdict, Way};
use crate::evidence::{Config, Evidence, Side};
use common::json::Json;
use mco::effect::Impact;
use mco::kind::Kind;
use mco::render::pools;

/// A pool whose nodes wait for a config that the cluster never rendered.
struct Stuck<'a> {
    evidence: &'a Evidence,
    pool: &'a Pool,
    facts: &'a PoolFacts<'a>,
    /// The config that they wait for.
    wanted: &'a Config,
    /// The config that the cluster renders today, if it is at hand.
    target: Option<&'a Config>,
    /// What the nodes go through from the one to the other.
    to_target: Option<Impact>,
}

/// Fills in the pool's repairs, and what each cause's remedy says about this cluster.
pub fn advise(
    evidence: &Evidence,
    facts: &PoolFacts,
    pool: &mut Pool,
    bootstrap: Option<&Config>,
    way_back: Option<WayBack>,
) {
    if let Some(wanted) = bootstrap.filter(|_| pool.verdict == Verdict::Drift && pool.decisive) {
        let target = target(evidence, &pool.name);
        let (steps, to_target) = rayon::join(
            || converge::steps(way_back.as_ref()?, wanted, target?),
            || target.map(|target| step(evidence, wanted, target.spec())),
        );
        let stuck = Stuck {
            evidence,
            pool,
            facts,
            wanted,
            target,
            to_target,
        };
        let converge = way_back
            .as_ref()
            .zip(steps)
            .and_then(|(way_back, steps)| converge::repair(&stuck, way_back, &steps));
        let mut repairs: Vec<_> = [converge, restore::repair(&stuck), reinstall::repair(&stuck)]
            .into_iter()
            .flatten()
            .collect();
        repairs.sort_by_key(|repair| (repair.commands.is_empty(), !repair.verified));
        pool.repairs = repairs;
    }
    let best = pool
        .repairs
        .iter()
        .find(|repair| repair.way != Way::Reinstall && !repair.commands.is_empty());
    let advice = match best {
        _ if !pool.decisive => {
            "Nothing: the cluster serves this pool's nodes its own render.".to_owned()
        }
        Some(repair) if repair.verified => format!("Use the repair `{}`.", repair.way),
        Some(repair) => format!(
            "No repair in place is verified. Read what `{}` says before you use it.",
            repair.way
        ),
        None => "No repair in place can be checked with the evidence at hand.".to_owned(),
    };
    for cause in &mut pool.causes {
        let object = evidence.named(Side::Cluster, cause.object.kind, &cause.object.name);
        let keeper = object
            .filter(|_| cause.object.kind == Kind::MACHINE_CONFIG)
            .and_then(|object| pools::keeper(&object.value));
        cause.remedy.this_cluster = match keeper {
            Some(keeper) => format!(
                "{advice} Do not delete or edit {}: {keeper} would put it back.",
                cause.object
            ),
            None => advice.clone(),
        };
    }
}

/// The pool's own choice, or without the pool, the newest.
fn target<'a>(evidence: &'a Evidence, pool: &str) -> Option<&'a Config> {
    let mut rendered = evidence
        .configs
        .iter()
        .filter(|config| config.origin == Origin::Cluster && config.pool() == pool);
    match evidence
        .named(Side::Cluster, Kind::POOL, pool)
        .map(|pool| pool.value.text("spec.configuration.name"))
    {
        Some(name) if !name.is_empty() => rendered.find(|config| config.name == name),
        _ => rendered.max_by_key(|config| config.created()),
    }
}

/// What the nodes go through from the config that they wait for to `spec`.
fn step(evidence: &Evidence, wanted: &Config, spec: &Value) -> Impact {
    super::cluster::daemon_of(evidence).assess(wanted.spec(), spec)
}

/// A repair's summary, which opens with whatever speaks against it.
fn summary(against: &[String], what_it_does: &str) -> String {
    if against.is_empty() {
        return what_it_does.to_owned();
    }
    format!(
        "Do not paste this yet. {} {what_it_does}",
        against.iter().join(" ")
    )
}

/// What a block does about the force file, for the repair's summary.
const FORCE_FILE_FIRST: &str =
    "The block first removes /run/machine-config-daemon-force from each node that has it.";

/// The end of a repair's summary.
fn effect_in_words(impact: &Impact) -> String {
    match impact.effect {
        Effect::None => "The nodes take that step without a reload, a drain or a reboot.".into(),
        _ => format!("In that step {}.", impact.reason),
    }
}

//! The repairs for a drifted install. Each is checked here and printed as commands. Nothing here runs them.

mod blockers;
mod converge;
mod converge_script;
mod guards;
mod patch;
mod reinstall;
mod restore;
mod script;
mod steps;

use super::cause::RevertPlan;
use super::cluster::daemon_of;
use super::pools::PoolFacts;
use super::safeguards::{FORCE_FILE_FIRST, effect_in_words, summary};
use crate::diagnosis::{Origin, Pool, Verdict, Way};
use crate::evidence::{Config, Evidence, Side};
use mco::api;
use mco::effect::Impact;
use mco::kind::Kind;
use mco::render::pools;

/// A pool whose nodes wait for a config that the cluster never rendered.
struct StuckPool<'a> {
    evidence: &'a Evidence,
    pool: &'a Pool,
    facts: &'a PoolFacts<'a>,
    /// The config that they wait for.
    wanted: &'a Config,
    /// The config that the cluster renders today, if the input includes it.
    target: Option<&'a Config>,
    /// The effect of the update from `wanted` to `target`.
    to_target: Option<Impact>,
}

/// Fills in the pool's repairs, and what each cause's remedy says about this cluster.
pub fn advise(
    evidence: &Evidence,
    facts: &PoolFacts,
    pool: &mut Pool,
    bootstrap: Option<&Config>,
    plan: Option<RevertPlan>,
) {
    if let Some(wanted) = bootstrap.filter(|_| pool.verdict == Verdict::Drift && pool.decisive) {
        let target = target(evidence, &pool.name);
        let stuck = StuckPool {
            evidence,
            pool,
            facts,
            wanted,
            target,
            to_target: target
                .map(|target| daemon_of(evidence).assess(wanted.spec(), target.spec())),
        };
        let converge = plan.and_then(|plan| converge::repair(&stuck, &plan));
        let all = [
            converge,
            Some(restore::repair(&stuck)),
            reinstall::repair(&stuck),
        ];
        let mut repairs: Vec<_> = all.into_iter().flatten().collect();
        repairs.sort_by_key(|repair| (repair.commands.is_empty(), !repair.verified));
        pool.repairs = repairs;
    }
    let mut in_place = pool.repairs.iter().filter(|it| it.way != Way::Reinstall);
    let best = in_place.find(|repair| !repair.commands.is_empty());
    let advice = match best {
        _ if !pool.decisive => {
            "Nothing to do. This pool's nodes get their config from the cluster.".to_owned()
        }
        Some(repair) if repair.verified => format!("Use the repair `{}`.", repair.way),
        Some(repair) => format!(
            "No repair of the running cluster is verified. Read the notes on `{}` before you use it.",
            repair.way
        ),
        None => "The input is not enough to check a repair of the running cluster.".to_owned(),
    };
    for cause in &mut pool.causes {
        let object = evidence.named(Side::Cluster, cause.object.kind, &cause.object.name);
        let manager = object
            .filter(|_| cause.object.kind == Kind::MACHINE_CONFIG)
            .and_then(|object| pools::managed_by(&object.value));
        cause.remedy.this_cluster = match manager {
            Some(manager) => format!(
                "{advice} Do not delete or edit {}: {manager} would revert your change.",
                cause.object
            ),
            None => advice.clone(),
        };
    }
}

/// The config that the pool names as its target. Without the pool, the newest config.
fn target<'a>(evidence: &'a Evidence, pool: &str) -> Option<&'a Config> {
    let is_own = |config: &&Config| config.origin == Origin::Cluster && config.pool() == pool;
    let mut rendered = evidence.configs.iter().filter(is_own);
    let object = evidence.named(Side::Cluster, Kind::POOL, pool);
    match object.map(|pool| api::Pool(&pool.value).target_config()) {
        Some(name) if !name.is_empty() => rendered.find(|config| config.name == name),
        _ => rendered.max_by_key(|config| config.created()),
    }
}

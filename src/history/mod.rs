//! Each pool's rendered configs over time, and the reboots that really happened.
//!
//! `targets` puts a pool's configs in order, and `step` explains each change. `reboots` does not depend on them: a
//! render is not a reboot.

mod pruning;
mod reboots;
mod scope;
mod step;
mod summary;
mod targets;
mod versions;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

pub use reboots::{Reach, Reboot};
pub use scope::{Scope, Since};
pub use step::Step;

use crate::diagnose::{self, cluster::daemon_of};
use crate::diagnosis::{Cluster, Diagnosis, Finding, Input, Severity};
use crate::evidence::{Evidence, Side};
use crate::redact::Redacted;
use crate::rollout;
use common::json::{Json, is_blank};
use mco::api::Pool;
use mco::kind::{Kind, ObjectRef};
use targets::Target;

#[derive(Serialize)]
pub struct History {
    pub schema: u32,
    pub cluster: Cluster,
    pub summary: String,
    /// The time that `--since` stands for.
    pub since: Option<Timestamp>,
    pub pools: Vec<PoolHistory>,
    /// Those that are on record, oldest first.
    pub reboots: Vec<Reboot>,
    /// How far back the records of reboots reach.
    pub reboot_sources: Vec<Reach>,
    pub findings: Vec<Finding>,
    pub inputs: Vec<Input>,
}

#[derive(Serialize)]
pub struct PoolHistory {
    pub name: String,
    /// Oldest first.
    pub steps: Vec<Step>,
}

pub fn history(evidence: &Redacted, scope: Scope) -> Result<History> {
    let reboots = reboots::all(evidence);
    let since = scope.start(evidence)?;
    let names = scope.pools(evidence, &reboots)?.into_iter();
    let pools: Vec<_> = names
        .map(|name| of_pool(evidence, name, &reboots, scope.node, since))
        .collect();
    let mut findings: Vec<_> = pools
        .iter()
        .flat_map(|pool| pruning::missing_configs(evidence, &pool.name))
        .collect();
    findings.extend(todays_policies(evidence));
    let is_wanted = |it: &&Reboot| scope.has_reboot(evidence, it) && Some(it.time) >= since;
    let mut history = History {
        schema: Diagnosis::SCHEMA,
        cluster: diagnose::cluster::describe(evidence),
        summary: String::new(),
        since,
        pools,
        reboots: reboots.iter().filter(is_wanted).cloned().collect(),
        reboot_sources: reboots::reach(evidence, &scope.nodes(evidence, &reboots)),
        findings,
        inputs: evidence.inputs.clone(),
    };
    history.summary = summary::of(&history);
    Ok(history)
}

fn of_pool(
    evidence: &Redacted,
    name: String,
    reboots: &[Reboot],
    only_node: Option<&str>,
    since: Option<Timestamp>,
) -> PoolHistory {
    let pool = evidence.named(Side::Cluster, Kind::POOL, &name);
    let pool = Pool(pool.map_or(&Value::Null, |it| &it.value));
    let targets = targets::of(evidence, pool, &rollout::rendered(evidence, &name), reboots);
    let rebooted = rebooted_nodes(&targets, reboots, only_node);
    // A step whose time is not known may be recent.
    let is_recent = |at: &usize| targets[*at].time.is_none_or(|time| Some(time) >= since);
    let recent = (0..targets.len()).into_par_iter().filter(is_recent);
    let steps = recent.map(|at| Step {
        rebooted: rebooted[at].clone(),
        ..step::at(evidence, pool, &targets, at)
    });
    PoolHistory {
        steps: steps.collect(),
        name,
    }
}

/// For each target, the nodes that rebooted into it.
fn rebooted_nodes(targets: &[Target], reboots: &[Reboot], only: Option<&str>) -> Vec<Vec<String>> {
    let mut nodes = vec![Vec::new(); targets.len()];
    for reboot in reboots
        .iter()
        .filter(|it| only.is_none_or(|only| it.node == only))
    {
        let had_begun = |at: usize| {
            let known = targets[..=at].iter().rev().find_map(|target| target.time);
            known <= Some(reboot.time)
        };
        let is_its = |at: &usize| reboot.config.as_ref() == Some(&targets[*at].config.name);
        let at = (0..targets.len()).filter(is_its).rfind(|at| had_begun(*at));
        if let Some(at) = at.filter(|at| !nodes[*at].contains(&reboot.node)) {
            nodes[at].push(reboot.node.clone());
        }
    }
    nodes
}

fn todays_policies(evidence: &Evidence) -> Option<Finding> {
    let configuration = daemon_of(evidence).configuration?;
    (!is_blank(configuration.at("spec.nodeDisruptionPolicy"))).then(|| {
        Finding::new(
            Severity::Note,
            "policies",
            ObjectRef::to(Kind::MACHINE_CONFIGURATION, configuration),
            "The effects shown use today's node disruption policies. A change that is older than a policy caused more disruption than shown.",
            "",
        )
    })
}

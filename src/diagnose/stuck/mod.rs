//! Why a running pool is stuck, and the repairs for it. The checks have found what is wrong; this adds to their findings.
//!
//! ```text
//! culprit (which source, which field) ─ outlook (the render without it) ─ remove ─ retarget
//! ```
//!
//! `restore` brings back a deleted config. The repair for an edited file is with the check `on-disk`.

mod culprit;
mod outlook;
mod remove;
mod restore;
mod retarget;

use itertools::Itertools;

use super::checks;
use super::pools::{NodeFacts, PoolFacts};
use crate::evidence::Evidence;
use crate::finding::{Finding, Repair, Severity};
use crate::messages::Fault;
use common::words::some_of;
use culprit::{Culprit, Search, Symptom};
use mco::api::{Annotation, Pool};
use outlook::Cluster;
use remove::Removal;

/// Each search renders the pool. A cluster with more kinds of failure than this has another problem.
const MOST_SEARCHES: usize = 12;

pub fn explain(evidence: &Evidence, pools: &[PoolFacts], findings: &mut [Finding]) {
    let cluster = std::cell::LazyCell::new(|| Cluster::of(evidence, pools));
    let mut released = Vec::new();
    let is_open = |it: &&mut Finding| it.severity != Severity::Note && it.repairs.is_empty();
    let mut searches = 0;
    for finding in findings.iter_mut().filter(is_open) {
        // A pool that never finished a rollout is still installing, and has the repairs for drift.
        let is_its = |pool: &&PoolFacts| finding.pools.contains(&pool.name) && pool.has_run();
        let Some(pool) = pools.iter().find(is_its) else {
            continue;
        };
        let is_named = |node: &&NodeFacts| finding.nodes.iter().any(|name| name == node.name);
        let nodes = pool.nodes.iter().filter(is_named).collect_vec();
        let is_one_of = |faults: &[Fault]| faults.iter().any(|it| it.class() == finding.class);
        if checks::is_deleted(finding) {
            of_deleted_config(finding, evidence, pool, &nodes);
        } else if is_one_of(&[Fault::KubeletConfig, Fault::RuntimeConfig])
            || checks::is_held_back(finding)
        {
            of_failed_input(finding, &cluster, pool, &mut released);
        } else if is_one_of(&culprit::FAULTS) && searches < MOST_SEARCHES {
            searches += 1;
            match nodes.is_empty() {
                true => of_render(finding, &cluster, pool),
                false => of_nodes(finding, &cluster, pool, &nodes),
            }
        }
    }
}

/// With a repair that can be pasted, the general advice is no longer needed.
fn offer(finding: &mut Finding, repair: Repair) {
    if repair.verified || finding.commands.is_empty() {
        finding.remedy = format!("Use the repair `{}`.", repair.way);
        finding.commands.clear();
    }
    finding.repairs.push(repair);
}

fn of_deleted_config(
    finding: &mut Finding,
    evidence: &Evidence,
    pool: &PoolFacts,
    nodes: &[&NodeFacts],
) {
    let name = finding.subject.clone();
    let only_wants_it =
        |node: &&NodeFacts| node.current() != Some(&name) && retarget::is_left_behind(pool, node);
    let repair = match !nodes.is_empty() && nodes.iter().all(only_wants_it) {
        true => retarget::repair(evidence, pool, nodes),
        false => restore::repair(evidence, pool, &name, nodes),
    };
    repair.into_iter().for_each(|repair| offer(finding, repair));
}

/// `released` has the inputs for which an earlier finding has the repair.
fn of_failed_input(
    finding: &mut Finding,
    cluster: &Cluster,
    pool: &PoolFacts,
    released: &mut Vec<String>,
) {
    let failed = checks::failed_for(cluster.evidence, pool);
    let titles = failed.iter().map(|it| it.object.to_string()).collect_vec();
    if titles.is_empty() || !(checks::is_held_back(finding) || titles.contains(&finding.subject)) {
        return;
    }
    let Some(removal) =
        Removal::of_inputs(cluster, failed.into_iter().map(|it| it.object).collect())
    else {
        return;
    };
    if checks::is_held_back(finding) {
        finding.summary += &format!(" {}", removal.releases(&pool.name));
    } else {
        finding.headline = format!(
            "The {} pool gets no changes: the controller refuses {}.",
            pool.name, finding.subject
        );
    }
    if titles.iter().any(|title| !released.contains(title)) {
        released.extend(titles);
        // Fixing the object is as good a way, so the advice stays.
        finding.repairs.push(removal.repair());
    }
}

fn of_render(finding: &mut Finding, cluster: &Cluster, pool: &PoolFacts) {
    if !pool
        .object
        .is_some_and(|it| Pool(&it.value).is_render_degraded())
    {
        return;
    }
    let Some(search) = Search::new(cluster, pool, Symptom::Render) else {
        return;
    };
    let who = format!("The {} pool cannot render a new config", pool.name);
    if !blame(finding, &search, &who)
        && let Some((sources, entry)) = search.taken_back()
    {
        finding.headline = format!("{who}: {entry} was removed, and nodes cannot undo it.");
        finding.remedy = match sources.as_slice() {
            [] => "Put that entry back into the MachineConfig that had it. To remove it, you must reprovision the nodes.".into(),
            gone => format!("Create the deleted MachineConfig again, as it was: {}. To remove that entry, you must reprovision the nodes.", some_of(gone, 3)),
        };
    }
}

fn of_nodes(finding: &mut Finding, cluster: &Cluster, pool: &PoolFacts, nodes: &[&NodeFacts]) {
    let degraded = nodes
        .iter()
        .copied()
        .filter(|it| it.is_degraded())
        .collect_vec();
    let Some(first) = degraded.first() else {
        return;
    };
    let names = degraded.iter().map(|node| node.name).collect_vec();
    let who = format!(
        "{} {} degraded",
        some_of(&names, 2),
        if names.len() == 1 { "is" } else { "are" }
    );
    let symptom = Symptom::Node {
        runs: first.current().unwrap_or_default(),
        reason: first.annotation(Annotation::Reason).unwrap_or_default(),
    };
    if Search::new(cluster, pool, symptom).is_some_and(|search| blame(finding, &search, &who)) {
        return;
    }
    let behind = degraded
        .into_iter()
        .filter(|it| retarget::is_left_behind(pool, it));
    let behind = behind.collect_vec();
    if let Some(repair) = retarget::repair(cluster.evidence, pool, &behind) {
        if repair.verified && behind.len() == names.len() {
            finding.headline = format!("{who}, on a config that the {} pool has left.", pool.name);
            finding.blocker = "a config that its pool has left".into();
        }
        offer(finding, repair);
    }
}

/// Names the culprit in the finding, and offers to remove it. False if there is none.
fn blame(finding: &mut Finding, search: &Search, who: &str) -> bool {
    let Some(Culprit { source, clause }) = search.first(&search.cluster.objects) else {
        return false;
    };
    finding.headline = format!("{who}: in {source}, {clause}.");
    finding.blocker = source.name.clone();
    finding.remedy = format!("Fix that field of {source}, or remove it.");
    if let Some(removal) = Removal::of_culprits(search) {
        offer(finding, removal.repair());
    }
    true
}

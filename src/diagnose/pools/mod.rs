//! What the evidence says about each pool, stated as the facts that `verdict`'s table reads.
//!
//! Each fact has a file, which weighs the reach and the age of what it rests on: `renders` for what the cluster
//! rendered, `waiting` for who waits for what, `progress` for whether the pool ever completed.

mod nodes;
mod progress;
mod renders;
#[cfg(test)]
mod tests;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

pub use nodes::{NODE_POOL_LABEL, NodeFacts};
pub use renders::Oldest;

use super::verdict::{self, Facts, Name, Progress, Row};
use crate::diagnosis::Verdict;
use crate::evidence::{Config, Evidence, Object, Origin, Side};
use crate::messages::{FoundMessage, Message};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::name::pool_of;

#[derive(Default)]
pub struct PoolFacts<'a> {
    pub name: String,
    /// The cluster's MachineConfigPool.
    pub object: Option<&'a Object>,
    pub nodes: Vec<NodeFacts<'a>>,
    /// What logs, pasted text and the ClusterOperator say of it. They lag behind the pool and its Nodes.
    pub hearsay: Vec<&'a FoundMessage>,
    /// The cluster's rendered configs, oldest first.
    pub rendered: Vec<&'a Config>,
    /// The names that the cluster is known to have, whether or not the configs are at hand.
    pub exists: BTreeSet<&'a str>,
    /// Whether the oldest of those is the pool's first.
    pub oldest: Oldest,
    /// The name that the bootstrap host rendered, by its own files or a node's.
    pub born: Option<&'a str>,
    /// The names that nodes wait for and the cluster lacks, most wanted first.
    pub awaited: Vec<&'a str>,
    /// The names that nodes still call "not found", though the cluster has them.
    pub arrived: Vec<&'a str>,
    /// Only hearsay tells of `awaited` and `arrived`.
    pub by_hearsay: bool,
    /// Bootstrap's name as far as it is known: `born`, or what the nodes of a pool that never completed ask for.
    pub bootstrap: Option<&'a str>,
    pub facts: Facts,
    /// The row of the table that holds.
    pub row: Row,
}

impl<'a> PoolFacts<'a> {
    /// Whether its nodes boot from the bootstrap host's render.
    pub fn is_control_plane(&self) -> bool {
        matches!(self.name.as_str(), "master" | "arbiter")
    }

    /// Whether its verdict counts towards the overall one.
    pub fn is_decisive(&self) -> bool {
        let is_unused = self.name != "master" && self.count("machineCount") == Some(0);
        (self.is_control_plane() && !is_unused) || !self.awaited.is_empty()
    }

    /// The config that all its nodes once reached. It stays empty as long as an install is stuck on drift.
    pub fn completed(&self) -> Option<&'a str> {
        self.field("status.configuration.name")
    }

    /// The config that the cluster renders now.
    pub fn target(&self) -> Option<&'a str> {
        self.field("spec.configuration.name")
    }

    fn field(&self, path: &str) -> Option<&'a str> {
        Some(self.object?.value.text(path)).filter(|value| !value.is_empty())
    }

    fn count(&self, field: &str) -> Option<u64> {
        self.object?.value["status"][field].as_u64()
    }

    /// Whether the pool or a Node at hand says that a node is degraded.
    pub fn has_degraded_nodes(&self) -> bool {
        self.count("degradedMachineCount").unwrap_or(0) > 0
            || self.nodes.iter().any(NodeFacts::is_degraded)
    }

    /// Whether the operator has said that the pool has a render and has never completed one.
    pub fn was_heard_incomplete(&self) -> bool {
        let mut messages = self.hearsay.iter().map(|said| &said.message);
        messages.any(|message| *message == Message::NeverCompleted)
    }

    /// Whether a list of the cluster's configs that is whole and recent lacks `name`.
    pub fn list_lacks(&self, evidence: &Evidence, name: &str) -> bool {
        renders::list_lacks(evidence, self, name)
    }

    /// Whether the verdict, or the check `deleted-config` or `repair`, speaks for the daemons' "not found".
    pub fn explains_not_found(&self) -> bool {
        !self.awaited.is_empty() || !self.arrived.is_empty() || self.row == Row::NeverRendered
    }
}

/// Every pool of which anything is known, by name.
pub fn all(evidence: &Evidence) -> Vec<PoolFacts<'_>> {
    let mut pools = collect(evidence);
    let mut pruning_seen = false;
    // Whoever pruned the control plane's first config has probably pruned other pools' too.
    for pool in pools.iter_mut().sorted_by_key(|pool| pool.name != "master") {
        state_facts(evidence, pool, pruning_seen);
        pool.row = verdict::rule(&pool.facts);
        pruning_seen |= pool.name == "master"
            && pool.row.verdict() == Verdict::Clean
            && pool.facts.name == Name::Absent;
    }
    pools
}

/// The rendered names that the cluster needs and lacks, the control plane's first.
pub fn lacking(evidence: &Evidence) -> Vec<String> {
    let mut pools = all(evidence);
    pools.sort_by_key(|pool| !pool.is_control_plane());
    let mut names = Vec::new();
    for pool in &pools {
        if pool.is_decisive() && pool.row.verdict() != Verdict::Clean {
            names.extend(pool.bootstrap);
        }
        names.extend(&pool.awaited);
    }
    names.into_iter().unique().map(str::to_owned).collect()
}

/// Sorts the evidence by pool, and judges none of it.
fn collect(evidence: &Evidence) -> Vec<PoolFacts<'_>> {
    let mut pools: BTreeMap<&str, PoolFacts> = BTreeMap::new();
    for object in evidence.all(Side::Cluster, Kind::POOL) {
        pools.entry(object.name()).or_default().object = Some(object);
    }
    for object in evidence.all(Side::Bootstrap, Kind::POOL) {
        let name = object.value.text("status.configuration.name");
        pools.entry(object.name()).or_default().born = pool_of(name).and(Some(name));
    }
    for config in &evidence.configs {
        let pool = pools.entry(config.pool()).or_default();
        match config.origin {
            Origin::Cluster => pool.rendered.push(config),
            Origin::BootstrapHost => pool.born = pool.born.or(Some(&config.name)),
            _ => {}
        }
    }
    let of_operator = evidence
        .all(Side::Cluster, Kind::CLUSTER_OPERATOR)
        .flat_map(|operator| &operator.said);
    for said in evidence.said.iter().chain(of_operator) {
        let is_fault = matches!(said.message, Message::Failed { .. });
        if let Some(pool) = said.pool.as_deref().filter(|_| !is_fault) {
            pools.entry(pool).or_default().hearsay.push(said);
        }
    }
    for listed in evidence.listings.iter().flat_map(|list| &list.configs) {
        if let Some(pool) = pool_of(&listed.name) {
            pools.entry(pool).or_default().exists.insert(&listed.name);
        }
    }
    for (pool, node) in nodes::all(evidence) {
        pools.entry(pool).or_default().nodes.push(node);
    }
    for (name, pool) in &mut pools {
        pool.name = name.to_string();
    }
    pools.into_values().collect()
}

fn state_facts<'a>(evidence: &'a Evidence, pool: &mut PoolFacts<'a>, pruning_seen: bool) {
    renders::settle(evidence, pool);
    pool.born = pool.born.or_else(|| born_by_nodes(pool));
    waiting::settle(evidence, pool);
    nodes::find_contradictions(pool);
    let progress = progress::of(evidence, pool);
    pool.bootstrap = bootstrap_name(pool, progress);

    let name = match pool.bootstrap {
        Some(name) if pool.exists.contains(name) => Name::Exists,
        Some(name) if progress::was_found(pool, name, progress) => Name::Exists,
        Some(name) if pool.list_lacks(evidence, name) => Name::Absent,
        _ => Name::Unsettled,
    };
    pool.facts = Facts {
        control_plane: pool.is_control_plane(),
        name,
        other_name: renders::has_other_name(evidence, pool),
        nodes_wait: !pool.awaited.is_empty(),
        progress,
        first_render_at_hand: pool.oldest == Oldest::First && !pruning_seen,
    };
}

/// A node that joined later was born from the cluster's render, so a name that the cluster lacks comes first.
fn born_by_nodes<'a>(pool: &PoolFacts<'a>) -> Option<&'a str> {
    if !pool.is_control_plane() {
        return None;
    }
    let on_disks = pool
        .nodes
        .iter()
        .filter_map(|node| node.disk?.born.as_deref());
    let in_logs = pool.hearsay.iter().filter_map(|said| match &said.message {
        Message::Born(name) => Some(name.as_str()),
        _ => None,
    });
    by_frequency(on_disks.chain(in_logs))
        .into_iter()
        .filter(|name| pool_of(name) == Some(&pool.name))
        .min_by_key(|name| pool.exists.contains(name))
}

fn bootstrap_name<'a>(pool: &PoolFacts<'a>, progress: Progress) -> Option<&'a str> {
    let born_exists = pool.born.is_some_and(|name| pool.exists.contains(name));
    if born_exists || progress == Progress::Completed {
        return pool.born;
    }
    let awaited = pool.awaited.first().copied();
    match progress {
        Progress::Signs => pool.born.or(awaited).or(pool.arrived.first().copied()),
        _ => awaited.or(pool.born).or(pool.arrived.first().copied()),
    }
}

/// The distinct names, commonest first.
fn by_frequency<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let counts = names.into_iter().counts();
    let mut names: Vec<_> = counts.keys().copied().collect();
    names.sort_by_key(|name| (std::cmp::Reverse(counts[name]), *name));
    names
}

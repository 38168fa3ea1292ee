//! What the input says about each pool: the facts for the table in `verdict`.
//!
//! `renders` finds what the cluster rendered, `waiting` which nodes wait for which config, and `progress` whether the
//! pool ever finished a rollout. Each considers how complete and how old its evidence is.

mod nodes;
mod progress;
mod renders;
#[cfg(test)]
mod tests;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

pub use nodes::{NODE_POOL_LABEL, NodeFacts, is_managed};
pub use renders::OldestRender;

use super::verdict::{self, BootstrapName, Rollout, VerdictFacts, VerdictRow};
use crate::diagnosis::Verdict;
use crate::evidence::{Config, Evidence, Object, Origin, Side};
use crate::messages::{FoundMessage, Message};
use mco::api::{Annotation, Pool, Resource};
use mco::kind::Kind;
use mco::name::pool_of;

#[derive(Default)]
pub struct PoolFacts<'a> {
    pub name: String,
    /// The cluster's MachineConfigPool.
    pub object: Option<&'a Object>,
    pub nodes: Vec<NodeFacts<'a>>,
    /// What logs, pasted text and the ClusterOperator say about it. This may be older than the pool and its Nodes.
    pub log_messages: Vec<&'a FoundMessage>,
    /// The cluster's rendered configs, oldest first.
    pub rendered: Vec<&'a Config>,
    /// The names that the cluster is known to have, even if the configs are not in the input.
    pub exists: BTreeSet<&'a str>,
    /// Whether the oldest of those is the pool's first.
    pub oldest: OldestRender,
    /// The name that the bootstrap host rendered, from its own files or from a node's.
    pub served: Option<&'a str>,
    /// The names that nodes wait for and the cluster does not have. The one with most nodes is first.
    pub awaited: Vec<&'a str>,
    /// The names that nodes still report as "not found", although the cluster has them.
    pub arrived: Vec<&'a str>,
    /// `awaited` and `arrived` come only from `log_messages`.
    pub only_from_logs: bool,
    /// Bootstrap's name: `served`, or what the nodes wait for if the pool never finished a rollout.
    pub bootstrap: Option<&'a str>,
    pub facts: VerdictFacts,
    /// The row of the table that matches.
    pub row: VerdictRow,
}

impl<'a> PoolFacts<'a> {
    /// The subject of a finding about it.
    pub fn title(&self) -> String {
        format!("pool {}", self.name)
    }

    /// Whether its nodes boot from the bootstrap host's render.
    pub fn is_control_plane(&self) -> bool {
        matches!(self.name.as_str(), "master" | "arbiter")
    }

    /// Whether its verdict counts towards the overall one.
    pub fn is_decisive(&self) -> bool {
        let is_unused = self.name != "master" && self.machine_count() == Some(0);
        (self.is_control_plane() && !is_unused) || !self.awaited.is_empty()
    }

    /// The config of its last finished rollout. It stays empty as long as an install is stuck on drift.
    pub fn completed(&self) -> Option<&'a str> {
        Some(self.view()?.completed_config()).filter(|name| !name.is_empty())
    }

    /// Whether it has finished a rollout, so that its install is over.
    pub fn has_run(&self) -> bool {
        self.facts.progress == Rollout::Completed
    }

    pub fn is_paused(&self) -> bool {
        self.view().is_some_and(Pool::is_paused)
    }

    /// The config that the cluster renders now.
    pub fn target(&self) -> Option<&'a str> {
        Some(self.view()?.target_config()).filter(|name| !name.is_empty())
    }

    fn view(&self) -> Option<Pool<'a>> {
        self.object.map(|object| Pool(&object.value))
    }

    fn machine_count(&self) -> Option<u64> {
        self.view()?.machine_count()
    }

    fn degraded_count(&self) -> Option<u64> {
        self.view()?.degraded_machine_count()
    }

    /// Whether the pool or a Node says that a node is degraded.
    pub fn has_degraded_nodes(&self) -> bool {
        self.degraded_count().unwrap_or(0) > 0 || self.nodes.iter().any(NodeFacts::is_degraded)
    }

    /// Whether the input has every degraded Node, with the reason that the pool quotes for it.
    ///
    /// The pool's other quotes are then old. They come from MachineConfigNodes, which can keep a failure that is over.
    pub fn nodes_give_every_reason(&self) -> bool {
        let Some(condition) = self.object.and_then(|it| it.condition("NodeDegraded")) else {
            return false;
        };
        let is_quoted = |node: &&NodeFacts| {
            node.annotation(Annotation::Reason).is_some_and(|reason| {
                let quote = format!("Node {} is reporting: {reason:?}", node.name);
                condition.message().contains(&quote)
            })
        };
        let degraded = self.nodes.iter().filter(|node| node.is_degraded());
        let quoted = degraded.filter(is_quoted).count() as u64;
        quoted > 0 && self.degraded_count() == Some(quoted)
    }

    /// Whether the operator reported that the pool has a rendered config, but never finished a rollout.
    pub fn reported_never_completed(&self) -> bool {
        let mut messages = self.log_messages.iter().map(|logged| &logged.message);
        messages.any(|message| *message == Message::NeverCompleted)
    }

    /// Whether `name` is missing from a complete and recent list of the cluster's configs.
    pub fn is_unlisted(&self, evidence: &Evidence, name: &str) -> bool {
        renders::is_unlisted(evidence, self, name)
    }

    /// Whether the verdict, or the check `deleted-config` or `repair`, already explains the daemons' "not found".
    pub fn explains_not_found(&self) -> bool {
        !self.awaited.is_empty()
            || !self.arrived.is_empty()
            || self.row == VerdictRow::NeverRendered
    }
}

/// Every pool that the input mentions, sorted by name.
pub fn all(evidence: &Evidence) -> Vec<PoolFacts<'_>> {
    let mut pools = collect(evidence);
    let mut pruning_seen = false;
    // If the master pool's first config was pruned, those of other pools probably were too.
    for pool in pools.iter_mut().sorted_by_key(|pool| pool.name != "master") {
        find_facts(evidence, pool, pruning_seen);
        pool.row = verdict::rule(&pool.facts);
        pruning_seen |= pool.name == "master"
            && pool.row.verdict() == Verdict::Clean
            && pool.facts.name == BootstrapName::Absent;
    }
    pools
}

/// The rendered names that the cluster needs and does not have. Those of the control plane come first.
pub fn needed_configs(evidence: &Evidence) -> Vec<String> {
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

/// Groups the evidence by pool.
fn collect(evidence: &Evidence) -> Vec<PoolFacts<'_>> {
    let mut pools: BTreeMap<&str, PoolFacts> = BTreeMap::new();
    for object in evidence.all(Side::Cluster, Kind::POOL) {
        pools.entry(object.name()).or_default().object = Some(object);
    }
    for object in evidence.all(Side::Bootstrap, Kind::POOL) {
        let name = Pool(&object.value).completed_config();
        pools.entry(object.name()).or_default().served = pool_of(name).and(Some(name));
    }
    for config in &evidence.configs {
        let pool = pools.entry(config.pool()).or_default();
        match config.origin {
            Origin::Cluster => pool.rendered.push(config),
            Origin::BootstrapHost => pool.served = pool.served.or(Some(&config.name)),
            _ => {}
        }
    }
    let of_operator = evidence
        .all(Side::Cluster, Kind::CLUSTER_OPERATOR)
        .flat_map(|operator| &operator.messages);
    for logged in evidence.messages.iter().chain(of_operator) {
        let is_fault = matches!(logged.message, Message::Failed { .. });
        if let Some(pool) = logged.pool.as_deref().filter(|_| !is_fault) {
            pools.entry(pool).or_default().log_messages.push(logged);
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

fn find_facts<'a>(evidence: &'a Evidence, pool: &mut PoolFacts<'a>, pruning_seen: bool) {
    renders::fill_in(evidence, pool);
    pool.served = pool.served.or_else(|| served_to_nodes(pool));
    waiting::fill_in(evidence, pool);
    nodes::find_contradictions(pool);
    let progress = progress::of(evidence, pool);
    pool.bootstrap = bootstrap_name(pool, progress);

    let name = match pool.bootstrap {
        Some(name) if pool.exists.contains(name) => BootstrapName::Exists,
        Some(name) if progress::was_found(pool, name, progress) => BootstrapName::Exists,
        Some(name) if pool.is_unlisted(evidence, name) => BootstrapName::Absent,
        _ => BootstrapName::Unknown,
    };
    pool.facts = VerdictFacts {
        control_plane: pool.is_control_plane(),
        name,
        other_name: renders::has_other_name(evidence, pool),
        nodes_wait: !pool.awaited.is_empty(),
        progress,
        has_first_render: pool.oldest == OldestRender::First && !pruning_seen,
    };
}

/// A node that joined later booted from the cluster's config. So a name that the cluster does not have is preferred.
fn served_to_nodes<'a>(pool: &PoolFacts<'a>) -> Option<&'a str> {
    if !pool.is_control_plane() {
        return None;
    }
    let of_nodes = pool.nodes.iter().filter_map(NodeFacts::first_boot_config);
    let in_logs = pool
        .log_messages
        .iter()
        .filter_map(|logged| match &logged.message {
            Message::BootstrapRendered(name) => Some(name.as_str()),
            _ => None,
        });
    by_frequency(of_nodes.chain(in_logs))
        .into_iter()
        .filter(|name| pool_of(name) == Some(&pool.name))
        .min_by_key(|name| pool.exists.contains(name))
}

fn bootstrap_name<'a>(pool: &PoolFacts<'a>, progress: Rollout) -> Option<&'a str> {
    let served_exists = pool.served.is_some_and(|name| pool.exists.contains(name));
    if served_exists || progress == Rollout::Completed {
        return pool.served;
    }
    let awaited = pool.awaited.first().copied();
    match progress {
        Rollout::Likely => pool.served.or(awaited).or(pool.arrived.first().copied()),
        _ => awaited.or(pool.served).or(pool.arrived.first().copied()),
    }
}

/// The distinct names, most frequent first.
fn by_frequency<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let counts = names.into_iter().counts();
    let mut names: Vec<_> = counts.keys().copied().collect();
    names.sort_by_key(|name| (std::cmp::Reverse(counts[name]), *name));
    names
}

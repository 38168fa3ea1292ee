//! The state of each pool, and of each node that is not well.

use jiff::Timestamp;

use super::pools::{NodeFacts, PoolFacts};
use super::safeguards::is_not_ready;
use super::times::{saved_after, start_of_drain, true_since};
use crate::evidence::{Evidence, Object, Side};
use crate::finding::{Finding, Severity};
use crate::status::{NodeStatus, PoolState, PoolStatus, Progress, Status};
use common::json::Json;
use common::words::count;
use mco::api::{Annotation, Node, Pool, Resource};
use mco::kind::Kind;

const DEGRADED: [&str; 5] = [
    "Degraded",
    "NodeDegraded",
    "RenderDegraded",
    "ImageBuildDegraded",
    "PinnedImageSetsDegraded",
];

/// `findings` are sorted, the worst first.
pub fn of<'a>(
    evidence: &Evidence,
    pools: impl Iterator<Item = &'a PoolFacts<'a>>,
    findings: &[Finding],
) -> Status {
    let blocks = |it: &&Finding| it.severity != Severity::Note && !it.blocker.is_empty();
    let reader = Reader {
        evidence,
        now: saved_after(evidence),
        blocking: findings.iter().filter(blocks).collect(),
    };
    let mut status = Status::default();
    for pool in pools {
        status.pools.extend(reader.pool(pool));
        let nodes = pool.nodes.iter().filter_map(|node| reader.node(pool, node));
        status.nodes.extend(nodes);
    }
    status.pools.sort_by_key(|pool| pool.state);
    let is_calm = |node: &NodeStatus| matches!(node.state.as_deref(), Some("Done" | "Working"));
    (status.nodes).sort_by_key(|node| (node.progress.blocker.is_empty(), is_calm(node)));
    status
}

struct Reader<'a> {
    evidence: &'a Evidence,
    now: Timestamp,
    blocking: Vec<&'a Finding>,
}

impl Reader<'_> {
    fn pool(&self, pool: &PoolFacts) -> Option<PoolStatus> {
        let object = pool.object?;
        let own = self
            .blocking
            .iter()
            .filter(|it| it.pools.contains(&pool.name));
        let (of_nodes, of_pool): (Vec<&Finding>, Vec<_>) = own.partition(|it| !it.nodes.is_empty());
        let mut nodes = Vec::from_iter(of_nodes.iter().flat_map(|it| &it.nodes));
        nodes.retain(|name| pool.nodes.iter().any(|node| node.name == *name));
        nodes.sort();
        nodes.dedup();
        let blocker = match (of_pool.first(), nodes.as_slice()) {
            (Some(finding), _) => finding.blocker.clone(),
            (None, []) if !pool.awaited.is_empty() => "a missing config".into(),
            (None, []) => String::new(),
            (None, [node]) => node.to_string(),
            (None, several) => count(several.len(), "node"),
        };
        let is_degraded = DEGRADED.iter().any(|kind| object.has_condition(kind));
        let (state, since) = if is_degraded || pool.has_degraded_nodes() {
            (PoolState::Degraded, true_since(object, &DEGRADED))
        } else if pool.is_paused() {
            (PoolState::Paused, None)
        } else if !of_pool.is_empty() {
            (PoolState::Blocked, None)
        } else if object.has_condition("Updating") {
            (PoolState::Updating, true_since(object, &["Updating"]))
        } else if object.has_condition("Updated") {
            (PoolState::Updated, None)
        } else {
            (PoolState::Unknown, None)
        };
        Some(PoolStatus {
            name: pool.name.clone(),
            state,
            nodes: Pool(&object.value).machine_count(),
            updated_nodes: object.value.at("status.updatedMachineCount").as_u64(),
            progress: self.progress([pool.completed(), pool.target()], since, blocker),
        })
    }

    /// None for a node that is well.
    fn node(&self, pool: &PoolFacts, node: &NodeFacts) -> Option<NodeStatus> {
        let object = node.object?;
        let view = Node(&object.value);
        let mut findings = self.blocking.iter();
        let blocker = match findings.find(|it| it.nodes.iter().any(|name| name == node.name)) {
            Some(finding) => finding.blocker.clone(),
            None if node.awaits.is_some() => "a missing config".into(),
            None => String::new(),
        };
        let state = match node.annotation(Annotation::State) {
            _ if is_not_ready(view) && !node.is_degraded() => Some("NotReady"),
            state => state,
        };
        let is_well = state.is_none_or(|state| state == "Done")
            && node.current() == node.desired()
            && !view.is_cordoned()
            && blocker.is_empty();
        (!is_well).then(|| NodeStatus {
            name: node.name.to_owned(),
            pool: pool.name.clone(),
            state: state.map(str::to_owned),
            cordoned: view.is_cordoned(),
            progress: self.progress(
                [node.current(), node.desired()],
                self.since(pool, node, object),
                blocker,
            ),
        })
    }

    fn since(&self, pool: &PoolFacts, node: &NodeFacts, object: &Object) -> Option<Timestamp> {
        let view = Node(&object.value);
        if node.is_degraded() {
            let own = self
                .evidence
                .named(Side::Cluster, Kind::MACHINE_CONFIG_NODE, node.name);
            let is_alone = pool.nodes.iter().filter(|it| it.is_degraded()).count() == 1;
            let mut reporters = own.into_iter().chain(pool.object.filter(|_| is_alone));
            // The daemon writes to the Node when its state changes.
            let reported = reporters.find_map(|it| true_since(it, &["NodeDegraded"]));
            reported.or_else(|| start_of_drain(object))
        } else if is_not_ready(view) {
            object.condition("Ready")?.since().parse().ok()
        } else {
            start_of_drain(object).filter(|_| view.is_draining() || node.is_updating())
        }
    }

    fn progress(
        &self,
        configs: [Option<&str>; 2],
        since: Option<Timestamp>,
        blocker: String,
    ) -> Progress {
        let [current, desired] = configs.map(|name| name.map(str::to_owned));
        let length = since.filter(|since| *since <= self.now);
        Progress {
            current,
            desired,
            minutes: length.map(|since| self.now.duration_since(since).as_mins()),
            blocker,
        }
    }
}

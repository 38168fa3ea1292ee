//! What the input shows that would make a repair hang, or take down more than one master at a time.

use std::fmt;

use crate::diagnose::cluster;
use crate::diagnose::pools::{NodeFacts, PoolFacts};
use crate::diagnosis::Effect;
use crate::evidence::{Evidence, Side};
use common::json::Json;
use common::words::some_of;
use mco::api::{Node, Pool, Resource};
use mco::document;
use mco::kind::Kind;

/// The control plane that the install was planned with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ControlPlane {
    pub masters: u64,
    /// The masters and the arbiter, if there is one.
    pub etcd_members: u64,
}

impl ControlPlane {
    /// From the install-config, or else from the topology, or else the installer's default.
    pub fn planned(evidence: &Evidence) -> Self {
        let install_config = [Side::Cluster, Side::Bootstrap]
            .into_iter()
            .filter_map(|side| evidence.named(side, Kind::CONFIG_MAP, "cluster-config-v1"))
            .find_map(|map| document::first(map.value.text("data.install-config")).ok())
            .unwrap_or_default();
        let (masters, arbiters) = match cluster::topology(evidence) {
            Some("SingleReplica") => (1, 0),
            Some("DualReplica") => (2, 0),
            Some("HighlyAvailableArbiter") => (2, 1),
            _ => (3, 0),
        };
        let stated = |path| install_config.at(path).as_u64().filter(|n| *n < 100);
        let masters = stated("controlPlane.replicas").unwrap_or(masters);
        Self {
            masters,
            etcd_members: masters + stated("arbiter.replicas").unwrap_or(arbiters),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Obstacle {
    Paused,
    NotReady(Vec<String>),
    Cordoned(Vec<String>),
    /// The daemons of these nodes would find their config, and then fail to validate the disk against it.
    WrongDisk(Vec<String>),
    MastersMissing(MastersMissing),
    /// The pool's `maxUnavailable`, in nodes.
    ManyAtOnce(u64),
}

/// This happens in a drifted agent or assisted install, where the bootstrap host becomes the last master.
#[derive(Debug, PartialEq)]
pub struct MastersMissing {
    pub joined: u64,
    pub planned: u64,
}

/// Whether an update with this effect may take a node out of service.
pub fn is_disruptive(effect: Effect) -> bool {
    matches!(effect, Effect::Drain | Effect::Reboot | Effect::Unknown)
}

pub fn masters_missing(evidence: &Evidence, pool: &PoolFacts) -> Option<MastersMissing> {
    let counted = pool.object.and_then(|it| Pool(&it.value).machine_count());
    let listed = evidence
        .has_complete_list(Side::Cluster, Kind::NODE)
        .then(|| {
            let nodes = pool.nodes.iter().filter(|node| node.object.is_some());
            nodes.count() as u64
        });
    let joined = counted.into_iter().chain(listed).filter(|n| *n > 0).min()?;
    let planned = ControlPlane::planned(evidence).masters;
    (pool.name == "master" && joined < planned).then_some(MastersMissing { joined, planned })
}

pub fn many_at_once(evidence: &Evidence, pool: &PoolFacts) -> Option<Obstacle> {
    let stated = Pool(&pool.object?.value).max_unavailable();
    let of_masters = |percent: &str| {
        let percent: u32 = percent.strip_suffix('%')?.parse().ok()?;
        Some(u64::from(percent) * ControlPlane::planned(evidence).masters / 100)
    };
    let most = stated.as_u64().or_else(|| of_masters(stated.as_str()?))?;
    (pool.name == "master" && most > 1).then_some(Obstacle::ManyAtOnce(most))
}

/// What is against a drain or a reboot in the master pool. The repair takes care of the nodes in `own`.
pub fn to_taking_a_node_out(
    evidence: &Evidence,
    pool: &PoolFacts,
    own: &[&NodeFacts],
) -> Vec<Obstacle> {
    let others = |test: fn(Node) -> bool| {
        let is_other = |node: &&NodeFacts| own.iter().all(|it| it.name != node.name);
        let nodes = pool
            .nodes
            .iter()
            .filter(|_| pool.is_control_plane())
            .filter(is_other);
        let matching = nodes.filter(|it| it.object.is_some_and(|it| test(Node(&it.value))));
        Some(Vec::from_iter(matching.map(|it| it.name.to_owned()))).filter(|it| !it.is_empty())
    };
    let obstacles = [
        masters_missing(evidence, pool).map(Obstacle::MastersMissing),
        many_at_once(evidence, pool),
        others(is_not_ready).map(Obstacle::NotReady),
        others(|node| node.is_cordoned()).map(Obstacle::Cordoned),
    ];
    obstacles.into_iter().flatten().collect()
}

pub fn is_not_ready(node: Node) -> bool {
    node.0.condition("Ready").is_some_and(|it| !it.is_true())
}

/// The problem, and what to do about it.
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Paused => write!(
                f,
                "The pool is paused, so its nodes would not update. Unpause it first."
            ),
            Self::NotReady(nodes) => write!(
                f,
                "The pool cannot finish a rollout while a node is not ready: {}. Fix that first.",
                some_of(nodes, 5)
            ),
            Self::Cordoned(nodes) => write!(
                f,
                "The pool cannot finish a rollout while a node is cordoned: {}. Find out why, and uncordon it first.",
                some_of(nodes, 5)
            ),
            Self::WrongDisk(nodes) => write!(
                f,
                "A node whose disk does not match its config would stay degraded: {}. `bootdrift diff` shows the errors. Fix them first.",
                some_of(nodes, 5)
            ),
            Self::MastersMissing(MastersMissing { joined, planned }) => write!(
                f,
                "Only {joined} of {planned} masters have joined, and the update takes one of them down. \
                 etcd can lose quorum, and the API is then down until that master is back. If it does not come back, the cluster is lost."
            ),
            Self::ManyAtOnce(most) => write!(
                f,
                "The pool's maxUnavailable lets {most} masters update at once, and etcd can lose quorum. Set it to 1 first."
            ),
        }
    }
}

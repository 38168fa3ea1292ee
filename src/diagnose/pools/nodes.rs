//! Each node: its Node, its disk, and the pool that it belongs to.

use std::collections::BTreeMap;

use super::{Oldest, PoolFacts};
use crate::evidence::{Disk, Evidence, Object, Side};
use common::json::Json;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::name::pool_of;
use mco::selector;

/// The label by which HyperShift tells a guest Node's NodePool.
pub const NODE_POOL_LABEL: &str = "hypershift.openshift.io/nodePool";

#[derive(Default)]
pub struct NodeFacts<'a> {
    pub name: &'a str,
    pub object: Option<&'a Object>,
    pub disk: Option<&'a Disk>,
    /// The config that it waits for and the cluster lacks.
    pub awaits: Option<&'a str>,
    /// The config that its disk names, when its annotations name another.
    pub contradicted_by: Option<&'a str>,
}

impl<'a> NodeFacts<'a> {
    pub fn annotation(&self, key: Annotation) -> Option<&'a str> {
        Some(self.object?.annotation(key)).filter(|value| !value.is_empty())
    }

    pub fn current(&self) -> Option<&'a str> {
        self.annotation(Annotation::CurrentConfig)
    }

    pub fn desired(&self) -> Option<&'a str> {
        self.annotation(Annotation::DesiredConfig)
    }

    /// A node is born Done, so this alone does not show that its daemon has found its config.
    pub fn is_done(&self) -> bool {
        self.annotation(Annotation::State) == Some("Done")
    }

    pub fn is_updating(&self) -> bool {
        self.annotation(Annotation::State) == Some("Working")
    }

    pub fn is_degraded(&self) -> bool {
        matches!(
            self.annotation(Annotation::State),
            Some("Degraded" | "Unreconcilable")
        )
    }
}

/// Every node with its pool, and with its disk where both are at hand.
pub fn all(evidence: &Evidence) -> Vec<(&str, NodeFacts<'_>)> {
    let mut disks = disks_by_name(evidence);
    let mut nodes = Vec::new();
    for object in evidence.all(Side::Cluster, Kind::NODE) {
        if object.labels().get(NODE_POOL_LABEL).is_some() {
            continue;
        }
        let copies = names_of(object).filter_map(|name| disks.remove(name));
        let node = NodeFacts {
            name: object.name(),
            object: Some(object),
            disk: copies
                .flatten()
                .max_by_key(|disk| (disk.current.is_some(), disk.files.len())),
            ..NodeFacts::default()
        };
        let annotated = node.current().or(node.desired()).and_then(pool_of);
        if let Some(pool) = annotated.or_else(|| selecting_pool(evidence, object)) {
            nodes.push((pool, node));
        }
    }
    for disk in disks.into_values().flatten() {
        if let Some(pool) = disk.config().and_then(pool_of) {
            let node = NodeFacts {
                name: &disk.name,
                disk: Some(disk),
                ..NodeFacts::default()
            };
            nodes.push((pool, node));
        }
    }
    nodes
}

fn disks_by_name(evidence: &Evidence) -> BTreeMap<&str, Vec<&Disk>> {
    let mut disks: BTreeMap<&str, Vec<&Disk>> = BTreeMap::new();
    for disk in &evidence.disks {
        // A node that was reached by a forwarded port or an outside address is known to the cluster by its hostname.
        let hostname = disk.hostname.as_deref();
        let known =
            hostname.filter(|name| evidence.named(Side::Cluster, Kind::NODE, name).is_some());
        let name = known.unwrap_or(&disk.name);
        disks.entry(name).or_default().push(disk);
    }
    disks
}

/// What a copy of this Node's disk may be called.
fn names_of(node: &Object) -> impl Iterator<Item = &str> {
    let short = node.name().split('.').next().unwrap_or_default();
    let addresses = node.value.list("status.addresses").iter();
    [node.name(), short]
        .into_iter()
        .chain(addresses.map(|address| address.text("address")))
}

/// As in the controller, `master` wins over a custom pool, and a custom pool over `worker`.
fn selecting_pool<'a>(evidence: &'a Evidence, node: &Object) -> Option<&'a str> {
    let selects = |pool: &&Object| match pool.value.at("spec.nodeSelector") {
        // A pasted pool does not show its selector.
        serde_json::Value::Null => {
            let role = format!("node-role.kubernetes.io/{}", pool.name());
            node.labels().get(role).is_some()
        }
        stated => selector::matches(stated, node.labels()),
    };
    evidence
        .all(Side::Cluster, Kind::POOL)
        .filter(selects)
        .map(Object::name)
        .min_by_key(|name| (*name != "master", *name == "worker"))
}

/// Marks the nodes whose disk names a config that their annotations do not.
pub fn find_contradictions(pool: &mut PoolFacts) {
    for node in &mut pool.nodes {
        let (Some(disk), Some(current)) = (node.disk, node.current()) else {
            continue;
        };
        let Some(on_disk) = disk.stated() else {
            continue;
        };
        if on_disk == current || Some(on_disk) == node.desired() || node.is_updating() {
            continue;
        }
        // If the cluster ever had the disk's config, the node may well have updated since the disk was copied.
        let could_update = pool.exists.contains(on_disk)
            || disk.applied().is_some()
            || pool.oldest == Oldest::Later;
        if !(could_update && node.is_done()) {
            node.contradicted_by = Some(on_disk);
        }
    }
}

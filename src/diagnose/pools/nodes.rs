//! Each node: its Node, its disk, and the pool that it belongs to.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{OldestRender, PoolFacts};
use crate::evidence::{Disk, Evidence, Object, Side};
use common::json::Json;
use mco::api::{Annotation, Node, NodeState, Pool, Resource};
use mco::kind::Kind;
use mco::name::pool_of;
use mco::placement::{Placement, place};

/// The label that names the NodePool of a Node in a hosted cluster.
pub const NODE_POOL_LABEL: &str = "hypershift.openshift.io/nodePool";

#[derive(Default)]
pub struct NodeFacts<'a> {
    pub name: &'a str,
    pub object: Option<&'a Object>,
    pub disk: Option<&'a Disk>,
    /// The config that it waits for and the cluster does not have.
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

    /// The config that it was served at first boot.
    pub fn first_boot_config(&self) -> Option<&'a str> {
        let on_disk = self.disk.and_then(|disk| disk.first_config.as_deref());
        on_disk.or(self.annotation(Annotation::FirstPivotConfig))
    }

    /// A new node starts as Done, so this alone does not show that its daemon found its config.
    pub fn is_done(&self) -> bool {
        self.view().and_then(Node::state) == Some(NodeState::Done)
    }

    pub fn is_updating(&self) -> bool {
        self.view().and_then(Node::state) == Some(NodeState::Working)
    }

    pub fn is_degraded(&self) -> bool {
        self.view().is_some_and(Node::is_degraded)
    }

    fn view(&self) -> Option<Node<'a>> {
        self.object.map(|object| Node(&object.value))
    }
}

/// Whether the Machine Config Operator manages the node. Windows nodes and nodes of hosted clusters are in no pool.
pub fn is_managed(node: &Object) -> bool {
    !Node(&node.value).is_windows() && node.labels().get(NODE_POOL_LABEL).is_none()
}

/// Every node with its pool, and with its disk if the input has both.
///
/// A node that runs a rendered config counts for that config's pool, because the input may not include every pool.
pub fn all(evidence: &Evidence) -> Vec<(&str, NodeFacts<'_>)> {
    let mut disks = disks_by_name(evidence);
    let pools = pools_with_selectors(evidence);
    let pools: Vec<_> = pools.iter().collect();
    let mut nodes = Vec::new();
    let objects = evidence.all(Side::Cluster, Kind::NODE);
    for object in objects.filter(|node| is_managed(node)) {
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
        let selecting = || match place(&object.value, &pools) {
            Placement::Pool(name) => evidence
                .named(Side::Cluster, Kind::POOL, name)
                .map(Object::name),
            Placement::Contested | Placement::Nowhere => None,
        };
        if let Some(pool) = annotated.or_else(selecting) {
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

/// The names that a copy of this Node's disk may have.
fn names_of(node: &Object) -> impl Iterator<Item = &str> {
    let short = node.name().split('.').next().unwrap_or_default();
    let addresses = Node(&node.value).addresses().iter();
    [node.name(), short]
        .into_iter()
        .chain(addresses.map(|address| address.text("address")))
}

/// A pasted pool does not show its node selector, so it gets the usual one: the role with the pool's name.
fn pools_with_selectors(evidence: &Evidence) -> Vec<Value> {
    let with_selector = |object: &Object| {
        let mut pool = object.value.clone();
        if Pool(&pool).node_selector().is_null() {
            let role = format!("node-role.kubernetes.io/{}", object.name());
            let selector = json!({"matchExpressions": [{"key": role, "operator": "Exists"}]});
            common::json::set(&mut pool, &["spec", "nodeSelector"], Some(selector));
        }
        pool
    };
    evidence
        .all(Side::Cluster, Kind::POOL)
        .map(with_selector)
        .collect()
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
        // If the cluster ever had the disk's config, the node may have updated since the disk was copied.
        let could_update = pool.exists.contains(on_disk)
            || disk.applied().is_some()
            || pool.oldest == OldestRender::Later;
        if !(could_update && node.is_done()) {
            node.contradicted_by = Some(on_disk);
        }
    }
}

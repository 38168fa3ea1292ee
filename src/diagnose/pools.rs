//! What the evidence says about each pool: the names on both sides, and its nodes.

use std::collections::{BTreeMap, BTreeSet};

use crate::evidence::{Config, Disk, Evidence, Mention, Object, Origin, Side};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::name::pool_of;
use crate::mco::selector;

/// The label by which HyperShift tells a guest Node's NodePool.
pub const NODE_POOL_LABEL: &str = "hypershift.openshift.io/nodePool";

#[derive(Default)]
pub struct PoolFacts<'a> {
    pub name: String,
    /// The cluster's MachineConfigPool.
    pub object: Option<&'a Object>,
    /// The cluster's rendered configs, oldest first.
    pub rendered: Vec<&'a Config>,
    /// The names that the cluster is known to have, whether or not the configs are at hand.
    pub exists: BTreeSet<&'a str>,
    /// The name that the bootstrap host rendered.
    pub born: Option<&'a str>,
    /// The names that nodes wait for and the cluster lacks, most wanted first.
    pub awaited: Vec<&'a str>,
    pub nodes: Vec<NodeFacts<'a>>,
    /// The cluster still has its first control-plane config, so what it lacks of this pool was hardly pruned.
    pub unpruned: bool,
}

#[derive(Default)]
pub struct NodeFacts<'a> {
    pub name: &'a str,
    pub object: Option<&'a Object>,
    pub disk: Option<&'a Disk>,
    pub awaits: Option<&'a str>,
    /// The config that its disk names, when its annotations name another.
    pub contradicted_by: Option<&'a str>,
}

impl<'a> NodeFacts<'a> {
    pub fn annotation(&self, key: &str) -> Option<&'a str> {
        self.object
            .map(|node| node.annotation(key))
            .filter(|value| !value.is_empty())
    }

    pub fn is_updating(&self) -> bool {
        self.annotation("state") == Some("Working")
    }
}

impl<'a> PoolFacts<'a> {
    /// Whether its nodes boot from the bootstrap host's render.
    pub fn is_control_plane(&self) -> bool {
        matches!(self.name.as_str(), "master" | "arbiter")
    }

    /// The config that all its nodes once reached. It stays empty as long as an install is stuck on drift.
    pub fn completed(&self) -> Option<&'a str> {
        self.object
            .map(|pool| pool.value.text("status.configuration.name"))
            .filter(|name| !name.is_empty())
    }

    /// The config that the cluster renders now.
    pub fn target(&self) -> Option<&'a str> {
        self.object
            .map(|pool| pool.value.text("spec.configuration.name"))
            .filter(|name| !name.is_empty())
    }

    /// The configs that are whole on nodes' disks. Only a daemon that found a config writes all of it.
    fn applied(&self) -> impl Iterator<Item = &str> {
        let current = self
            .nodes
            .iter()
            .filter_map(|node| node.disk?.current.as_ref());
        current
            .filter(|(_, whole)| *whole)
            .map(|(name, _)| name.as_str())
    }

    pub fn has_applied_a_known_config(&self) -> bool {
        self.applied().any(|name| self.exists.contains(name))
    }

    /// Whether the cluster once had `name`, which it now lacks.
    pub fn was_deleted(&self, name: &str) -> bool {
        let applied = self.applied().any(|applied| applied == name);
        match self.born {
            _ if self.completed() == Some(name) => true,
            _ if self.object.is_some() && self.completed().is_none() => false,
            Some(born) if born == name => applied && self.completed().is_some(),
            Some(born) => self.exists.contains(born) || self.completed().is_some(),
            None => self.completed().is_some(),
        }
    }

    /// The name that nodes wait for because the cluster never rendered it.
    pub fn never_rendered(&self) -> Option<&'a str> {
        self.awaited
            .iter()
            .copied()
            .find(|name| !self.was_deleted(name))
    }
}

pub fn all(evidence: &Evidence) -> Vec<PoolFacts<'_>> {
    let mut pools: BTreeMap<&str, PoolFacts> = BTreeMap::new();
    for object in evidence.all(Side::Cluster, Kind::POOL) {
        let pool = pools.entry(object.name()).or_default();
        pool.object = Some(object);
        // The controller recreates its current render at once if that is deleted.
        let target = pool.target();
        pool.exists.extend(target);
    }
    for object in evidence.all(Side::Bootstrap, Kind::POOL) {
        let name = object.value.text("status.configuration.name");
        pools.entry(object.name()).or_default().born = pool_of(name).map(|_| name);
    }
    for config in &evidence.configs {
        let pool = pools.entry(config.pool()).or_default();
        match config.origin {
            Origin::Cluster => {
                pool.exists.insert(&config.name);
                pool.rendered.push(config);
            }
            Origin::BootstrapHost => pool.born = pool.born.or(Some(&config.name)),
            _ => {}
        }
    }
    for mention in &evidence.mentions {
        let (Mention::Exists(name) | Mention::NotFound(name)) = mention;
        let pool = pools.entry(pool_of(name).unwrap_or_default()).or_default();
        pool.exists
            .extend(matches!(mention, Mention::Exists(_)).then_some(name.as_str()));
    }
    for (pool, node) in nodes(evidence) {
        pools.entry(pool).or_default().nodes.push(node);
    }
    let mut pools: Vec<_> = pools
        .into_iter()
        .map(|(name, pool)| {
            settle(
                evidence,
                PoolFacts {
                    name: name.to_owned(),
                    ..pool
                },
            )
        })
        .collect();
    let first_remains = |pool: &PoolFacts| {
        pool.never_rendered().is_some() || pool.born.is_some_and(|born| pool.exists.contains(born))
    };
    let unpruned = pools
        .iter()
        .any(|pool| pool.name == "master" && first_remains(pool));
    pools
        .iter_mut()
        .for_each(|pool| pool.unpruned = unpruned && !pool.is_control_plane());
    pools
}

/// Every node with its pool, and with its disk where both are at hand.
fn nodes(evidence: &Evidence) -> Vec<(&str, NodeFacts<'_>)> {
    let mut disks: BTreeMap<&str, Vec<&Disk>> = BTreeMap::new();
    for disk in &evidence.disks {
        // A node that was reached by a forwarded port or an outside address is known to the cluster by its hostname.
        let known = disk
            .hostname
            .as_deref()
            .filter(|name| evidence.named(Side::Cluster, Kind::NODE, name).is_some());
        disks
            .entry(known.unwrap_or(&disk.name))
            .or_default()
            .push(disk);
    }
    let mut nodes = Vec::new();
    for object in evidence
        .all(Side::Cluster, Kind::NODE)
        .filter(|node| node.labels().get(NODE_POOL_LABEL).is_none())
    {
        let addresses = object
            .value
            .list("status.addresses")
            .iter()
            .map(|address| address.text("address"));
        let names = [
            object.name(),
            object.name().split('.').next().unwrap_or_default(),
        ]
        .into_iter()
        .chain(addresses);
        let disk = names
            .filter_map(|name| disks.remove(name))
            .flatten()
            .max_by_key(|disk| (disk.current.is_some(), disk.files.len()));
        let selected = || {
            let selects = |pool: &&Object| {
                selector::matches(pool.value.at("spec.nodeSelector"), object.labels())
            };
            let pools = evidence
                .all(Side::Cluster, Kind::POOL)
                .filter(selects)
                .map(Object::name);
            pools.min_by_key(|name| (*name != "master", *name == "worker"))
        };
        let annotated = ["currentConfig", "desiredConfig"]
            .iter()
            .find_map(|key| pool_of(object.annotation(key)));
        nodes.extend(annotated.or_else(selected).map(|pool| {
            (
                pool,
                NodeFacts {
                    name: object.name(),
                    object: Some(object),
                    disk,
                    ..NodeFacts::default()
                },
            )
        }));
    }
    for disk in disks.into_values().flatten() {
        nodes.extend(disk.config().and_then(pool_of).map(|pool| {
            (
                pool,
                NodeFacts {
                    name: &disk.name,
                    disk: Some(disk),
                    ..NodeFacts::default()
                },
            )
        }));
    }
    nodes
}

fn not_found(mentions: &[Mention]) -> impl Iterator<Item = &str> {
    mentions.iter().filter_map(|mention| {
        if let Mention::NotFound(name) = mention {
            Some(name.as_str())
        } else {
            None
        }
    })
}

/// Works out who waits for what, now that all of the pool's facts are together.
fn settle<'a>(evidence: &'a Evidence, mut pool: PoolFacts<'a>) -> PoolFacts<'a> {
    pool.rendered
        .sort_by_key(|config| (config.created(), &config.name, config.rank()));
    let listed = !pool.rendered.is_empty()
        && !evidence.is_damaged()
        && evidence
            .all(Side::Cluster, Kind::MACHINE_CONFIG)
            .next()
            .is_some();
    let lacks = |name: &&str| pool_of(name) == Some(&pool.name) && !pool.exists.contains(name);
    for node in &mut pool.nodes {
        let Some(object) = node.object else { continue };
        let annotated = [
            node.annotation("currentConfig"),
            node.annotation("desiredConfig"),
        ];
        // A name missing from the list means something only if the list is whole.
        let unlisted = annotated.into_iter().flatten().filter(|_| listed);
        let complained =
            not_found(&object.complaints).filter(|_| node.annotation("state") != Some("Done"));
        node.awaits = complained.chain(unlisted).find(lacks);
        let on_disk = node
            .disk
            .and_then(|disk| disk.stated(evidence.is_damaged()));
        node.contradicted_by = on_disk.filter(|name| {
            annotated[0].is_some() && !annotated.contains(&Some(name)) && !node.is_updating()
        });
    }
    let mut votes: Vec<&str> = pool.nodes.iter().filter_map(|node| node.awaits).collect();
    votes.extend(
        pool.object
            .iter()
            .flat_map(|object| not_found(&object.complaints))
            .filter(lacks),
    );
    // Logs and the ClusterOperator lag behind. They count unless the pool or its Nodes are there to say otherwise.
    let says_otherwise = pool.completed().is_some()
        || (pool.object.is_none()
            && pool
                .nodes
                .iter()
                .any(|node| node.annotation("state") == Some("Done")));
    if votes.is_empty() && !says_otherwise {
        let operator = evidence
            .all(Side::Cluster, Kind::CLUSTER_OPERATOR)
            .flat_map(|operator| not_found(&operator.complaints));
        votes.extend(operator.chain(not_found(&evidence.mentions)).filter(lacks));
    }
    pool.awaited = by_frequency(votes);
    if pool.born.is_none() && pool.is_control_plane() {
        // A node that joined later was born from the cluster's render, so a name that the cluster lacks comes first.
        let born = by_frequency(
            pool.nodes
                .iter()
                .filter_map(|node| node.disk?.born.as_deref())
                .collect(),
        );
        pool.born = born.iter().copied().find(lacks).or(born.first().copied());
    }
    pool
}

fn by_frequency(names: Vec<&str>) -> Vec<&str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    names
        .into_iter()
        .for_each(|name| *counts.entry(name).or_default() += 1);
    let mut names: Vec<_> = counts.keys().copied().collect();
    names.sort_by_key(|name| std::cmp::Reverse(counts[name]));
    names
}

/// The rendered names that the cluster needs and lacks, the control plane's first.
pub fn lacking(evidence: &Evidence) -> Vec<String> {
    let mut pools = all(evidence);
    pools.sort_by_key(|pool| !pool.is_control_plane());
    let names = |pool: &PoolFacts<'_>| -> Vec<String> {
        let ruling = super::verdict::rule(evidence, pool);
        let drifted = ruling
            .bootstrap
            .filter(|_| ruling.decisive && ruling.verdict != crate::diagnosis::Verdict::Clean);
        by_frequency(
            drifted
                .into_iter()
                .chain(pool.awaited.iter().copied())
                .collect(),
        )
        .into_iter()
        .map(str::to_owned)
        .collect()
    };
    pools.iter().flat_map(names).collect()
}

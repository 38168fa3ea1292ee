//! The pools that something which is not judged could reach.

use std::collections::BTreeSet;
use std::iter::once;

use serde_json::{Value, json};

use super::performance::{PerformanceProfile, has_placeholder};
use crate::api::{Pool, ROLE_LABEL, Resource};
use crate::kind::Kind;
use crate::placement::{Placement, place};
use crate::release::{Release, fact};
use crate::render::{Objects, pools};
use crate::selector;
use common::json::Json;

const NODE_ROLE: &str = "node-role.kubernetes.io/";

#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    All,
    Some(Vec<PoolChoice>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum PoolChoice {
    /// The pools that take a MachineConfig with these labels.
    Source(Value),
    /// The pools that this selector matches, and those that take their generated sources.
    Pools(Value),
    /// The pools of the nodes that this selector matches.
    Nodes(Value),
    /// The pool of the node of this name.
    Node(String),
    /// The pool of this name.
    Named(String),
    /// Every pool but the control plane's.
    Workers,
}

impl Scope {
    /// What an object names or selects.
    pub fn of(object: &Value, release: Release) -> Self {
        let spec = &object["spec"];
        let given = |path| Some(spec.at(path)).filter(|it| it.is_object()).cloned();
        let by_labels = |path| given(path).map(|labels| json!({"matchLabels": labels}));
        let one = |choice: Option<PoolChoice>| choice.map(|it| vec![it]);
        let choices = match object.kind_name() {
            "MachineConfig" => return Self::of_source(object),
            "KubeletConfig" | "ContainerRuntimeConfig" => {
                one(given("machineConfigPoolSelector").map(PoolChoice::Pools))
            }
            // In these releases a profile also switches the whole cluster to cgroup v1.
            "PerformanceProfile" if release.has(fact::PERFORMANCE_PROFILE_SETS_CGROUP) => None,
            "PerformanceProfile" => {
                let labels = PerformanceProfile(object).config_labels();
                let picked = by_labels("machineConfigPoolSelector").map(PoolChoice::Pools);
                labels.map(|it| once(PoolChoice::Source(it)).chain(picked).collect())
            }
            "Tuned" => (spec.list("recommend").iter())
                .map(|rule| {
                    rule.get("machineConfigLabels")
                        .cloned()
                        .map(PoolChoice::Source)
                })
                .collect(),
            "MachineOSConfig" => one(named(spec.text("machineConfigPool.name"))),
            "NUMAResourcesOperator" => (spec.list("nodeGroups").iter())
                .map(|group| {
                    let selector = group.get("machineConfigPoolSelector").cloned();
                    let by_role = by_role(group.text("poolName"));
                    selector.map(PoolChoice::Pools).or(by_role)
                })
                .collect(),
            "SriovNetworkPoolConfig" => one(by_role(spec.text("ovsHardwareOffloadConfig.name"))
                .or(given("nodeSelector").map(PoolChoice::Nodes))),
            "SriovNetworkNodePolicy" | "NodeNetworkConfigurationPolicy" | "NVIDIADriver" => {
                one(by_labels("nodeSelector").map(PoolChoice::Nodes))
            }
            // In this mode the operator also writes MachineConfigs.
            "SriovOperatorConfig" if spec["configurationMode"] == "systemd" => None,
            "SriovOperatorConfig" => {
                let workers = json!({"matchLabels": {format!("{NODE_ROLE}worker"): ""}});
                let selector = by_labels("configDaemonNodeSelector").unwrap_or(workers);
                one(Some(PoolChoice::Nodes(selector)))
            }
            "Module" => one(by_labels("selector").map(PoolChoice::Nodes)),
            "MachineSet" | "MachineAutoscaler" | "ClusterAutoscaler" => {
                one(Some(PoolChoice::Workers))
            }
            "ControlPlaneMachineSet" => one(named("master")),
            "NodeMaintenance" => one(Some(PoolChoice::Node(spec.text("nodeName").to_owned()))),
            _ => None,
        };
        let choices = choices.filter(|all: &Vec<PoolChoice>| !all.is_empty());
        choices.map_or(Self::All, Self::Some)
    }

    /// Of a MachineConfig, or of the Butane config that becomes one.
    pub(super) fn of_source(config: &Value) -> Self {
        Self::Some(vec![PoolChoice::Source(config.labels().clone())])
    }

    /// The pools that take the MachineConfigs of these roles.
    pub(super) fn of_roles(roles: &[&str]) -> Self {
        Self::Some(roles.iter().copied().filter_map(by_role).collect())
    }

    pub(super) fn named(pools: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Some(Vec::from_iter(
            pools.into_iter().filter_map(|it| named(it.as_ref())),
        ))
    }

    /// The names of the pools among `objects` that it is known to reach.
    pub(super) fn known_pools(&self, objects: &Objects) -> BTreeSet<String> {
        let is_reached = |pool: &&Value| match self {
            Self::All => true,
            Self::Some(choices) => choices.iter().any(|it| it.picks(pool, objects)),
        };
        let reached = objects.all(Kind::POOL).filter(is_reached);
        reached.map(|pool| pool.name().to_owned()).collect()
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Some(mut own), Self::Some(others)) => {
                own.extend(others);
                Self::Some(own)
            }
            _ => Self::All,
        }
    }

    /// The names of those of `all_pools` that it could reach. A choice that matches no pool may be a template's
    /// placeholder, or may wait for a label that something else sets, and so it could reach them all.
    pub fn pools<'a>(&self, all_pools: &'a [Value], objects: &Objects) -> Vec<&'a str> {
        let mut is_reached = vec![*self == Self::All; all_pools.len()];
        if let Self::Some(choices) = self {
            for choice in choices {
                let picks_of = |choice: &PoolChoice| {
                    Vec::from_iter(all_pools.iter().map(|pool| choice.picks(pool, objects)))
                };
                let mut picks = picks_of(choice);
                if let Some(wider) = choice.by_roles_alone().filter(|_| !picks.contains(&true)) {
                    picks = picks_of(&wider);
                }
                let picks_none = !picks.contains(&true);
                for (is_reached, is_picked) in is_reached.iter_mut().zip(picks) {
                    *is_reached |= is_picked || picks_none;
                }
            }
        }
        let reached = all_pools.iter().zip(is_reached).filter(|(_, is)| *is);
        reached.map(|(pool, _)| pool.name()).collect()
    }
}

impl PoolChoice {
    /// A choice of nodes without the labels that something else may set later, such as those for hardware.
    fn by_roles_alone(&self) -> Option<Self> {
        let Self::Nodes(wanted) = self else {
            return None;
        };
        let labels = wanted.members("matchLabels");
        let roles = labels.filter(|(key, _)| key.starts_with(NODE_ROLE));
        let roles = Value::from_iter(roles.map(|(key, value)| (key.clone(), value.clone())));
        (!has_placeholder(&roles)).then(|| Self::Nodes(json!({"matchLabels": roles})))
    }

    fn picks(&self, pool: &Value, objects: &Objects) -> bool {
        match self {
            Self::Source(labels) => pools::selects(pool, &json!({"metadata": {"labels": labels}})),
            Self::Pools(wanted) => (pools::inherited(objects, pool).iter())
                .any(|origin| selector::matches(wanted, origin.labels())),
            // A pool may be waiting for its first node.
            Self::Nodes(wanted) => {
                selector::matches(wanted, &Pool(pool).node_selector()["matchLabels"])
                    || may_have(pool, objects, |node| {
                        selector::matches(wanted, node.labels())
                    })
            }
            Self::Named(name) => pool.name() == name,
            Self::Workers => pools::template_role(pool.name()) == "worker",
            Self::Node(name) => may_have(pool, objects, |node| node.name() == name),
        }
    }
}

/// Whether one of the pool's nodes is such a node, or is missing from `objects`.
fn may_have(pool: &Value, objects: &Objects, is_such: impl Fn(&Value) -> bool) -> bool {
    let all_pools = Vec::from_iter(objects.all(Kind::POOL));
    let here = Placement::Pool(pool.name());
    let nodes = objects.all(Kind::NODE);
    let nodes = Vec::from_iter(nodes.filter(|node| place(node, &all_pools) == here));
    let are_missing = match Pool(pool).machine_count() {
        Some(count) => (nodes.len() as u64) < count,
        None => objects.only(Kind::NODE).is_none(),
    };
    are_missing || nodes.into_iter().any(is_such)
}

fn named(pool: &str) -> Option<PoolChoice> {
    (!pool.is_empty()).then(|| PoolChoice::Named(pool.to_owned()))
}

/// The pool of this name, and those that take its MachineConfigs.
fn by_role(role: &str) -> Option<PoolChoice> {
    (!role.is_empty()).then(|| PoolChoice::Source(json!({ROLE_LABEL: role})))
}

//! The pools that something which is not judged could reach.

use serde_json::{Value, json};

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
                let labels = given("machineConfigLabel").or_else(|| role_of(&spec["nodeSelector"]));
                let picked = by_labels("machineConfigPoolSelector").map(PoolChoice::Pools);
                labels.map(|labels| {
                    [PoolChoice::Source(labels)]
                        .into_iter()
                        .chain(picked)
                        .collect()
                })
            }
            "Tuned" => (spec.list("recommend").iter())
                .map(|rule| {
                    rule.get("machineConfigLabels")
                        .cloned()
                        .map(PoolChoice::Source)
                })
                .collect(),
            "SriovNetworkNodePolicy" | "NodeNetworkConfigurationPolicy" => {
                one(by_labels("nodeSelector").map(PoolChoice::Nodes))
            }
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
                let picks = all_pools.iter().map(|pool| choice.picks(pool, objects));
                let picks: Vec<bool> = picks.collect();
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
    fn picks(&self, pool: &Value, objects: &Objects) -> bool {
        match self {
            Self::Source(labels) => pools::selects(pool, &json!({"metadata": {"labels": labels}})),
            Self::Pools(wanted) => (pools::inherited(objects, pool).iter())
                .any(|origin| selector::matches(wanted, origin.labels())),
            Self::Nodes(wanted) => may_have(pool, objects, |node| {
                selector::matches(wanted, node.labels())
            }),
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

/// The MachineConfig label that goes with a node selector of one role.
fn role_of(node_selector: &Value) -> Option<Value> {
    let mut keys = node_selector.members("").map(|(key, _)| key);
    let role = keys.find_map(|key| key.strip_prefix(NODE_ROLE))?;
    Some(json!({ROLE_LABEL: role}))
}

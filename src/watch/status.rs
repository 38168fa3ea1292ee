//! The status of an install, from the two small lists that every poll reads.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use common::json::list_items;
use common::words::count;
use gather::bundle::Bundle;
use gather::{CLUSTER, Objects};
use mco::api::{Annotation, Node, Pool, Resource};
use mco::kind::Kind;
use mco::placement::{Placement, place};

/// It has no timestamps, so two are equal unless the install has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstallStatus {
    pub stage: InstallProgress,
    /// What the daemon says on each control-plane node, by the node's name.
    nodes: BTreeMap<String, [String; 3]>,
    /// The master pool's conditions that are true.
    conditions: Vec<String>,
}

/// How far the master pool has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum InstallProgress {
    #[default]
    NoApi,
    NoPool,
    NotRendered,
    Rendered(String),
    /// All its nodes run this config.
    Completed(String),
}

impl InstallProgress {
    pub fn rendered(&self) -> Option<&str> {
        match self {
            Self::Rendered(name) | Self::Completed(name) => Some(name),
            _ => None,
        }
    }

    fn of(pool: Pool) -> Self {
        let target = pool.target_config();
        if target.is_empty() {
            Self::NotRendered
        } else if pool.completed_config() == target && pool.machine_count().unwrap_or(0) > 0 {
            Self::Completed(target.to_owned())
        } else {
            Self::Rendered(target.to_owned())
        }
    }
}

/// The complete list of a kind, if it was gathered.
pub fn list_in(bundle: &Bundle, kind: Kind) -> Option<&[u8]> {
    let path = format!("{CLUSTER}/{}", Objects::of(kind).file());
    let item = bundle.items.iter().find(|item| item.path == path)?;
    item.content.bytes()
}

impl InstallStatus {
    pub fn of(bundle: &Bundle) -> Self {
        let listed = |kind| {
            let list = serde_json::from_slice(list_in(bundle, kind)?).ok()?;
            Some(list_items(list))
        };
        let Some(nodes) = listed(Kind::NODE) else {
            return Self::default();
        };
        let pools = listed(Kind::POOL).unwrap_or_default();
        let pools: Vec<_> = pools.iter().collect();
        let master = pools.iter().copied().find(|pool| pool.name() == "master");
        let is_control_plane = |node: &&Value| match master {
            Some(_) => matches!(place(node, &pools), Placement::Pool("master" | "arbiter")),
            None => Node(node).is_control_plane(),
        };
        let daemon_state = |node: &Value| {
            let keys = [
                Annotation::State,
                Annotation::CurrentConfig,
                Annotation::DesiredConfig,
            ];
            let values = keys.map(|key| node.annotation(key).to_owned());
            (node.name().to_owned(), values)
        };
        let conditions = master.into_iter().flat_map(Value::conditions);
        Self {
            stage: master
                .map(Pool)
                .map_or(InstallProgress::NoPool, InstallProgress::of),
            nodes: nodes
                .iter()
                .filter(is_control_plane)
                .map(daemon_state)
                .collect(),
            conditions: conditions
                .filter(|it| it.is_true())
                .map(|it| it.kind().to_owned())
                .collect(),
        }
    }

    #[cfg(test)]
    pub fn at(stage: InstallProgress) -> Self {
        Self {
            stage,
            ..Self::default()
        }
    }
}

impl fmt::Display for InstallStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let joined = count(self.nodes.len(), "control-plane node");
        match &self.stage {
            InstallProgress::NoApi => write!(f, "waiting for the API"),
            InstallProgress::NoPool => write!(
                f,
                "the API is up, with {joined}; waiting for the master pool"
            ),
            InstallProgress::NotRendered => {
                write!(
                    f,
                    "the API is up, with {joined}; waiting for the first render"
                )
            }
            InstallProgress::Rendered(name) => {
                write!(f, "the cluster rendered {name}; waiting for {joined}")
            }
            InstallProgress::Completed(name) => {
                write!(f, "the master pool has finished the rollout of {name}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pool_has_completed_only_when_some_nodes_run_its_target() {
        let stage = |target: &str, reached: &str, machines: u32| {
            InstallProgress::of(Pool(&json!({
                "spec": {"configuration": {"name": target}},
                "status": {"configuration": {"name": reached}, "machineCount": machines},
            })))
        };
        assert_eq!(stage("", "", 3), InstallProgress::NotRendered);
        assert_eq!(stage("a", "", 3), InstallProgress::Rendered("a".into()));
        assert_eq!(stage("a", "a", 0), InstallProgress::Rendered("a".into()));
        assert_eq!(stage("b", "a", 3), InstallProgress::Rendered("b".into()));
        assert_eq!(stage("a", "a", 3), InstallProgress::Completed("a".into()));
    }
}

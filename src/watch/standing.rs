//! Where an install stands, from the two small lists that every glance reads.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use common::json::{Json, list_items};
use common::words::count;
use gather::bundle::Bundle;
use gather::{CLUSTER, Objects};
use mco::api::Resource;
use mco::kind::Kind;

/// It holds no times, so two are equal unless the install has moved.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub stage: Stage,
    /// What the daemon says on each control-plane node, by the node's name.
    nodes: BTreeMap<String, [String; 3]>,
    /// The master pool's conditions that hold.
    conditions: Vec<String>,
}

/// How far the master pool has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stage {
    #[default]
    NoApi,
    NoPool,
    NotRendered,
    Rendered(String),
    /// All its nodes run this config.
    Completed(String),
}

impl Stage {
    pub fn rendered(&self) -> Option<&str> {
        match self {
            Self::Rendered(name) | Self::Completed(name) => Some(name),
            _ => None,
        }
    }

    fn of(pool: &Value) -> Self {
        let target = pool.text("spec.configuration.name");
        let counted = |field: &str| pool["status"][field].as_u64().unwrap_or(0);
        if target.is_empty() {
            Self::NotRendered
        } else if pool.text("status.configuration.name") == target && counted("machineCount") > 0 {
            Self::Completed(target.to_owned())
        } else {
            Self::Rendered(target.to_owned())
        }
    }
}

/// The whole list of a kind, if the look got it.
pub fn list_in(look: &Bundle, kind: Kind) -> Option<&[u8]> {
    let path = format!("{CLUSTER}/{}", Objects::of(kind).file());
    let item = look.items.iter().find(|item| item.path == path)?;
    item.content.bytes()
}

impl Standing {
    pub fn of(look: &Bundle) -> Self {
        let listed = |kind| {
            let list = serde_json::from_slice(list_in(look, kind)?).ok()?;
            Some(list_items(list))
        };
        let Some(nodes) = listed(Kind::NODE) else {
            return Self::default();
        };
        let pools = listed(Kind::POOL).unwrap_or_default();
        let pool = pools
            .iter()
            .find(|pool| pool["metadata"]["name"] == "master");
        let said_by = |node: &Value| {
            let annotations = &node["metadata"]["annotations"];
            let said = ["state", "currentConfig", "desiredConfig"].map(|key| {
                annotations[format!("{}{key}", mco::PREFIX)]
                    .text("")
                    .to_owned()
            });
            (node.name().to_owned(), said)
        };
        let control_plane = nodes.iter().filter(|node| gather::is_control_plane(node));
        let conditions = pool
            .into_iter()
            .flat_map(|pool| pool.list("status.conditions"));
        Self {
            stage: pool.map_or(Stage::NoPool, Stage::of),
            nodes: control_plane.map(said_by).collect(),
            conditions: conditions
                .filter(|condition| condition["status"] == "True")
                .map(|condition| condition.text("type").to_owned())
                .collect(),
        }
    }

    #[cfg(test)]
    pub fn at(stage: Stage) -> Self {
        Self {
            stage,
            ..Self::default()
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let joined = count(self.nodes.len(), "control-plane node");
        match &self.stage {
            Stage::NoApi => write!(f, "waiting for the API"),
            Stage::NoPool => write!(
                f,
                "the API is up, with {joined}; waiting for the master pool"
            ),
            Stage::NotRendered => {
                write!(
                    f,
                    "the API is up, with {joined}; waiting for the first render"
                )
            }
            Stage::Rendered(name) => {
                write!(f, "the cluster rendered {name}; waiting for {joined}")
            }
            Stage::Completed(name) => write!(f, "the master pool has completed {name}"),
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
            Stage::of(&json!({
                "spec": {"configuration": {"name": target}},
                "status": {"configuration": {"name": reached}, "machineCount": machines},
            }))
        };
        assert_eq!(stage("", "", 3), Stage::NotRendered);
        assert_eq!(stage("a", "", 3), Stage::Rendered("a".into()));
        assert_eq!(stage("a", "a", 0), Stage::Rendered("a".into()));
        assert_eq!(stage("b", "a", 3), Stage::Rendered("b".into()));
        assert_eq!(stage("a", "a", 3), Stage::Completed("a".into()));
    }
}

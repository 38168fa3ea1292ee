//! A PerformanceProfile, and the pools that it selects.
//!
//! Follows `pkg/performanceprofile` of the node tuning operator.

use serde_json::{Value, json};

use crate::api::{Pool, ROLE_LABEL, Resource};
use crate::render::pools;
use crate::selector;
use common::json::Json;

#[derive(Clone, Copy)]
pub struct PerformanceProfile<'a>(pub &'a Value);

/// Why the operator makes nothing from a profile.
#[derive(Clone, Debug, PartialEq)]
pub enum Unplaced<'a> {
    /// Its `nodeSelector` is missing, or is a template's placeholder.
    NoSelector,
    NoPool,
    SeveralPools(Vec<&'a str>),
    /// The pool has no label by which a KubeletConfig could select it. Only a running cluster checks this.
    PoolWithoutLabels(&'a Value),
    /// The pool would not take the profile's MachineConfig. Only a running cluster checks this.
    OtherRole(&'a Value),
}

impl PerformanceProfile<'_> {
    /// The name of the MachineConfig that is made from the profile of this name.
    pub(super) fn config_name(name: &str) -> String {
        format!("50-performance-{name}")
    }

    /// The one pool that would take a node with the labels of the profile's `nodeSelector`.
    pub fn pool<'p>(self, all_pools: &[&'p Value]) -> Result<&'p Value, Unplaced<'p>> {
        let labels = self.0.at("spec.nodeSelector");
        if labels.members("").next().is_none() || has_placeholder(labels) {
            return Err(Unplaced::NoSelector);
        }
        let takes_them = |pool: &&Value| selector::matches(Pool(pool).node_selector(), labels);
        let matching = Vec::from_iter(all_pools.iter().copied().filter(takes_them));
        let config = json!({"metadata": {"labels": self.config_labels()}});
        match matching[..] {
            [] => Err(Unplaced::NoPool),
            [pool] if pool.labels().members("").next().is_none() => {
                Err(Unplaced::PoolWithoutLabels(pool))
            }
            [pool] if !pools::selects(pool, &config) => Err(Unplaced::OtherRole(pool)),
            [pool] => Ok(pool),
            _ => Err(Unplaced::SeveralPools(
                matching.into_iter().map(|pool| pool.name()).collect(),
            )),
        }
    }

    /// The labels of its MachineConfig. By default the role is the end of the node selector's key.
    pub(super) fn config_labels(self) -> Option<Value> {
        let stated = self.0.at("spec.machineConfigLabel");
        if stated.is_object() {
            return Some(stated.clone());
        }
        let (key, _) = self.0.members("spec.nodeSelector").next()?;
        Some(json!({ROLE_LABEL: key.split_once('/')?.1}))
    }

    /// The pool selector of its KubeletConfig. By default it has all the labels of the profile's `pool`.
    pub fn kubelet_selector(self, pool: &Value) -> Value {
        let stated = Some(self.0.at("spec.machineConfigPoolSelector")).filter(|it| it.is_object());
        json!({"matchLabels": stated.unwrap_or(pool.labels())})
    }
}

/// Whether some label has a character that no label may have, as `$mcp` and `{{ .Pool }}` do.
pub(super) fn has_placeholder(labels: &Value) -> bool {
    let is_plain = |text: &str| {
        text.chars()
            .all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it))
    };
    let mut all = labels.members("");
    !all.all(|(key, value)| is_plain(key) && is_plain(value.text("")))
}

//! Builds partial objects in the API's shape, and joins what is shown of one object in several places.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::messages::FoundMessage;
use common::json::Json;
use mco::PREFIX;
use mco::api::Resource;
use mco::kind::Kind;

/// Objects kept of one text.
const MOST: usize = 2000;

pub const KINDS: [Kind; 3] = [Kind::NODE, Kind::POOL, Kind::CLUSTER_OPERATOR];
pub const OPERATOR: &str = "machine-config";

pub fn new(kind: Kind, name: &str) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": name}})
}

pub fn annotate(node: &mut Value, key: &str, value: &str) {
    node["metadata"]["annotations"][format!("{PREFIX}{key}")] = value.into();
}

/// `roles` as `oc` prints them: `control-plane,master`.
pub fn give_roles(node: &mut Value, roles: &str) {
    for role in roles
        .split(',')
        .filter(|role| super::cells::is_name(role))
        .take(8)
    {
        node["metadata"]["labels"][format!("node-role.kubernetes.io/{role}")] = "".into();
    }
}

/// Adds a condition, or brings the one of its type up to date. A table repeats a status without its message.
pub fn set_condition(object: &mut Value, condition: Value) {
    let mut conditions = object.list("status.conditions").to_vec();
    if condition["type"] == "Degraded" && condition["status"] == "False" {
        conditions
            .retain(|old| !old.text("type").ends_with("Degraded") || old["status"] == "False");
    }
    match conditions
        .iter_mut()
        .find(|old| old["type"] == condition["type"])
    {
        Some(old) if old["status"] == condition["status"] => merge(old, condition),
        Some(old) => *old = condition,
        None => conditions.push(condition),
    }
    object["status"]["conditions"] = conditions.into();
}

/// Whether a pool has nodes, and all of them run its config.
pub fn is_healthy_pool(object: &Value) -> bool {
    let has = |kind: &str, status: &str| {
        let mut conditions = object.list("status.conditions").iter();
        conditions.any(|condition| condition["type"] == kind && condition["status"] == status)
    };
    Kind::of(object) == Some(Kind::POOL)
        && has("Updated", "True")
        && has("Degraded", "False")
        && object["status"]["machineCount"] != 0
}

/// Takes back that a pool is healthy, if the text reports a failure further down.
pub fn doubt_health(objects: &mut [Value], said: &[FoundMessage]) {
    let mut pools = objects
        .iter()
        .filter(|object| Kind::of(object) == Some(Kind::POOL));
    let all_healthy = pools.all(is_healthy_pool);
    let failures = said
        .iter()
        .filter(|said| !said.outdated && said.failure().is_some());
    let failing: BTreeSet<Option<&str>> = failures.map(|said| said.pool.as_deref()).collect();
    for pool in objects.iter_mut().filter(|object| is_healthy_pool(object)) {
        let is_named = failing.contains(&Some(pool.name()));
        if is_named || (all_healthy && failing.contains(&None)) {
            take_conditions(pool);
        }
    }
}

/// What is shown later wins.
#[derive(Default)]
pub struct Objects(BTreeMap<(Kind, String), Value>);

impl Objects {
    pub fn add(&mut self, mut object: Value) {
        let Some(kind) = Kind::of(&object).filter(|kind| KINDS.contains(kind)) else {
            return;
        };
        let key = (kind, object.name().to_owned());
        if self.0.len() >= MOST && !self.0.contains_key(&key) {
            return;
        }
        let conditions = take_conditions(&mut object);
        let known = self.0.entry(key).or_default();
        merge(known, object);
        if known.get("status").is_none_or(Value::is_object) {
            for condition in conditions.iter().flat_map(|conditions| conditions.list("")) {
                set_condition(known, condition.clone());
            }
        }
    }

    pub fn into_values(self) -> Vec<Value> {
        self.0.into_values().collect()
    }
}

fn take_conditions(object: &mut Value) -> Option<Value> {
    object
        .get_mut("status")?
        .as_object_mut()?
        .remove("conditions")
}

pub fn merge(old: &mut Value, new: Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in new {
                merge(old.entry(key).or_insert(Value::Null), value);
            }
        }
        (old, new) => *old = new,
    }
}

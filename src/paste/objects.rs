//! Builds partial objects in the API's shape, and joins what is shown of one object in several places.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::messages::FoundMessage;
use common::json::Json;
use mco::api::{Annotation, Condition, Pool, Resource};
use mco::kind::Kind;

/// The most objects that are kept from one text.
const MOST: usize = 2000;

pub const KINDS: [Kind; 3] = [Kind::NODE, Kind::POOL, Kind::CLUSTER_OPERATOR];
pub const OPERATOR: &str = "machine-config";
/// A pool's counts of nodes. Its table has the first four, in this order.
pub const COUNTS: [&str; 5] = [
    "machineCount",
    "readyMachineCount",
    "updatedMachineCount",
    "degradedMachineCount",
    "unavailableMachineCount",
];

pub fn new(kind: Kind, name: &str) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": name}})
}

pub fn annotate(node: &mut Value, annotation: Annotation, value: &str) {
    node["metadata"]["annotations"][annotation.key()] = value.into();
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

pub fn set_status(object: &mut Value, kind: &str, status: &str) {
    set_condition(object, json!({"type": kind, "status": status}));
}

/// Adds a condition, or updates the one of the same type. A table repeats a status without its message.
pub fn set_condition(object: &mut Value, condition: Value) {
    let new = Condition(&condition);
    let is_recovered = new.kind() == "Degraded" && new.is_false();
    let is_over =
        |old: &Condition| is_recovered && old.kind().ends_with("Degraded") && !old.is_false();
    let kept = object.conditions().filter(|old| !is_over(old));
    let mut conditions: Vec<Value> = kept.map(|old| old.0.clone()).collect();
    match conditions
        .iter_mut()
        .find(|old| Condition(old).kind() == new.kind())
    {
        Some(old) if Condition(old).status() == new.status() => merge(old, condition),
        Some(old) => *old = condition,
        None => conditions.push(condition),
    }
    object["status"]["conditions"] = conditions.into();
}

/// Whether a pool has nodes, and all of them run its config.
pub fn is_healthy_pool(object: &Value) -> bool {
    Kind::of(object) == Some(Kind::POOL)
        && object.has_condition("Updated")
        && object
            .condition("Degraded")
            .is_some_and(Condition::is_false)
        && Pool(object).machine_count() != Some(0)
}

/// Removes a healthy pool's conditions, if the text reports a failure further down.
pub fn unmark_failing_pools(objects: &mut [Value], messages: &[FoundMessage]) {
    let mut pools = objects
        .iter()
        .filter(|object| Kind::of(object) == Some(Kind::POOL));
    let all_healthy = pools.all(is_healthy_pool);
    let failures = messages
        .iter()
        .filter(|found| !found.outdated && found.failure().is_some());
    let failing: BTreeSet<Option<&str>> = failures.map(|found| found.pool.as_deref()).collect();
    for pool in objects.iter_mut().filter(|object| is_healthy_pool(object)) {
        let is_named = failing.contains(&Some(pool.name()));
        if is_named || (all_healthy && failing.contains(&None)) {
            take_conditions(pool);
        }
    }
}

/// What is shown later wins.
#[derive(Default)]
pub struct PastedObjects(BTreeMap<(Kind, String), Value>);

impl PastedObjects {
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

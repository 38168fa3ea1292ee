//! Which sources a pool takes, and who makes them.

use serde_json::{Value, json};

use super::Objects;
use crate::json::Json;
use crate::mco::kind::{Kind, ObjectRef};
use crate::mco::{PREFIX, selector};

pub fn role(config: &Value) -> &str {
    config["metadata"]["labels"][format!("{PREFIX}role")].text("")
}

/// The role whose templates a pool's nodes get. Custom pools have none of their own.
pub fn template_role(pool: &str) -> &str {
    match pool {
        "master" | "arbiter" => pool,
        _ => "worker",
    }
}

/// Whether a controller made it from the templates and inputs.
pub fn is_generated(config: &Value) -> bool {
    config["metadata"]["annotations"][format!("{PREFIX}generated-by-controller-version")]
        .is_string()
}

pub fn is_template(config: &Value) -> bool {
    let name = config.text("metadata.name");
    is_generated(config)
        && (name.starts_with("00-") || name.starts_with("01-"))
        && !name.contains("-generated-")
}

/// The pool's object, or where that is not at hand, the one that such a pool usually has.
pub fn definition(objects: &Objects, pool: &str) -> Value {
    objects
        .named(Kind::POOL, pool)
        .cloned()
        .unwrap_or_else(|| usual(pool))
}

pub fn usual(pool: &str) -> Value {
    let mut labels = json!({format!("pools.operator.{PREFIX}{pool}"): ""});
    if template_role(pool) == pool {
        labels[format!("{PREFIX}mco-built-in")] = "".into();
    }
    let roles = json!({"key": format!("{PREFIX}role"), "operator": "In", "values": [pool, template_role(pool)]});
    json!({
        "metadata": {"name": pool, "labels": labels},
        "spec": {"machineConfigSelector": {"matchExpressions": [roles]}},
    })
}

pub fn selects(pool: &Value, config: &Value) -> bool {
    selector::matches(
        pool.at("spec.machineConfigSelector"),
        config.at("metadata.labels"),
    )
}

pub fn sources<'a>(configs: impl Iterator<Item = &'a Value>, pool: &Value) -> Vec<&'a Value> {
    configs.filter(|config| selects(pool, config)).collect()
}

/// The pools whose generated sources `pool` selects: itself, and for a custom pool the workers'.
pub fn inherited(objects: &Objects, pool: &Value) -> Vec<Value> {
    let own = pool.text("metadata.name");
    let listed = objects
        .all(Kind::POOL)
        .map(|other| other.text("metadata.name"));
    let roles: std::collections::BTreeSet<_> = listed.chain([own, template_role(own)]).collect();
    let selected = |role: &&str| {
        selects(
            pool,
            &json!({"metadata": {"labels": {format!("{PREFIX}role"): role}}}),
        )
    };
    let defined = |role: &str| {
        if role == own {
            pool.clone()
        } else {
            definition(objects, role)
        }
    };
    roles.into_iter().filter(selected).map(defined).collect()
}

/// The kinds of which each object gets a source of its own.
pub const OWNERS: [Kind; 2] = [Kind::KUBELET_CONFIG, Kind::CONTAINER_RUNTIME_CONFIG];

/// The one input that a generated source stands for, if there is one.
pub fn owner(config: &Value) -> Option<ObjectRef> {
    config
        .list("metadata.ownerReferences")
        .iter()
        .find_map(|owner| {
            let kind = OWNERS.into_iter().find(|kind| owner["kind"] == kind.name)?;
            Some(ObjectRef::new(kind, owner.text("name")))
        })
}

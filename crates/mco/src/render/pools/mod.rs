//! Which sources a pool selects, and where they come from.

mod held_back;
mod managed;

use serde_json::{Value, json};

pub use held_back::{Failed, can_be_held_back, held_back};
pub use managed::managed_by;

use super::{Objects, Side};
use crate::api::{MachineConfig, Pool, ROLE_LABEL, Resource};
use crate::kind::{Kind, ObjectRef};
use crate::{PREFIX, selector};
use common::json::Json;

pub fn role(config: &Value) -> &str {
    MachineConfig(config).role().unwrap_or_default()
}

/// The role whose templates a pool's nodes get. Custom pools have none of their own.
pub fn template_role(pool: &str) -> &str {
    match pool {
        "master" | "arbiter" => pool,
        _ => "worker",
    }
}

/// Whether the operator makes the pool, and has templates for its role.
pub fn is_built_in(pool: &str) -> bool {
    template_role(pool) == pool
}

/// Whether a controller made it from the templates and inputs.
pub fn is_generated(config: &Value) -> bool {
    MachineConfig(config).is_generated()
}

/// A source that the operator makes once, from no input, and does not mark as generated.
pub fn is_fixed(config: &Value) -> bool {
    let name = config.name();
    let is_override = name.starts_with("00-override-") && name.contains("-generated-");
    !is_generated(config) && (is_override || name.ends_with("-auto-sizing-disabled"))
}

pub fn is_template(config: &Value) -> bool {
    let name = config.name();
    is_generated(config)
        && (name.starts_with("00-") || name.starts_with("01-"))
        && !name.contains("-generated-")
}

/// The pool's object. If `objects` does not include it, the usual definition of such a pool.
pub fn definition(objects: &Objects, pool: &str) -> Value {
    objects
        .named(Kind::POOL, pool)
        .cloned()
        .unwrap_or_else(|| usual(pool))
}

pub fn usual(pool: &str) -> Value {
    let mut labels = json!({format!("pools.operator.{PREFIX}{pool}"): ""});
    if is_built_in(pool) {
        labels[format!("{PREFIX}mco-built-in")] = "".into();
    }
    let roles = json!({"key": ROLE_LABEL, "operator": "In", "values": [pool, template_role(pool)]});
    json!({
        "metadata": {"name": pool, "labels": labels},
        "spec": {"machineConfigSelector": {"matchExpressions": [roles]}},
    })
}

pub fn selects(pool: &Value, config: &Value) -> bool {
    selector::matches(Pool(pool).config_selector(), config.labels())
}

pub fn sources<'a>(configs: impl Iterator<Item = &'a Value>, pool: &Value) -> Vec<&'a Value> {
    configs.filter(|config| selects(pool, config)).collect()
}

/// The users' configs and the generated ones. In a cluster, a generated config overwrites a user's of the same name.
pub(super) fn all_sources<'a>(
    users: impl Iterator<Item = &'a Value>,
    generated: &'a [Value],
    side: Side,
) -> impl Iterator<Item = &'a Value> {
    let is_kept = move |config: &&Value| {
        side == Side::Bootstrap || generated.iter().all(|other| other.name() != config.name())
    };
    users.filter(is_kept).chain(generated)
}

/// The pools whose generated sources `pool` selects: itself, and for a custom pool the workers'.
pub fn inherited(objects: &Objects, pool: &Value) -> Vec<Value> {
    let own = pool.name();
    let listed = objects.all(Kind::POOL).map(|other| other.name());
    let roles: std::collections::BTreeSet<_> = listed.chain([own, template_role(own)]).collect();
    let selected =
        |role: &&str| selects(pool, &json!({"metadata": {"labels": {ROLE_LABEL: role}}}));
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

/// The one input from which a source was generated, if there is one.
pub fn owner(config: &Value) -> Option<ObjectRef> {
    config.owners().iter().find_map(|owner| {
        let kind = OWNERS.into_iter().find(|kind| owner["kind"] == kind.name)?;
        Some(ObjectRef::new(kind, owner.text("name")))
    })
}

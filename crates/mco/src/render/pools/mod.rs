//! Which sources a pool takes, and who makes them.

mod held_back;

use serde_json::{Value, json};

pub use held_back::{Failed, can_be_held_back, held_back};

use super::{Objects, Side};
use crate::api::Resource;
use crate::kind::{Kind, ObjectRef};
use crate::{PREFIX, selector};
use common::json::Json;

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

/// A source that both programs make once, from no input, and do not mark as theirs.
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
    selector::matches(pool.at("spec.machineConfigSelector"), config.labels())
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
    config.owners().iter().find_map(|owner| {
        let kind = OWNERS.into_iter().find(|kind| owner["kind"] == kind.name)?;
        Some(ObjectRef::new(kind, owner.text("name")))
    })
}

/// Who would put an object back if it were deleted or edited, in words.
pub fn keeper(object: &Value) -> Option<String> {
    let name = object.name();
    let annotated = |prefix: &str| {
        object
            .members("metadata.annotations")
            .any(|(key, _)| key.starts_with(prefix))
    };
    let labelled = |prefix: &str| {
        object
            .members("metadata.labels")
            .any(|(key, _)| key.starts_with(prefix))
    };
    let is_source = object["kind"] == Kind::MACHINE_CONFIG.name;
    // Other sources with `-generated-` in their name, such as `00-override-*`, are made once and then left alone.
    let is_the_operators = is_generated(object)
        || name.starts_with("10-prebuiltimage-osimageurl-")
        || name.ends_with("-auto-sizing-disabled");
    // The version operator creates some objects once, and leaves them to the user.
    let is_the_payloads = annotated("include.release.openshift.io/")
        && !annotated("release.openshift.io/create-only");
    let owner = object
        .owners()
        .first()
        .filter(|owner| owner["kind"] != Kind::CLUSTER_VERSION.name);
    if let Some(owner) = owner {
        Some(format!("{}/{}", owner.kind_name(), owner.text("name")))
    } else if is_source && is_the_operators {
        Some("the machine config operator".into())
    } else if is_the_payloads {
        Some("the release payload".into())
    } else if annotated("argocd.argoproj.io/tracking-id") || labelled("argocd.argoproj.io/instance")
    {
        Some("Argo CD".into())
    } else {
        labelled("hive.openshift.io/managed").then(|| "Hive".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operator_keeps_only_the_sources_that_it_writes_again() {
        let is_kept = |name: &str, annotations: Value| {
            let metadata = json!({"name": name, "annotations": annotations});
            keeper(&json!({"kind": "MachineConfig", "metadata": metadata})).is_some()
        };
        let marked = json!({format!("{PREFIX}generated-by-controller-version"): "abc"});
        assert!(is_kept("99-master-generated-registries", marked));
        for (name, expected) in [
            ("10-prebuiltimage-osimageurl-master", true),
            ("50-master-auto-sizing-disabled", true),
            ("00-override-master-generated-crio-default-ulimits", false),
            ("99-master-generated-by-our-script", false),
        ] {
            assert_eq!(is_kept(name, json!({})), expected, "{name}");
        }
    }
}

//! Kubernetes objects in a parsed document: which we keep, and whose side they are on.

use serde_json::Value;

use super::kinds;
use super::layouts::Role;
use crate::evidence::{Object, Provenance, Side};
use crate::messages::{self, FoundMessage};
use common::json::{self, Json, list_items};
use mco::api::{Resource, trimmed};
use mco::kind::Kind;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The objects in `document`, which may be a list.
pub fn in_document(mut document: Value, role: &Role, file: &str) -> Vec<Object> {
    // `oc adm release info -o json` contains the payload's image-references.
    if document.text("references.kind") == Kind::IMAGE_STREAM.name {
        document = document["references"].take();
    }
    let items = match document {
        Value::Array(items) => items,
        list if list["items"].is_array() => list_items(list),
        single => vec![single],
    };
    items
        .into_iter()
        .filter_map(|item| object(item, role, file))
        .collect()
}

/// If the layout does not give an object's side, its contents decide: only an API server assigns a `uid`.
pub fn side_of(kind: Kind, value: &Value, role: &Role) -> Side {
    if let Role::Objects { side, .. } = role {
        return *side;
    }
    let has_revision = !value.text("metadata.resourceVersion").is_empty();
    if kind == Kind::NODE || !value.uid().is_empty() || has_revision {
        Side::Cluster
    } else {
        Side::Bootstrap
    }
}

/// `value` as an object, if it is one that a diagnosis uses.
fn object(mut value: Value, role: &Role, file: &str) -> Option<Object> {
    let kind = match (value.kind_name(), role) {
        (
            "",
            Role::Objects {
                kind: Some(kind), ..
            },
        ) => *kind,
        ("", _) if value["spec"].get("config").is_some() => Kind::MACHINE_CONFIG,
        _ => Kind::of(&value).or_else(|| Kind::of_activity(&value))?,
    };
    if kind.is_activity() {
        value = trimmed(kind, &value).filter(|_| side_of(kind, &value, role) == Side::Cluster)?;
    }
    if !value["metadata"]["name"].is_string() || !matters(kind, &value) {
        return None;
    }
    let side = side_of(kind, &value, role);
    let provenance = match (role, side) {
        (Role::Objects { provenance, .. }, _) => *provenance,
        (_, Side::Cluster) => Provenance::Read,
        (_, Side::Bootstrap) => Provenance::Manifest,
    };
    value["kind"] = kind.name.into();
    let applied_keys = applied_keys(&value);
    drop_bulk(kind, &mut value);
    Some(Object {
        kind,
        side,
        provenance,
        file: file.to_owned(),
        messages: messages_of(kind, side, &value),
        applied_keys,
        value,
    })
}

/// An object that was read from pasted text.
pub fn pasted(value: Value, file: &str) -> Option<Object> {
    let kind = Kind::of(&value)?;
    Some(Object {
        kind,
        side: Side::Cluster,
        provenance: Provenance::Pasted,
        file: file.to_owned(),
        messages: messages_of(kind, Side::Cluster, &value),
        applied_keys: Value::Null,
        value,
    })
}

/// The messages of Nodes, pools and the ClusterOperator are parsed once, here. The verdict needs only the config names
/// in them.
pub fn messages_of(kind: Kind, side: Side, value: &Value) -> Vec<FoundMessage> {
    if side != Side::Cluster || ![Kind::NODE, Kind::POOL, Kind::CLUSTER_OPERATOR].contains(&kind) {
        return Vec::new();
    }
    let mut found = messages::in_object(value);
    found.retain_mut(|found| found.text_mut().is_none());
    found
}

fn matters(kind: Kind, value: &Value) -> bool {
    let (name, namespace) = (value.name(), value.namespace());
    match kind {
        Kind::SECRET => {
            let has = |key: &str| {
                value["data"]
                    .get(key)
                    .or(value["stringData"].get(key))
                    .is_some()
            };
            (name == "pull-secret" && matches!(namespace, "openshift-config" | ""))
                || has("userData")
                || name.contains("user-data")
                || (name.starts_with("token-") && has("config"))
        }
        Kind::CONFIG_MAP => {
            matches!(namespace, "openshift-config" | "")
                || kinds::OTHER_CONFIG_MAPS.contains(&(namespace, name))
        }
        Kind::CLUSTER_OPERATOR => name == "machine-config",
        Kind::FEATURE_GATE | Kind::NODE_CONFIG | Kind::API_SERVER => name == "cluster",
        Kind::IMAGE_STREAM => namespace.is_empty(),
        Kind::DEPLOYMENT => !namespace.is_empty() && !kinds::is_platform_namespace(namespace),
        _ => true,
    }
}

fn applied_keys(object: &Value) -> Value {
    fn keys_of(value: &Value) -> Value {
        let members = value.members("");
        Value::Object(
            members
                .map(|(key, inner)| (key.clone(), keys_of(inner)))
                .collect(),
        )
    }
    let applied = object.annotations()[LAST_APPLIED].text("");
    serde_json::from_str(applied).map_or(Value::Null, |applied| keys_of(&applied))
}

/// Drops the large parts that no diagnosis needs.
fn drop_bulk(kind: Kind, value: &mut Value) {
    json::set(value, &["status", "images"], None);
    json::set(value, &["metadata", "annotations", LAST_APPLIED], None);
    if let Some(Value::Array(managers)) = value.pointer_mut("/metadata/managedFields") {
        // The rest shows who wrote the fields that feed a render.
        let bulk: &[&str] = match kind {
            Kind::NODE => &["fieldsV1"],
            _ => &["fieldsV1", "f:metadata"],
        };
        for manager in managers {
            json::set(manager, bulk, None);
        }
    }
}

//! Kubernetes objects in a parsed document: which we keep, and whose side they are on.

use serde_json::Value;

use super::layouts::Role;
use crate::evidence::{Object, Side, Standing};
use crate::json::{Json, list_items};
use crate::mco::kind::Kind;

/// The objects in `document`, which may be a list.
pub fn in_document(mut document: Value, role: &Role, file: &str) -> Vec<Object> {
    // `oc adm release info -o json` holds the payload's image-references.
    if document.text("references.kind") == Kind::IMAGE_STREAM.name {
        document = document["references"].take();
    }
    let items = match document {
        Value::Array(items) => items,
        list if list["items"].is_array() => list_items(list),
        single => return Vec::from_iter(object(single, role_of(role), file)),
    };
    let listed = |item| {
        Some(Object {
            listed: true,
            ..object(item, role_of(role), file)?
        })
    };
    items.into_iter().filter_map(listed).collect()
}

type Placement = Option<(Side, Standing, Option<Kind>)>;

fn role_of(role: &Role) -> Placement {
    match role {
        Role::Objects {
            side,
            standing,
            kind,
        } => Some((*side, *standing, *kind)),
        _ => None,
    }
}

/// `value` as an object, if it is one that a diagnosis uses. Without a placement, its contents tell its side.
pub fn object(mut value: Value, placement: Placement, file: &str) -> Option<Object> {
    let kind = match (value.text("kind"), placement) {
        ("", Some((_, _, Some(kind)))) => kind,
        ("", _) if value["spec"].get("config").is_some() => Kind::MACHINE_CONFIG,
        (stated, _) => Kind::find(value.text("apiVersion"), stated)?,
    };
    value["metadata"]["name"]
        .as_str()
        .filter(|_| matters(kind, &value))?;
    let served = kind == Kind::NODE
        || ["uid", "resourceVersion"]
            .iter()
            .any(|field| !value["metadata"].text(field).is_empty());
    let (side, standing) = match placement {
        Some((side, standing, _)) => (side, standing),
        None if served => (Side::Cluster, Standing::Read),
        None => (Side::Bootstrap, Standing::Manifest),
    };
    value["kind"] = kind.name.into();
    drop_bulk(&mut value);
    Some(Object {
        kind,
        side,
        standing,
        file: file.to_owned(),
        listed: false,
        complaints: Vec::new(),
        value,
    })
}

fn matters(kind: Kind, value: &Value) -> bool {
    let (name, namespace) = (
        value.text("metadata.name"),
        value.text("metadata.namespace"),
    );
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
        Kind::CONFIG_MAP => matches!(namespace, "openshift-config" | ""),
        Kind::CLUSTER_OPERATOR => name == "machine-config",
        Kind::FEATURE_GATE | Kind::NODE_CONFIG | Kind::API_SERVER => name == "cluster",
        Kind::IMAGE_STREAM => namespace.is_empty(),
        Kind::DEPLOYMENT => {
            !namespace.is_empty()
                && !namespace.starts_with("openshift")
                && !namespace.starts_with("kube-")
        }
        _ => true,
    }
}

/// Drops the parts that are large and say nothing to a diagnosis.
fn drop_bulk(value: &mut Value) {
    let mut remove = |pointer, key: &str| {
        value
            .pointer_mut(pointer)
            .and_then(Value::as_object_mut)
            .map(|map| map.remove(key))
    };
    remove("/status", "images");
    remove(
        "/metadata/annotations",
        "kubectl.kubernetes.io/last-applied-configuration",
    );
    for manager in value
        .pointer_mut("/metadata/managedFields")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        manager
            .as_object_mut()
            .map(|manager| manager.remove("fieldsV1"));
    }
}

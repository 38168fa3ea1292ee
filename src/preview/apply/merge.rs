//! What an object is after a manifest's action.

use serde_json::{Value, json};

use super::policy;
use crate::intake::manifests::{Action, Compliance, InBase, Manifest, pointer_steps};
use crate::preview::patch::patch;
use common::json::{self, Json};
use mco::api::Resource;

pub enum Merged {
    Object {
        object: Value,
        /// The paths that `oc apply` keeps, although the manifest does not mention them.
        kept: Vec<String>,
    },
    NothingToPatch,
    /// Why the API server refuses a patch, as a clause.
    Refused(&'static str),
}

/// `sent` is the manifest's object as the API server gets it. `last_applied` has the keys of the last `oc apply`.
pub fn merge(
    existing: Option<&Value>,
    sent: &Value,
    manifest: &Manifest,
    last_applied: &Value,
) -> Merged {
    let patched = |start: &Value, sent: &Value, last_applied: &Value| {
        let mut object = start.clone();
        let kept = patch(&mut object, sent, last_applied, "");
        (object, kept)
    };
    let object = match (&manifest.action, existing) {
        (Action::MergePatch | Action::StrategicPatch | Action::JsonPatch(_), None) => {
            return Merged::NothingToPatch;
        }
        (_, None) => patched(&Value::Null, sent, &Value::Null).0,
        (Action::Apply, Some(existing)) => {
            let mut owned = last_applied.clone();
            if let InBase::Differs(old) = &manifest.in_base {
                add_keys(&mut owned, old);
            }
            // `oc apply` always sends an annotation of its own, so it never removes all of them at once.
            let mut sent = sent.clone();
            if sent.annotations().is_null() && existing.annotations().is_object() {
                json::set(&mut sent, &["metadata", "annotations"], Some(json!({})));
            }
            let (object, kept) = patched(existing, &sent, &owned);
            return Merged::Object { object, kept };
        }
        (Action::Create | Action::Delete | Action::Nothing(_), Some(existing)) => existing.clone(),
        (Action::Replace, Some(existing)) => policy::replace(existing, sent),
        (Action::Enforce { body, metadata }, Some(existing)) => {
            policy::enforce(existing, sent, *body, *metadata)
        }
        (Action::StrategicPatch, Some(_)) if sent.api_version().contains('/') => {
            return Merged::Refused("a custom resource takes no strategic merge patch");
        }
        (Action::MergePatch | Action::StrategicPatch, Some(existing)) => {
            patched(existing, sent, &Value::Null).0
        }
        (Action::JsonPatch(operations), Some(existing)) => {
            let mut object = existing.clone();
            match operations
                .iter()
                .try_for_each(|it| operate(&mut object, it))
            {
                Some(()) if object.is_object() => object,
                _ => {
                    return Merged::Refused(
                        "one of its operations does not fit the cluster's object",
                    );
                }
            }
        }
    };
    let kept = Vec::new();
    Merged::Object { object, kept }
}

/// Whether the action may remove a field of the cluster's copy that the manifest does not show.
pub fn removes_unnamed_fields(manifest: &Manifest) -> bool {
    match &manifest.action {
        Action::Replace | Action::JsonPatch(_) => true,
        Action::Enforce { body, .. } => *body == Compliance::MustOnlyHave,
        Action::MergePatch | Action::StrategicPatch => has_null(&manifest.object),
        Action::Apply | Action::Create | Action::Delete | Action::Nothing(_) => false,
    }
}

fn has_null(value: &Value) -> bool {
    value.is_null() || value.members("").any(|(_, member)| has_null(member))
}

fn add_keys(keys: &mut Value, object: &Value) {
    for (key, member) in object.members("") {
        if !keys.is_object() {
            *keys = json!({});
        }
        add_keys(&mut keys[key], member);
    }
}

/// One operation of a JSON patch (RFC 6902). None if it fails.
fn operate(object: &mut Value, operation: &Value) -> Option<()> {
    let (path, from) = (operation["path"].as_str()?, operation.text("from"));
    let value = || operation.get("value").cloned();
    match operation.text("op") {
        "add" => insert(object, path, value()?),
        "remove" => take(object, path).map(drop),
        "replace" => {
            // Kubernetes lets it add a key to a map.
            let is_in_map = parent(object, path)?.0.is_object();
            take(object, path).or(is_in_map.then_some(Value::Null))?;
            insert(object, path, value()?)
        }
        "move" => take(object, from).and_then(|moved| insert(object, path, moved)),
        // Each copy could double the object. An API server stores no object of this size.
        "copy" if mco::document::memory_size(object) < common::limits::OBJECT_BYTES / 4 => object
            .pointer(from)
            .cloned()
            .and_then(|copy| insert(object, path, copy)),
        "test" => {
            (*object.pointer(path).unwrap_or(&Value::Null) == operation["value"]).then_some(())
        }
        _ => None,
    }
}

fn parent<'a>(object: &'a mut Value, path: &str) -> Option<(&'a mut Value, String)> {
    let (above, _) = path.rsplit_once('/')?;
    Some((object.pointer_mut(above)?, pointer_steps(path).pop()?))
}

fn insert(object: &mut Value, path: &str, value: Value) -> Option<()> {
    match parent(object, path)? {
        (Value::Object(members), key) => drop(members.insert(key, value)),
        (Value::Array(items), key) if key == "-" => items.push(value),
        (Value::Array(items), key) => {
            let at = key.parse().ok().filter(|at| *at <= items.len())?;
            items.insert(at, value);
        }
        _ => return None,
    }
    Some(())
}

fn take(object: &mut Value, path: &str) -> Option<Value> {
    match parent(object, path)? {
        (Value::Object(members), key) => members.remove(&key),
        (Value::Array(items), key) => {
            let at = key.parse().ok().filter(|at| *at < items.len())?;
            Some(items.remove(at))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_json_patch_edits_lists_and_maps_or_fails() {
        let mut object = json!({"list": [1, 2], "a/b": 1});
        for operation in [
            json!({"op": "add", "path": "/list/-", "value": 3}),
            json!({"op": "replace", "path": "/list/0", "value": 0}),
            json!({"op": "remove", "path": "/list/1"}),
            json!({"op": "move", "from": "/a~1b", "path": "/c"}),
            json!({"op": "test", "path": "/c", "value": 1}),
        ] {
            assert_eq!(operate(&mut object, &operation), Some(()), "{operation}");
        }
        assert_eq!(object, json!({"list": [0, 3], "c": 1}));
        for operation in [
            json!({"op": "add", "path": "/none/a", "value": 1}),
            json!({"op": "add", "path": "/list/3", "value": 1}),
            json!({"op": "remove", "path": "/none"}),
            json!({"op": "test", "path": "/c", "value": 2}),
        ] {
            assert_eq!(operate(&mut object, &operation), None, "{operation}");
        }
    }
}

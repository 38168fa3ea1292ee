//! How `oc apply` merges a manifest into a custom resource.

use serde_json::{Map, Value};

use common::json::{self, join_path};

/// What the API server keeps for itself, whatever a manifest says.
pub const SERVERS_OWN: [&str; 5] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
];

/// Merges as `oc apply` does: maps key by key, and everything else as one value. A key is removed if the manifest has null
/// there, or if the last applied manifest had it and this one does not. Returns the paths that stay but are not mentioned.
pub fn patch(object: &mut Value, sent: &Value, last_applied: &Value, path: &str) -> Vec<String> {
    let Value::Object(sent) = sent else {
        *object = sent.clone();
        return Vec::new();
    };
    let mut members = match object.take() {
        Value::Object(members) => members,
        _ => Map::new(),
    };
    let is_servers = |key: &str| key == "status" || SERVERS_OWN.contains(&key);
    members.retain(|key, _| {
        sent.contains_key(key) || last_applied.get(key).is_none() || is_servers(key)
    });
    let unmentioned = members
        .iter()
        .filter(|(key, value)| !sent.contains_key(*key) && !json::is_blank(value));
    let mut kept: Vec<_> = unmentioned.map(|(key, _)| join_path(path, key)).collect();
    for (key, value) in sent {
        if value.is_null() && !path.ends_with("metadata.labels") {
            members.remove(key);
        } else {
            let member = members.entry(key).or_insert(Value::Null);
            let path = join_path(path, key);
            kept.extend(patch(member, value, &last_applied[key], &path));
        }
    }
    *object = Value::Object(members);
    kept
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_goes_only_if_it_was_applied_before_or_is_null() {
        let mut object = json!({"spec": {"applied": 1, "patched": 2, "nulled": 3, "list": [1, 2]}});
        let sent = json!({"spec": {"nulled": null, "list": [3], "new": {"a": null}}});
        let last_applied = json!({"spec": {"applied": {}, "list": {}}});
        let kept = patch(&mut object, &sent, &last_applied, "");
        let expected = json!({"spec": {"patched": 2, "list": [3], "new": {}}});
        assert_eq!((object, kept), (expected, vec!["spec.patched".into()]));
    }
}

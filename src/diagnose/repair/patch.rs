//! The argument of an `oc patch` that turns one object into another, and that is safe to apply twice.

use serde_json::{Map, Value, json};

use super::script::json_word;
use crate::diff::fill;

/// Nobody reads a longer patch before pasting it.
const LONGEST: usize = 6000;

/// None if every patch would contain a redaction marker, or be too long.
pub fn flags(from: &Value, to: &Value) -> Option<String> {
    let mut operations = Vec::new();
    json_patch("", from, to, &mut operations);
    // A merge patch repeats a complete list, including secrets in its other items.
    let patches = [
        ("merge", merge_patch(from, to)),
        ("json", Value::Array(operations)),
    ];
    let is_usable = |patch: &Value| !fill::is_redacted(patch) && patch.to_string().len() <= LONGEST;
    let (kind, patch) = patches.into_iter().find(|(_, patch)| is_usable(patch))?;
    Some(format!("--type={kind} -p {}", json_word(&patch)))
}

fn merge_patch(from: &Value, to: &Value) -> Value {
    let (Value::Object(from), Value::Object(to)) = (from, to) else {
        return to.clone();
    };
    let removed = from.keys().filter(|key| !to.contains_key(*key));
    let mut patch: Map<_, _> = removed.map(|key| (key.clone(), Value::Null)).collect();
    for (key, value) in to.iter().filter(|(key, it)| from.get(*key) != Some(it)) {
        let old = from.get(key).unwrap_or(&Value::Null);
        patch.insert(key.clone(), merge_patch(old, value));
    }
    Value::Object(patch)
}

/// It never removes, because that fails the second time. A map or list that gets shorter is replaced completely.
fn json_patch(pointer: &str, from: &Value, to: &Value, operations: &mut Vec<Value>) {
    match (from, to) {
        _ if from == to => {}
        (Value::Object(from), Value::Object(to)) if from.keys().all(|key| to.contains_key(key)) => {
            for (key, value) in to {
                let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                match from.get(key) {
                    Some(old) => json_patch(&pointer, old, value, operations),
                    None => operations.push(json!({"op": "add", "path": pointer, "value": value})),
                }
            }
        }
        (Value::Array(from), Value::Array(to)) if from.len() == to.len() => {
            for (at, (old, new)) in from.iter().zip(to).enumerate() {
                json_patch(&format!("{pointer}/{at}"), old, new, operations);
            }
        }
        _ => operations.push(json!({"op": "replace", "path": pointer, "value": to})),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_avoids_a_secret_or_is_not_made() {
        let user =
            |hash: &str, keys: &[&str]| json!({"spec": {"users": [{"hash": hash, "keys": keys}]}});
        let marker = |digit: &str| format!("REDACTED-aaaaaa-{}", digit.repeat(16));
        assert_eq!(
            flags(&json!({"a": 1, "b": 2}), &json!({"b": 3})).unwrap(),
            r#"--type=merge -p '{"a":null,"b":3}'"#
        );
        assert_eq!(
            flags(
                &user(&marker("1"), &["a", "b"]),
                &user(&marker("1"), &["a"])
            )
            .unwrap(),
            r#"--type=json -p '[{"op":"replace","path":"/spec/users/0/keys","value":["a"]}]'"#
        );
        assert_eq!(
            flags(&user(&marker("1"), &[]), &user(&marker("2"), &[])),
            None
        );
    }
}

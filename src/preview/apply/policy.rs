//! How a ConfigurationPolicy changes an object that exists. The rules are those of config-policy-controller.

use itertools::Itertools;
use serde_json::Value;

use crate::intake::manifests::Compliance;
use common::json::{self, Json};

/// The object stays as it is if only the order of its lists would change.
pub fn enforce(existing: &Value, wanted: &Value, body: Compliance, metadata: Compliance) -> Value {
    let object = written(existing, wanted, body, metadata);
    match comparable(&object, Zeros::Count) == comparable(existing, Zeros::Count) {
        true => existing.clone(),
        false => object,
    }
}

/// The manifest in the place of the object, apart from what the API server and controllers keep in it.
pub fn replace(existing: &Value, wanted: &Value) -> Value {
    written(
        existing,
        wanted,
        Compliance::MustOnlyHave,
        Compliance::MustHave,
    )
}

fn written(existing: &Value, wanted: &Value, body: Compliance, metadata: Compliance) -> Value {
    let combined = |wanted: &Value, existing: &Value, compliance| match compliance {
        Compliance::MustHave => must_have(wanted, existing),
        Compliance::MustOnlyHave => wanted.clone(),
    };
    let is_body =
        |key: &&String| !["apiVersion", "kind", "metadata", "status"].contains(&key.as_str());
    let mut object = existing.clone();
    if body == Compliance::MustOnlyHave {
        for key in existing.members("").map(|(key, _)| key).filter(is_body) {
            json::set(&mut object, &[key], None);
        }
    }
    for (key, value) in wanted.members("").filter(|(key, _)| is_body(key)) {
        json::set(
            &mut object,
            &[key],
            Some(combined(value, &existing[key], body)),
        );
    }
    // A policy changes no other metadata.
    for key in ["labels", "annotations"] {
        if let Some(value) = wanted["metadata"].get(key).filter(|it| it.is_object()) {
            let value = combined(value, &existing["metadata"][key], metadata);
            json::set(&mut object, &["metadata", key], Some(value));
        }
    }
    object
}

/// `wanted`, with all that only `existing` has.
fn must_have(wanted: &Value, existing: &Value) -> Value {
    match (wanted, existing) {
        (Value::Object(wanted), Value::Object(existing)) => {
            let mut members = existing.clone();
            for (key, value) in wanted {
                let merged = must_have(value, existing.get(key).unwrap_or(&Value::Null));
                members.insert(key.clone(), merged);
            }
            members
                .retain(|key, value| !value.is_null() || existing.get(key) == Some(&Value::Null));
            members.into()
        }
        (Value::Array(wanted), Value::Array(existing)) => must_have_items(wanted, existing).into(),
        (Value::Null, Value::Object(_)) => existing.clone(),
        _ => wanted.clone(),
    }
}

/// The wanted items, and then the existing ones that match none of them. Two items match if they have the same `name`,
/// or if the existing one already has all of the wanted one. So a file with new contents is a second item.
fn must_have_items(wanted: &[Value], existing: &[Value]) -> Vec<Value> {
    let mut items = wanted.to_vec();
    let mut unmatched = Vec::from_iter(0..wanted.len());
    for old in existing {
        let as_it_is = comparable(old, Zeros::Ignored);
        let matching = unmatched.iter().enumerate().find_map(|(place, at)| {
            let has_its_name = !old.text("name").is_empty() && old["name"] == wanted[*at]["name"];
            let merged = must_have(&wanted[*at], old);
            (has_its_name || comparable(&merged, Zeros::Ignored) == as_it_is)
                .then_some((place, merged))
        });
        match matching {
            Some((place, merged)) => items[unmatched.remove(place)] = merged,
            None => items.push(old.clone()),
        }
    }
    items
}

/// Whether `false` and `0` differ from a missing key.
#[derive(Clone, Copy, PartialEq)]
enum Zeros {
    Count,
    Ignored,
}

/// With its lists sorted, and without the keys that say nothing.
fn comparable(value: &Value, zeros: Zeros) -> Value {
    match value {
        Value::Array(items) => {
            let items = items.iter().map(|item| comparable(item, zeros));
            items.sorted_by_cached_key(Value::to_string).collect()
        }
        Value::Object(members) => {
            let says_nothing = |value: &Value| match value {
                Value::Null => true,
                Value::Array(items) => items.is_empty(),
                Value::Object(members) => zeros == Zeros::Ignored && members.is_empty(),
                _ => zeros == Zeros::Ignored && (*value == false || *value == 0),
            };
            let members = members.iter().filter(|(_, value)| !says_nothing(value));
            members
                .map(|(key, value)| (key.clone(), comparable(value, zeros)))
                .collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Compliance::{MustHave, MustOnlyHave};
    use super::*;

    fn spec_after(existing: Value, wanted: Value, compliance: Compliance) -> Value {
        let [existing, wanted] = [existing, wanted].map(|spec| json!({"spec": spec}));
        enforce(&existing, &wanted, compliance, compliance)["spec"].take()
    }

    #[test]
    fn musthave_puts_its_items_first_and_keeps_the_others() {
        let existing = json!({"args": ["a", "b"], "units": [{"name": "u", "on": true, "text": "old"}], "files": [{"path": "/a", "text": "old"}]});
        let wanted = json!({"args": ["c", "b"], "units": [{"name": "u", "text": "new"}], "files": [{"path": "/a", "text": "new"}]});
        let expected = json!({
            "args": ["c", "b", "a"],
            "units": [{"name": "u", "on": true, "text": "new"}],
            "files": [{"path": "/a", "text": "new"}, {"path": "/a", "text": "old"}],
        });
        assert_eq!(spec_after(existing, wanted, MustHave), expected);
    }

    #[test]
    fn an_object_that_complies_keeps_its_order() {
        let existing = json!({"args": ["a", "b"]});
        assert_eq!(
            spec_after(existing.clone(), json!({"args": ["b"]}), MustHave),
            existing
        );
        assert_eq!(
            spec_after(existing.clone(), json!({"args": ["b", "a"]}), MustOnlyHave),
            existing
        );
    }

    #[test]
    fn mustonlyhave_removes_fields_and_keeps_labels_that_it_does_not_mention() {
        let existing =
            json!({"metadata": {"labels": {"a": ""}}, "spec": {"a": 1, "b": 2}, "data": {}});
        let after = enforce(
            &existing,
            &json!({"spec": {"a": 1}}),
            MustOnlyHave,
            MustOnlyHave,
        );
        assert_eq!(
            after,
            json!({"metadata": {"labels": {"a": ""}}, "spec": {"a": 1}})
        );
    }
}

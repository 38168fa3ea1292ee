//! Ways to vary an object, for the inputs' `variants`.

use serde_json::Value;

use common::json::{Json, is_blank};

/// The object with a field of its spec set to each of these values, except its own. An empty one removes the field.
pub fn with_each(object: &Value, key: &str, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let present = &object["spec"][key];
    let is_other = |value: &Value| value != present && !(is_blank(value) && is_blank(present));
    let variant = |value: Value| {
        let mut spec = object["spec"].as_object().cloned().unwrap_or_default();
        spec.remove(key);
        if !is_blank(&value) {
            spec.insert(key.to_owned(), value);
        }
        let mut object = object.as_object()?.clone();
        object.insert("spec".to_owned(), spec.into());
        Some(object.into())
    };
    values
        .into_iter()
        .filter(is_other)
        .filter_map(variant)
        .collect()
}

/// The object without one member of the map at `path`, for each member.
pub fn without_each(object: &Value, path: &str) -> Vec<Value> {
    let pointer = format!("/{}", path.replace('.', "/"));
    let variant = |(key, _): (&String, _)| {
        let mut object = object.clone();
        object.pointer_mut(&pointer)?.as_object_mut()?.remove(key);
        Some(object)
    };
    object.members(path).filter_map(variant).collect()
}

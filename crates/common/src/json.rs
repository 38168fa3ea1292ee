//! Reading untyped JSON by dotted path. Objects stay untyped so that unknown fields survive.

use serde_json::Value;

pub trait Json {
    /// The value at a dotted path, or null.
    fn at(&self, path: &str) -> &Value;

    /// The string at a dotted path, or "".
    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// The list at a dotted path, or an empty one.
    fn list(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// The members of the map at a dotted path, or none.
    fn members(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        // Paths are short, and so a test of each character is quicker than a search.
        path.split(['.'])
            .filter(|key| !key.is_empty())
            .fold(self, |value, key| &value[key])
    }
}

/// The items of a Kubernetes list, each with its kind. The API states that once, for the whole list.
pub fn list_items(mut list: Value) -> Vec<Value> {
    let (version, kind) = (
        list["apiVersion"].clone(),
        list.text("kind").trim_end_matches("List").to_owned(),
    );
    let mut items = list
        .get_mut("items")
        .and_then(Value::as_array_mut)
        .map(std::mem::take)
        .unwrap_or_default();
    for item in items
        .iter_mut()
        .filter(|item| item.is_object() && item.get("kind").is_none() && !kind.is_empty())
    {
        (item["apiVersion"], item["kind"]) = (version.clone(), kind.as_str().into());
    }
    items
}

/// Whether a value says nothing: null, "", false, or a map or list of nothing.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_blank),
        _ => false,
    }
}

/// A string as it is, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

pub fn join_path(parent: &str, key: &str) -> String {
    if parent.is_empty() {
        key.to_owned()
    } else {
        format!("{parent}.{key}")
    }
}

/// Every scalar under `value`, with its path: `a.b[0].c`.
pub fn leaves<'a>(path: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Object(map) => map
            .iter()
            .flat_map(|(key, inner)| leaves(&join_path(path, key), inner))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(i, item)| leaves(&format!("{path}[{i}]"), item))
            .collect(),
        Value::Null => Vec::new(),
        _ => vec![(path.to_owned(), value)],
    }
}

/// Writes `new` at a path of keys and list indexes, making the maps on the way. Without `new`, takes the value out.
pub fn set(value: &mut Value, steps: &[&str], new: Option<Value>) {
    let Some((step, rest)) = steps.split_first() else {
        *value = new.unwrap_or_default();
        return;
    };
    if let (Value::Array(items), Ok(at)) = (&mut *value, step.parse::<usize>()) {
        match (at < items.len(), new) {
            (true, None) if rest.is_empty() => drop(items.remove(at)),
            (true, new) => set(&mut items[at], rest, new),
            (false, Some(new)) => {
                let mut item = Value::Null;
                set(&mut item, rest, Some(new));
                items.push(item);
            }
            (false, None) => {}
        }
        return;
    }
    match (value.as_object_mut(), new) {
        (Some(map), None) if rest.is_empty() => drop(map.remove(*step)),
        (Some(map), None) => map
            .get_mut(*step)
            .into_iter()
            .for_each(|inner| set(inner, rest, None)),
        (Some(map), new) => set(map.entry(*step).or_insert(Value::Null), rest, new),
        (None, None) => {}
        (None, new) => {
            *value = if *step == "0" {
                Value::Array(Vec::new())
            } else {
                Value::Object(Default::default())
            };
            set(value, steps, new);
        }
    }
}

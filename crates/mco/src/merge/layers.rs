//! Ignition's merge: each config overrides the earlier ones. The cost of adding a config depends only on its own size.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use super::Era;
use common::json::Json;

/// Lists whose items are appended even when they repeat.
const UNKEYED: [&str; 3] = ["append", "options", "mountOptions"];
/// Lists that share their keys: a later link replaces an earlier file of the same path.
const EXCLUSIVE: [&[&str]; 2] = [
    &["files", "directories", "links"],
    &["shouldExist", "shouldNotExist"],
];

/// The merge so far. A value is split into its parts only when another value overrides it.
pub enum Layers<'a> {
    Unsplit(&'a Value),
    Map(Members<'a>),
    List(Items<'a>),
}

type Members<'a> = BTreeMap<&'a str, Layers<'a>>;

#[derive(Default)]
pub struct Items<'a> {
    /// An item that was removed leaves a gap.
    items: Vec<Option<Layers<'a>>>,
    places: HashMap<&'a Value, Vec<usize>>,
}

impl Default for Layers<'_> {
    fn default() -> Self {
        Self::Map(Members::new())
    }
}

impl<'a> Layers<'a> {
    /// Merges `over` into it. `field` is the key of both values.
    pub fn add(&mut self, over: &'a Value, field: &str, era: Era) {
        match (self.split(), over) {
            (Self::Map(members), Value::Object(over)) => add_members(members, over, field, era),
            (Self::List(list), Value::Array(over)) => list.add(over, field, era),
            (below, _) => *below = Self::Unsplit(over),
        }
    }

    fn split(&mut self) -> &mut Self {
        match *self {
            Self::Unsplit(Value::Object(map)) => {
                let members = map
                    .iter()
                    .map(|(key, value)| (&**key, Self::Unsplit(value)));
                *self = Self::Map(members.collect());
            }
            Self::Unsplit(Value::Array(items)) => {
                let mut list = Items::default();
                items.iter().for_each(|item| list.push(item));
                *self = Self::List(list);
            }
            _ => {}
        }
        self
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Unsplit(value) => value.clone(),
            Self::Map(members) => {
                let members = members.into_iter();
                members
                    .map(|(key, inner)| (key, inner.into_value()))
                    .collect()
            }
            Self::List(list) => list
                .items
                .into_iter()
                .flatten()
                .map(Self::into_value)
                .collect(),
        }
    }
}

fn add_members<'a>(members: &mut Members<'a>, over: &'a Map<String, Value>, field: &str, era: Era) {
    if era > Era::Ignition2 && matches!(field, "storage" | "kernelArguments") {
        remove_replaced(members, over);
    }
    if era >= Era::OverrideDropsCompression
        && field == "files"
        && let Some(Layers::Map(contents)) = members.get_mut("contents").map(Layers::split)
    {
        contents.remove("compression");
    }
    for (key, value) in over {
        match members.get_mut(&**key) {
            Some(below) => below.add(value, key, era),
            None => drop(members.insert(key, Layers::Unsplit(value))),
        }
    }
}

impl<'a> Items<'a> {
    fn add(&mut self, over: &'a [Value], field: &str, era: Era) {
        let is_keyed = era > Era::Ignition2 && !UNKEYED.contains(&field);
        // Items of one list do not override each other.
        let below = self.items.len();
        for item in over {
            let places = self.places.get(key_of(item)).filter(|_| is_keyed);
            let place = places.and_then(|places| places.iter().rfind(|at| **at < below));
            match place.and_then(|at| self.items[*at].as_mut()) {
                Some(earlier) => earlier.add(item, field, era),
                None => self.push(item),
            }
        }
    }

    fn push(&mut self, item: &'a Value) {
        let places = self.places.entry(key_of(item)).or_default();
        places.push(self.items.len());
        self.items.push(Some(Layers::Unsplit(item)));
    }

    fn remove(&mut self, key: &Value) {
        for at in self.places.remove(key).into_iter().flatten() {
            self.items[at] = None;
        }
    }
}

/// What identifies an item of a list.
fn key_of(item: &Value) -> &Value {
    let fields = ["device", "path", "name", "source", "url", "number", "label"];
    // Files are by far the commonest items, and only a filesystem has a device beside its path.
    item.get("path")
        .filter(|_| item.get("device").is_none())
        .or_else(|| item.get("name"))
        .or_else(|| {
            fields
                .iter()
                .find_map(|field| item.get(field).filter(|value| **value != 0))
        })
        .unwrap_or(item)
}

/// Removes from the lists among `members` what `over` now puts in a sibling list.
fn remove_replaced(members: &mut Members, over: &Map<String, Value>) {
    for (name, items) in over {
        let group = EXCLUSIVE
            .iter()
            .find(|group| group.contains(&name.as_str()));
        let siblings = group.into_iter().copied().flatten();
        for sibling in siblings.filter(|sibling| *sibling != name) {
            let Some(Layers::List(list)) = members.get_mut(sibling).map(Layers::split) else {
                continue;
            };
            items
                .list("")
                .iter()
                .for_each(|item| list.remove(key_of(item)));
            if list.places.is_empty() {
                members.remove(sibling);
            }
        }
    }
}

//! The entries of a spec: its files, units, users and fields, each with its raw JSON.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde_json::{Map, Value};

use common::json::{Json, join_path};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Field(String),
    File(String),
    Directory(String),
    Link(String),
    Unit(String),
    Dropin(String, String),
    User(String),
    Ignition(String),
    Order(Sequence),
    /// An input of a hosted cluster's render, whose rendered result is not in the input.
    Input(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sequence {
    Files,
    Units,
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Id::Field(name) => write!(f, "field:{name}"),
            Id::File(path) => write!(f, "file:{path}"),
            Id::Directory(path) => write!(f, "directory:{path}"),
            Id::Link(path) => write!(f, "link:{path}"),
            Id::Unit(name) => write!(f, "unit:{name}"),
            Id::Dropin(unit, name) => write!(f, "dropin:{unit}/{name}"),
            Id::User(name) => write!(f, "user:{name}"),
            Id::Ignition(path) => write!(f, "ignition:{path}"),
            Id::Order(Sequence::Files) => f.write_str("order:files"),
            Id::Order(Sequence::Units) => f.write_str("order:units"),
            Id::Input(name) => write!(f, "input:{name}"),
        }
    }
}

impl serde::Serialize for Id {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Default)]
pub struct Entries<'a> {
    /// Spec 2 may list an entry several times. A unit is stored without its drop-ins.
    raw: BTreeMap<Id, Vec<Cow<'a, Value>>>,
    /// Entries as the config lists them, each with its place in `raw`.
    listed: Vec<(Id, usize)>,
    /// Lists that another tool replaced with null: their entries are unknown, not absent.
    pub withheld: Vec<&'static str>,
}

impl<'a> Entries<'a> {
    pub fn of(spec: &'a Value) -> Self {
        let mut entries = Self::default();
        for (field, value) in spec.members("").filter(|(field, _)| *field != "config") {
            entries.add(Id::Field(field.clone()), Cow::Borrowed(value));
        }
        entries.walk("", &spec["config"]);
        entries
    }

    /// The entries of an Ignition config.
    pub fn of_ignition(config: &'a Value) -> Self {
        let mut entries = Self::default();
        entries.walk("", config);
        entries
    }

    /// The same entries, to be kept longer than their spec.
    pub fn into_owned(self) -> Entries<'static> {
        let owned = |copy: Cow<Value>| Cow::Owned(copy.into_owned());
        let raw = self.raw.into_iter();
        Entries {
            raw: raw
                .map(|(id, copies)| (id, copies.into_iter().map(owned).collect()))
                .collect(),
            listed: self.listed,
            withheld: self.withheld,
        }
    }

    pub fn get(&self, id: &Id) -> &[Cow<'a, Value>] {
        self.raw.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.raw.keys()
    }

    /// Whether `id` belongs to a withheld list.
    pub fn withholds(&self, id: &Id) -> bool {
        match id {
            Id::File(_) => self.withheld.contains(&"storage.files"),
            Id::User(_) => self.withheld.contains(&"passwd.users"),
            _ => false,
        }
    }

    /// Whether both have the same raw JSON for `id`.
    pub fn agrees(&self, other: &Entries, id: &Id) -> bool {
        match id {
            Id::Order(sequence) => self.order(other, *sequence) == other.order(self, *sequence),
            _ => self.get(id) == other.get(id),
        }
    }

    /// Every id on which the two do not agree.
    pub fn differing(&self, other: &Entries) -> Vec<Id> {
        let orders = [Id::Order(Sequence::Files), Id::Order(Sequence::Units)];
        let ids: std::collections::BTreeSet<_> =
            self.ids().chain(other.ids()).chain(&orders).collect();
        ids.into_iter()
            .filter(|id| !self.agrees(other, id))
            .cloned()
            .collect()
    }

    /// The entries that `other` has too, in this config's order.
    pub fn order(&self, other: &Entries, sequence: Sequence) -> Vec<&Id> {
        let mut paired: HashMap<&Id, Vec<&Cow<Value>>> = HashMap::new();
        let mut shared = |id, at: usize| {
            let (ours, theirs) = (self.get(id), other.get(id));
            if ours.len() == theirs.len() {
                return true;
            }
            // One side repeats the entry more often, so only the copies that both have can be placed.
            let left = paired.entry(id).or_insert_with(|| theirs.iter().collect());
            left.iter()
                .position(|copy| **copy == ours[at])
                .map(|found| left.remove(found))
                .is_some()
        };
        let in_sequence = |id: &Id| match id {
            Id::File(_) | Id::Directory(_) | Id::Link(_) => sequence == Sequence::Files,
            Id::Unit(_) | Id::Dropin(..) => sequence == Sequence::Units,
            _ => false,
        };
        self.listed
            .iter()
            .filter(|(id, at)| in_sequence(id) && shared(id, *at))
            .map(|(id, _)| id)
            .collect()
    }

    fn add(&mut self, id: Id, value: Cow<'a, Value>) {
        let copies = self.raw.entry(id.clone()).or_default();
        self.listed.push((id, copies.len()));
        copies.push(value);
    }

    fn walk(&mut self, path: &str, value: &'a Value) {
        let text = |item: &Value, key| item.text(key).to_owned();
        match (path, value) {
            ("storage.files", Value::Null) => self.withheld.push("storage.files"),
            ("passwd.users", Value::Null) => self.withheld.push("passwd.users"),
            (
                "storage.files" | "storage.directories" | "storage.links" | "passwd.users",
                Value::Array(items),
            ) => {
                for item in items {
                    let id = match path {
                        "storage.files" => Id::File(text(item, "path")),
                        "storage.directories" => Id::Directory(text(item, "path")),
                        "storage.links" => Id::Link(text(item, "path")),
                        _ => Id::User(text(item, "name")),
                    };
                    self.add(id, Cow::Borrowed(item));
                }
            }
            ("systemd.units", Value::Array(units)) => {
                for unit in units {
                    let own = without_dropins(unit);
                    if own.members("").count() > 1 || unit.list("dropins").is_empty() {
                        self.add(Id::Unit(text(unit, "name")), own);
                    }
                    for dropin in unit.list("dropins") {
                        self.add(
                            Id::Dropin(text(unit, "name"), text(dropin, "name")),
                            Cow::Borrowed(dropin),
                        );
                    }
                }
            }
            (_, Value::Object(map)) => map
                .iter()
                .for_each(|(key, inner)| self.walk(&join_path(path, key), inner)),
            (_, Value::Null) => {}
            _ => self.add(Id::Ignition(path.to_owned()), Cow::Borrowed(value)),
        }
    }
}

fn without_dropins(unit: &Value) -> Cow<'_, Value> {
    if unit.is_object() && !unit["dropins"].is_array() {
        return Cow::Borrowed(unit);
    }
    let own = unit.members("").filter(|(key, _)| *key != "dropins");
    let own: Map<_, _> = own
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    Cow::Owned(Value::Object(own))
}

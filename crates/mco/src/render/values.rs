//! The values that templates are filled with: ControllerConfig's spec, and the pull secret.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{INPUTS, Objects};
use crate::kind::{Kind, ObjectRef};
use crate::{data_url, masks};
use common::json::{leaves, plain};

/// One template value, and the field of the object that it comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct Supplied {
    /// Its path in ControllerConfig's spec: `proxy.noProxy`.
    pub path: String,
    pub object: ObjectRef,
    pub field: Field,
    pub value: String,
}

/// Where in an object a value stands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// A dotted path, in which `[0]` picks an item of a list.
    Path(String),
    /// The same, where the object holds the value in base64.
    Base64(String),
    /// A key of a ConfigMap's or Secret's `data`.
    Data(String),
}

/// A template value that is no longer the cluster's.
#[derive(Debug)]
pub struct Changed {
    pub path: String,
    /// The kind that it came from.
    pub kind: Kind,
    /// Nothing if the cluster's is not at hand.
    pub old: Option<String>,
    pub new: String,
}

impl Field {
    /// The dotted path, without list indexes.
    pub fn shown(&self) -> String {
        match self {
            Field::Path(path) | Field::Base64(path) => {
                let parts = path
                    .split('.')
                    .map(|part| part.split('[').next().unwrap_or(part));
                parts.collect::<Vec<_>>().join(".")
            }
            Field::Data(key) => format!("data.{key}"),
        }
    }

    /// What the object has there, for a field that holds plain text.
    pub fn get<'a>(&self, object: &'a Value) -> Option<&'a str> {
        let Field::Path(path) = self else { return None };
        object
            .pointer(&format!("/{}", steps_of(path).join("/")))?
            .as_str()
    }

    /// Writes `value` there. An empty one is taken out.
    pub fn set(&self, object: &mut Value, value: &str) {
        let encoded = || data_url::to_base64(value.as_bytes());
        let (steps, stored): (Vec<&str>, String) = match self {
            Field::Path(path) => (steps_of(path), value.to_owned()),
            Field::Base64(path) => (steps_of(path), encoded()),
            Field::Data(key) if object["kind"] == Kind::SECRET.name => {
                (vec!["data", key], encoded())
            }
            Field::Data(key) => (vec!["data", key], value.to_owned()),
        };
        common::json::set(object, &steps, (!value.is_empty()).then(|| stored.into()));
    }
}

fn steps_of(path: &str) -> Vec<&str> {
    path.split(['.', '[', ']'])
        .filter(|step| !step.is_empty())
        .collect()
}

impl Supplied {
    /// Every scalar under `part` of an object, as the template values under `prefix`.
    pub fn all_of(kind: Kind, object: &Value, part: &str, prefix: &str) -> Vec<Self> {
        let one = |(field, value): (String, &Value)| Self {
            path: format!("{prefix}{}", &field[part.len()..])
                .trim_start_matches('.')
                .to_owned(),
            object: ObjectRef::to(kind, object),
            field: Field::Path(field),
            value: plain(value),
        };
        leaves(part, &object[part]).into_iter().map(one).collect()
    }

    /// One key of a ConfigMap or Secret, unless a collector replaced it.
    pub fn data(kind: Kind, object: &Value, key: &str, path: &str) -> Option<Self> {
        let stored = |section: &str| object[section][key].as_str();
        let value = match (stored("stringData"), stored("data")) {
            (_, Some(data)) if masks::is_placeholder(data) => return None,
            (None, Some(data)) if kind == Kind::SECRET => {
                String::from_utf8(data_url::from_base64(data.as_bytes())?).ok()?
            }
            (plain, data) => plain.or(data).unwrap_or_default().to_owned(),
        };
        (!masks::is_placeholder(&value)).then(|| Self {
            path: path.to_owned(),
            object: ObjectRef::to(kind, object),
            field: Field::Data(key.to_owned()),
            value,
        })
    }
}

/// The template values of one side, by path.
#[derive(Default)]
pub struct Values {
    /// As ControllerConfig has them. These are what the templates saw.
    pub copied: BTreeMap<String, Supplied>,
    /// As the objects that the operator copies them from have them.
    pub upstream: BTreeMap<String, Supplied>,
}

impl Values {
    pub fn of(objects: &Objects) -> Self {
        let mut values = Self::default();
        for supplied in INPUTS
            .iter()
            .filter_map(|input| input.supplies)
            .flat_map(|supplies| supplies(objects))
        {
            let is_copy = supplied.object.kind == Kind::CONTROLLER_CONFIG;
            let place = if is_copy {
                &mut values.copied
            } else {
                &mut values.upstream
            };
            place.insert(supplied.path.clone(), supplied);
        }
        values
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.copied.keys().chain(self.upstream.keys())
    }

    /// What the templates saw at `path`, if that is at hand.
    pub fn get(&self, path: &str) -> Option<&str> {
        let is_copied = !self.copied.is_empty() && path != super::inputs::secret::PULL_SECRET;
        if is_copied {
            Some(text(self.copied.get(path)))
        } else {
            self.upstream
                .get(path)
                .map(|supplied| supplied.value.as_str())
        }
    }
}

fn text(supplied: Option<&Supplied>) -> &str {
    supplied.map_or("", |supplied| &supplied.value)
}

/// The values that templates would see differently, were the cluster's objects replaced by `to`.
pub fn changes(cluster: &Objects, to: &Objects) -> Vec<Changed> {
    let suppliers = INPUTS.iter().filter(|input| input.supplies.is_some());
    if !suppliers
        .into_iter()
        .any(|input| input.differs(cluster, to))
    {
        return Vec::new();
    }
    let (before, after) = (Values::of(cluster), Values::of(to));
    let paths: BTreeSet<_> = before.paths().chain(after.paths()).collect();
    let change = |path: &String| {
        let differing = |[a, b]: [&BTreeMap<String, Supplied>; 2]| {
            let (a, b) = (a.get(path), b.get(path));
            (text(a) != text(b)).then_some((b.or(a)?.object.kind, text(b).to_owned()))
        };
        let copied = differing([&before.copied, &after.copied])
            .filter(|_| !before.copied.is_empty() && !after.copied.is_empty());
        let (kind, new) = copied.or_else(|| differing([&before.upstream, &after.upstream]))?;
        let old = before.get(path).map(str::to_owned);
        (old.as_ref() != Some(&new)).then(|| Changed {
            path: path.clone(),
            kind,
            old,
            new,
        })
    };
    paths.into_iter().filter_map(change).collect()
}

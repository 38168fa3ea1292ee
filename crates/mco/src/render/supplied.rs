//! One value that templates are filled with, and where it comes from.

use serde_json::Value;

use crate::kind::{Kind, ObjectRef};
use crate::release::Release;
use crate::{data_url, masks, template};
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

/// Where a value is in an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// A dotted path, in which `[0]` picks an item of a list.
    Path(String),
    /// The same, where the object holds the value in base64.
    Base64(String),
    /// A key of a ConfigMap's or Secret's `data`.
    Data(String),
}

/// A template value that differs from the cluster's.
#[derive(Debug)]
pub struct Changed {
    pub path: String,
    /// The kind that it came from.
    pub kind: Kind,
    /// None if the input does not include the cluster's value.
    pub old: Option<String>,
    pub new: String,
}

impl Changed {
    /// Whether it can reach a node in this release.
    pub fn is_read(&self, release: Release) -> bool {
        self.kind == Kind::SECRET || template::is_read(&self.path, release)
    }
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

    /// Writes `value` there. An empty value removes the field.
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

    /// One key of a ConfigMap or Secret, unless another tool redacted it.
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

//! kubelet.conf as Go handles it: decoded into a struct, merged by mergo, and encoded again.

use regex::regex;
use serde_json::{Map, Value};

use super::super::go::json::{self, Ordered};
use super::super::go::quantity::Quantity;
use super::super::go::{duration, number_as_text};
use super::schema::{CONFIGURATION, Field, Type};
use crate::goyaml::{self, Folding};
use crate::release::{Release, fact};
use common::json::{is_blank, join_path};

/// Decoded settings: known fields only, under their exact names, with durations and quantities in Go's spelling.
/// A field that Go cannot distinguish from an absent one is absent.
pub type Conf = Map<String, Value>;

/// Why settings do not decode. Neither names a value, which may be a secret.
#[derive(Debug)]
pub enum Undecodable {
    /// Go fails too.
    WrongType(String),
    /// bootdrift does not know how Go writes this field.
    Unknown(String),
}

#[derive(Clone, Copy)]
pub struct Codec {
    pub rules: Release,
    pub release: Release,
}

impl Codec {
    pub fn decode(self, settings: &Value) -> Result<Conf, Undecodable> {
        self.fields(CONFIGURATION, settings, "")
    }

    fn fields(self, fields: &[Field], given: &Value, path: &str) -> Result<Conf, Undecodable> {
        let given = given
            .as_object()
            .ok_or_else(|| Undecodable::WrongType(path.to_owned()))?;
        let mut conf = Conf::new();
        for (key, value) in given.iter().filter(|(_, value)| !value.is_null()) {
            let path = join_path(path, key);
            // Go matches a key in any case, and drops one that it does not know.
            let field = match fields
                .iter()
                .find(|field| field.name.eq_ignore_ascii_case(key))
            {
                Some(field) if field.since <= self.rules => field,
                Some(field) if field.since > self.release => continue,
                None if self.release <= Release::NEWEST => continue,
                _ => return Err(Undecodable::Unknown(path)),
            };
            let value = self.value(field.kind, value, &path)?;
            if matches!(field.kind, Type::Optional(_)) || !is_zero(field.kind, &value) {
                conf.insert(field.name.to_owned(), value);
            }
        }
        Ok(conf)
    }

    fn value(self, kind: Type, given: &Value, path: &str) -> Result<Value, Undecodable> {
        // From 4.20 what does not decode as JSON is tried as YAML, which makes a string of any scalar.
        let is_lenient = self.rules.has(fact::KUBELET_SETTINGS_AS_YAML);
        let decoded = match (kind, given) {
            (Type::Bool, Value::Bool(_)) | (Type::Text, Value::String(_)) => Some(given.clone()),
            (Type::Text, Value::Null) => Some("".into()),
            (Type::Text, Value::Bool(flag)) if is_lenient => Some(flag.to_string().into()),
            (Type::Text, Value::Number(number)) if is_lenient => {
                Some(number_as_text(number).into())
            }
            (Type::Time, Value::String(text)) => {
                // Go writes any other form back in this one.
                if !regex!(r"\A[0-9-]{10}T[0-9:]{8}Z\z").is_match(text) {
                    return Err(Undecodable::Unknown(path.to_owned()));
                }
                Some(given.clone())
            }
            (Type::Int32, _) => given
                .as_i64()
                .and_then(|number| i32::try_from(number).ok())
                .map(Value::from),
            (Type::Int64 | Type::Interval, Value::Number(number)) => {
                number.as_i64().map(Value::from)
            }
            (Type::Float, Value::Number(_)) => Some(given.clone()),
            (Type::Duration, Value::String(text)) => duration::canonical(text).map(Value::from),
            (Type::Interval, Value::String(text))
                if self.rules.has(fact::KUBELET_INTERVAL_AS_TEXT) =>
            {
                duration::canonical(text).map(Value::from)
            }
            (Type::Quantity, _) if Quantity::is_malformed(given) => None,
            (Type::Quantity, _) => {
                let quantity =
                    Quantity::parse(given).ok_or_else(|| Undecodable::Unknown(path.to_owned()))?;
                Some(quantity.text.into())
            }
            (Type::Optional(inner), _) => Some(self.value(*inner, given, path)?),
            (Type::List(inner), Value::Array(items)) => {
                let items = items.iter().map(|item| self.value(*inner, item, path));
                Some(items.collect::<Result<_, _>>()?)
            }
            (Type::Map(inner), Value::Object(members)) => {
                let member = |(key, value): (&String, _)| {
                    Ok((key.clone(), self.value(*inner, value, path)?))
                };
                Some(Value::Object(
                    members.iter().map(member).collect::<Result<_, _>>()?,
                ))
            }
            (Type::Struct(fields), _) => Some(Value::Object(self.fields(fields, given, path)?)),
            _ => None,
        };
        decoded.ok_or_else(|| Undecodable::WrongType(path.to_owned()))
    }

    /// The file: indented JSON, and from 4.17 YAML.
    pub fn encode(self, conf: &Conf) -> String {
        let ordered = self.ordered_fields(CONFIGURATION, conf);
        if !self.rules.has(fact::KUBELET_CONF_IN_YAML) {
            return json::write(&ordered, "  ") + "\n";
        }
        goyaml::emit(
            &serde_json::to_value(ordered).unwrap_or_default(),
            Folding::At80,
        )
    }

    fn ordered_fields(self, fields: &'static [Field], conf: &Conf) -> Ordered {
        let mut written = Vec::new();
        for field in fields.iter().filter(|field| field.since <= self.rules) {
            let is_go_struct = matches!(
                field.kind,
                Type::Struct(_) | Type::Duration | Type::Quantity
            );
            let value = conf
                .get(field.name)
                .filter(|value| !is_empty_collection(field.kind, value));
            match value {
                Some(value) => written.push((field.name, self.ordered(field.kind, value))),
                None if field.always || is_go_struct => {
                    written.push((field.name, self.ordered(field.kind, &zero(field.kind))))
                }
                None => {}
            }
        }
        Ordered::Struct(written)
    }

    fn ordered(self, kind: Type, value: &Value) -> Ordered {
        match (kind, value) {
            (Type::Optional(inner), _) => self.ordered(*inner, value),
            (Type::Struct(fields), Value::Object(conf)) => self.ordered_fields(fields, conf),
            (Type::List(inner), Value::Array(items)) => Ordered::List(
                items
                    .iter()
                    .map(|item| self.ordered(*inner, item))
                    .collect(),
            ),
            _ => Ordered::Plain(value.clone()),
        }
    }
}

/// Merges `over` into `conf` as mergo's `WithOverride` does.
pub fn merge(conf: &mut Conf, over: Conf) {
    merge_fields(CONFIGURATION, conf, over);
}

fn merge_fields(fields: &[Field], conf: &mut Conf, mut over: Conf) {
    for field in fields {
        let Some(new) = over.remove(field.name) else {
            continue;
        };
        let kind = match field.kind {
            Type::Optional(inner) => *inner,
            kind => kind,
        };
        if let (Type::Struct(_), false) = (kind, conf.contains_key(field.name)) {
            conf.insert(field.name.to_owned(), zero(kind));
        }
        match (kind, conf.get_mut(field.name), new) {
            (Type::Struct(inner), Some(Value::Object(old)), Value::Object(new)) => {
                merge_fields(inner, old, new)
            }
            (Type::Map(_), Some(Value::Object(old)), Value::Object(new)) => old.extend(new),
            // A quantity keeps its amount in private fields, which mergo cannot set.
            (Type::Quantity, ..) => {}
            // False and 0 never override what the template sets.
            (_, Some(_), new) if is_zero(kind, &new) => {}
            (_, _, new) => {
                conf.insert(field.name.to_owned(), new);
            }
        }
    }
}

fn zero(kind: Type) -> Value {
    match kind {
        Type::Bool => false.into(),
        Type::Int32 | Type::Int64 | Type::Float | Type::Interval => 0.into(),
        Type::Text => "".into(),
        Type::Duration => "0s".into(),
        Type::Quantity => "0".into(),
        Type::Struct(_) => Value::Object(Conf::new()),
        Type::Time | Type::Optional(_) | Type::List(_) | Type::Map(_) => Value::Null,
    }
}

fn is_zero(kind: Type, value: &Value) -> bool {
    *value == zero(kind) || is_empty_collection(kind, value)
}

fn is_empty_collection(kind: Type, value: &Value) -> bool {
    match (kind, value) {
        (Type::Map(_), Value::Object(members)) => members.is_empty(),
        (Type::List(_), _) => is_blank(value),
        _ => false,
    }
}

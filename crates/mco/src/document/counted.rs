//! A JSON value that is built within the limits.

use std::cell::Cell;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::allowance::{self, LIST_ITEM};
use crate::view;
use common::limits;

thread_local! {
    /// How many maps and lists enclose the value that is being built.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub struct Counted(Value);

impl From<Counted> for Value {
    fn from(Counted(value): Counted) -> Self {
        value
    }
}

/// Runs a parser with a fresh allowance.
pub fn within_limits<E>(parse: impl FnOnce() -> Result<Vec<Counted>, E>) -> Result<Vec<Value>, E> {
    allowance::start_file();
    Ok(parse()?
        .into_iter()
        .map(|Counted(value)| value)
        .filter(|value| !value.is_null())
        .collect())
}

fn spend<E: Error>(bytes: usize) -> Result<(), E> {
    allowance::spend(bytes).map_err(E::custom)
}

/// The extra bytes that deeply nested lines need when they are written out again, as a config is for its checksum.
fn indentation(lines: usize) -> usize {
    4 * DEPTH.get().saturating_sub(10) * lines
}

fn spend_on_text<E: Error>(text: &str) -> Result<(), E> {
    let lines = if indentation(1) > 0 {
        text.lines().count()
    } else {
        0
    };
    spend(allowance::of_text(text) + indentation(lines))
}

/// An object is copied, merged, decoded and compared, so it has a lower limit than the list that holds it.
fn check_size<E: Error>(map: &Map<String, Value>, bytes: usize) -> Result<(), E> {
    let is_object = || {
        ["metadata", "spec", "ignition"]
            .iter()
            .any(|key| map.contains_key(*key))
            && !map.contains_key("items")
    };
    if bytes > limits::OBJECT_BYTES && is_object() {
        let limit = limits::OBJECT_BYTES / limits::MIB;
        return Err(E::custom(format!(
            "one object is past the limit of {limit} MiB of memory"
        )));
    }
    Ok(())
}

/// An Ignition config's files may be small when compressed, and very large when they are compared.
fn check_files<E: Error>(files: &[Value]) -> Result<(), E> {
    if view::inflate_past(files, limits::CONFIG_INFLATED_BYTES) {
        return Err(E::custom(format!(
            "the files of one config inflate past the limit of {} MiB",
            limits::CONFIG_INFLATED_BYTES / limits::MIB
        )));
    }
    Ok(())
}

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if DEPTH.get() >= limits::JSON_DEPTH {
            let limit = limits::JSON_DEPTH;
            return Err(D::Error::custom(format!(
                "past the limit of {limit} levels of nesting"
            )));
        }
        // Its slot in a list, or among the documents.
        spend(LIST_ITEM + indentation(1))?;
        DEPTH.set(DEPTH.get() + 1);
        let value = deserializer.deserialize_any(ValueVisitor);
        DEPTH.set(DEPTH.get() - 1);
        value.map(Self)
    }
}

struct ValueVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, scalar: $type) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64);

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        spend_on_text(text)?;
        Ok(text.into())
    }

    fn visit_string<E: Error>(self, mut text: String) -> Result<Value, E> {
        spend_on_text(&text)?;
        text.shrink_to_fit();
        Ok(text.into())
    }

    /// Go writes 420.0 as 420, so both give one rendered name and have to compare as equal.
    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        let integer = number as i64;
        Ok(if integer as f64 == number {
            integer.into()
        } else {
            number.into()
        })
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Counted(item)) = items.next_element()? {
            if list.len() == list.capacity() {
                // Doubling would waste up to half of a long list, and three quarters of a list of one.
                list.reserve_exact(1 + list.len() / 4);
            }
            list.push(item);
        }
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        let before = allowance::spent();
        while let Some((key, Counted(value))) = members.next_entry::<String, _>()? {
            spend(allowance::of_member(&key, map.len()))?;
            if let ("files", Value::Array(files)) = (key.as_str(), &value) {
                check_files(files)?;
            }
            map.insert(key, value);
        }
        check_size(&map, allowance::spent() - before)?;
        Ok(Value::Object(map))
    }
}

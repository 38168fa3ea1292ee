//! A JSON value that is built within the limits.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::allowance::{self, LIST_ITEM};
use crate::limits;
use crate::mco::view;

pub struct Counted(Value);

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

/// An Ignition config's files are small as they are written, and may not be so to whoever compares them.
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
        // Its place in a list, or among the documents.
        spend(LIST_ITEM)?;
        deserializer.deserialize_any(Builder).map(Self)
    }
}

struct Builder;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, scalar: $type) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64);

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        spend(allowance::of_text(text))?;
        Ok(text.into())
    }

    fn visit_string<E: Error>(self, mut text: String) -> Result<Value, E> {
        spend(allowance::of_text(&text))?;
        text.shrink_to_fit();
        Ok(text.into())
    }

    /// Go writes 420.0 as 420, so both give one rendered name and have to compare as equal.
    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        let whole = number as i64;
        Ok(if whole as f64 == number {
            whole.into()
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
        while let Some((key, Counted(value))) = members.next_entry::<String, _>()? {
            spend(allowance::of_member(&key, map.len()))?;
            if let ("files", Value::Array(files)) = (key.as_str(), &value) {
                check_files(files)?;
            }
            map.insert(key, value);
        }
        Ok(Value::Object(map))
    }
}

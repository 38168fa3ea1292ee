//! A JSON value that counts what it is built of, so that a small file cannot ask for gigabytes.

use std::cell::Cell;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::limits;

thread_local! {
    /// The values and the maps read so far. The parsers offer no way to hand this down.
    static SPENT: Cell<[usize; 2]> = const { Cell::new([0; 2]) };
}

pub struct Counted(Value);

/// Runs a parser with a fresh allowance.
pub fn within_limits<E>(parse: impl FnOnce() -> Result<Vec<Counted>, E>) -> Result<Vec<Value>, E> {
    SPENT.set([0; 2]);
    Ok(parse()?
        .into_iter()
        .map(|Counted(value)| value)
        .filter(|value| !value.is_null())
        .collect())
}

fn spend<E: Error>(values: usize, maps: usize) -> Result<(), E> {
    let [values, maps] = [SPENT.get()[0] + values, SPENT.get()[1] + maps];
    SPENT.set([values, maps]);
    match (
        values > limits::DOCUMENT_VALUES,
        maps > limits::DOCUMENT_MAPS,
    ) {
        (true, _) => Err(E::custom(format!(
            "past the limit of {} values in one file",
            limits::DOCUMENT_VALUES
        ))),
        (_, true) => Err(E::custom(format!(
            "past the limit of {} maps in one file",
            limits::DOCUMENT_MAPS
        ))),
        _ => Ok(()),
    }
}

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        spend(1, 0)?;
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

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str, visit_string: String);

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
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Counted(item)| item))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, Counted(value))) = members.next_entry()? {
            spend(0, map.is_empty().into())?;
            map.insert(key, value);
        }
        Ok(Value::Object(map))
    }
}

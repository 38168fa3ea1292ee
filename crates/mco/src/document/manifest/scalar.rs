//! How go-yaml v2 reads a scalar, and how `sigs.k8s.io/yaml` converts it to JSON.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use regex::regex;
use serde_json::{Number, Value};

pub const MERGE_TAG: &str = "tag:yaml.org,2002:merge";

#[derive(Clone)]
pub enum Scalar {
    Null,
    Bool(bool),
    /// Within the range of `i64` or of `u64`.
    Integer(i128),
    Float(f64),
    Text(String),
}

impl Scalar {
    /// `is_plain` means that it has no quotes and is not a block.
    pub fn of(text: String, tag: Option<&str>, is_plain: bool) -> Result<Self, &'static str> {
        let Some(tag) = tag else {
            let guessed = is_plain.then(|| Self::guess(&text)).flatten();
            return Ok(guessed.unwrap_or(Self::Text(text)));
        };
        let name = tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default();
        match (name, Self::guess(&text)) {
            ("null", Some(it @ Self::Null))
            | ("bool", Some(it @ Self::Bool(_)))
            | ("int", Some(it @ Self::Integer(_)))
            | ("float", Some(it @ Self::Float(_))) => Ok(it),
            ("float", Some(Self::Integer(integer))) if i64::try_from(integer).is_ok() => {
                Ok(Self::Float(integer as f64))
            }
            ("timestamp", _) if is_timestamp(&text) => Ok(Self::Text(text)),
            ("null" | "bool" | "int" | "float" | "timestamp", _) => {
                Err("a value does not fit its tag")
            }
            ("binary", _) => binary(&text).ok_or("a `!!binary` value is not base64"),
            _ => Ok(Self::Text(text)),
        }
    }

    /// None for text.
    fn guess(text: &str) -> Option<Self> {
        Some(match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off"
            | "OFF" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            _ if text.starts_with('.') => {
                let is_number = regex!(r"\A\.[0-9](_?[0-9])*([eE][-+]?[0-9](_?[0-9])*)?\z");
                float(&is_number.find(text)?.as_str().replace('_', ""))?
            }
            _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => {
                let digits = text.replace('_', "");
                integer(&digits).or_else(|| float(&digits))?
            }
            _ => return None,
        })
    }

    pub fn into_value(self) -> Result<Value, &'static str> {
        let number = |number: Option<Number>| {
            let number = number.ok_or("JSON cannot hold `.inf` or `.nan`: put it in quotes");
            number.map(Value::Number)
        };
        match self {
            Self::Null => Ok(Value::Null),
            Self::Bool(it) => Ok(it.into()),
            Self::Integer(it) => number(Number::from_i128(it)),
            Self::Float(it) => number(Number::from_f64(it)),
            Self::Text(it) => Ok(it.into()),
        }
    }

    /// A key is resolved like any value and then written out again, so `y` becomes `true` and `010` becomes `8`.
    pub fn into_key(self) -> Result<String, &'static str> {
        match self {
            Self::Null => Err("a key is empty or null"),
            Self::Bool(it) => Ok(it.to_string()),
            Self::Integer(it) if i64::try_from(it).is_ok() => Ok(it.to_string()),
            Self::Integer(_) => Err("a key is too large a number: put it in quotes"),
            Self::Float(it) => Ok(float_key(it as f32)),
            Self::Text(it) => Ok(it),
        }
    }
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // A sign may follow the prefix only after a bare `0b`.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let size = i128::from_str_radix(digits, radix).ok()?;
    let integer = if text.starts_with('-') { -size } else { size };
    let fits =
        i64::try_from(integer).is_ok() || (u64::try_from(integer).is_ok() && text == unsigned);
    fits.then_some(Scalar::Integer(integer))
}

/// Rust's `inf` and `nan`, like a number that is too large, are text to Go.
fn float(text: &str) -> Option<Scalar> {
    let number: f64 = text.parse().ok()?;
    number.is_finite().then_some(Scalar::Float(number))
}

/// Go's shortest `%g`.
fn float_key(number: f32) -> String {
    let scientific = format!("{number:e}");
    let parts = scientific.split_once('e');
    match parts.and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None if number.is_nan() => ".nan".to_owned(),
        None if number < 0.0 => "-.inf".to_owned(),
        None => ".inf".to_owned(),
    }
}

fn is_timestamp(text: &str) -> bool {
    let shape = regex!(
        r"(?x)\A ([0-9]{4}) - ([0-9]{1,2}) - ([0-9]{1,2})
          (?: [Tt]  (?:[01]?[0-9]|2[0-3]) (?::[0-5]?[0-9]){2} (?:[.,][0-9]+)? (?:Z|[-+][0-9]{2}:[0-9]{2})
            | \x20+ (?:[01]?[0-9]|2[0-3]) (?::[0-5]?[0-9]){2} (?:[.,][0-9]+)? )? \z"
    );
    let date = || {
        let (_, [year, month, day]) = shape.captures(text)?.extract();
        jiff::civil::Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
    };
    date().is_some()
}

/// Go's JSON replaces each byte that is not UTF-8.
fn binary(text: &str) -> Option<Scalar> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    let bytes = engine.decode(text.replace(['\r', '\n'], "")).ok()?;
    let chunks = bytes.utf8_chunks();
    let parts = chunks.map(|it| it.valid().to_owned() + &"\u{fffd}".repeat(it.invalid().len()));
    Some(Scalar::Text(parts.collect()))
}

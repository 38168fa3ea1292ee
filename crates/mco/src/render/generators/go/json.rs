//! JSON as Go's `encoding/json` writes it: a struct's fields in their order, and HTML's characters escaped.

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

/// A JSON value whose structs keep the order of their fields.
#[derive(Clone, Debug, PartialEq)]
pub enum Ordered {
    Struct(Vec<(&'static str, Ordered)>),
    List(Vec<Ordered>),
    /// Its maps are sorted, as Go sorts them.
    Plain(Value),
}

impl<T: Into<Value>> From<T> for Ordered {
    fn from(value: T) -> Self {
        Self::Plain(value.into())
    }
}

impl Serialize for Ordered {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Struct(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
            }
            Self::List(items) => items.serialize(serializer),
            Self::Plain(value) => value.serialize(serializer),
        }
    }
}

/// On one line if `indent` is empty. No line break ends it.
pub fn write(value: &impl Serialize, indent: &str) -> String {
    let mut bytes = Vec::new();
    let written = if indent.is_empty() {
        value.serialize(&mut Serializer::new(&mut bytes))
    } else {
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))
    };
    written.expect("maps with string keys serialize into memory");
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    // JSON has these characters only within strings.
    for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if text.contains(special) {
            text = text.replace(special, &format!("\\u{:04x}", u32::from(special)));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_a_structs_order_and_escapes_html() {
        let value = Ordered::Struct(vec![
            ("z", "a<b".into()),
            ("a", json!({"y": {}, "x": 1}).into()),
        ]);
        assert_eq!(write(&value, ""), r#"{"z":"a\u003cb","a":{"x":1,"y":{}}}"#);
        assert!(write(&value, " ").starts_with("{\n \"z\": "));
    }
}

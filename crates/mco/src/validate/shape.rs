//! A small language for the types and schemas of objects, and the walk that holds a value against one.

use regex::regex;
use serde_json::Value;

use super::Problem;
use common::json::{is_blank, join_path};

pub type Fields = &'static [(&'static str, Shape)];

pub enum Shape {
    Any,
    Text,
    Int,
    Bool,
    IntOrText,
    /// A number, or a size such as `10Gi`.
    Quantity,
    OneOf(&'static [&'static str]),
    /// A string that passes a test, and what such a string is called.
    Matching(fn(&str) -> bool, &'static str),
    List(&'static Shape),
    /// A list in which no item repeats.
    Set(&'static Shape),
    /// Strings under any keys.
    TextMap,
    /// These fields and no others.
    Struct(Fields),
    /// These fields among others.
    Open(Fields),
    Required(&'static Shape),
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// Go cannot read it as this.
    Type(&'static str),
    /// Go reads it, and the schema asks for this.
    Value(String),
    Missing,
    Repeated,
    /// A field that is dropped, though it says something.
    Unknown,
}

pub struct Mismatch {
    pub field: String,
    pub fault: Fault,
}

const TEXT: &str = "a string";

impl Mismatch {
    pub fn problem(self) -> Problem {
        let (why, remedy) = match self.fault {
            Fault::Type(TEXT) => (
                "is not a string".to_owned(),
                "Write it as one string, in quotes.".to_owned(),
            ),
            Fault::Type(wanted) => (
                format!("is not {wanted}"),
                format!("Write it as {wanted}, without quotes around it."),
            ),
            Fault::Value(wanted) => (format!("is not {wanted}"), format!("Make it {wanted}.")),
            Fault::Missing => ("is missing".to_owned(), "Add it.".to_owned()),
            Fault::Repeated => (
                "repeats an earlier item".to_owned(),
                "Remove it.".to_owned(),
            ),
            Fault::Unknown => (
                "is not a known field, and is dropped".to_owned(),
                "Correct its spelling or its indentation, or remove it.".to_owned(),
            ),
        };
        Problem::new(&self.field, why, remedy)
    }
}

impl Shape {
    /// Where `value`, which stands at `field`, departs from this shape.
    pub fn mismatches(&self, field: &str, value: &Value) -> Vec<Mismatch> {
        let mut found = Vec::new();
        self.walk(field, value, &mut found);
        found
    }

    fn walk(&self, field: &str, value: &Value, found: &mut Vec<Mismatch>) {
        if let Some(fault) = self.fault(value) {
            return report(found, field, fault);
        }
        match (self, value) {
            (Shape::Required(inner), _) => inner.walk(field, value, found),
            (Shape::List(inner) | Shape::Set(inner), Value::Array(items)) => {
                let mut seen = std::collections::HashSet::new();
                for (at, item) in items.iter().enumerate() {
                    let field = format!("{field}[{at}]");
                    if item.is_null() {
                        report(found, &field, Fault::Value("a value".to_owned()));
                    } else if matches!(self, Shape::Set(_)) && !seen.insert(item) {
                        report(found, &field, Fault::Repeated);
                    }
                    inner.walk(&field, item, found);
                }
            }
            (Shape::TextMap, Value::Object(map)) => {
                for (key, inner) in map {
                    Shape::Text.walk(&join_path(field, key), inner, found);
                }
            }
            (Shape::Struct(fields) | Shape::Open(fields), Value::Object(map)) => {
                for (key, shape) in *fields {
                    shape.walk(&join_path(field, key), &value[key], found);
                }
                for (key, inner) in map {
                    let known = fields.iter().any(|(name, _)| name == key);
                    if !known && matches!(self, Shape::Struct(_)) && !is_blank(inner) {
                        report(found, &join_path(field, key), Fault::Unknown);
                    }
                }
            }
            _ => {}
        }
    }

    /// What is wrong with `value` itself, whatever it holds.
    fn fault(&self, value: &Value) -> Option<Fault> {
        if value.is_null() {
            return matches!(self, Shape::Required(_)).then_some(Fault::Missing);
        }
        let (fits, wanted) = match self {
            Shape::Any | Shape::Required(_) => return None,
            Shape::Text | Shape::OneOf(_) | Shape::Matching(..) => (value.is_string(), TEXT),
            Shape::Int => (value.is_i64(), "a whole number"),
            Shape::Bool => (value.is_boolean(), "true or false"),
            Shape::IntOrText => (value.is_i64() || value.is_string(), "a number"),
            Shape::Quantity => (is_quantity(value), "a size such as 10G or 512Mi"),
            Shape::List(_) | Shape::Set(_) => (value.is_array(), "a list"),
            Shape::TextMap | Shape::Struct(_) | Shape::Open(_) => (value.is_object(), "a map"),
        };
        if !fits {
            return Some(Fault::Type(wanted));
        }
        match (self, value.as_str()?) {
            (Shape::OneOf(choices), text) if !choices.contains(&text) => {
                let named: Vec<&str> = choices.iter().copied().filter(|c| !c.is_empty()).collect();
                Some(Fault::Value(format!("one of {}", named.join(", "))))
            }
            (Shape::Matching(test, what), text) if !test(text) => {
                Some(Fault::Value((*what).to_owned()))
            }
            _ => None,
        }
    }

    /// Calls `visit` with each part of `value` and its shape, outermost first.
    pub fn visit(&self, value: &mut Value, visit: &impl Fn(&Shape, &mut Value)) {
        visit(self, value);
        match (self, value) {
            (Shape::Required(inner), value) => inner.visit(value, visit),
            (Shape::List(inner) | Shape::Set(inner), Value::Array(items)) => {
                for item in items {
                    inner.visit(item, visit);
                }
            }
            (Shape::Struct(fields) | Shape::Open(fields), Value::Object(map)) => {
                for (key, shape) in *fields {
                    if let Some(inner) = map.get_mut(*key) {
                        shape.visit(inner, visit);
                    }
                }
            }
            _ => {}
        }
    }
}

fn report(found: &mut Vec<Mismatch>, field: &str, fault: Fault) {
    let field = field.to_owned();
    found.push(Mismatch { field, fault });
}

fn is_quantity(value: &Value) -> bool {
    let size =
        regex!(r"\A[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?\z");
    value.is_number() || value.as_str().is_some_and(|text| size.is_match(text))
}

//! A small language for the types and schemas of objects, and the check of a value against one.

use regex::regex;
use serde_json::Value;

use super::Problem;
use crate::draft::{Draft, draft, list};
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
pub enum Defect {
    /// Go cannot read it as this.
    Type(&'static str),
    /// Go reads it, and the schema asks for this.
    Value(Draft),
    Missing,
    Repeated,
    /// A field that is set, and is dropped.
    Unknown,
}

pub struct Mismatch {
    pub field: String,
    pub defect: Defect,
}

const TEXT: &str = "a string";

impl Mismatch {
    pub fn problem(self) -> Problem {
        let (why, remedy) = match self.defect {
            Defect::Type(TEXT) => (
                draft!("is not a string"),
                draft!("Write it as one string, in quotes."),
            ),
            Defect::Type(wanted) => (
                draft!("is not {}", wanted),
                draft!("Write it as {}, without quotes around it.", wanted),
            ),
            Defect::Value(wanted) => (draft!("is not {}", wanted), draft!("Make it {}.", wanted)),
            Defect::Missing => (draft!("is missing"), draft!("Add it.")),
            Defect::Repeated => (draft!("repeats an earlier item"), draft!("Remove it.")),
            Defect::Unknown => (
                draft!("is not a known field, and is dropped"),
                draft!("Correct its spelling or its indentation, or remove it."),
            ),
        };
        Problem::new(&self.field, why, remedy)
    }
}

impl Shape {
    /// Where `value`, which is at `field`, does not fit this shape.
    pub fn mismatches(&self, field: &str, value: &Value) -> Vec<Mismatch> {
        let mut found = Vec::new();
        self.walk(field, value, &mut found);
        found
    }

    fn walk(&self, field: &str, value: &Value, found: &mut Vec<Mismatch>) {
        if let Some(defect) = self.defect(value) {
            return report(found, field, defect);
        }
        match (self, value) {
            (Shape::Required(inner), _) => inner.walk(field, value, found),
            (Shape::List(inner) | Shape::Set(inner), Value::Array(items)) => {
                let mut seen = std::collections::HashSet::new();
                for (at, item) in items.iter().enumerate() {
                    let field = format!("{field}[{at}]");
                    if item.is_null() {
                        report(found, &field, Defect::Value("a value".into()));
                    } else if matches!(self, Shape::Set(_)) && !seen.insert(item) {
                        report(found, &field, Defect::Repeated);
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
                        report(found, &join_path(field, key), Defect::Unknown);
                    }
                }
            }
            _ => {}
        }
    }

    /// What is wrong with `value` itself, without looking inside it.
    fn defect(&self, value: &Value) -> Option<Defect> {
        if value.is_null() {
            return matches!(self, Shape::Required(_)).then_some(Defect::Missing);
        }
        let (fits, wanted) = match self {
            Shape::Any | Shape::Required(_) => return None,
            Shape::Text | Shape::OneOf(_) | Shape::Matching(..) => (value.is_string(), TEXT),
            Shape::Int => (value.is_i64(), "an integer"),
            Shape::Bool => (value.is_boolean(), "true or false"),
            Shape::IntOrText => (value.is_i64() || value.is_string(), "a number"),
            Shape::Quantity => (is_quantity(value), "a size such as 10G or 512Mi"),
            Shape::List(_) | Shape::Set(_) => (value.is_array(), "a list"),
            Shape::TextMap | Shape::Struct(_) | Shape::Open(_) => (value.is_object(), "a map"),
        };
        if !fits {
            return Some(Defect::Type(wanted));
        }
        match (self, value.as_str()?) {
            (Shape::OneOf(choices), text) if !choices.contains(&text) => {
                let named = choices.iter().filter(|choice| !choice.is_empty());
                Some(Defect::Value(draft!("one of {}", list(named, usize::MAX))))
            }
            (Shape::Matching(test, what), text) if !test(text) => {
                Some(Defect::Value(Draft::from(*what)))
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

fn report(found: &mut Vec<Mismatch>, field: &str, defect: Defect) {
    let field = field.to_owned();
    found.push(Mismatch { field, defect });
}

fn is_quantity(value: &Value) -> bool {
    let size =
        regex!(r"\A[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?\z");
    value.is_number() || value.as_str().is_some_and(|text| size.is_match(text))
}

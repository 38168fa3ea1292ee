//! Chooses between two copies of one object.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde_json::Value;

use super::objects;
use crate::evidence::{Object, Provenance};
use common::json::Json;
use mco::api::{Condition, Resource};
use mco::masks;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Redaction {
    /// Another tool removed values.
    Withheld,
    /// Its secrets are redaction markers, which can still be compared.
    Markers,
    Clear,
}

/// Prefers what the render read, then the newer copy, then the less redacted one. In a tie it prefers a copy in one of
/// the `bundled` files, whose markers can be compared with the rest of that bundle.
pub fn keep_best(kept: &mut Object, other: Object, bundled: &BTreeSet<String>) {
    if kept.provenance == Provenance::Pasted && other.provenance == Provenance::Pasted {
        fill_in(&mut kept.value, other.value);
        kept.messages = objects::messages_of(kept.kind, kept.side, &kept.value);
        return;
    }
    let rank = |object: &Object| (object.provenance, object.revision());
    let usefulness = |object: &Object| (redaction(object), bundled.contains(&object.file));
    let order = rank(&other).cmp(&rank(kept)).then_with(|| {
        if other.value == kept.value {
            Ordering::Equal
        } else {
            usefulness(&other).cmp(&usefulness(kept))
        }
    });
    if order.is_ge() {
        *kept = other;
    }
}

/// A table and a description each show some fields of an object.
fn fill_in(kept: &mut Value, other: Value) {
    match (kept, other) {
        (Value::Object(kept), Value::Object(other)) => {
            for (key, value) in other {
                fill_in(kept.entry(key).or_insert(Value::Null), value);
            }
        }
        (kept @ Value::Null, other) => *kept = other,
        // Of two lists of conditions, the one with messages says more.
        (kept @ Value::Array(_), other) if has_messages(&other) => *kept = other,
        _ => {}
    }
}

fn has_messages(conditions: &Value) -> bool {
    let mut conditions = conditions.list("").iter().map(Condition);
    conditions.any(|condition| !condition.message().is_empty())
}

fn redaction(object: &Object) -> Redaction {
    let text = object.value.to_string();
    let mut keys = object.value.members("data");
    let is_withheld = keys.any(|(key, _)| object.data_text(key).is_none())
        || text.contains(masks::SANITIZED)
        || text.contains("\"files\":null")
        || masks::has_foreign_mask(&text);
    if is_withheld {
        Redaction::Withheld
    } else if masks::has_marker(&text) {
        Redaction::Markers
    } else {
        Redaction::Clear
    }
}

//! Finds messages in an object's own fields.

use serde_json::Value;

use super::{Said, in_text};
use crate::json::Json;
use crate::mco::PREFIX;

/// What an object says now: a Node's `reason` unless it is Done, or the conditions of a pool or the operator.
pub fn in_object(object: &Value) -> Vec<Said> {
    let annotation =
        |key: &str| object["metadata"]["annotations"][format!("{PREFIX}{key}")].text("");
    let mut said = Vec::new();
    if annotation("state") != "Done" {
        said.extend(in_text(annotation("reason")));
    }
    for condition in object.list("status.conditions") {
        said.extend(in_text(condition.text("message")));
    }
    said
}

//! Kubernetes label selectors, by which a pool picks its sources and its nodes.

use serde_json::Value;

use common::json::{Json, is_blank};

/// Whether `labels` satisfy `selector`. As in the operator, an empty selector picks nothing.
pub fn matches(selector: &Value, labels: &Value) -> bool {
    let holds = |expression: &Value| {
        let label = labels.get(expression.text("key"));
        let listed = label.is_some_and(|value| expression.list("values").contains(value));
        match expression.text("operator") {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => false,
        }
    };
    (selector.members("matchLabels").next().is_some() || !is_blank(&selector["matchExpressions"]))
        && selector
            .members("matchLabels")
            .all(|(key, value)| labels.get(key) == Some(value))
        && selector.list("matchExpressions").iter().all(holds)
}

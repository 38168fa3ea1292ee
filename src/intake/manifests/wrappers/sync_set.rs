//! Hive's SyncSet and SelectorSyncSet.

use serde_json::{Value, json};

use super::{Part, Wrapping, list_or_nothing};
use crate::intake::manifests::manifest::{Action, Delivery};
use crate::intake::manifests::objects;
use crate::intake::manifests::unresolved::Unresolved;
use common::json::{self, Json};

/// In Hive's order: resources, Secrets, patches.
pub fn parts(set: &Value, outer: &Wrapping) -> Option<Vec<Part>> {
    let spec = &set["spec"];
    let wrapping = outer.by(Delivery::SyncSet {
        prunes: spec["resourceApplyMode"] == "Sync",
    });
    let with_templates = |switch: &str| {
        let mut wrapping = wrapping.clone();
        let templates =
            (spec[switch] == true).then(|| ("{{".to_owned(), Unresolved::SyncSetTemplate));
        wrapping.placeholders.extend(templates);
        wrapping
    };
    let action = match spec.text("applyBehavior") {
        "CreateOnly" => Action::Create,
        _ => Action::Apply,
    };
    let mut parts =
        with_templates("enableResourceTemplates").around_all(&spec["resources"], &action)?;
    for mapping in list_or_nothing(&spec["secretMappings"])? {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": mapping["targetRef"]});
        parts.push(
            wrapping
                .around(secret, action.clone())
                .unresolved(Unresolved::HubSecret),
        );
    }
    let patching = with_templates("enablePatchTemplates");
    parts.extend(
        list_or_nothing(&spec["patches"])?
            .iter()
            .map(|it| patch(it, &patching)),
    );
    Some(parts)
}

fn patch(patch: &Value, wrapping: &Wrapping) -> Part {
    let text = patch.text("patch");
    let body = objects::documents(text.as_bytes())
        .into_iter()
        .flatten()
        .next();
    let (mut object, action) = match (patch.text("patchType"), body.unwrap_or_default().0) {
        ("merge", body @ Value::Object(_)) => (body, Some(Action::MergePatch)),
        ("strategic" | "", body @ Value::Object(_)) => (body, Some(Action::StrategicPatch)),
        ("json", Value::Array(operations)) => {
            (written_by(&operations), Some(Action::JsonPatch(operations)))
        }
        _ => (json!({"spec": text}), None),
    };
    for (path, key) in [
        (&["apiVersion"][..], "apiVersion"),
        (&["kind"], "kind"),
        (&["metadata", "name"], "name"),
        (&["metadata", "namespace"], "namespace"),
    ] {
        json::set(&mut object, path, patch.get(key).cloned());
    }
    match action {
        Some(action) => wrapping.around(object, action),
        None if wrapping
            .placeholders
            .iter()
            .any(|(mark, _)| text.contains(mark)) =>
        {
            wrapping.around(object, Action::MergePatch)
        }
        None => wrapping
            .around(object, Action::MergePatch)
            .unresolved(Unresolved::Malformed),
    }
}

/// An object with the value of each operation at its path.
fn written_by(operations: &[Value]) -> Value {
    let mut object = json!({});
    for operation in operations.iter().filter(|it| it["op"] != "test") {
        let steps = objects::pointer_steps(operation.text("path"));
        let steps = Vec::from_iter(
            steps
                .iter()
                .map(String::as_str)
                .take(common::limits::DOCUMENT_DEPTH),
        );
        if !steps.is_empty() {
            json::set(&mut object, &steps, Some(operation["value"].clone()));
        }
    }
    object
}

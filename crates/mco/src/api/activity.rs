//! What is kept of the kinds that show a cluster's activity.
//!
//! Users' pods have secrets in their variables, arguments and annotations. So the fields that are needed are copied,
//! and a field that is not listed here is never kept.

use common::json::{self, Json};
use serde_json::{Value, json};

use super::event::Event;
use crate::kind::Kind;

const IDENTITY: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.resourceVersion",
    "metadata.creationTimestamp",
];
const POD: &[&str] = &[
    "metadata.labels",
    "metadata.deletionTimestamp",
    "metadata.finalizers",
    "spec.nodeName",
    "status.phase",
];
const BUDGET: &[&str] = &[
    "metadata.generation",
    "spec.selector",
    "spec.minAvailable",
    "spec.maxUnavailable",
    "spec.unhealthyPodEvictionPolicy",
    "status.observedGeneration",
    "status.disruptionsAllowed",
    "status.currentHealthy",
    "status.desiredHealthy",
    "status.expectedPods",
];
/// Each field of an Event, and the places that it may come from. Kubernetes has two forms of Event.
#[rustfmt::skip]
const EVENT: [(&str, &[&str]); 7] = [
    ("involvedObject.kind", &["involvedObject.kind", "regarding.kind"]),
    ("involvedObject.name", &["involvedObject.name", "regarding.name"]),
    ("reason", &["reason"]),
    ("message", &["message", "note"]),
    ("count", &["series.count", "count", "deprecatedCount"]),
    ("firstTimestamp", &["firstTimestamp", "deprecatedFirstTimestamp", "eventTime"]),
    ("lastTimestamp", &["series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp"]),
];
/// The condition of a MachineConfigNode that tells of its last reboot.
pub const REBOOTED: &str = "RebootedNode";

/// A copy with only the fields that bootdrift reads. None for an Event that it does not read, and for other kinds.
pub fn trimmed(kind: Kind, object: &Value) -> Option<Value> {
    let mut kept = json!({"apiVersion": kind.api_version(), "kind": kind.name});
    copy(object, IDENTITY, &mut kept);
    match kind {
        Kind::POD => {
            copy(object, POD, &mut kept);
            let owners = object.list("metadata.ownerReferences").iter();
            let owners = owners.map(|owner| only(owner, &["kind", "name"])).collect();
            put(&mut kept, "metadata.ownerReferences", &owners);
            let ready = conditions(object, "Ready", &["type", "status"]);
            put(&mut kept, "status.conditions", &ready);
        }
        Kind::DISRUPTION_BUDGET => copy(object, BUDGET, &mut kept),
        Kind::MACHINE_CONFIG_NODE => {
            copy(object, &["status.configVersion"], &mut kept);
            let fields = ["type", "status", "message", "lastTransitionTime"];
            let rebooted = conditions(object, REBOOTED, &fields);
            put(&mut kept, "status.conditions", &rebooted);
        }
        Kind::EVENT => {
            for (field, places) in EVENT {
                let mut values = places.iter().map(|place| object.at(place));
                let value = values.find(|value| !value.is_null());
                put(&mut kept, field, value.unwrap_or(&Value::Null));
            }
            Event(&kept).kind()?;
        }
        _ => return None,
    }
    Some(kept)
}

fn conditions(object: &Value, kind: &str, fields: &[&str]) -> Value {
    let all = object.list("status.conditions").iter();
    let wanted = all.filter(|condition| condition["type"] == kind);
    wanted.map(|condition| only(condition, fields)).collect()
}

fn only(value: &Value, paths: &[&str]) -> Value {
    let mut kept = json!({});
    copy(value, paths, &mut kept);
    kept
}

fn copy(from: &Value, paths: &[&str], to: &mut Value) {
    for path in paths {
        put(to, path, from.at(path));
    }
}

fn put(object: &mut Value, path: &str, value: &Value) {
    if !value.is_null() {
        let steps: Vec<_> = path.split('.').collect();
        json::set(object, &steps, Some(value.clone()));
    }
}

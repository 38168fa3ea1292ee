//! Finds messages in an object's own fields.

use serde_json::Value;

use super::{Fault, FoundMessage, LONGEST_TEXT, Message, in_text, unwrap};
use common::json::Json;
use mco::api::{Annotation, Resource};
use mco::kind::{Kind, ObjectRef};
use mco::name::pool_of;
use mco::render::pools::Failed;

/// Of a field. A pool repeats one reason for each of its nodes, and the first of them are enough.
const LONGEST_FIELD: usize = 256 << 10;

/// What a Node, a pool, a NodePool, the ClusterOperator, a KubeletConfig or a ContainerRuntimeConfig says of itself now.
pub fn in_object(object: &Value) -> Vec<FoundMessage> {
    match object.kind_name() {
        "Node" => in_node(object),
        "MachineConfigPool" => in_pool(object),
        "ClusterOperator" => in_operator(object),
        "KubeletConfig" => in_input(object, Kind::KUBELET_CONFIG, Fault::KubeletConfig),
        "ContainerRuntimeConfig" => {
            in_input(object, Kind::CONTAINER_RUNTIME_CONFIG, Fault::RuntimeConfig)
        }
        "NodePool" => in_node_pool(object),
        _ => Vec::new(),
    }
}

fn in_node(node: &Value) -> Vec<FoundMessage> {
    let annotation = |key| node.annotation(key);
    let reason = annotation(Annotation::Reason);
    let mut said = match annotation(Annotation::State) {
        "Done" => Vec::new(),
        "Unreconcilable" => in_reason(reason, Fault::Unreconcilable),
        "Degraded" => in_reason(reason, Fault::Unknown),
        // A fragment may show the reason without the state.
        "" if !reason.is_empty() => in_reason(reason, Fault::Unknown),
        // A daemon that is at work again keeps its last reason until it is done.
        _ => {
            let mut said = in_field(reason);
            said.retain(|said| said.failure().is_none());
            said
        }
    };
    let pool = pool_of(annotation(Annotation::DesiredConfig))
        .or(pool_of(annotation(Annotation::CurrentConfig)));
    for said in &mut said {
        said.node = Some(node.name().to_owned());
        said.pool = said.pool.take().or(pool.map(str::to_owned));
    }
    said
}

fn in_pool(pool: &Value) -> Vec<FoundMessage> {
    let mut all = Vec::new();
    for condition in pool.list("status.conditions") {
        if condition["status"] != "True" {
            continue;
        }
        let message = condition.text("message");
        let said = match condition.text("type") {
            "NodeDegraded" | "Degraded" => in_reason(message, Fault::PoolDegraded),
            "RenderDegraded" => in_reason(message, Fault::Render),
            "ImageBuildDegraded" | "BuildFailed" => vec![failed(Fault::ImageBuild, message)],
            "PinnedImageSetsDegraded" => vec![failed(Fault::PinnedImages, message)],
            // Early releases put the sentence in the reason.
            _ => [in_field(message), in_field(condition.text("reason"))].concat(),
        };
        all.extend(dated(said, condition));
    }
    if pool["status"]["machineCount"] == 0 {
        all.retain(|said| !matches!(said.message, Message::Completed(_)));
    }
    for said in &mut all {
        said.pool = Some(pool.name().to_owned());
    }
    all
}

fn in_operator(operator: &Value) -> Vec<FoundMessage> {
    let mut all = Vec::new();
    for condition in operator.list("status.conditions") {
        let message = condition.text("message");
        let mut said = in_field(message);
        let is_degraded = condition["type"] == "Degraded" && condition["status"] == "True";
        let says_so = said
            .iter()
            .any(|said| matches!(said.failure(), Some((Fault::Operator, _))));
        if is_degraded && !says_so {
            said.push(failed(Fault::Operator, message));
        }
        all.extend(dated(said, condition));
    }
    // It has a line for each pool, and the last error of its sync.
    for (key, line) in operator.members("status.extension") {
        for mut said in in_field(line.text("")) {
            if key != "lastSyncError" {
                said.pool.get_or_insert_with(|| key.clone());
            }
            all.push(said);
        }
    }
    all
}

/// The condition in which a HyperShift NodePool says that its rollout in place has failed. Its status is False.
pub fn failed_rollout(node_pool: &Value) -> Option<&Value> {
    let mut conditions = node_pool.list("status.conditions").iter();
    conditions.find(|condition| condition["reason"] == "InplaceUpgradeFailed")
}

fn in_node_pool(node_pool: &Value) -> Vec<FoundMessage> {
    let Some(condition) = failed_rollout(node_pool) else {
        return Vec::new();
    };
    dated(
        in_reason(condition.text("message"), Fault::Unknown),
        condition,
    )
}

/// The controller appends a condition at each change, so the last one counts.
fn in_input(input: &Value, kind: Kind, fault: Fault) -> Vec<FoundMessage> {
    let reference = ObjectRef::new(kind, input.name());
    match Failed::of(&reference, input).zip(input.list("status.conditions").last()) {
        Some((failure, last)) => dated(vec![failed(fault, &failure.message)], last),
        None => Vec::new(),
    }
}

/// A field is one message, however many lines it has.
fn in_field(text: &str) -> Vec<FoundMessage> {
    if text.is_empty() {
        return Vec::new();
    }
    in_text(&one_line(text))
}

fn one_line(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_FIELD)].replace('\n', " ")
}

/// A field that is known to report a failure, which is `at_least` if its words tell no more.
fn in_reason(text: &str, at_least: Fault) -> Vec<FoundMessage> {
    let mut said = in_text(&format!("Marking Degraded due to: {}", one_line(text)));
    for said in &mut said {
        if let Message::Failed { fault, .. } = &mut said.message
            && said.node.is_none()
            && (*fault == Fault::Unknown || at_least < *fault)
        {
            *fault = at_least;
        }
    }
    if !said.iter().any(|said| said.message.is_complaint()) {
        said.push(failed(at_least, text));
    }
    said
}

fn failed(fault: Fault, text: &str) -> FoundMessage {
    let text = unwrap::plain(&one_line(text), LONGEST_TEXT);
    FoundMessage::new(Message::Failed { fault, text })
}

fn dated(mut said: Vec<FoundMessage>, condition: &Value) -> Vec<FoundMessage> {
    let time = condition.text("lastTransitionTime").parse().ok();
    said.iter_mut().for_each(|said| said.time = time);
    said
}

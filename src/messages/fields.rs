//! Finds messages in an object's own fields.

use serde_json::Value;

use super::{Fault, FoundMessage, LONGEST_TEXT, Message, in_text, unwrap};
use common::json::Json;
use mco::api::{Annotation, Condition, Node, NodeState, Pool, Resource};
use mco::kind::{Kind, ObjectRef};
use mco::name::pool_of;
use mco::render::pools::Failed;

/// The most bytes that are read from a field. A pool repeats one reason for each node, and the first ones are enough.
const LONGEST_FIELD: usize = 256 << 10;

/// The current messages of a Node, a pool, a NodePool, the ClusterOperator, a KubeletConfig or a
/// ContainerRuntimeConfig.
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
    let reason = node.annotation(Annotation::Reason);
    let node = Node(node);
    let mut messages = match node.state() {
        Some(NodeState::Done) => Vec::new(),
        Some(NodeState::Unreconcilable) => in_reason(reason, Fault::Unreconcilable),
        Some(NodeState::Degraded) => in_reason(reason, Fault::Unknown),
        // A fragment may show the reason without the state.
        None if !reason.is_empty() => in_reason(reason, Fault::Unknown),
        // A daemon that is working again keeps its last reason until it is done.
        _ => {
            let mut messages = in_field(reason);
            messages.retain(|found| found.failure().is_none());
            messages
        }
    };
    let pool = pool_of(node.desired_config()).or(pool_of(node.current_config()));
    for found in &mut messages {
        found.node = Some(node.name().to_owned());
        found.pool = found.pool.take().or(pool.map(str::to_owned));
    }
    messages
}

fn in_pool(pool: &Value) -> Vec<FoundMessage> {
    let mut all = Vec::new();
    for condition in pool.conditions().filter(|it| it.is_true()) {
        let message = condition.message();
        let messages = match condition.kind() {
            "NodeDegraded" | "Degraded" => in_reason(message, Fault::PoolDegraded),
            "RenderDegraded" => in_reason(message, Fault::Render),
            "ImageBuildDegraded" | "BuildFailed" => vec![failed(Fault::ImageBuild, message)],
            "PinnedImageSetsDegraded" => vec![failed(Fault::PinnedImages, message)],
            // Early releases put the sentence in the reason.
            _ => [in_field(message), in_field(condition.reason())].concat(),
        };
        all.extend(dated(messages, condition));
    }
    if Pool(pool).machine_count() == Some(0) {
        all.retain(|found| !matches!(found.message, Message::Completed(_)));
    }
    for found in &mut all {
        found.pool = Some(pool.name().to_owned());
    }
    all
}

fn in_operator(operator: &Value) -> Vec<FoundMessage> {
    let mut all = Vec::new();
    for condition in operator.conditions() {
        let message = condition.message();
        let mut messages = in_field(message);
        let is_degraded = condition.kind() == "Degraded" && condition.is_true();
        let says_so = messages
            .iter()
            .any(|found| matches!(found.failure(), Some((Fault::Operator, _))));
        if is_degraded && !says_so {
            messages.push(failed(Fault::Operator, message));
        }
        all.extend(dated(messages, condition));
    }
    // It has a line for each pool, and the last error of its sync.
    for (key, line) in operator.members("status.extension") {
        for mut found in in_field(line.text("")) {
            if key != "lastSyncError" {
                found.pool.get_or_insert_with(|| key.clone());
            }
            all.push(found);
        }
    }
    all
}

/// The condition in which a HyperShift NodePool says that its in-place rollout has failed. Its status is False.
pub fn failed_rollout(node_pool: &Value) -> Option<Condition<'_>> {
    let mut conditions = node_pool.conditions();
    conditions.find(|it| it.reason() == "InplaceUpgradeFailed")
}

fn in_node_pool(node_pool: &Value) -> Vec<FoundMessage> {
    let Some(condition) = failed_rollout(node_pool) else {
        return Vec::new();
    };
    dated(in_reason(condition.message(), Fault::Unknown), condition)
}

/// The controller appends a condition at each change, so the last one counts.
fn in_input(input: &Value, kind: Kind, fault: Fault) -> Vec<FoundMessage> {
    let reference = ObjectRef::new(kind, input.name());
    match Failed::of(&reference, input).zip(input.conditions().next_back()) {
        Some((failure, last)) => dated(vec![failed(fault, &failure.message)], last),
        None => Vec::new(),
    }
}

/// A field is one message, however many lines it has.
fn in_field(text: &str) -> Vec<FoundMessage> {
    in_text(&one_line(text))
}

fn one_line(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_FIELD)].replace('\n', " ")
}

/// A field that is known to report a failure. The class is `at_least`, unless the text shows a more specific one.
fn in_reason(text: &str, at_least: Fault) -> Vec<FoundMessage> {
    let mut messages = in_text(&format!("Marking Degraded due to: {}", one_line(text)));
    for found in &mut messages {
        if let Message::Failed { fault, .. } = &mut found.message
            && found.node.is_none()
            && (*fault == Fault::Unknown || at_least < *fault)
        {
            *fault = at_least;
        }
    }
    if !messages.iter().any(|found| found.message.is_problem()) {
        messages.push(failed(at_least, text));
    }
    messages
}

fn failed(fault: Fault, text: &str) -> FoundMessage {
    let text = unwrap::plain(&one_line(text), LONGEST_TEXT);
    FoundMessage::new(Message::Failed { fault, text })
}

fn dated(mut messages: Vec<FoundMessage>, condition: Condition) -> Vec<FoundMessage> {
    let time = condition.since().parse().ok();
    messages.iter_mut().for_each(|found| found.time = time);
    messages
}

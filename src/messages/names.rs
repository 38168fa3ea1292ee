//! What the words around a rendered config's name say about it.

use super::Message;
use super::squeezed::{ends_with, starts_with};

pub const PREFIX: &str = "rendered-";
const HASH: usize = 32;
const LONGEST_POOL: usize = 63;

type Meaning = fn(String) -> Message;

/// The words before a name, the words after it, and what they mean.
const CONTEXTS: &[(&str, &str, Meaning)] = &[
    ("", "not found", Message::NotFound),
    ("missing MachineConfig", "", Message::NotFound),
    ("bootstrap generated MC", "", Message::NotFound),
    ("bootstrap generated MC", "", Message::BootstrapRendered),
    ("in-cluster generated MC", "", Message::Rendered),
    ("Generated machineconfig", "", Message::Rendered),
    ("now targeting:", "", Message::Rendered),
    ("nodes are updating to", "", Message::Rendered),
    ("nodes are updating to MachineConfig", "", Message::Rendered),
    ("updating to latest configuration", "", Message::Rendered),
    ("All nodes are updated with", "", Message::Completed),
    (
        "All nodes are updated with MachineConfig",
        "",
        Message::Completed,
    ),
    ("nodes are at latest configuration", "", Message::Completed),
    // The operator checks the config in the pool's status, so these name one that the pool has completed.
    ("controller version mismatch for", "", Message::Completed),
    ("in", "expected:", Message::Completed),
    ("validating against", "", Message::Found),
    ("Validating against current config", "", Message::Found),
    ("Validating against pending config", "", Message::Found),
    ("Current config:", "", Message::Found),
    ("Desired config:", "", Message::Found),
    ("Current+desired config:", "", Message::Found),
    ("In desired config", "", Message::Found),
    ("can't reconcile config", "", Message::Found),
    ("Starting update from", "", Message::Found),
];

/// The rendered name with which a squeezed text starts.
pub fn leading(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(PREFIX)?.as_bytes();
    let is_hash = |hash: &[u8]| hash.iter().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let pool = rest
        .iter()
        .take(LONGEST_POOL + 1)
        .take_while(|b| matches!(b, b'0'..=b'9' | b'a'..=b'z' | b'-' | b'.'));
    for (at, byte) in pool.enumerate() {
        if at > 0 && *byte == b'-' && rest.get(at + 1..at + 1 + HASH).is_some_and(is_hash) {
            // A shortened name must not run on into the next one.
            let name = &text[..PREFIX.len() + at + 1 + HASH];
            return (!name[1..].contains(PREFIX)).then_some(name);
        }
    }
    None
}

/// Whether the name after these squeezed words belongs to another kind of object. An image build names its objects
/// after a MachineConfig.
pub fn names_another_object(before: &str) -> bool {
    let is_of_kind = |words: &str, kind: &str| words.trim_end_matches('s').ends_with(kind);
    if let Some(kind) = before.strip_suffix(".machineconfiguration.openshift.io") {
        return !is_of_kind(kind, "machineconfig");
    }
    let ends_a_longer_name = before
        .strip_suffix('-')
        .is_some_and(|start| start.ends_with(|c: char| c.is_ascii_lowercase()));
    let kinds = ["configmap", "secret", "pod", ".batch"];
    ends_a_longer_name || kinds.iter().any(|kind| is_of_kind(before, kind))
}

/// The messages about the name that starts at `at` in a squeezed text.
pub fn meanings(text: &str, at: usize, name: &str) -> Vec<Message> {
    let (before, after) = (&text[..at], &text[at + name.len()..]);
    // A failed `oc get` does not show that a node waits for the config. A pool without nodes completes every config at
    // once.
    let asked = "(NotFound): machineconfigs.machineconfiguration.openshift.io";
    if ends_with(before, asked) || ends_with(before, "all 0 nodes are at latest configuration") {
        return Vec::new();
    }
    if starts_with(after, "not found") && names_another_object(before) {
        return Vec::new();
    }
    CONTEXTS
        .iter()
        .filter(|(lead, tail, _)| ends_with(before, lead) && starts_with(after, tail))
        .map(|(_, _, meaning)| meaning(name.to_owned()))
        .collect()
}

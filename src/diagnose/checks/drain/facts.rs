//! What the input shows about one node's drain: how long it has gone on, and which pods it waits for.

use jiff::{SignedDuration, Timestamp};

use crate::diagnose::times::{saved_after, start_of_drain};
use crate::evidence::{Evidence, Object, Provenance, Side};
use crate::messages::{Fault, details};
use mco::api::{Annotation, DisruptionBudget, EvictionRefusal, Node, Pod, Resource};
use mco::kind::Kind;

/// Most drains take a minute or two.
const LONG: SignedDuration = SignedDuration::from_mins(5);
/// The time that a kubelet gets to remove a pod after its grace period.
const CLEANUP: SignedDuration = SignedDuration::from_secs(20);
/// The controller and the daemon say these only after ten minutes or more.
const SIGNS_OF_LENGTH: [&str; 3] = ["after 1 hour", "exceeded timeout", "failing for more than"];

pub struct Drain<'a> {
    pub node: &'a Object,
    /// It began no later than this.
    pub since: Option<Timestamp>,
    /// It has gone on for at least this long.
    pub length: SignedDuration,
    pub is_long: bool,
    /// The input does not show that it is short.
    pub may_be_long: bool,
    /// The input has some of the node's pods.
    pub has_pods: bool,
    /// The pods that have yet to leave. Those that block the drain for good are first.
    pub pods: Vec<(Pod<'a>, PodState<'a>)>,
    /// What the controller and the daemon say about it. Messages that name a pod are first.
    pub messages: Vec<&'a str>,
}

pub enum PodState<'a> {
    Refused(EvictionRefusal<'a>),
    /// It was evicted, and its grace period ended at this time.
    StuckTerminating(Timestamp),
    /// It was evicted, and its grace period ends at this time.
    Terminating(Timestamp),
    /// Nothing in the input keeps it on the node.
    Evictable,
}

impl PodState<'_> {
    pub fn blocks(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::StuckTerminating(_))
    }

    /// Whether waiting cannot help.
    pub fn is_lasting(&self) -> bool {
        match self {
            Self::Refused(EvictionRefusal::Budget(budget)) => budget.needs_every_pod(),
            Self::Refused(EvictionRefusal::SeveralBudgets(_)) => true,
            _ => false,
        }
    }
}

pub fn all(evidence: &Evidence) -> Vec<Drain<'_>> {
    let is_draining = |node: &&Object| {
        // A paste may end between the two annotations.
        let is_whole = node.provenance != Provenance::Pasted
            || node.has_annotation(Annotation::LastAppliedDrain);
        is_whole && Node(&node.value).is_draining()
    };
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let nodes: Vec<_> = nodes.filter(is_draining).collect();
    let budgets = evidence.all(Side::Cluster, Kind::DISRUPTION_BUDGET);
    let budgets: Vec<_> = budgets.map(|it| DisruptionBudget(&it.value)).collect();
    let now = saved_after(evidence);
    let drain = |node| {
        let since = start_of_drain(node);
        let length = since.map_or(SignedDuration::ZERO, |since| now.duration_since(since));
        let messages = messages_about(evidence, node, nodes.len() == 1);
        let says_long = |text: &&str| SIGNS_OF_LENGTH.iter().any(|sign| text.contains(sign));
        let pods = evidence
            .all(Side::Cluster, Kind::POD)
            .map(|it| Pod(&it.value));
        let on_node: Vec<_> = pods.filter(|pod| pod.node() == node.name()).collect();
        let leaving = on_node.iter().filter(|pod| pod.is_drained());
        let mut pods: Vec<_> = leaving
            .map(|pod| (*pod, state_of(*pod, &budgets, now)))
            .collect();
        pods.sort_by_key(|(_, state)| (!state.is_lasting(), !state.blocks()));
        Drain {
            node,
            since,
            length,
            is_long: length >= LONG || messages.iter().any(says_long),
            may_be_long: since.is_none_or(|it| evidence.gathered.1.duration_since(it) >= LONG),
            has_pods: !on_node.is_empty(),
            pods,
            messages,
        }
    };
    nodes.iter().copied().map(drain).collect()
}

fn state_of<'a>(pod: Pod<'a>, budgets: &[DisruptionBudget<'a>], now: Timestamp) -> PodState<'a> {
    match pod.deletion_deadline().and_then(|time| time.parse().ok()) {
        Some(deadline) if now.duration_since(deadline) > CLEANUP => {
            PodState::StuckTerminating(deadline)
        }
        Some(deadline) => PodState::Terminating(deadline),
        None => pod
            .eviction_refusal(budgets)
            .map_or(PodState::Evictable, PodState::Refused),
    }
}

/// Some of the controller's lines name no node. They are this node's if it `is_alone` in draining.
fn messages_about<'a>(evidence: &'a Evidence, node: &'a Object, is_alone: bool) -> Vec<&'a str> {
    let logged = evidence.messages.iter().filter(|found| {
        !found.outdated
            && found
                .node
                .as_deref()
                .map_or(is_alone, |it| it == node.name())
    });
    let mut texts: Vec<_> = logged
        .filter_map(|found| found.failure())
        .filter(|(fault, _)| *fault == Fault::Drain)
        .map(|(_, text)| text)
        .collect();
    let reason = node.annotation(Annotation::Reason);
    if Node(&node.value).is_degraded() && reason.contains("failed to drain node") {
        texts.push(reason);
    }
    texts.sort_by_key(|text| details::pod(text).is_none());
    texts
}

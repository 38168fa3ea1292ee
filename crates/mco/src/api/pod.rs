//! A Pod and a PodDisruptionBudget, as far as they decide whether a node can be drained.

use common::json::{Json, is_blank};
use serde_json::Value;

use super::resource::Resource;
use crate::selector;

#[derive(Clone, Copy, Debug)]
pub struct Pod<'a>(pub &'a Value);

#[derive(Clone, Copy, Debug)]
pub struct DisruptionBudget<'a>(pub &'a Value);

/// Why the API server refuses to evict a pod.
#[derive(Debug)]
pub enum EvictionRefusal<'a> {
    /// The budget allows no disruption now.
    Budget(DisruptionBudget<'a>),
    /// Several budgets select the pod, whatever each of them allows.
    SeveralBudgets(Vec<DisruptionBudget<'a>>),
}

impl<'a> Pod<'a> {
    pub fn node(self) -> &'a str {
        self.0.text("spec.nodeName")
    }

    /// Whether a drain removes it. The pods of DaemonSets and static pods stay.
    pub fn is_drained(self) -> bool {
        let stays = |owner: &Value| matches!(owner.text("kind"), "DaemonSet" | "Node");
        !self.0.owners().iter().any(stays)
    }

    /// For a pod that is terminating: when its grace period ends, in RFC 3339.
    pub fn deletion_deadline(self) -> Option<&'a str> {
        self.0.at("metadata.deletionTimestamp").as_str()
    }

    pub fn finalizers(self) -> Vec<&'a str> {
        let all = self.0.list("metadata.finalizers").iter();
        all.filter_map(Value::as_str).collect()
    }

    pub fn is_ready(self) -> bool {
        self.0.has_condition("Ready")
    }

    /// The API server's answer to an eviction, if it is no. `budgets` may be those of all namespaces.
    pub fn eviction_refusal(self, budgets: &[DisruptionBudget<'a>]) -> Option<EvictionRefusal<'a>> {
        let is_running = !["Pending", "Succeeded", "Failed"].contains(&self.0.text("status.phase"));
        if !is_running || self.deletion_deadline().is_some() {
            return None;
        }
        let own: Vec<_> = budgets.iter().filter(|it| it.selects(self)).collect();
        match own[..] {
            [] => None,
            [budget] => (!budget.allows(self)).then_some(EvictionRefusal::Budget(*budget)),
            _ => Some(EvictionRefusal::SeveralBudgets(
                own.into_iter().copied().collect(),
            )),
        }
    }
}

impl DisruptionBudget<'_> {
    /// An empty selector picks every pod of the namespace, and an absent one picks none.
    fn selects(self, pod: Pod) -> bool {
        let selector = self.0.at("spec.selector");
        let is_empty = selector.is_object()
            && selector.members("matchLabels").next().is_none()
            && is_blank(&selector["matchExpressions"]);
        self.0.namespace() == pod.0.namespace()
            && (is_empty || selector::matches(selector, pod.0.labels()))
    }

    fn allows(self, pod: Pod) -> bool {
        let is_met = self.healthy() >= self.needed() && self.needed() > 0;
        let lets_unready_go =
            is_met || self.0["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow";
        (!pod.is_ready() && lets_unready_go)
            || (self.is_counted() && self.number("status.disruptionsAllowed") > 0)
    }

    /// Whether its status is for its current spec.
    pub fn is_counted(self) -> bool {
        self.number("status.observedGeneration") >= self.number("metadata.generation")
    }

    /// How many of its pods are ready.
    pub fn healthy(self) -> i64 {
        self.number("status.currentHealthy")
    }

    /// How many of its pods must stay ready.
    pub fn needed(self) -> i64 {
        self.number("status.desiredHealthy")
    }

    /// How many pods its workload should have.
    pub fn expected(self) -> i64 {
        self.number("status.expectedPods")
    }

    /// Whether it would allow no disruption even if all of its pods were ready.
    pub fn needs_every_pod(self) -> bool {
        self.is_counted() && self.needed() >= self.expected()
    }

    fn number(self, path: &str) -> i64 {
        self.0.at(path).as_i64().unwrap_or(0)
    }
}

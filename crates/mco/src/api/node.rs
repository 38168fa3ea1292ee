//! A Node, and what its daemon says in its annotations.

use common::json::Json;
use serde_json::Value;

use super::annotation::Annotation;
use super::resource::Resource;

#[derive(Clone, Copy, Debug)]
pub struct Node<'a>(pub &'a Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    Done,
    Working,
    Degraded,
    Unreconcilable,
    /// Any other state, such as `Rebooting`.
    Other,
}

impl<'a> Node<'a> {
    pub fn name(self) -> &'a str {
        self.0.name()
    }

    pub fn current_config(self) -> &'a str {
        self.0.annotation(Annotation::CurrentConfig)
    }

    pub fn desired_config(self) -> &'a str {
        self.0.annotation(Annotation::DesiredConfig)
    }

    /// None until the daemon has run.
    pub fn state(self) -> Option<NodeState> {
        match self.0.annotation(Annotation::State) {
            "" => None,
            "Done" => Some(NodeState::Done),
            "Working" => Some(NodeState::Working),
            "Degraded" => Some(NodeState::Degraded),
            "Unreconcilable" => Some(NodeState::Unreconcilable),
            _ => Some(NodeState::Other),
        }
    }

    /// The pool counts an unreconcilable node as degraded too.
    pub fn is_degraded(self) -> bool {
        matches!(
            self.state(),
            Some(NodeState::Degraded | NodeState::Unreconcilable)
        )
    }

    pub fn is_cordoned(self) -> bool {
        self.0.at("spec.unschedulable") == true
    }

    /// Whether its daemon has asked for a drain that the controller has not finished.
    pub fn is_draining(self) -> bool {
        let desired = self.0.annotation(Annotation::DesiredDrain);
        desired.starts_with("drain-") && desired != self.0.annotation(Annotation::LastAppliedDrain)
    }

    /// Its host names and IP addresses, each as `{type, address}`.
    pub fn addresses(self) -> &'a [Value] {
        self.0.list("status.addresses")
    }

    /// Whether it has a role of the control plane.
    pub fn is_control_plane(self) -> bool {
        let label = |role| format!("node-role.kubernetes.io/{role}");
        ["master", "control-plane", "arbiter"]
            .into_iter()
            .any(|role| self.0.labels().get(label(role)).is_some())
    }

    /// A Windows node is in no pool, whatever its role.
    pub fn is_windows(self) -> bool {
        self.0.labels()["kubernetes.io/os"] == "windows"
    }
}

//! What a drain waits for, in words, and what the user can do about it.

use serde_json::Value;

use super::facts::PodState;
use crate::finding::Command;
use crate::paste::is_name;
use common::words::{count, some_of};
use mco::api::{DisruptionBudget, EvictionRefusal, Pod, Resource};

pub const FIND_THE_POD: &str = "Find the pod that cannot be evicted. If a PodDisruptionBudget protects it, give its workload another ready replica, \
    or ask its owner to relax the budget. The drain is retried automatically. Do not force-delete an etcd or storage pod.";
const NEEDS_EVERY_POD: &str = "Ask the workload's owner to add a replica on another node, or to relax the budget. If the workload may stop for a while, \
    the owner can also delete the pod, because a budget does not prevent that. The drain then continues by itself.";
const OF_OPENSHIFT: &str = "This budget protects a part of OpenShift. Do not change it, and do not delete the pod. Find out why the other pods are \
    not ready, or have no node to run on. The drain then continues by itself.";
const OTHERS_NOT_READY: &str = "The drain continues by itself when enough of the workload's pods are ready. If that takes long, find out why they are not ready. \
    They may have no other node to run on.";
const NOT_COUNTED: &str =
    "This normally takes seconds. If it lasts, check that kube-controller-manager runs.";
const SEVERAL_BUDGETS: &str = "Ask the workload's owner to delete budgets, or to change their selectors, so that only one selects the pod. \
    The drain then continues by itself.";
const FINALIZERS: &str = "Find out why the controller that owns the finalizer does not remove it. Removing it by hand skips that controller's cleanup. \
    The drain continues by itself when the pod is gone.";
const NOT_STOPPING: &str = "Check that the node is ready, and look in its kubelet's log for a container or a volume that does not stop. \
    Do not force-delete an etcd or storage pod. The drain continues by itself when the pod is gone.";
const IN_GRACE: &str = "Wait. The drain continues by itself when the pod has stopped.";

pub struct Blocker {
    /// Follows the node's name.
    pub headline: String,
    /// A few words for a table.
    pub label: String,
    pub details: String,
    pub remedy: &'static str,
    pub commands: Vec<Command>,
}

/// `namespace/name`.
pub fn title(object: &Value) -> String {
    format!("{}/{}", object.namespace(), object.name())
}

impl Blocker {
    /// None for a pod that nothing keeps on its node.
    pub fn of(pod: Pod, state: &PodState) -> Option<Self> {
        let name = title(pod.0);
        let budgets = || Vec::from_iter(list_budgets(pod.0.namespace()));
        Some(match state {
            PodState::Evictable => return None,
            PodState::Refused(EvictionRefusal::Budget(budget)) => {
                let (why, remedy) = shortage(*budget);
                let budget = budget.0.name();
                Self {
                    headline: format!(
                        "cannot be drained: the disruption budget {budget} protects the pod {name}"
                    ),
                    label: format!("pod {name}, budget {budget}"),
                    details: format!(
                        "The pod {name} cannot be evicted, because PodDisruptionBudget/{budget} {why}."
                    ),
                    remedy,
                    commands: budgets(),
                }
            }
            PodState::Refused(EvictionRefusal::SeveralBudgets(all)) => {
                let names: Vec<_> = all.iter().map(|budget| budget.0.name()).collect();
                let (number, names) = (names.len(), some_of(&names, 4));
                Self {
                    headline: format!(
                        "cannot be drained: the pod {name} has {number} disruption budgets ({names})"
                    ),
                    label: format!("pod {name}, budgets {names}"),
                    details: format!(
                        "The pod {name} is selected by more than one PodDisruptionBudget: {names}. Kubernetes never evicts such a pod."
                    ),
                    remedy: SEVERAL_BUDGETS,
                    commands: budgets(),
                }
            }
            PodState::StuckTerminating(deadline) => {
                let mut details = format!("The pod {name} should have stopped by {deadline}.");
                let finalizers = pod.finalizers();
                if !finalizers.is_empty() {
                    details += &format!(" It has finalizers: {}.", some_of(&finalizers, 3));
                }
                Self {
                    headline: format!("cannot be drained: the pod {name} is stuck terminating"),
                    label: format!("pod {name}, stuck terminating"),
                    details,
                    remedy: if finalizers.is_empty() {
                        NOT_STOPPING
                    } else {
                        FINALIZERS
                    },
                    commands: Vec::from_iter(list_events(pod)),
                }
            }
            PodState::Terminating(deadline) => Self {
                headline: format!("is being drained, and waits for the pod {name} to stop"),
                label: format!("pod {name}, terminating"),
                details: format!(
                    "The pod {name} is terminating. Its grace period ends at {deadline}."
                ),
                remedy: IN_GRACE,
                commands: Vec::new(),
            },
        })
    }
}

/// Why a budget allows no disruption, and the remedy.
fn shortage(budget: DisruptionBudget) -> (String, &'static str) {
    if !budget.is_counted() {
        let why = "is new or changed, and Kubernetes has not counted its pods yet";
        return (why.into(), NOT_COUNTED);
    }
    let why = format!(
        "allows no disruption: it needs {}, and has {} of {}",
        count(usize::try_from(budget.needed()).unwrap_or(0), "ready pod"),
        budget.healthy(),
        budget.expected()
    );
    let remedy = if budget.0.namespace().starts_with("openshift-") {
        OF_OPENSHIFT
    } else if budget.needs_every_pod() {
        NEEDS_EVERY_POD
    } else {
        OTHERS_NOT_READY
    };
    (why, remedy)
}

pub fn list_budgets(namespace: &str) -> Option<Command> {
    let text = format!("oc get poddisruptionbudgets,pods -n {namespace} -o wide");
    is_name(namespace).then(|| Command::new("List the namespace's budgets and pods", text))
}

/// `oc describe` would also print the pod's variables.
fn list_events(pod: Pod) -> Option<Command> {
    let (namespace, name) = (pod.0.namespace(), pod.0.name());
    let text = format!("oc get events -n {namespace} --field-selector involvedObject.name={name}");
    (is_name(namespace) && is_name(name)).then(|| Command::new("List the pod's events", text))
}

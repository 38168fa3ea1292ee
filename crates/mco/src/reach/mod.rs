//! Whether an object or a file can reach a node.
//!
//! Only what is known to be harmless is unrelated. A kind that nobody listed is not judged.

mod file;
mod held;
pub mod judgement;
mod kinds;
mod scope;
mod text;

use serde_json::Value;

pub use file::{file, is_for_another_tool, is_unrelated_path};
pub use kinds::is_harmless_resource;
pub use scope::Scope;

use super::OPERATOR_NAMESPACE;
use super::kind::Kind;
use super::render::Input;
use crate::api::Resource;
use crate::release::Release;
use common::json::Json;
use kinds::Class;

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// The render reads it, or it decides which nodes get a config and how.
    Judged(Kind),
    /// It is known not to reach a node.
    Unrelated,
    NotJudged(NotJudged),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NotJudged {
    pub why: Why,
    /// A clause that follows the object's or the file's name: "holds a MachineConfig". It quotes no contents.
    pub reason: String,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// It holds, as data or as text, something that can reach a node.
    Holds,
    /// It points at manifests that are somewhere else.
    Points,
    /// An operator makes inputs of the render from it.
    MakesInputs,
    /// An operator may drain, reboot or replace nodes for it, without a new rendered config.
    ActsOnNodes,
    /// Nothing is known about it.
    Unlisted,
}

impl NotJudged {
    /// One that could reach every pool.
    pub fn anywhere(why: Why, reason: impl Into<String>) -> Self {
        Self {
            why,
            reason: reason.into(),
            scope: Scope::All,
        }
    }

    /// The first one's reason, with the pools of both.
    fn and(self, other: Self) -> Self {
        Self {
            scope: self.scope.and(other.scope),
            ..self
        }
    }
}

impl From<Option<NotJudged>> for Reach {
    fn from(found: Option<NotJudged>) -> Self {
        found.map_or(Self::Unrelated, Self::NotJudged)
    }
}

/// Where the search for held objects is.
#[derive(Clone, Copy)]
struct Context {
    release: Release,
    /// The object was parsed from a text. Its own texts are searched but not parsed, which bounds the work.
    is_in_text: bool,
}

pub fn object(object: &Value, release: Release) -> Reach {
    classify(
        object,
        Context {
            release,
            is_in_text: false,
        },
    )
}

fn classify(object: &Value, context: Context) -> Reach {
    let kind = Kind::of(object);
    let is_container = matches!(kind, Some(Kind::CONFIG_MAP | Kind::SECRET));
    let judged = kind.filter(|kind| is_read(*kind, object));
    match (judged, kind) {
        (Some(kind), _) if is_container => {
            held::inside(object, context).map_or(Reach::Judged(kind), Reach::NotJudged)
        }
        (Some(kind), _) if !is_served(kind, object) => Reach::NotJudged(NotJudged {
            why: Why::Unlisted,
            reason: format!(
                "has an apiVersion that bootdrift does not know; the usual one is {}",
                kind.api_version()
            ),
            scope: Scope::of(object, context.release),
        }),
        (Some(kind), _) => Reach::Judged(kind),
        // An input under a name that the operator does not read.
        (None, Some(kind)) if !is_container && only_name(kind).is_some() => Reach::Unrelated,
        _ => other(object, context).into(),
    }
}

/// The one name under which the operator reads an object of this kind.
pub fn only_name(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::MACHINE_CONFIGURATION => Some("cluster"),
        _ => Input::find(kind)?.only_named,
    }
}

/// Whether some objects of this kind are judged.
pub fn is_judged(kind: Kind) -> bool {
    const BESIDE_INPUTS: [Kind; 4] = [
        Kind::MACHINE_CONFIG,
        Kind::POOL,
        Kind::NODE,
        Kind::MACHINE_CONFIGURATION,
    ];
    BESIDE_INPUTS.contains(&kind) || Input::find(kind).is_some()
}

fn is_read(kind: Kind, object: &Value) -> bool {
    let has_its_name = only_name(kind).is_none_or(|name| object.name() == name);
    let is_elsewhere = matches!(kind, Kind::SECRET | Kind::CONFIG_MAP)
        && !matches!(object.namespace(), "openshift-config" | "");
    is_judged(kind) && has_its_name && !is_elsewhere
}

fn is_served(kind: Kind, object: &Value) -> bool {
    let version = object.api_version().rsplit('/').next().unwrap_or_default();
    version.is_empty() || kind.versions.contains(&version)
}

/// Why an object that no render reads may still reach a node.
fn other(object: &Value, context: Context) -> Option<NotJudged> {
    let (why, reason) = match kinds::class(object) {
        Class::Harmless if is_the_operators_own(object) => (
            Why::MakesInputs,
            "is part of the machine config operator or of its settings",
        ),
        Class::Harmless if controls_its_host(object) => (
            Why::ActsOnNodes,
            "runs a privileged container with access to the whole node",
        ),
        Class::Harmless => return held::inside(object, context),
        Class::Wrapper => return held::wrapped(object, context),
        Class::Reaching(Why::Points) => (
            Why::Points,
            "points at manifests that bootdrift does not read",
        ),
        Class::Reaching(Why::MakesInputs) => (
            Why::MakesInputs,
            "may turn into MachineConfigs in a way that bootdrift does not follow",
        ),
        Class::Reaching(why) => (why, "may make an operator drain, reboot or replace nodes"),
        Class::Unlisted => {
            let reason = held::inside(object, context).map_or_else(
                || "is not known to leave the nodes alone".to_owned(),
                |held| held.reason,
            );
            return Some(NotJudged::anywhere(Why::Unlisted, reason));
        }
    };
    Some(NotJudged {
        why,
        reason: reason.to_owned(),
        scope: Scope::of(object, context.release),
    })
}

/// The operator's workloads, and the ConfigMaps outside `openshift-config` that end up in ControllerConfig.
fn is_the_operators_own(object: &Value) -> bool {
    let place = ["metadata.namespace", "kind", "metadata.name"].map(|path| object.text(path));
    matches!(
        place,
        [
            OPERATOR_NAMESPACE,
            "ConfigMap" | "Deployment" | "DaemonSet",
            _
        ] | ["openshift-config-managed", "ConfigMap", "kube-cloud-config"]
            | ["kube-system", "ConfigMap", "cluster-config-v1"]
    )
}

fn controls_its_host(object: &Value) -> bool {
    let pods = [
        "spec",
        "spec.template.spec",
        "spec.jobTemplate.spec.template.spec",
    ];
    pods.iter().map(|path| object.at(path)).any(|pod| {
        let mut containers = pod
            .list("containers")
            .iter()
            .chain(pod.list("initContainers"));
        let mut volumes = pod.list("volumes").iter();
        containers.any(|it| *it.at("securityContext.privileged") == true)
            && (pod["hostPID"] == true || volumes.any(|it| it.text("hostPath.path") == "/"))
    })
}

#[cfg(test)]
mod tests;

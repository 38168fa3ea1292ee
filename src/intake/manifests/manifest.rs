//! One object, where it is written, and how it gets to the cluster.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde_json::Value;

use super::unresolved::Unresolved;
use mco::api::Resource;
use mco::kind::Kind;
use mco::reach;

#[derive(Clone)]
pub struct Manifest {
    pub object: Value,
    /// Of the complete object, which may have been shrunk since.
    pub checksum: u64,
    pub action: Action,
    pub delivery: Delivery,
    /// Why the object that the cluster gets may not be this one.
    pub unresolved: Option<Unresolved>,
    pub origin: Origin,
    /// The kustomize patches that name it, in the order in which they are applied.
    pub patches: Vec<Origin>,
    pub in_base: InBase,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// None for standard input.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// Of the file's contents.
    pub checksum: u64,
}

/// What is done with the object in the cluster.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// As `oc apply` does.
    Apply,
    /// Only if it does not exist.
    Create,
    Replace,
    /// As a ConfigurationPolicy does.
    Enforce {
        body: Compliance,
        metadata: Compliance,
    },
    MergePatch,
    StrategicPatch,
    /// The object only shows where the operations write.
    JsonPatch(Vec<Value>),
    Delete,
    Nothing(Idle),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compliance {
    MustHave,
    MustOnlyHave,
}

/// Why a policy does nothing with an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Idle {
    Disabled,
    /// `InformOnly`, which nothing can override.
    InformOnly,
    /// The object has no name, or only a status. A policy can only check that.
    OnlyChecks,
}

/// What brings the object to the cluster: the innermost wrapper, if it has one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Delivery {
    /// The file has it as it is.
    #[default]
    Written,
    /// A program made it, or a Template did.
    Built,
    Policy {
        informs: bool,
        /// The object is deleted together with the policy.
        prunes: bool,
    },
    SyncSet {
        prunes: bool,
    },
    ManifestWork,
    NodePool,
}

/// What the other side of a pull request has under the object's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum InBase {
    /// Nothing, or there is no other side.
    #[default]
    Absent,
    Same,
    Differs(Value),
    /// Only that side has it, so this manifest is from there.
    Removed,
}

/// What makes two manifests the same object: its group, kind, namespace and name.
pub type Identity = [String; 4];

pub fn identity(object: &Value) -> Identity {
    const NAMESPACED: [Kind; 3] = [Kind::SECRET, Kind::CONFIG_MAP, Kind::IMAGE_POLICY];
    let group = object.api_version().rsplit_once('/').unwrap_or_default().0;
    // kustomize gives a namespace to every kind that it does not know.
    let is_global =
        Kind::of(object).is_some_and(|it| reach::is_judged(it) && !NAMESPACED.contains(&it));
    let namespace = if is_global { "" } else { object.namespace() };
    [group, object.kind_name(), namespace, object.name()].map(str::to_owned)
}

pub fn checksum(contents: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    hasher.finish()
}

impl Manifest {
    pub fn new(object: Value, delivery: Delivery, origin: Origin) -> Self {
        Self {
            checksum: checksum(&object),
            object,
            action: Action::Apply,
            delivery,
            unresolved: None,
            origin,
            patches: Vec::new(),
            in_base: InBase::Absent,
        }
    }
}

impl Origin {
    pub fn of_file(path: &Path, bytes: &[u8]) -> Self {
        Self {
            file: Some(path.display().to_string()),
            line: None,
            checksum: checksum(bytes),
        }
    }

    pub fn at(&self, line: Option<usize>) -> Self {
        Self {
            line,
            ..self.clone()
        }
    }
}

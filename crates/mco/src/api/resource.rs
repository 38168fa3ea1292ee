//! What every Kubernetes object has.

use common::json::Json;
use serde_json::Value;

use super::annotation::Annotation;
use super::condition::Condition;
use super::write::Write;

pub trait Resource {
    fn json(&self) -> &Value;

    fn api_version(&self) -> &str {
        self.json().text("apiVersion")
    }

    /// As the object spells it in `kind`.
    fn kind_name(&self) -> &str {
        self.json().text("kind")
    }

    fn name(&self) -> &str {
        self.json().text("metadata.name")
    }

    fn namespace(&self) -> &str {
        self.json().text("metadata.namespace")
    }

    /// Only an object that was read from a cluster has one.
    fn uid(&self) -> &str {
        self.json().text("metadata.uid")
    }

    /// RFC 3339, which sorts as text. "" for an object that was never in a cluster.
    fn created(&self) -> &str {
        self.json().text("metadata.creationTimestamp")
    }

    /// Its `resourceVersion`. One counter serves a whole cluster, so this orders writes to any of its objects.
    fn revision(&self) -> Option<u64> {
        self.json().text("metadata.resourceVersion").parse().ok()
    }

    fn labels(&self) -> &Value {
        self.json().at("metadata.labels")
    }

    fn annotations(&self) -> &Value {
        self.json().at("metadata.annotations")
    }

    fn annotation(&self, annotation: Annotation) -> &str {
        annotation.read(self.annotations())
    }

    /// Whether it has the annotation, even with an empty value.
    fn has_annotation(&self, annotation: Annotation) -> bool {
        self.annotations().get(annotation.key()).is_some()
    }

    fn owners(&self) -> &[Value] {
        self.json().list("metadata.ownerReferences")
    }

    fn managed_fields(&self) -> &[Value] {
        self.json().list("metadata.managedFields")
    }

    fn writes(&self) -> impl Iterator<Item = Write<'_>> {
        self.managed_fields().iter().map(Write)
    }

    fn conditions(&self) -> impl DoubleEndedIterator<Item = Condition<'_>> {
        self.json().list("status.conditions").iter().map(Condition)
    }

    /// The first condition of this `type`.
    fn condition(&self, kind: &str) -> Option<Condition<'_>> {
        self.conditions().find(|condition| condition.kind() == kind)
    }

    /// Whether a condition of this `type` is true.
    fn has_condition(&self, kind: &str) -> bool {
        self.conditions()
            .any(|condition| condition.kind() == kind && condition.is_true())
    }
}

impl Resource for Value {
    fn json(&self) -> &Value {
        self
    }
}

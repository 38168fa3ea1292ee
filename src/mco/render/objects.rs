//! The objects that one side renders from.

use std::sync::Arc;

use serde_json::Value;

use crate::mco::kind::{Kind, ObjectRef};

/// Inputs, pools and source MachineConfigs, in the order in which they were read. It is cheap to clone and change.
#[derive(Clone, Debug, Default)]
pub struct Objects(Vec<Arc<(ObjectRef, Value)>>);

impl Objects {
    /// Adds an object even if one of its name is there, as the bootstrap render does.
    pub fn push(&mut self, kind: Kind, object: Value) {
        self.0
            .push(Arc::new((ObjectRef::to(kind, &object), object)));
    }

    /// Adds an object or replaces the one of its name, as the API server does.
    pub fn put(&mut self, kind: Kind, object: Value) {
        let entry = Arc::new((ObjectRef::to(kind, &object), object));
        match self.0.iter().rposition(|other| other.0 == entry.0) {
            Some(at) => self.0[at] = entry,
            None => self.0.push(entry),
        }
    }

    pub fn remove(&mut self, reference: &ObjectRef) {
        self.retain(|other, _| other != reference);
    }

    pub fn retain(&mut self, keep: impl Fn(&ObjectRef, &Value) -> bool) {
        self.0.retain(|entry| keep(&entry.0, &entry.1));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&ObjectRef, &Value)> {
        self.0.iter().map(|entry| (&entry.0, &entry.1))
    }

    pub fn all(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Value> {
        self.iter()
            .filter(move |(reference, _)| reference.kind == kind)
            .map(|(_, object)| object)
    }

    pub fn get(&self, wanted: &ObjectRef) -> Option<&Value> {
        self.entry(wanted).map(|entry| &entry.1)
    }

    /// Whether both have the same of this object, or both lack it. It is quick for one that a clone left alone.
    pub fn agrees(&self, other: &Self, on: &ObjectRef) -> bool {
        self.entry(on) == other.entry(on)
    }

    fn entry(&self, wanted: &ObjectRef) -> Option<&Arc<(ObjectRef, Value)>> {
        self.0.iter().rfind(|entry| entry.0 == *wanted)
    }

    /// The last object of this kind and name, in any namespace.
    pub fn named(&self, kind: Kind, name: &str) -> Option<&Value> {
        self.all(kind)
            .rfind(|object| object["metadata"]["name"] == name)
    }

    /// The last object of a kind that has only one.
    pub fn only(&self, kind: Kind) -> Option<&Value> {
        self.all(kind).next_back()
    }
}

impl FromIterator<(Kind, Value)> for Objects {
    fn from_iter<I: IntoIterator<Item = (Kind, Value)>>(all: I) -> Self {
        let mut objects = Self::default();
        all.into_iter()
            .for_each(|(kind, object)| objects.push(kind, object));
        objects
    }
}

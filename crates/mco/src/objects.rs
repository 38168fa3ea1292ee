//! The objects that one side renders from.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::kind::{Kind, ObjectRef};
use crate::template::Templates;

type Slot = Arc<(ObjectRef, Value)>;

/// Inputs, pools and source MachineConfigs, in the order in which they were read. It is cheap to clone and change.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// An object that was removed leaves a gap, so that the others keep their places.
    entries: Vec<Option<Slot>>,
    places_by_name: Arc<HashMap<String, Vec<usize>>>,
    templates: Option<Templates>,
}

impl Objects {
    /// Attaches the templates that the operator may have filled from these objects. A `Model` checks that it did.
    pub fn with_templates(self, templates: Option<Templates>) -> Self {
        Self { templates, ..self }
    }

    pub fn templates(&self) -> Option<&Templates> {
        self.templates.as_ref()
    }

    /// Adds an object even if one of its name is there, as the bootstrap render does.
    pub fn push(&mut self, kind: Kind, object: Value) {
        let reference = ObjectRef::to(kind, &object);
        let places = Arc::make_mut(&mut self.places_by_name).entry(reference.name.clone());
        places.or_default().push(self.entries.len());
        self.entries.push(Some(Arc::new((reference, object))));
    }

    /// Adds an object or replaces the one of its name, as the API server does.
    pub fn put(&mut self, kind: Kind, object: Value) {
        let reference = ObjectRef::to(kind, &object);
        match self.place_of(&reference) {
            Some(at) => self.entries[at] = Some(Arc::new((reference, object))),
            None => self.push(kind, object),
        }
    }

    pub fn remove(&mut self, reference: &ObjectRef) {
        while let Some(at) = self.place_of(reference) {
            self.entries[at] = None;
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&ObjectRef, &Value) -> bool) {
        for entry in &mut self.entries {
            entry.take_if(|entry| !keep(&entry.0, &entry.1));
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&ObjectRef, &Value)> {
        let entries = self.entries.iter().flatten();
        entries.map(|entry| (&entry.0, &entry.1))
    }

    pub fn all(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Value> {
        self.iter()
            .filter(move |(reference, _)| reference.kind == kind)
            .map(|(_, object)| object)
    }

    pub fn get(&self, wanted: &ObjectRef) -> Option<&Value> {
        self.entry(wanted).map(|entry| &entry.1)
    }

    fn entry(&self, wanted: &ObjectRef) -> Option<&Slot> {
        self.entries[self.place_of(wanted)?].as_ref()
    }

    fn place_of(&self, wanted: &ObjectRef) -> Option<usize> {
        let mut same_name = self.with_name(&wanted.name);
        let (at, _) = same_name.rfind(|(_, entry)| entry.0 == *wanted)?;
        Some(at)
    }

    fn with_name(&self, name: &str) -> impl DoubleEndedIterator<Item = (usize, &Slot)> + use<'_> {
        let places = self.places_by_name.get(name).into_iter().flatten();
        places.filter_map(|at| Some((*at, self.entries[*at].as_ref()?)))
    }

    /// Every object of this kind and name, in any namespace.
    pub fn all_named(
        &self,
        kind: Kind,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = &Value> + use<'_> {
        let of_kind = self
            .with_name(name)
            .filter(move |(_, entry)| entry.0.kind == kind);
        of_kind.map(|(_, entry)| &entry.1)
    }

    /// The last of those.
    pub fn named(&self, kind: Kind, name: &str) -> Option<&Value> {
        self.all_named(kind, name).next_back()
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

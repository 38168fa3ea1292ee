//! Renders the second side again, with changes to its inputs.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::render_side::RenderSide;
use super::undo::{Basis, Blame, InputEdit, Undo};
use crate::diagnosis::CauseKind;
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::merge::pieces::Swap;
use mco::render::{Input, Model, Objects, Rendering, Side, Sources, pools};

pub struct Replay {
    pub pool: String,
    definition: Value,
    pub model: Model,
    pub today: Objects,
    /// The changes that turn today's objects into those that the second side was rendered from.
    pub rewinds: Vec<Undo>,
    /// Bootstrap generates every source anew. A controller keeps what it generated before.
    as_bootstrap: bool,
}

impl Replay {
    /// It is not rewound yet: see `rewind::replay_of`.
    pub fn new(pool: &str, [first, second]: [&RenderSide; 2]) -> Self {
        Self {
            pool: pool.to_owned(),
            definition: pools::definition(&second.objects, pool),
            model: Model::fit(&second.objects, pool, second.spec, second.release),
            today: second.objects.clone(),
            rewinds: Vec::new(),
            as_bootstrap: first.is_bootstrap(),
        }
    }

    /// The objects as they were at the second side's render.
    pub fn start(&self) -> Objects {
        self.objects_after(&[])
    }

    /// The edits of the rewinds, and then those of `undos`.
    pub fn edits<'a>(&'a self, undos: &'a [&Undo]) -> impl Iterator<Item = &'a InputEdit> {
        let all = self.rewinds.iter().chain(undos.iter().copied());
        all.flat_map(|undo| &undo.edits)
    }

    pub fn objects_after(&self, undos: &[&Undo]) -> Objects {
        let mut objects = self.today.clone();
        self.edits(undos).for_each(|edit| edit.apply(&mut objects));
        objects
    }

    /// The pool's sources among `objects`.
    pub fn selected<'a>(&self, objects: &'a Objects) -> Vec<&'a Value> {
        pools::sources(objects.all(Kind::MACHINE_CONFIG), &self.definition)
    }

    /// The sources after `undos`. None if a controller would refuse the inputs.
    pub fn sources(&self, undos: &[&Undo]) -> Option<Sources> {
        let mut objects = self.objects_after(undos);
        if self.as_bootstrap {
            // A controller skips a KubeletConfig whose status says that it was handled.
            for mut config in objects.all(Kind::KUBELET_CONFIG).cloned().collect_vec() {
                common::json::set(&mut config, &["status"], None);
                objects.put(Kind::KUBELET_CONFIG, config);
            }
        }
        let mut rendered = self.model.sources(&objects, Side::Cluster).ok()?;
        let mut dropped = BTreeSet::new();
        for edit in self.edits(undos) {
            match edit {
                InputEdit::DropSource(name) => drop(dropped.insert(name)),
                InputEdit::KeepSource(name) => drop(dropped.remove(name)),
                InputEdit::RenameSource { from, to } => {
                    for source in rendered.sources.iter_mut().filter(|it| it.name == *from) {
                        Arc::make_mut(source).name = to.clone();
                    }
                }
                InputEdit::Put(..) | InputEdit::Remove(_) | InputEdit::Set(..) => {}
            }
        }
        rendered.sources.retain(|it| !dropped.contains(&it.name));
        Some(rendered)
    }

    /// `undo` as a swap, if it only adds, changes or removes one user's source. No generator reads such a source.
    pub fn swap(&self, undo: &Undo) -> Option<Swap> {
        match &undo.edits[..] {
            [InputEdit::Put(Kind::MACHINE_CONFIG, config)] => {
                self.swap_for(&ObjectRef::to(Kind::MACHINE_CONFIG, config), Some(config))
            }
            [InputEdit::Remove(reference)] => self.swap_for(reference, None),
            _ => None,
        }
    }

    /// The swap that replaces a user's source with `version`, or removes it.
    pub fn swap_for(&self, reference: &ObjectRef, version: Option<&Value>) -> Option<Swap> {
        let is_users = |config: &Value| {
            !pools::is_generated(config)
                && ObjectRef::to(Kind::MACHINE_CONFIG, config) == *reference
        };
        let same_name = self.today.all_named(Kind::MACHINE_CONFIG, &reference.name);
        // A controller may later generate a source with such a name, and replace the user's.
        let may_be_replaced = reference.name.contains("-generated-");
        let is_source = reference.kind == Kind::MACHINE_CONFIG;
        if may_be_replaced || !is_source || !same_name.chain(version).all(is_users) {
            return None;
        }
        let selected = version.filter(|config| pools::selects(&self.definition, config));
        let source = selected.map(|config| Arc::new(self.parse(config)));
        Some(Swap::new(&reference.name, source.as_slice()))
    }

    pub fn parse(&self, config: &Value) -> Source {
        Source::new(config, self.model.renderer.era)
    }

    /// What the cluster would render from `objects`. None if a controller would refuse them.
    pub fn render_cluster(&self, objects: &Objects) -> Option<Rendering> {
        self.model.render(objects, Side::Cluster).ok()
    }

    pub fn spec(&self, undos: &[&Undo]) -> Option<Value> {
        Some(self.sources(undos)?.merge().spec)
    }

    /// The removal of each optional object that was created after `time`.
    pub fn created_after(&self, time: &str) -> Vec<Undo> {
        let is_later = |object: &Value| !time.is_empty() && object.created() > time;
        let start = self.start();
        let mut removals = Vec::new();
        for (reference, object) in start.iter().filter(|(_, object)| is_later(object)) {
            let is_optional = Input::find(reference.kind).is_some_and(Input::is_one_of_many);
            let is_source =
                reference.kind == Kind::MACHINE_CONFIG && pools::selects(&self.definition, object);
            if is_optional || is_source {
                removals.extend(self.removal(reference, object, Basis::Evidence));
            }
        }
        removals
    }

    /// The change that removes an object. None for a source whose owner is in the input: it is removed with its owner.
    pub fn removal(&self, reference: &ObjectRef, object: &Value, basis: Basis) -> Option<Undo> {
        let (mut edit, mut blamed) = (InputEdit::Remove(reference.clone()), reference.clone());
        if reference.kind == Kind::MACHINE_CONFIG && pools::is_generated(object) {
            edit = InputEdit::DropSource(reference.name.clone());
            match pools::owner(object) {
                Some(owner) if self.today.get(&owner).is_some() => return None,
                Some(owner) => blamed = owner,
                None => {}
            }
        }
        let blame = Blame::object(blamed, CauseKind::OnlySecond);
        Some(Undo::new(edit, blame, basis))
    }
}

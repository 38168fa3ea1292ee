//! The second side's render, set up so that changes can be tried on it.
//!
//! The objects at hand are today's, and the config may be older. So the bench first rewinds them: it takes out
//! what was created later, and then makes whichever changes bring the render closer to that config.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::half::Half;
use super::undo::{Blame, Edit, Grounds, Undo};
use super::{guesses, sources};
use crate::diagnosis::Standing;
use mco::api::Resource;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::merge::pieces::Swap;
use mco::render::{Input, Model, Objects, Side, Sources, pools};
use mco::view::View;

/// Changes that rewinding may guess at, beyond what creation times show.
const MOST_GUESSED_REWINDS: usize = 4;
/// Guesses about users' sources that are rendered for each of those. The last in the merge have the most say.
const MOST_GUESSED_SOURCES: usize = 32;

pub struct Bench {
    pub pool: String,
    definition: Value,
    pub model: Model,
    pub today: Objects,
    /// What leads from today's objects to those of the second side's config.
    pub rewinds: Vec<Undo>,
    /// The other side rendered from nothing, as bootstrap does, where a controller keeps what it once generated.
    afresh: bool,
}

impl Bench {
    /// Rewinds far enough for the entries in `focus`, or without one, for all.
    pub fn new(pool: &str, [first, second]: [&Half; 2], focus: Option<&[Id]>) -> Self {
        let mut bench = Self {
            pool: pool.to_owned(),
            definition: pools::definition(&second.objects, pool),
            model: Model::fit(&second.objects, pool, second.spec, second.release),
            today: second.objects.clone(),
            rewinds: Vec::new(),
            afresh: first.side == Side::Bootstrap,
        };
        if !bench.model.is_exact() && !bench.selected(&bench.today).is_empty() {
            bench.rewind(second, focus);
        }
        bench
    }

    /// The objects as they were at the second side's render.
    pub fn start(&self) -> Objects {
        changed(
            &self.today,
            self.rewinds.iter().flat_map(|undo| &undo.edits),
        )
    }

    /// The pool's sources among `objects`.
    pub fn selected<'a>(&self, objects: &'a Objects) -> Vec<&'a Value> {
        pools::sources(objects.all(Kind::MACHINE_CONFIG), &self.definition)
    }

    /// The sources after `undos`. Nothing if a controller would refuse the inputs.
    pub fn sources(&self, undos: &[&Undo]) -> Option<Sources> {
        let edits = self
            .rewinds
            .iter()
            .chain(undos.iter().copied())
            .flat_map(|undo| &undo.edits);
        let mut objects = changed(&self.today, edits.clone());
        if self.afresh {
            // Its status is how a controller knows that it has dealt with a KubeletConfig.
            for mut config in objects
                .all(Kind::KUBELET_CONFIG)
                .cloned()
                .collect::<Vec<_>>()
            {
                common::json::set(&mut config, &["status"], None);
                objects.put(Kind::KUBELET_CONFIG, config);
            }
        }
        let mut rendered = self.model.sources(&objects, Side::Cluster).ok()?;
        let mut dropped = BTreeSet::new();
        for edit in edits {
            match edit {
                Edit::DropSource(name) => drop(dropped.insert(name)),
                Edit::KeepSource(name) => drop(dropped.remove(name)),
                Edit::RenameSource { from, to } => {
                    for source in rendered
                        .sources
                        .iter_mut()
                        .filter(|source| source.name == *from)
                    {
                        Arc::make_mut(source).name = to.clone();
                    }
                }
                Edit::Put(..) | Edit::Remove(_) | Edit::Set(..) => {}
            }
        }
        rendered
            .sources
            .retain(|source| !dropped.contains(&source.name));
        Some(rendered)
    }

    /// All that `undo` does, if it only puts in or takes out one of the users' sources. No generator reads those.
    pub fn swap(&self, undo: &Undo) -> Option<Swap> {
        match &undo.edits[..] {
            [Edit::Put(Kind::MACHINE_CONFIG, config)] => {
                self.swap_for(&ObjectRef::to(Kind::MACHINE_CONFIG, config), Some(config))
            }
            [Edit::Remove(reference)] => self.swap_for(reference, None),
            _ => None,
        }
    }

    /// The same, for giving an object this version, or none.
    pub fn swap_for(&self, reference: &ObjectRef, version: Option<&Value>) -> Option<Swap> {
        let is_users = |config: &Value| {
            !pools::is_generated(config)
                && ObjectRef::to(Kind::MACHINE_CONFIG, config) == *reference
        };
        let namesakes = self.today.all_named(Kind::MACHINE_CONFIG, &reference.name);
        // A controller may come to make a source of such a name, which would replace the user's.
        let may_be_replaced = reference.name.contains("-generated-");
        (!may_be_replaced
            && reference.kind == Kind::MACHINE_CONFIG
            && namesakes.chain(version).all(is_users))
        .then(|| {
            let selected = version.filter(|config| pools::selects(&self.definition, config));
            let source =
                selected.map(|config| Arc::new(Source::new(config, self.model.renderer.era)));
            Swap::new(&reference.name, source.as_slice())
        })
    }

    pub fn spec(&self, undos: &[&Undo]) -> Option<Value> {
        Some(self.sources(undos)?.merge().spec)
    }

    fn rewind(&mut self, second: &Half, focus: Option<&[Id]>) {
        let then = sources::at_the_time(self.selected(&self.today), second.created);
        let controller = self.today.only(Kind::CONTROLLER_CONFIG);
        self.model.renderer =
            mco::render::fit_merge(&then, controller, second.spec, second.release).0;

        let target = Entries::of(second.spec);
        let wrong = |bench: &Self, undos: &[&Undo]| {
            let spec = bench.spec(undos)?;
            let entries = Entries::of(&spec);
            let mut ids = entries.differing(&target);
            ids.retain(|id| focus.is_none_or(|focus| focus.binary_search(id).is_ok()));
            let total: usize = ids.iter().map(|id| distance(id, &entries, &target)).sum();
            Some((total, ids))
        };
        // A restored or recreated object is younger than a render that holds it, so each removal has to be borne out.
        let later = self.created_after(second.created);
        self.rewinds = later.clone();
        for undo in later
            .iter()
            .take(if later.len() <= 50 { later.len() } else { 0 })
        {
            let with = wrong(self, &[]).map_or(usize::MAX, |(total, _)| total);
            if with == 0 {
                return;
            }
            let all = self.rewinds.clone();
            self.rewinds.retain(|other| other.blame != undo.blame);
            if wrong(self, &[]).is_none_or(|(without, _)| without >= with) {
                self.rewinds = all;
            }
        }
        for _ in 0..MOST_GUESSED_REWINDS {
            let Some((current, ids)) = wrong(self, &[]).filter(|(total, _)| *total > 0) else {
                return;
            };
            let guesses = guesses::all(self, &Half::bare(&Value::Null, second.trust), Some(&ids));
            let (of_sources, others): (Vec<_>, Vec<_>) = guesses
                .into_iter()
                .partition(|undo| self.swap(undo).is_some());
            let scored = of_sources
                .into_iter()
                .tail(MOST_GUESSED_SOURCES)
                .chain(others)
                .filter_map(|undo| Some((wrong(self, &[&undo])?, undo)));
            // Dropping a source lessens the distance to any other version of it, so a guess has to mend an entry.
            let mending =
                scored.filter(|((total, left), _)| *total < current && left.len() < ids.len());
            match mending.min_by_key(|((total, _), _)| *total) {
                Some((_, undo)) => self.rewinds.push(undo),
                None => return,
            }
        }
    }

    /// The removal of each object that the render can do without and that was created after `time`.
    pub fn created_after(&self, time: &str) -> Vec<Undo> {
        let is_later = |object: &Value| !time.is_empty() && object.created() > time;
        let start = self.start();
        let mut removals = Vec::new();
        for (reference, object) in start.iter().filter(|(_, object)| is_later(object)) {
            let is_optional = Input::find(reference.kind).is_some_and(Input::is_one_of_many);
            let is_source =
                reference.kind == Kind::MACHINE_CONFIG && pools::selects(&self.definition, object);
            if is_optional || is_source {
                removals.extend(self.removal(reference, object, Grounds::Evidence));
            }
        }
        removals
    }

    /// Takes an object out. Nothing for a source whose owner is at hand, as that goes with its owner.
    pub fn removal(&self, reference: &ObjectRef, object: &Value, grounds: Grounds) -> Option<Undo> {
        let blame = |object| Blame::whole(object, Standing::OnlySecond);
        if reference.kind != Kind::MACHINE_CONFIG || !pools::is_generated(object) {
            return Some(Undo::new(
                Edit::Remove(reference.clone()),
                blame(reference.clone()),
                grounds,
            ));
        }
        let culprit = match pools::owner(object) {
            Some(owner) if self.today.get(&owner).is_some() => return None,
            Some(owner) => owner,
            None => reference.clone(),
        };
        Some(Undo::new(
            Edit::DropSource(reference.name.clone()),
            blame(culprit),
            grounds,
        ))
    }
}

pub fn changed<'a>(objects: &Objects, edits: impl Iterator<Item = &'a Edit>) -> Objects {
    let mut objects = objects.clone();
    edits.for_each(|edit| edit.apply(&mut objects));
    objects
}

/// How far two versions of an entry lie apart: 0 if they agree, and else 1 and the lines and list items that only one has.
pub fn distance(id: &Id, a: &Entries, b: &Entries) -> usize {
    if a.agrees(b, id) {
        return 0;
    }
    let [a, b] = [a, b].map(|entries| View::of(id, entries.get(id)).text());
    let mut surplus: HashMap<&str, isize> = HashMap::new();
    for (text, sign) in [(&a, 1), (&b, -1)] {
        for piece in text
            .split(['\n', ','])
            .map(str::trim)
            .filter(|piece| !piece.is_empty())
        {
            *surplus.entry(piece).or_default() += sign;
        }
    }
    1 + surplus
        .values()
        .map(|count| count.unsigned_abs())
        .sum::<usize>()
}

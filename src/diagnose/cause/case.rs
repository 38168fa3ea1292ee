//! One comparison, and the trials that are made for it. Each set of changes is rendered once.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::bench::Bench;
use super::half::Half;
use super::sources::supplies;
use super::undo::Undo;
use super::{evidenced, guesses};
use crate::diagnosis::Mode;
use crate::mco::entries::{Entries, Id};
use crate::mco::merge::Source;
use crate::mco::render::{Doubt, Rendering, Sources};

pub struct Case<'a> {
    pub mode: Mode,
    pub halves: [&'a Half<'a>; 2],
    pub entries: [Entries<'a>; 2],
    /// The entries that differ, sorted.
    pub changed: Vec<Id>,
    pub bench: &'a Bench,
    /// The second side's sources in the order of merging, and what each holds.
    pub sources: Vec<(Arc<Source>, Entries<'a>)>,
    /// The entries on which the unchanged render differs from the first side.
    wrong: BTreeSet<Id>,
    evidenced: Vec<Undo>,
    /// Made only when the evidence falls short.
    guesses: OnceCell<Vec<Undo>>,
    trials: RefCell<HashMap<Vec<UndoId>, Option<Rc<Trial>>>>,
}

/// A place among the evidenced changes and then the guesses.
pub type UndoId = usize;

/// The render after some changes.
pub struct Trial {
    pub entries: Entries<'static>,
    pub doubts: Vec<Doubt>,
    /// The entries on which it differs from the first side.
    pub wrong: BTreeSet<Id>,
    /// It differs from the first side on an entry that the unchanged render gets right.
    pub spoils: bool,
    /// The sources that it changed, added or took out.
    pub altered: Vec<Alteration>,
    pub sources: Vec<Arc<Source>>,
}

pub struct Alteration {
    pub source: String,
    /// The entries that the source now says something else about, whether or not it has the last word.
    pub ids: BTreeSet<Id>,
}

impl Trial {
    pub fn touches(&self, id: &Id) -> bool {
        self.altered
            .iter()
            .any(|alteration| matches!(id, Id::Order(_)) || alteration.ids.contains(id))
    }
}

impl<'a> Case<'a> {
    pub fn new(mode: Mode, halves: [&'a Half<'a>; 2], changed: Vec<Id>, bench: &'a Bench) -> Self {
        let (baseline, evidenced) = rayon::join(
            || bench.sources(&[]).map(Sources::merge),
            || evidenced::all(bench, halves[0], halves[1]),
        );
        let (spec, sources) = match &baseline {
            Some(baseline) => (&baseline.spec, baseline.sources.as_slice()),
            None => (&Value::Null, &[][..]),
        };
        let entries = halves.map(|half| Entries::of(half.spec));
        let case = Self {
            mode,
            halves,
            wrong: Entries::of(spec)
                .differing(&entries[0])
                .into_iter()
                .collect(),
            entries,
            changed,
            bench,
            sources: sources
                .iter()
                .map(|source| (source.clone(), Entries::of(&source.spec).into_owned()))
                .collect(),
            evidenced,
            guesses: OnceCell::new(),
            trials: RefCell::default(),
        };
        let unchanged = baseline.map(|baseline| Rc::new(case.compared(baseline)));
        case.trials.borrow_mut().insert(Vec::new(), unchanged);
        case
    }

    pub fn undo(&self, id: UndoId) -> &Undo {
        self.evidenced
            .get(id)
            .unwrap_or_else(|| &self.guessed()[id - self.evidenced.len()])
    }

    /// The changes that the objects at hand suggest.
    pub fn suggested(&self) -> std::ops::Range<UndoId> {
        0..self.evidenced.len()
    }

    /// Those, and the guesses.
    pub fn all(&self) -> std::ops::Range<UndoId> {
        0..self.evidenced.len() + self.guessed().len()
    }

    fn guessed(&self) -> &[Undo] {
        self.guesses
            .get_or_init(|| guesses::all(self.bench, self.halves[0], Some(&self.changed)))
    }

    /// Nothing if a controller would refuse the inputs.
    pub fn trial(&self, ids: &[UndoId]) -> Option<Rc<Trial>> {
        let ids = ids.iter().copied().sorted().dedup().collect_vec();
        if let Some(known) = self.trials.borrow().get(&ids) {
            return known.clone();
        }
        let undos = ids.iter().map(|id| self.undo(*id)).collect_vec();
        let trial = self
            .bench
            .sources(&undos)
            .map(|sources| Rc::new(self.compared(sources.merge())));
        self.trials.borrow_mut().insert(ids, trial.clone());
        trial
    }

    fn compared(
        &self,
        Rendering {
            spec,
            sources,
            doubts,
        }: Rendering,
    ) -> Trial {
        let entries = Entries::of(&spec);
        let nothing = Entries::default();
        let mut altered = Vec::new();
        let mut alter = |source: &Source, before: &Entries, after: &Entries| {
            altered.push(Alteration {
                source: source.name.clone(),
                ids: before.differing(after).into_iter().collect(),
            });
        };
        for source in &sources {
            match self.sources.iter().find(|(old, _)| old.name == source.name) {
                Some((old, _)) if old == source => {}
                old => alter(
                    source,
                    old.map_or(&nothing, |(_, entries)| entries),
                    &Entries::of(&source.spec),
                ),
            }
        }
        for (old, before) in self
            .sources
            .iter()
            .filter(|(old, _)| sources.iter().all(|new| new.name != old.name))
        {
            alter(old, before, &nothing);
        }
        // The OS images may come from no source.
        let images = entries
            .ids()
            .filter(|id| matches!(id, Id::Field(_)) && !entries.agrees(&self.entries[1], id));
        let images: BTreeSet<_> = images
            .filter(|id| self.suppliers(id).iter().all(|source| source.generated))
            .cloned()
            .collect();
        if !images.is_empty() {
            altered.push(Alteration {
                source: String::new(),
                ids: images,
            });
        }
        let wrong: BTreeSet<_> = entries.differing(&self.entries[0]).into_iter().collect();
        Trial {
            spoils: !wrong.is_subset(&self.wrong),
            wrong,
            entries: entries.into_owned(),
            doubts,
            altered,
            sources,
        }
    }

    /// The second side's sources that supply `id`, in the order of merging.
    pub fn suppliers(&self, id: &Id) -> Vec<&Source> {
        let supplying = self
            .sources
            .iter()
            .filter(|(_, entries)| !matches!(id, Id::Order(_)) && supplies(entries, id));
        supplying.map(|(source, _)| &**source).collect()
    }

    /// Whether an input can reach `id`: only through what controllers make, and not where a user overrides that.
    pub fn is_generated(&self, id: &Id) -> bool {
        matches!(id, Id::Field(name) if name == "kernelArguments")
            || self
                .suppliers(id)
                .last()
                .is_none_or(|source| source.generated)
    }
}

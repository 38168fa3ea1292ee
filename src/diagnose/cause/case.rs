//! One comparison, and the changes that may be tried for it. Generators run once for each set of changes to the inputs.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::bench::Bench;
use super::half::Half;
use super::sources::SEQUENCES;
use super::trials::{Changes, Trial, Trials};
use super::undo::Undo;
use super::{evidenced, guesses};
use crate::diagnosis::Mode;
use mco::entries::{Entries, Id, Sequence};
use mco::merge::Source;
use mco::merge::pieces::{Part, Swap};
use mco::render::Rendering;

pub struct Case<'a> {
    pub mode: Mode,
    pub halves: [&'a Half<'a>; 2],
    pub entries: [Entries<'a>; 2],
    /// The entries that differ, sorted.
    pub changed: Vec<Id>,
    pub bench: &'a Bench,
    pub trials: Trials<'a>,
    /// The orders in which the unchanged render agrees with the first side.
    right_orders: Vec<Sequence>,
    evidenced: Candidates,
    /// Made only when the evidence falls short.
    guesses: OnceCell<Candidates>,
    /// For each set of changes that are no swaps. Nothing if a controller would refuse the inputs.
    generated: RefCell<HashMap<Vec<UndoId>, Option<Rc<Changes>>>>,
    tried_alone: RefCell<HashMap<UndoId, Option<Rc<Trial>>>>,
}

/// A place among the evidenced changes and then the guesses.
pub type UndoId = usize;

/// The changes up to this one: the evidenced ones, or the guesses too.
type Range = std::ops::Range<UndoId>;

/// Changes to try, and where each can make a difference.
struct Candidates {
    /// With its swap, if it is one of a user's source and no more.
    undos: Vec<(Undo, Option<Rc<Swap>>)>,
    swaps_by_part: HashMap<Part, Vec<UndoId>>,
    /// These could reach any entry.
    others: Vec<UndoId>,
}

impl Candidates {
    fn new(undos: Vec<Undo>, first: UndoId, bench: &Bench, trials: &Trials) -> Self {
        let mut candidates = Self {
            undos: Vec::new(),
            swaps_by_part: HashMap::new(),
            others: Vec::new(),
        };
        for (id, undo) in (first..).zip(undos) {
            let swap = bench.swap(&undo).map(Rc::new);
            for part in swap.iter().flat_map(|swap| trials.touched_by(swap)) {
                candidates
                    .swaps_by_part
                    .entry(part.clone())
                    .or_default()
                    .push(id);
            }
            candidates.others.extend(swap.is_none().then_some(id));
            candidates.undos.push((undo, swap));
        }
        candidates
    }

    fn bearing_on(&self, part: &Part) -> impl Iterator<Item = UndoId> + use<'_> {
        let swaps = self.swaps_by_part.get(part).into_iter().flatten();
        swaps.merge(&self.others).copied()
    }
}

impl<'a> Case<'a> {
    pub fn new(mode: Mode, halves: [&'a Half<'a>; 2], changed: Vec<Id>, bench: &'a Bench) -> Self {
        let ((unchanged, trials), evidenced) = rayon::join(
            || {
                let unchanged = bench.sources(&[]);
                let trials = Trials::new(unchanged.clone(), &bench.model.renderer, halves[0].spec);
                (unchanged, trials)
            },
            || evidenced::all(bench, halves[0], halves[1]),
        );
        let unchanged = unchanged.map(|sources| Rc::new(trials.changes(sources)));
        let entries = halves.map(|half| Entries::of(half.spec));
        let is_right =
            |sequence: &Sequence| trials.unchanged.agrees(&entries[0], &Id::Order(*sequence));
        Self {
            mode,
            halves,
            right_orders: SEQUENCES.into_iter().filter(is_right).collect(),
            entries,
            changed,
            bench,
            evidenced: Candidates::new(evidenced, 0, bench, &trials),
            trials,
            guesses: OnceCell::new(),
            generated: HashMap::from([(Vec::new(), unchanged)]).into(),
            tried_alone: RefCell::default(),
        }
    }

    pub fn undo(&self, id: UndoId) -> &Undo {
        &self.candidate(id).0
    }

    fn candidate(&self, id: UndoId) -> &(Undo, Option<Rc<Swap>>) {
        let evidenced = &self.evidenced.undos;
        evidenced
            .get(id)
            .unwrap_or_else(|| &self.guessed().undos[id - evidenced.len()])
    }

    /// The changes that the objects at hand suggest.
    pub fn suggested(&self) -> Range {
        0..self.evidenced.undos.len()
    }

    /// Those, and the guesses.
    pub fn all(&self) -> Range {
        0..self.suggested().end + self.guessed().undos.len()
    }

    /// Those that have been made so far.
    pub fn known(&self) -> Range {
        self.guesses.get().map_or(self.suggested(), |_| self.all())
    }

    fn guessed(&self) -> &Candidates {
        self.guesses.get_or_init(|| {
            let guesses = guesses::all(self.bench, self.halves[0], Some(&self.changed));
            Candidates::new(guesses, self.suggested().end, self.bench, &self.trials)
        })
    }

    /// Those of `among` that could make a difference to an entry.
    pub fn bearing_on(&self, id: &Id, among: Range) -> impl Iterator<Item = UndoId> + use<> {
        let Some(part) = Part::of(id) else {
            return among.collect_vec().into_iter();
        };
        let guesses = self.guesses.get().filter(|_| among != self.suggested());
        let candidates = std::iter::once(&self.evidenced).chain(guesses);
        let bearing = candidates.flat_map(|candidates| candidates.bearing_on(&part));
        bearing.collect_vec().into_iter()
    }

    /// Nothing if a controller would refuse the inputs.
    fn changes(&self, ids: &[UndoId]) -> Option<Changes> {
        let ids = ids.iter().copied().sorted().dedup().collect_vec();
        let swap = |id: &UndoId| self.candidate(*id).1.clone();
        let others = ids
            .iter()
            .copied()
            .filter(|id| swap(id).is_none())
            .collect_vec();
        let mut generated = self.generated.borrow_mut();
        let changes = generated.entry(others).or_insert_with_key(|others| {
            let undos = others.iter().map(|id| self.undo(*id)).collect_vec();
            Some(Rc::new(self.trials.changes(self.bench.sources(&undos)?)))
        });
        Some(changes.as_ref()?.and(ids.iter().filter_map(swap)))
    }

    /// Nothing if a controller would refuse the inputs.
    pub fn trial(&self, ids: &[UndoId]) -> Option<Rc<Trial>> {
        let run = || Some(Rc::new(self.trials.run(&self.changes(ids)?)));
        match ids {
            [id] => self
                .tried_alone
                .borrow_mut()
                .entry(*id)
                .or_insert_with(run)
                .clone(),
            _ => run(),
        }
    }

    /// The whole render, which costs far more than a trial.
    pub fn whole(&self, ids: &[UndoId]) -> Option<Rendering> {
        Some(self.trials.whole(&self.changes(ids)?))
    }

    /// Whether the changes give the first side's version of an entry.
    pub fn gives_first(&self, ids: &[UndoId], id: &Id) -> bool {
        self.changes(ids)
            .is_some_and(|changes| self.trials.gives_first(&changes, id))
    }

    /// Those of the changes that are swaps, and without any one of which an entry would come out otherwise.
    pub fn needed_for(&self, ids: &[UndoId], id: &Id) -> HashSet<UndoId> {
        let Some(changes) = self.changes(ids) else {
            return HashSet::new();
        };
        let names = self.trials.needed_swaps(&changes, id);
        let is_needed = |undo: &UndoId| {
            self.candidate(*undo)
                .1
                .as_ref()
                .is_some_and(|swap| names.contains(&*swap.name))
        };
        ids.iter().copied().filter(is_needed).collect()
    }

    /// Whether the changes, whose trial this is, upset an order that the unchanged render gets right.
    pub fn spoils_order(&self, ids: &[UndoId], trial: &Trial) -> bool {
        let mut at_risk = self
            .right_orders
            .iter()
            .filter(|sequence| trial.moves.contains(sequence));
        at_risk.any(|sequence| !self.gives_first(ids, &Id::Order(*sequence)))
    }

    /// Whether the unchanged render gives the second side's version of an entry.
    pub fn is_rendered_right(&self, id: &Id) -> bool {
        self.changes(&[]).is_some() && self.trials.unchanged.agrees(&self.entries[1], id)
    }

    /// The second side's sources that supply `id`, in the order of merging.
    pub fn suppliers(&self, id: &Id) -> &[Arc<Source>] {
        match id {
            Id::Order(_) => &[],
            _ => self.trials.suppliers.of(id),
        }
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

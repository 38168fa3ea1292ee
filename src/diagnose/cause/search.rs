//! The search for the causes of one comparison: the candidates, and the result of each that was tried.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::candidates;
use super::partial_render::{Baseline, PartialRender, SourceChanges};
use super::render_side::RenderSide;
use super::replay::Replay;
use super::sources::SEQUENCES;
use super::undo::{Blame, Undo};
use crate::diagnosis::{Confidence, Mode};
use mco::entries::{Entries, Id, Sequence};
use mco::merge::Source;
use mco::merge::pieces::{Part, Swap};
use mco::render::Rendering;

pub struct CauseSearch<'a> {
    pub mode: Mode,
    pub sides: [&'a RenderSide<'a>; 2],
    pub entries: [Entries<'a>; 2],
    /// The entries that differ, sorted.
    pub changed: Vec<Id>,
    pub replay: &'a Replay,
    pub baseline: Baseline<'a>,
    /// The orders in which the unchanged render agrees with the first side.
    right_orders: Vec<Sequence>,
    suggested: Candidates,
    /// Listed only when the evidence is not enough.
    guesses: OnceCell<Candidates>,
    /// The generators run once for each set of changes that are not swaps. None if a controller would refuse the inputs.
    generated: RefCell<HashMap<Vec<UndoId>, Option<Rc<SourceChanges>>>>,
    tried_alone: RefCell<HashMap<UndoId, Option<Rc<PartialRender>>>>,
}

/// An index into the candidates from evidence, followed by the guesses.
pub type UndoId = usize;

/// A cause of the change of one entry.
pub struct Attribution {
    pub id: Id,
    pub blame: Blame,
    pub confidence: Confidence,
    /// Why it is not proven, if a proof was tried.
    pub caveat: Option<String>,
    pub undo: Option<UndoId>,
}

/// Changes to try, and the parts of the config that each can affect.
struct Candidates {
    /// Each with its swap, if it only changes one user's source.
    undos: Vec<(Undo, Option<Rc<Swap>>)>,
    swaps_by_part: HashMap<Part, Vec<UndoId>>,
    /// These could affect any entry.
    others: Vec<UndoId>,
}

impl Candidates {
    fn new(undos: Vec<Undo>, first: UndoId, replay: &Replay, baseline: &Baseline) -> Self {
        let mut candidates = Self {
            undos: Vec::new(),
            swaps_by_part: HashMap::new(),
            others: Vec::new(),
        };
        for (id, undo) in (first..).zip(undos) {
            let swap = replay.swap(&undo).map(Rc::new);
            for part in swap.iter().flat_map(|swap| baseline.touched_by(swap)) {
                let of_part = candidates.swaps_by_part.entry(part.clone());
                of_part.or_default().push(id);
            }
            candidates.others.extend(swap.is_none().then_some(id));
            candidates.undos.push((undo, swap));
        }
        candidates
    }

    fn affecting(&self, part: &Part) -> impl Iterator<Item = UndoId> + use<'_> {
        let swaps = self.swaps_by_part.get(part).into_iter().flatten();
        swaps.merge(&self.others).copied()
    }
}

impl<'a> CauseSearch<'a> {
    pub fn new(
        mode: Mode,
        sides: [&'a RenderSide<'a>; 2],
        changed: Vec<Id>,
        replay: &'a Replay,
    ) -> Self {
        let unchanged = replay.sources(&[]);
        let baseline = Baseline::new(unchanged.clone(), &replay.model.renderer, sides[0].spec);
        let suggested = candidates::from_evidence(replay, sides[0], sides[1]);
        let unchanged = unchanged.map(|sources| Rc::new(baseline.changes(sources)));
        let entries = sides.map(|side| Entries::of(side.spec));
        let is_right = |sequence: &Sequence| {
            baseline
                .unchanged
                .agrees(&entries[0], &Id::Order(*sequence))
        };
        Self {
            mode,
            sides,
            right_orders: SEQUENCES.into_iter().filter(is_right).collect(),
            entries,
            changed,
            replay,
            suggested: Candidates::new(suggested, 0, replay, &baseline),
            baseline,
            guesses: OnceCell::new(),
            generated: HashMap::from([(Vec::new(), unchanged)]).into(),
            tried_alone: RefCell::default(),
        }
    }

    pub fn undo(&self, id: UndoId) -> &Undo {
        &self.candidate(id).0
    }

    fn candidate(&self, id: UndoId) -> &(Undo, Option<Rc<Swap>>) {
        match id.checked_sub(self.suggested().end) {
            None => &self.suggested.undos[id],
            Some(guess) => &self.guessed().undos[guess],
        }
    }

    /// The candidates from evidence.
    pub fn suggested(&self) -> Range<UndoId> {
        0..self.suggested.undos.len()
    }

    /// The candidates from evidence, and the guesses.
    pub fn all(&self) -> Range<UndoId> {
        0..self.suggested().end + self.guessed().undos.len()
    }

    /// The candidates that have been listed so far.
    pub fn known(&self) -> Range<UndoId> {
        self.guesses.get().map_or(self.suggested(), |_| self.all())
    }

    fn guessed(&self) -> &Candidates {
        self.guesses.get_or_init(|| {
            let guesses = candidates::by_guessing(self.replay, self.sides[0], Some(&self.changed));
            Candidates::new(guesses, self.suggested().end, self.replay, &self.baseline)
        })
    }

    /// The candidates in `among` that could affect an entry.
    pub fn affecting(&self, id: &Id, among: Range<UndoId>) -> impl Iterator<Item = UndoId> + use<> {
        let Some(part) = Part::of(id) else {
            return among.collect_vec().into_iter();
        };
        let guesses = self.guesses.get().filter(|_| among != self.suggested());
        let candidates = std::iter::once(&self.suggested).chain(guesses);
        let affecting = candidates.flat_map(|candidates| candidates.affecting(&part));
        affecting.collect_vec().into_iter()
    }

    /// None if a controller would refuse the inputs.
    fn changes(&self, ids: &[UndoId]) -> Option<SourceChanges> {
        let ids = ids.iter().copied().sorted().dedup().collect_vec();
        let swap = |id: &UndoId| self.candidate(*id).1.clone();
        let others = ids.iter().copied().filter(|id| swap(id).is_none());
        let mut generated = self.generated.borrow_mut();
        let changes = generated
            .entry(others.collect())
            .or_insert_with_key(|others| {
                let undos = others.iter().map(|id| self.undo(*id)).collect_vec();
                Some(Rc::new(self.baseline.changes(self.replay.sources(&undos)?)))
            });
        Some(changes.as_ref()?.and(ids.iter().filter_map(swap)))
    }

    /// None if a controller would refuse the inputs.
    pub fn render(&self, ids: &[UndoId]) -> Option<Rc<PartialRender>> {
        let run = || Some(Rc::new(self.baseline.run(&self.changes(ids)?)));
        let [id] = ids else { return run() };
        let mut tried = self.tried_alone.borrow_mut();
        tried.entry(*id).or_insert_with(run).clone()
    }

    /// It costs far more than a partial render.
    pub fn full_render(&self, ids: &[UndoId]) -> Option<Rendering> {
        Some(self.baseline.full_render(&self.changes(ids)?))
    }

    /// Whether the changes give the first side's version of an entry.
    pub fn gives_first(&self, ids: &[UndoId], id: &Id) -> bool {
        self.changes(ids)
            .is_some_and(|changes| self.baseline.gives_first(&changes, id))
    }

    /// The swaps among the changes that an entry needs: it would be different without any one of them.
    pub fn needed_for(&self, ids: &[UndoId], id: &Id) -> HashSet<UndoId> {
        let Some(changes) = self.changes(ids) else {
            return HashSet::new();
        };
        let names = self.baseline.needed_swaps(&changes, id);
        let is_needed = |undo: &UndoId| {
            let swap = self.candidate(*undo).1.as_ref();
            swap.is_some_and(|swap| names.contains(&*swap.name))
        };
        ids.iter().copied().filter(is_needed).collect()
    }

    /// Whether one change could affect an entry.
    pub fn touches(&self, undo: UndoId, id: &Id) -> bool {
        self.render(&[undo])
            .is_some_and(|render| render.touches(id))
    }

    /// Whether the changes keep everything that the two sides agree on. Changes from evidence do not have to.
    pub fn is_harmless(&self, ids: &[UndoId]) -> bool {
        let is_harmless = |render: Rc<PartialRender>| {
            let mut at_risk = self
                .right_orders
                .iter()
                .filter(|it| render.moves.contains(it));
            !render.breaks_an_entry
                && at_risk.all(|sequence| self.gives_first(ids, &Id::Order(*sequence)))
        };
        ids.iter().all(|id| self.undo(*id).has_evidence())
            || self.render(ids).is_some_and(is_harmless)
    }

    /// Whether the unchanged render gives the second side's version of an entry.
    pub fn is_rendered_right(&self, id: &Id) -> bool {
        self.changes(&[]).is_some() && self.baseline.unchanged.agrees(&self.entries[1], id)
    }

    /// The second side's sources that supply `id`, in the order of merging.
    pub fn suppliers(&self, id: &Id) -> &[Arc<Source>] {
        match id {
            Id::Order(_) => &[],
            _ => self.baseline.suppliers.of(id),
        }
    }

    /// Whether an input can affect `id`. It can only do so through a generated source that no user's source overrides.
    pub fn is_generated(&self, id: &Id) -> bool {
        matches!(id, Id::Field(name) if name == "kernelArguments")
            || self.suppliers(id).last().is_none_or(|it| it.generated)
    }
}

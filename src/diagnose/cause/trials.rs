//! What changed sources do to a render. Only the parts that they touch are merged again, so a trial costs about as much
//! as what it changes, and hundreds of sources can each have their own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::sources::{SEQUENCES, Suppliers};
use mco::entries::{Entries, Id, Sequence};
use mco::merge::pieces::{CROWD, Part, Pieces, Swap};
use mco::merge::{Renderer, Source};
use mco::render::{Doubt, Rendering, Sources};

/// The unchanged render, against which changes are tried.
pub struct Trials<'a> {
    /// In the order of merging.
    pub sources: Vec<Arc<Source>>,
    pub suppliers: Suppliers,
    pub unchanged: Arc<Entries<'static>>,
    by_name: HashMap<String, Vec<Arc<Source>>>,
    pieces: Pieces,
    renderer: Renderer,
    /// What the changes are to lead to.
    first: Entries<'a>,
    /// The parts that the first side has, with their entries there.
    parts_of_first: HashMap<Part, Vec<Id>>,
}

/// How some changes leave the first step of the render.
#[derive(Clone)]
pub struct Changes {
    /// Their names differ.
    pub swaps: Vec<Rc<Swap>>,
    renderer: Renderer,
    doubts: Vec<Doubt>,
}

/// The render after some changes, as far as it differs from the unchanged one.
pub struct Trial {
    changes: Changes,
    /// The parts that it touches. A crowded one is large, so it is merged when someone asks, and not kept.
    parts: HashMap<Part, Option<Arc<Entries<'static>>>>,
    /// It differs from the first side on an entry that the unchanged render gets right. Orders are not looked at.
    pub spoils: bool,
    /// The sources that it changed, added or took out.
    pub altered: Vec<Alteration>,
    /// The orders in which it gives one of the first side's entries another place, or may.
    pub moves: BTreeSet<Sequence>,
    /// Those in which it may do so together with other changes.
    may_move: BTreeSet<Sequence>,
}

pub struct Alteration {
    pub source: String,
    /// The entries that the source now says something else about, whether or not it has the last word.
    pub ids: BTreeSet<Id>,
}

impl Trial {
    pub fn doubts(&self) -> &[Doubt] {
        &self.changes.doubts
    }

    pub fn touches(&self, id: &Id) -> bool {
        match id {
            Id::Order(sequence) => self.may_move.contains(sequence),
            _ => self.altered.iter().any(|altered| altered.ids.contains(id)),
        }
    }
}

impl Changes {
    /// With `later` swaps, each of which replaces any before it of the same name.
    pub fn and(&self, later: impl DoubleEndedIterator<Item = Rc<Swap>>) -> Self {
        let all = self.swaps.iter().cloned().chain(later).collect_vec();
        let mut swaps = all
            .iter()
            .rev()
            .unique_by(|swap| &swap.name)
            .cloned()
            .collect_vec();
        swaps.reverse();
        Self {
            swaps,
            renderer: self.renderer.clone(),
            doubts: self.doubts.clone(),
        }
    }

    fn swaps(&self) -> Vec<&Swap> {
        self.swaps.iter().map(|swap| &**swap).collect()
    }
}

fn by_name(sources: &[Arc<Source>]) -> HashMap<String, Vec<Arc<Source>>> {
    let sources = sources.iter().cloned();
    sources.into_group_map_by(|source| source.name.clone())
}

fn sequence_of(part: &Part) -> Option<Sequence> {
    match part {
        Part::Path(_) => Some(Sequence::Files),
        Part::Unit(_) => Some(Sequence::Units),
        Part::Rest => None,
    }
}

impl<'a> Trials<'a> {
    /// `unchanged` is nothing if a controller would refuse the inputs as they are.
    pub fn new(unchanged: Option<Sources>, renderer: &Renderer, first: &'a Value) -> Self {
        let renderer = unchanged
            .as_ref()
            .map_or(renderer, |sources| &sources.renderer)
            .clone();
        let rendering = unchanged.map(Sources::merge);
        let (spec, sources) = rendering
            .map(|it| (it.spec, it.sources))
            .unwrap_or_default();
        let first = Entries::of(first);
        let parts = first
            .ids()
            .filter_map(|id| Some((Part::of(id)?, id.clone())));
        Self {
            suppliers: Suppliers::among(&sources),
            unchanged: Entries::of(&spec).into_owned().into(),
            by_name: by_name(&sources),
            pieces: Pieces::of(&sources),
            sources,
            renderer,
            parts_of_first: parts.into_group_map(),
            first,
        }
    }

    /// How these sources differ from the unchanged ones.
    pub fn changes(
        &self,
        Sources {
            mut sources,
            renderer,
            doubts,
        }: Sources,
    ) -> Changes {
        renderer.sort(&mut sources);
        let after = by_name(&sources);
        let names = sources
            .iter()
            .chain(&self.sources)
            .map(|source| &source.name)
            .unique();
        let swaps = names
            .filter(|name| after.get(*name) != self.by_name.get(*name))
            .map(|name| Rc::new(Swap::new(name, after.get(name).map_or(&[], Vec::as_slice))));
        Changes {
            swaps: swaps.collect(),
            renderer,
            doubts,
        }
    }

    pub fn touched_by<'s>(&'s self, swap: &'s Swap) -> Vec<&'s Part> {
        self.pieces.touched_by(swap)
    }

    /// All of the render, at the full cost.
    pub fn whole(&self, changes: &Changes) -> Rendering {
        let swapped: HashSet<_> = changes.swaps.iter().map(|swap| &swap.name).collect();
        let kept = self
            .sources
            .iter()
            .filter(|source| !swapped.contains(&source.name));
        let added = changes.swaps.iter().flat_map(|swap| &swap.sources);
        let sources = Sources {
            sources: kept.chain(added).cloned().collect(),
            renderer: changes.renderer.clone(),
            doubts: changes.doubts.clone(),
        };
        sources.merge()
    }

    /// Whether the changes give the first side's version of one entry.
    pub fn gives_first(&self, changes: &Changes, id: &Id) -> bool {
        let spec = match Part::of(id) {
            Some(part) => self
                .pieces
                .merge(&part, &changes.swaps(), &changes.renderer),
            None => self.whole(changes).spec,
        };
        Entries::of(&spec).agrees(&self.first, id)
    }

    pub fn run(&self, changes: &Changes) -> Trial {
        let mut trial = Trial {
            changes: changes.clone(),
            parts: HashMap::new(),
            spoils: false,
            altered: Vec::new(),
            moves: BTreeSet::new(),
            may_move: BTreeSet::new(),
        };
        let mut swaps_by_part: HashMap<&Part, Vec<&Swap>> = HashMap::new();
        for swap in changes.swaps() {
            let touched = self.pieces.touched_by(swap);
            self.note_alteration(swap, &touched, &mut trial);
            for part in touched {
                swaps_by_part.entry(part).or_default().push(swap);
            }
        }
        // The OS images may come from no source.
        if changes.renderer.blank != self.renderer.blank {
            swaps_by_part.entry(&Part::Rest).or_default();
        }
        let altered = trial.altered.iter().flat_map(|altered| &altered.ids);
        let right = altered.filter(|id| self.unchanged.agrees(&self.first, id));
        let at_risk: HashSet<_> = right.filter_map(Part::of).collect();
        for (part, swaps) in swaps_by_part {
            let opens = |swap: &&Swap| Some(&swap.name) <= self.pieces.opener(part);
            let can_wait =
                self.pieces.is_crowded(part) && !at_risk.contains(part) && !swaps.iter().any(opens);
            if can_wait && changes.renderer.blank == self.renderer.blank {
                trial.parts.insert(part.clone(), None);
            } else {
                self.merge_again(part, &swaps, &changes.renderer, &mut trial);
            }
        }
        trial
    }

    fn note_alteration(&self, swap: &Swap, touched: &[&Part], trial: &mut Trial) {
        let mut ids = BTreeSet::new();
        for part in touched {
            let before = self.pieces.named(part, &swap.name).collect_vec();
            let after = swap.pieces(part).iter().collect_vec();
            let is_doubled = before.len().max(after.len()) > 1;
            let [before, after] = [before, after].map(|pieces| match pieces.last() {
                Some(piece) => Entries::of(&piece.spec),
                None => Entries::default(),
            });
            let differing = before.differing(&after);
            let is_relisted = is_doubled
                || before.ids().ne(after.ids())
                || differing.iter().any(|id| matches!(id, Id::Order(_)));
            if is_relisted && self.parts_of_first.contains_key(part) {
                trial.may_move.extend(sequence_of(part));
            }
            ids.extend(differing);
        }
        let before = self.by_name.get(&swap.name).and_then(|all| all.last());
        if let Some((before, after)) = before.zip(swap.sources.last()) {
            let (before, after) = (Entries::of(&before.spec), Entries::of(&after.spec));
            let is_reordered = |sequence: &Sequence| !before.agrees(&after, &Id::Order(*sequence));
            for sequence in SEQUENCES.into_iter().filter(is_reordered) {
                ids.insert(Id::Order(sequence));
                trial.moves.insert(sequence);
                trial.may_move.insert(sequence);
            }
        }
        let source = swap.name.clone();
        trial.altered.push(Alteration { source, ids });
    }

    fn merge_again(&self, part: &Part, swaps: &[&Swap], renderer: &Renderer, trial: &mut Trial) {
        let pieces = self.pieces.after(part, swaps, renderer);
        let spec = renderer.render(&pieces);
        let entries = Entries::of(&spec);
        let in_first = self.parts_of_first.get(part);
        let own = entries
            .ids()
            .filter(|id| Part::of(id).as_ref() == Some(part));
        let is_spoiled =
            |id| !entries.agrees(&self.first, id) && self.unchanged.agrees(&self.first, id);
        trial.spoils |= own.chain(in_first.into_iter().flatten()).any(is_spoiled);

        // An entry stands where the first source that names it puts it.
        let opener = pieces.first().map(|piece| &piece.name);
        if in_first.is_some() && opener.is_some() && opener != self.pieces.opener(part) {
            trial.moves.extend(sequence_of(part));
        }
        if *part == Part::Rest {
            let is_users = |id: &Id| self.suppliers.of(id).iter().any(|source| !source.generated);
            let fields = entries.ids().filter(|id| matches!(id, Id::Field(_)));
            let ids = fields.filter(|id| !entries.agrees(&self.unchanged, id) && !is_users(id));
            trial.altered.push(Alteration {
                source: String::new(),
                ids: ids.cloned().collect(),
            });
        }
        let kept = (pieces.len() <= CROWD).then(|| entries.into_owned().into());
        trial.parts.insert(part.clone(), kept);
    }

    /// Entries among which `id` is as the trial leaves it. It must not be an order.
    pub fn entries(&self, trial: &Trial, id: &Id) -> Arc<Entries<'static>> {
        let Some((part, merged)) = Part::of(id).and_then(|part| trial.parts.get_key_value(&part))
        else {
            return self.unchanged.clone();
        };
        merged.clone().unwrap_or_else(|| {
            let spec = self
                .pieces
                .merge(part, &trial.changes.swaps(), &trial.changes.renderer);
            Entries::of(&spec).into_owned().into()
        })
    }

    /// The names of the swaps without any one of which an entry would come out otherwise.
    pub fn needed_swaps<'c>(&self, changes: &'c Changes, id: &Id) -> HashSet<&'c str> {
        let Some(part) = Part::of(id) else {
            return HashSet::new();
        };
        let (pieces, renderer) = (Pieces::of(&self.whole(changes).sources), &changes.renderer);
        let merged = pieces.merge(&part, &[], renderer);
        let merged = Entries::of(&merged);
        let is_needed = |name: &&str| {
            let back = Swap::new(name, self.by_name.get(*name).map_or(&[], Vec::as_slice));
            pieces.relisted_by(&back, renderer).contains(id)
                || !Entries::of(&pieces.merge(&part, &[&back], renderer)).agrees(&merged, id)
        };
        changes
            .swaps
            .iter()
            .map(|swap| &*swap.name)
            .filter(is_needed)
            .collect()
    }

    /// Whether the trial has the entry otherwise than the unchanged render. For an order, whether it may.
    pub fn alters(&self, trial: &Trial, id: &Id) -> bool {
        match id {
            Id::Order(sequence) => trial.moves.contains(sequence),
            _ => !self.entries(trial, id).agrees(&self.unchanged, id),
        }
    }
}

//! Renders changed sources by merging only the parts that they touch.
//!
//! This makes it possible to try each of hundreds of sources, as a hardening profile has them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::sources::{SEQUENCES, SupplierIndex};
use mco::entries::{Entries, Id, Sequence};
use mco::merge::pieces::{CROWD, Part, Pieces, Swap};
use mco::merge::{Renderer, Source};
use mco::render::{Doubt, Rendering, Sources};

/// The unchanged render, against which changes are tried.
pub struct Baseline<'a> {
    /// In the order of merging.
    pub sources: Vec<Arc<Source>>,
    pub suppliers: SupplierIndex,
    pub unchanged: Arc<Entries<'static>>,
    by_name: HashMap<String, Vec<Arc<Source>>>,
    pieces: Pieces,
    renderer: Renderer,
    /// The entries that the changes should give.
    first: Entries<'a>,
    /// The parts that the first side has, each with its entries.
    parts_of_first: HashMap<Part, Vec<Id>>,
}

/// How some changes to the inputs change the sources.
#[derive(Clone)]
pub struct SourceChanges {
    /// At most one for each name.
    pub swaps: Vec<Rc<Swap>>,
    renderer: Renderer,
    doubts: Vec<Doubt>,
}

/// The render after some changes, as far as it differs from the unchanged one.
pub struct PartialRender {
    changes: SourceChanges,
    /// The parts that it touches. A part with many sources is large, so it is merged on request and not kept.
    parts: HashMap<Part, Option<Arc<Entries<'static>>>>,
    /// It differs from the first side on an entry that the unchanged render gets right. This ignores order.
    pub breaks_an_entry: bool,
    /// The sources that it changed, added or removed.
    pub changed_sources: Vec<ChangedSource>,
    /// The lists in which it moves, or may move, one of the first side's entries.
    pub moves: BTreeSet<Sequence>,
    /// The lists in which it may do so together with other changes.
    may_move: BTreeSet<Sequence>,
}

pub struct ChangedSource {
    /// "" for fields that come from no source.
    pub name: String,
    /// The entries that changed in this source, even if a later source overrides them.
    pub ids: BTreeSet<Id>,
}

impl PartialRender {
    pub fn doubts(&self) -> &[Doubt] {
        &self.changes.doubts
    }

    pub fn touches(&self, id: &Id) -> bool {
        match id {
            Id::Order(sequence) => self.may_move.contains(sequence),
            _ => self.changed_sources.iter().any(|it| it.ids.contains(id)),
        }
    }
}

impl SourceChanges {
    /// Adds swaps. Each replaces an earlier one of the same name.
    pub fn and(&self, later: impl DoubleEndedIterator<Item = Rc<Swap>>) -> Self {
        let all = self.swaps.iter().cloned().chain(later).collect_vec();
        let newest = all.iter().rev().unique_by(|swap| &swap.name);
        let mut swaps = newest.cloned().collect_vec();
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

impl<'a> Baseline<'a> {
    /// `unchanged` is None if a controller would refuse the inputs as they are.
    pub fn new(unchanged: Option<Sources>, renderer: &Renderer, first: &'a Value) -> Self {
        let renderer = unchanged
            .as_ref()
            .map_or(renderer, |it| &it.renderer)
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
            suppliers: SupplierIndex::new(&sources),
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
    pub fn changes(&self, mut changed: Sources) -> SourceChanges {
        changed.renderer.sort(&mut changed.sources);
        let after = by_name(&changed.sources);
        let all = changed.sources.iter().chain(&self.sources);
        let names = all.map(|source| &source.name).unique();
        let swaps = names
            .filter(|name| after.get(*name) != self.by_name.get(*name))
            .map(|name| Rc::new(Swap::new(name, after.get(name).map_or(&[], Vec::as_slice))));
        SourceChanges {
            swaps: swaps.collect(),
            renderer: changed.renderer,
            doubts: changed.doubts,
        }
    }

    pub fn touched_by<'s>(&'s self, swap: &'s Swap) -> Vec<&'s Part> {
        self.pieces.touched_by(swap)
    }

    pub fn full_render(&self, changes: &SourceChanges) -> Rendering {
        let swapped: HashSet<_> = changes.swaps.iter().map(|swap| &swap.name).collect();
        let kept = self.sources.iter().filter(|it| !swapped.contains(&it.name));
        let added = changes.swaps.iter().flat_map(|swap| &swap.sources);
        let sources = Sources {
            sources: kept.chain(added).cloned().collect(),
            renderer: changes.renderer.clone(),
            doubts: changes.doubts.clone(),
        };
        sources.merge()
    }

    /// Whether the changes give the first side's version of one entry.
    pub fn gives_first(&self, changes: &SourceChanges, id: &Id) -> bool {
        let spec = match Part::of(id) {
            Some(part) => self
                .pieces
                .merge(&part, &changes.swaps(), &changes.renderer),
            None => self.full_render(changes).spec,
        };
        Entries::of(&spec).agrees(&self.first, id)
    }

    pub fn run(&self, changes: &SourceChanges) -> PartialRender {
        let mut render = PartialRender {
            changes: changes.clone(),
            parts: HashMap::new(),
            breaks_an_entry: false,
            changed_sources: Vec::new(),
            moves: BTreeSet::new(),
            may_move: BTreeSet::new(),
        };
        let mut swaps_by_part: HashMap<&Part, Vec<&Swap>> = HashMap::new();
        for swap in changes.swaps() {
            let touched = self.pieces.touched_by(swap);
            self.add_changed_source(swap, &touched, &mut render);
            for part in touched {
                swaps_by_part.entry(part).or_default().push(swap);
            }
        }
        // The OS images may come from no source.
        if changes.renderer.blank != self.renderer.blank {
            swaps_by_part.entry(&Part::Rest).or_default();
        }
        let changed = render.changed_sources.iter().flat_map(|it| &it.ids);
        let right = changed.filter(|id| self.unchanged.agrees(&self.first, id));
        let at_risk: HashSet<_> = right.filter_map(Part::of).collect();
        for (part, swaps) in swaps_by_part {
            let comes_first = |swap: &&Swap| Some(&swap.name) <= self.pieces.first_source(part);
            let can_wait = self.pieces.is_crowded(part)
                && !at_risk.contains(part)
                && !swaps.iter().any(comes_first);
            if can_wait && changes.renderer.blank == self.renderer.blank {
                render.parts.insert(part.clone(), None);
            } else {
                self.merge_again(part, &swaps, &changes.renderer, &mut render);
            }
        }
        render
    }

    fn add_changed_source(&self, swap: &Swap, touched: &[&Part], render: &mut PartialRender) {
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
                render.may_move.extend(sequence_of(part));
            }
            ids.extend(differing);
        }
        let before = self.by_name.get(&swap.name).and_then(|all| all.last());
        if let Some((before, after)) = before.zip(swap.sources.last()) {
            let (before, after) = (Entries::of(&before.spec), Entries::of(&after.spec));
            let is_reordered = |sequence: &Sequence| !before.agrees(&after, &Id::Order(*sequence));
            for sequence in SEQUENCES.into_iter().filter(is_reordered) {
                ids.insert(Id::Order(sequence));
                render.moves.insert(sequence);
                render.may_move.insert(sequence);
            }
        }
        let name = swap.name.clone();
        render.changed_sources.push(ChangedSource { name, ids });
    }

    fn merge_again(
        &self,
        part: &Part,
        swaps: &[&Swap],
        renderer: &Renderer,
        render: &mut PartialRender,
    ) {
        let pieces = self.pieces.after(part, swaps, renderer);
        let spec = renderer.render(&pieces);
        let entries = Entries::of(&spec);
        let in_first = self.parts_of_first.get(part);
        let own = entries
            .ids()
            .filter(|id| Part::of(id).as_ref() == Some(part));
        let is_broken =
            |id| !entries.agrees(&self.first, id) && self.unchanged.agrees(&self.first, id);
        render.breaks_an_entry |= own.chain(in_first.into_iter().flatten()).any(is_broken);

        // The first source that has an entry decides its position.
        let first_source = pieces.first().map(|piece| &piece.name);
        if in_first.is_some()
            && first_source.is_some()
            && first_source != self.pieces.first_source(part)
        {
            render.moves.extend(sequence_of(part));
        }
        if *part == Part::Rest {
            let is_users = |id: &Id| self.suppliers.of(id).iter().any(|source| !source.generated);
            let fields = entries.ids().filter(|id| matches!(id, Id::Field(_)));
            let ids = fields.filter(|id| !entries.agrees(&self.unchanged, id) && !is_users(id));
            render.changed_sources.push(ChangedSource {
                name: String::new(),
                ids: ids.cloned().collect(),
            });
        }
        let kept = (pieces.len() <= CROWD).then(|| entries.into_owned().into());
        render.parts.insert(part.clone(), kept);
    }

    /// Entries that include `id` as this render has it. `id` must not be an order.
    pub fn entries(&self, render: &PartialRender, id: &Id) -> Arc<Entries<'static>> {
        let Some((part, merged)) = Part::of(id).and_then(|part| render.parts.get_key_value(&part))
        else {
            return self.unchanged.clone();
        };
        merged.clone().unwrap_or_else(|| {
            let spec = self
                .pieces
                .merge(part, &render.changes.swaps(), &render.changes.renderer);
            Entries::of(&spec).into_owned().into()
        })
    }

    /// The names of the swaps that an entry needs: it would be different without any one of them.
    pub fn needed_swaps<'c>(&self, changes: &'c SourceChanges, id: &Id) -> HashSet<&'c str> {
        let Some(part) = Part::of(id) else {
            return HashSet::new();
        };
        let (pieces, renderer) = (
            Pieces::of(&self.full_render(changes).sources),
            &changes.renderer,
        );
        let merged = pieces.merge(&part, &[], renderer);
        let merged = Entries::of(&merged);
        let is_needed = |name: &&str| {
            let back = Swap::new(name, self.by_name.get(*name).map_or(&[], Vec::as_slice));
            pieces.relisted_by(&back, renderer).contains(id)
                || !Entries::of(&pieces.merge(&part, &[&back], renderer)).agrees(&merged, id)
        };
        let names = changes.swaps.iter().map(|swap| &*swap.name);
        names.filter(is_needed).collect()
    }

    /// Whether the entry differs from the unchanged render. For an order, whether it may differ.
    pub fn alters(&self, render: &PartialRender, id: &Id) -> bool {
        match id {
            Id::Order(sequence) => render.moves.contains(sequence),
            _ => !self.entries(render, id).agrees(&self.unchanged, id),
        }
    }
}

//! A cause is proven when undoing it gives the first side's bytes, and no other change does.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::Value;

use super::search::{Attribution, CauseSearch, UndoId};
use super::subsets;
use super::undo::Basis;
use crate::diagnosis::Confidence;
use common::json;
use common::words::some_of;
use mco::entries::{Entries, Id};
use mco::kind::ObjectRef;
use mco::render::DoubtKind;

/// The smallest sets of changes that each give the first side's version of one entry.
type Solutions = Vec<Vec<UndoId>>;

/// The limit for each step of a search among many changes. One test merges all sources that set the entry.
const MOST_TESTS: usize = 64;

/// The causes of every entry that has a solution, and one set of changes that solves all those entries.
pub fn prove(search: &CauseSearch) -> (Vec<Attribution>, Vec<UndoId>) {
    let solutions = search
        .changed
        .iter()
        .map(|id| solve(search, id))
        .collect_vec();
    let certain = certain(search, &solutions);
    let (mut attributions, mut undos) = (Vec::new(), certain.clone());
    let certain = Certain::new(search, certain);
    for (id, all) in search.changed.iter().zip(&solutions) {
        // Among several solutions, prefer those that other entries have proven.
        let mut preferred = all.clone();
        preferred.retain(|set| certain.includes(set));
        let sets = if preferred.is_empty() {
            all
        } else {
            &preferred
        };
        let Some(best) = sets.first() else { continue };
        undos.extend(best);
        let caveat = caveat(search, id, best, &certain);
        let needed = needed(search, sets);
        let is_needed = |undo: UndoId| needed.contains(object(search, undo));
        let alternatives = sets[1..].iter().flatten().filter(|undo| !is_needed(**undo));
        let field = |undo: &&UndoId| (object(search, **undo), &search.undo(**undo).blame.field);
        for undo in best.iter().chain(alternatives).unique_by(field) {
            let caveat = if is_needed(*undo) {
                caveat.clone()
            } else {
                Some(alternatives_caveat(search, *undo, sets))
            };
            attributions.push(Attribution {
                id: id.clone(),
                blame: search.undo(*undo).blame.clone(),
                confidence: match caveat {
                    None => Confidence::Proven,
                    Some(_) => Confidence::Likely,
                },
                caveat,
                undo: Some(*undo),
            });
        }
    }
    (attributions, undos.into_iter().unique().collect())
}

/// The changes that at least one entry needs, and their result together.
struct Certain {
    undos: HashSet<UndoId>,
    /// The entries that then still differ from the first side. None if a controller would refuse the inputs.
    wrong: Option<HashSet<Id>>,
    is_harmless: bool,
    /// The first side still has something that can only come from a user's source that is not in the input.
    a_source_is_missing: bool,
}

impl Certain {
    fn new(search: &CauseSearch, undos: Vec<UndoId>) -> Self {
        let is_generated = |id: &Id| search.suppliers(id).last().is_some_and(|it| it.generated);
        let wrong = search.full_render(&undos).map(|rendering| {
            HashSet::from_iter(Entries::of(&rendering.spec).differing(&search.entries[0]))
        });
        Self {
            is_harmless: search.is_harmless(&undos),
            a_source_is_missing: wrong
                .as_ref()
                .is_none_or(|wrong| !wrong.iter().all(is_generated)),
            wrong,
            undos: undos.into_iter().collect(),
        }
    }

    fn includes(&self, set: &[UndoId]) -> bool {
        set.iter().all(|undo| self.undos.contains(undo))
    }

    /// Whether `solution` still gives the first side's entry together with these.
    fn agrees_with(&self, search: &CauseSearch, id: &Id, solution: &[UndoId]) -> bool {
        if !self.is_harmless {
            return false;
        }
        if self.includes(solution) {
            return self.wrong.as_ref().is_some_and(|wrong| !wrong.contains(id));
        }
        let mut undos = search.affecting(id, search.known()).collect_vec();
        undos.retain(|undo| self.undos.contains(undo));
        undos.extend(solution);
        reproduces(search, id, &undos)
    }
}

fn object<'a>(search: &'a CauseSearch, undo: UndoId) -> &'a ObjectRef {
    &search.undo(undo).blame.object
}

/// Tries the candidates from evidence first, and guesses only if those fail.
fn solve(search: &CauseSearch, id: &Id) -> Solutions {
    if !search.is_rendered_right(id) {
        return Vec::new();
    }
    let suggested = search.affecting(id, search.suggested());
    let with_evidence = suggested.filter(|undo| search.undo(*undo).has_evidence());
    let mut sets = solve_with(search, id, with_evidence);
    let drops_generated_source = |set: &Vec<UndoId>| {
        set.iter()
            .any(|undo| search.undo(*undo).drops_generated_source())
    };
    if sets.iter().all(drops_generated_source) {
        let guessed = solve_with(search, id, search.affecting(id, search.all()));
        sets = if guessed.is_empty() { sets } else { guessed };
    }
    // If changing an input gives the same bytes as dropping its generated source, the input is the cause.
    if !sets.iter().all(drops_generated_source) {
        sets.retain(|set| !drops_generated_source(set));
    }
    sets
}

fn solve_with(search: &CauseSearch, id: &Id, undos: impl Iterator<Item = UndoId>) -> Solutions {
    let is_useful = |undo: &UndoId| {
        let has_evidence = search.undo(*undo).has_evidence();
        search
            .render(&[*undo])
            .is_some_and(|render| render.touches(id) && (has_evidence || !render.breaks_an_entry))
    };
    let undos = undos.filter(is_useful).collect_vec();
    let passes = |set: &[UndoId]| !set.is_empty() && reproduces(search, id, set);
    let sets = subsets::minimal(&undos, MOST_TESTS, passes);
    if !sets.is_empty() || undos.len() <= subsets::EXHAUSTIVE || matches!(id, Id::Order(_)) {
        return sets;
    }
    // Either very many are needed, or the one that is has to be found alone.
    let one_each = undos
        .iter()
        .copied()
        .unique_by(|undo| object(search, *undo));
    let one_each = one_each.collect_vec();
    let extra = sources_with_extra_values(search, id);
    let has_extra = |undo: &UndoId| extra.contains(object(search, *undo).name.as_str());
    let of_extra = one_each.iter().copied().filter(has_extra).collect_vec();
    let Some(enough) = [one_each, of_extra].into_iter().find(|set| passes(set)) else {
        return subsets::minimal(&undos, usize::MAX, passes);
    };
    let needed = search.needed_for(&enough, id);
    let (needed, open): (Vec<_>, Vec<_>) = enough.iter().partition(|undo| needed.contains(undo));
    let with_needed = |set: &[UndoId]| needed.iter().chain(set).copied().sorted().collect_vec();
    let sets = subsets::minimal(&open, usize::MAX, |set| passes(&with_needed(set)));
    sets.iter().map(|set| with_needed(set)).collect()
}

/// The names of the sources that give an entry a value that the first side's version does not have.
fn sources_with_extra_values<'a>(search: &'a CauseSearch, id: &Id) -> HashSet<&'a str> {
    let values = |entries: &Entries| -> HashSet<Value> {
        let leaves = entries.get(id).iter().flat_map(|raw| json::leaves("", raw));
        leaves.map(|(_, value)| value.clone()).collect()
    };
    let of_first = values(&search.entries[0]);
    let suppliers = search.suppliers(id).iter();
    let extra = suppliers.filter(|source| !values(&Entries::of(&source.spec)).is_subset(&of_first));
    extra.map(|source| source.name.as_str()).collect()
}

fn reproduces(search: &CauseSearch, id: &Id, undos: &[UndoId]) -> bool {
    search.gives_first(undos, id) && search.is_harmless(undos)
}

/// The objects that every solution changes.
fn needed<'a>(search: &'a CauseSearch, sets: &Solutions) -> HashSet<&'a ObjectRef> {
    let objects = |set: &Vec<UndoId>| set.iter().map(|undo| object(search, *undo)).collect();
    let common = sets.iter().map(objects).reduce(|a: HashSet<_>, b| &a & &b);
    common.unwrap_or_default()
}

/// The changes that at least one entry needs.
fn certain(search: &CauseSearch, solutions: &[Solutions]) -> Vec<UndoId> {
    let (mut certain, mut seen) = (Vec::new(), HashSet::new());
    // Entries with one solution come first. They may decide which change of an object the other entries need.
    for sets in solutions.iter().unique().sorted_by_key(|sets| sets.len()) {
        let is_covered = |set: &Vec<UndoId>| set.iter().all(|undo| seen.contains(undo));
        if !sets.iter().any(is_covered) {
            let needed = needed(search, sets);
            let first = sets.iter().take(1).flatten().copied();
            certain.extend(
                first.filter(|undo| needed.contains(object(search, *undo)) && seen.insert(*undo)),
            );
        }
    }
    certain
}

/// Why a solution is not a proof, if it is not.
fn caveat(search: &CauseSearch, id: &Id, solution: &[UndoId], certain: &Certain) -> Option<String> {
    let weakest = solution.iter().map(|undo| search.undo(*undo).basis).max()?;
    let render = search.render(solution)?;
    let is_on_first_side = matches!(id, Id::Order(_)) || !search.entries[0].get(id).is_empty();
    let mut doubts = render.doubts().iter();
    if let Some(doubt) = doubts.find(|it| it.why == DoubtKind::NotReproduced && it.reaches(id)) {
        Some(doubt.reason.clone())
    } else if weakest == Basis::Circular {
        Some("the input does not include the object for either side".into())
    } else if !certain.agrees_with(search, id, solution) {
        Some("undoing it together with the other causes gives different bytes".into())
    } else if weakest == Basis::Guess && certain.a_source_is_missing && is_on_first_side {
        Some("a MachineConfig that is not in the input could give the same bytes".into())
    } else {
        None
    }
}

fn alternatives_caveat(search: &CauseSearch, undo: UndoId, sets: &Solutions) -> String {
    let others = sets.iter().filter(|set| !set.contains(&undo)).flatten();
    let mut objects = others.map(|it| object(search, *it)).unique().collect_vec();
    objects.retain(|other| *other != object(search, undo));
    let names = objects.iter().map(ToString::to_string).collect_vec();
    format!("a change to {} gives the same bytes", some_of(&names, 3))
}

//! Proof by undoing: a cause is proven when taking it back gives the first side's bytes, and nothing else would.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;
use serde_json::Value;

use super::case::{Case, UndoId};
use super::trials::Trial;
use super::undo::Grounds;
use super::{Claim, subsets};
use crate::diagnosis::Confidence;
use common::json;
use mco::entries::{Entries, Id};
use mco::kind::ObjectRef;
use mco::render::Why;

/// The smallest sets of changes that each give the first side's version of one entry.
type Solutions = Vec<Vec<UndoId>>;

/// For each step of the search among many changes. One test merges all the sources that have a say in the entry.
const MOST_TESTS: usize = 64;

pub struct Proof {
    pub claims: Vec<Claim>,
    /// One way to undo every entry that has any.
    pub undos: Vec<UndoId>,
}

pub fn prove(case: &Case) -> Proof {
    let solutions = case.changed.iter().map(|id| solve(case, id)).collect_vec();
    let certain = certain(case, &solutions);
    let mut proof = Proof {
        claims: Vec::new(),
        undos: certain.clone(),
    };
    let certain = Certain::new(case, certain);
    for (id, all) in case.changed.iter().zip(&solutions) {
        // What other entries have proven settles a tie.
        let settled = all
            .iter()
            .filter(|set| certain.includes(set))
            .cloned()
            .collect_vec();
        let sets = if settled.is_empty() { all } else { &settled };
        let Some(best) = sets.first() else { continue };
        proof.undos.extend(best);
        let caveat = caveat(case, id, best, &certain);
        let needed = needed(case, sets);
        let is_needed = |undo: UndoId| needed.contains(object(case, undo));
        let alternatives = sets[1..].iter().flatten().filter(|undo| !is_needed(**undo));
        for undo in best
            .iter()
            .chain(alternatives)
            .unique_by(|undo| (object(case, **undo), &case.undo(**undo).blame.field))
        {
            let caveat = if is_needed(*undo) {
                caveat.clone()
            } else {
                Some(rivals(case, *undo, sets))
            };
            proof.claims.push(Claim {
                id: id.clone(),
                blame: case.undo(*undo).blame.clone(),
                confidence: if caveat.is_none() {
                    Confidence::Proven
                } else {
                    Confidence::Likely
                },
                caveat,
                undo: Some(*undo),
            });
        }
    }
    proof.undos = proof.undos.into_iter().unique().collect();
    proof
}

/// The changes that some entry cannot do without, and what they give together.
struct Certain {
    undos: HashSet<UndoId>,
    /// The entries that then still differ from the first side. Nothing if a controller would refuse the inputs.
    wrong: Option<HashSet<Id>>,
    /// Together they leave alone what the two sides agree on, or need not.
    is_harmless: bool,
    /// The first side still has something that only a user's source, not at hand, can account for.
    lacks_a_source: bool,
}

impl Certain {
    fn new(case: &Case, undos: Vec<UndoId>) -> Self {
        let is_from_templates = |id: &Id| {
            case.suppliers(id)
                .last()
                .is_some_and(|source| source.generated)
        };
        let wrong = case.whole(&undos).map(|rendering| {
            HashSet::from_iter(Entries::of(&rendering.spec).differing(&case.entries[0]))
        });
        Self {
            is_harmless: is_harmless(case, &undos),
            lacks_a_source: wrong
                .as_ref()
                .is_none_or(|wrong| !wrong.iter().all(is_from_templates)),
            wrong,
            undos: undos.into_iter().collect(),
        }
    }

    fn includes(&self, set: &[UndoId]) -> bool {
        set.iter().all(|undo| self.undos.contains(undo))
    }

    /// Whether `solution` still gives the first side's entry together with these.
    fn goes_with(&self, case: &Case, id: &Id, solution: &[UndoId]) -> bool {
        if self.includes(solution) {
            return self.is_harmless
                && self.wrong.as_ref().is_some_and(|wrong| !wrong.contains(id));
        }
        let bearing = case
            .bearing_on(id, case.known())
            .filter(|undo| self.undos.contains(undo));
        self.is_harmless
            && reproduces(
                case,
                id,
                &bearing.chain(solution.iter().copied()).collect_vec(),
            )
    }
}

fn object<'a>(case: &'a Case, undo: UndoId) -> &'a ObjectRef {
    &case.undo(undo).blame.object
}

/// Tries what the evidence calls for, and guesses only if that does not do.
fn solve(case: &Case, id: &Id) -> Solutions {
    if !case.is_rendered_right(id) {
        return Vec::new();
    }
    let evidenced = case
        .bearing_on(id, case.suggested())
        .filter(|undo| case.undo(*undo).grounds == Grounds::Evidence);
    let mut sets = solve_with(case, id, evidenced);
    let is_downstream = |set: &Vec<UndoId>| set.iter().any(|undo| case.undo(*undo).is_downstream());
    if sets.iter().all(is_downstream) {
        let guessed = solve_with(case, id, case.bearing_on(id, case.all()));
        sets = if guessed.is_empty() { sets } else { guessed };
    }
    // An input that gives the same bytes as dropping its source is that same change, told from further up.
    if !sets.iter().all(is_downstream) {
        sets.retain(|set| !is_downstream(set));
    }
    sets
}

fn solve_with(case: &Case, id: &Id, undos: impl Iterator<Item = UndoId>) -> Solutions {
    let bears = |undo: &UndoId| {
        let is_evidenced = case.undo(*undo).grounds == Grounds::Evidence;
        case.trial(&[*undo])
            .is_some_and(|trial| trial.touches(id) && (is_evidenced || !trial.spoils))
    };
    let undos = undos.filter(bears).collect_vec();
    let passes = |set: &[UndoId]| !set.is_empty() && reproduces(case, id, set);
    let sets = subsets::minimal(&undos, MOST_TESTS, passes);
    if !sets.is_empty() || undos.len() <= subsets::EXHAUSTIVE || matches!(id, Id::Order(_)) {
        return sets;
    }
    // Either very many are needed, or the one that is has to be found alone.
    let one_each = undos
        .iter()
        .copied()
        .unique_by(|undo| object(case, *undo))
        .collect_vec();
    let foreign = foreign_sources(case, id);
    let is_foreign = |undo: &UndoId| foreign.contains(object(case, *undo).name.as_str());
    let of_foreign = one_each.iter().copied().filter(is_foreign).collect_vec();
    let Some(enough) = [one_each, of_foreign].into_iter().find(|set| passes(set)) else {
        return subsets::minimal(&undos, usize::MAX, passes);
    };
    let needed = case.needed_for(&enough, id);
    let (needed, open): (Vec<_>, Vec<_>) = enough.iter().partition(|undo| needed.contains(undo));
    let with_needed = |set: &[UndoId]| needed.iter().chain(set).copied().sorted().collect_vec();
    let sets = subsets::minimal(&open, usize::MAX, |set| passes(&with_needed(set)));
    sets.iter().map(|set| with_needed(set)).collect()
}

/// The names of the sources that give an entry some value which the first side's version does not hold.
fn foreign_sources<'a>(case: &'a Case, id: &Id) -> HashSet<&'a str> {
    let values = |entries: &Entries| -> HashSet<Value> {
        let leaves = entries.get(id).iter().flat_map(|raw| json::leaves("", raw));
        leaves.map(|(_, value)| value.clone()).collect()
    };
    let of_first = values(&case.entries[0]);
    let suppliers = case.suppliers(id).iter();
    let foreign =
        suppliers.filter(|source| !values(&Entries::of(&source.spec)).is_subset(&of_first));
    foreign.map(|source| source.name.as_str()).collect()
}

fn reproduces(case: &Case, id: &Id, undos: &[UndoId]) -> bool {
    case.gives_first(undos, id) && is_harmless(case, undos)
}

/// A guess has to leave alone what the two sides agree on.
pub fn is_harmless(case: &Case, undos: &[UndoId]) -> bool {
    let spares = |trial: Rc<Trial>| !trial.spoils && !case.spoils_order(undos, &trial);
    undos
        .iter()
        .all(|undo| case.undo(*undo).grounds == Grounds::Evidence)
        || case.trial(undos).is_some_and(spares)
}

/// The objects that every solution changes.
fn needed<'a>(case: &'a Case, sets: &Solutions) -> HashSet<&'a ObjectRef> {
    let objects = |set: &Vec<UndoId>| set.iter().map(|undo| object(case, *undo)).collect();
    let common = sets.iter().map(objects).reduce(|a: HashSet<_>, b| &a & &b);
    common.unwrap_or_default()
}

/// The changes that some entry cannot do without.
fn certain(case: &Case, solutions: &[Solutions]) -> Vec<UndoId> {
    let (mut certain, mut seen) = (Vec::new(), HashSet::new());
    // An entry with one solution goes first, as it may settle which change of an object the others mean.
    for sets in solutions.iter().unique().sorted_by_key(|sets| sets.len()) {
        if !sets
            .iter()
            .any(|set| set.iter().all(|undo| seen.contains(undo)))
        {
            let needed = needed(case, sets);
            let first = sets.iter().take(1).flatten().copied();
            certain.extend(
                first.filter(|undo| needed.contains(object(case, *undo)) && seen.insert(*undo)),
            );
        }
    }
    certain
}

/// Why a solution is not a proof, if it is not.
fn caveat(case: &Case, id: &Id, solution: &[UndoId], certain: &Certain) -> Option<String> {
    let weakest = solution.iter().map(|undo| case.undo(*undo).grounds).max()?;
    let trial = case.trial(solution)?;
    let is_uncovered = matches!(id, Id::Order(_)) || !case.entries[0].get(id).is_empty();
    if let Some(doubt) = trial
        .doubts()
        .iter()
        .find(|doubt| doubt.why == Why::NotReproduced && doubt.reaches(id))
    {
        Some(doubt.reason.clone())
    } else if weakest == Grounds::Circular {
        Some("the object is not at hand on either side".into())
    } else if !certain.goes_with(case, id, solution) {
        Some("undoing it together with the other causes gives other bytes".into())
    } else if weakest == Grounds::Guess && certain.lacks_a_source && is_uncovered {
        Some("a source that is not at hand could hold the same bytes".into())
    } else {
        None
    }
}

fn rivals(case: &Case, undo: UndoId, sets: &Solutions) -> String {
    let others = sets
        .iter()
        .filter(|set| !set.contains(&undo))
        .flatten()
        .map(|other| object(case, *other));
    let names = others
        .filter(|other| *other != object(case, undo))
        .unique()
        .map(ObjectRef::to_string)
        .collect_vec();
    format!(
        "a change of {} gives the same bytes",
        common::words::some_of(&names, 3)
    )
}

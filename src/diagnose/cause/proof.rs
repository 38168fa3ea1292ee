//! Proof by undoing: a cause is proven when taking it back gives the first side's bytes, and nothing else would.

use itertools::Itertools;

use super::case::{Case, UndoId};
use super::undo::Grounds;
use super::{Claim, subsets};
use crate::diagnosis::Confidence;
use crate::mco::entries::Id;
use crate::mco::kind::ObjectRef;
use crate::mco::render::Why;

/// The smallest sets of changes that each give the first side's version of one entry.
type Solutions = Vec<Vec<UndoId>>;

pub struct Proof {
    pub claims: Vec<Claim>,
    /// One way to undo every entry that has any.
    pub undos: Vec<UndoId>,
}

pub fn prove(case: &Case) -> Proof {
    let solutions = case.changed.iter().map(|id| solve(case, id)).collect_vec();
    let certain = certain(case, &solutions);
    let lacks_a_source = lacks_a_source(case, &certain);
    let mut proof = Proof {
        claims: Vec::new(),
        undos: certain.clone(),
    };
    for (id, all) in case.changed.iter().zip(&solutions) {
        // What other entries have proven settles a tie.
        let settled = all
            .iter()
            .filter(|set| set.iter().all(|undo| certain.contains(undo)))
            .cloned()
            .collect_vec();
        let sets = if settled.is_empty() { all } else { &settled };
        let Some(best) = sets.first() else { continue };
        proof.undos = proof.undos.iter().chain(best).copied().unique().collect();
        let caveat = caveat(case, id, best, &certain, lacks_a_source);
        let alternatives = sets[1..]
            .iter()
            .flatten()
            .filter(|undo| !is_needed(case, **undo, sets));
        for undo in best
            .iter()
            .chain(alternatives)
            .unique_by(|undo| (object(case, **undo), &case.undo(**undo).blame.field))
        {
            let caveat = if is_needed(case, *undo, sets) {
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
    proof
}

fn object<'a>(case: &'a Case, undo: UndoId) -> &'a ObjectRef {
    &case.undo(undo).blame.object
}

/// Tries what the evidence calls for, and guesses only if that does not do.
fn solve(case: &Case, id: &Id) -> Solutions {
    if !case
        .trial(&[])
        .is_some_and(|baseline| baseline.entries.agrees(&case.entries[1], id))
    {
        return Vec::new();
    }
    let evidenced = case
        .suggested()
        .filter(|undo| case.undo(*undo).grounds == Grounds::Evidence);
    let mut sets = solve_with(case, id, evidenced);
    let is_downstream = |set: &Vec<UndoId>| set.iter().any(|undo| case.undo(*undo).is_downstream());
    if sets.iter().all(is_downstream) {
        let guessed = solve_with(case, id, case.all());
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
        case.trial(&[*undo]).is_some_and(|trial| trial.touches(id)) && is_harmless(case, &[*undo])
    };
    subsets::minimal(&undos.filter(bears).collect_vec(), |set| {
        !set.is_empty() && reproduces(case, id, set)
    })
}

fn reproduces(case: &Case, id: &Id, undos: &[UndoId]) -> bool {
    case.trial(undos)
        .is_some_and(|trial| !trial.wrong.contains(id))
        && is_harmless(case, undos)
}

/// A guess has to leave alone what the two sides agree on.
pub fn is_harmless(case: &Case, undos: &[UndoId]) -> bool {
    undos
        .iter()
        .all(|undo| case.undo(*undo).grounds == Grounds::Evidence)
        || case.trial(undos).is_some_and(|trial| !trial.spoils)
}

/// Whether every solution changes this one's object.
fn is_needed(case: &Case, undo: UndoId, sets: &Solutions) -> bool {
    sets.iter().all(|set| {
        set.iter()
            .any(|other| object(case, *other) == object(case, undo))
    })
}

/// The changes that some entry cannot do without.
fn certain(case: &Case, solutions: &[Solutions]) -> Vec<UndoId> {
    let mut certain: Vec<UndoId> = Vec::new();
    // An entry with one solution goes first, as it may settle which change of an object the others mean.
    for sets in solutions.iter().unique().sorted_by_key(|sets| sets.len()) {
        if !sets
            .iter()
            .any(|set| set.iter().all(|undo| certain.contains(undo)))
        {
            certain.extend(
                sets.iter()
                    .take(1)
                    .flatten()
                    .filter(|undo| is_needed(case, **undo, sets)),
            );
        }
    }
    certain.into_iter().unique().collect()
}

/// Whether the first side still has something after `undos` that only a user's source, not at hand, can account for.
fn lacks_a_source(case: &Case, undos: &[UndoId]) -> bool {
    let is_from_templates = |id: &Id| {
        case.suppliers(id)
            .last()
            .is_some_and(|source| source.generated)
    };
    case.trial(undos)
        .is_none_or(|trial| !trial.wrong.iter().all(is_from_templates))
}

/// Why a solution is not a proof, if it is not.
fn caveat(
    case: &Case,
    id: &Id,
    solution: &[UndoId],
    certain: &[UndoId],
    lacks_a_source: bool,
) -> Option<String> {
    let weakest = solution.iter().map(|undo| case.undo(*undo).grounds).max()?;
    let doubts = case.trial(solution)?.doubts.clone();
    let is_uncovered = matches!(id, Id::Order(_)) || !case.entries[0].get(id).is_empty();
    if let Some(doubt) = doubts
        .iter()
        .find(|doubt| doubt.why == Why::NotReproduced && doubt.reaches(id))
    {
        Some(doubt.reason.clone())
    } else if weakest == Grounds::Circular {
        Some("the object is not at hand on either side".into())
    } else if !reproduces(case, id, &[solution, certain].concat()) {
        Some("undoing it together with the other causes gives other bytes".into())
    } else if weakest == Grounds::Guess && lacks_a_source && is_uncovered {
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
        crate::words::some_of(&names, 3)
    )
}

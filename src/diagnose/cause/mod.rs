//! Follows each change up to the input that produced it, and proves it where it can.
//!
//! There is one idea: change the second side's inputs (`undo`), render (`bench`), and compare with the first side.
//! `proof` compares entries, `recover` compares names, and `suspects` takes what is left.

mod bench;
mod case;
mod compare;
mod contrast;
mod evidenced;
mod guesses;
mod half;
mod hosted;
mod install;
mod proof;
mod recover;
mod sources;
mod subsets;
mod suspects;
#[cfg(test)]
mod tests;
mod trials;
mod undo;
mod values;
mod wording;

use std::collections::HashSet;

use itertools::Itertools;

use bench::Bench;
pub use compare::{Chosen, compare, step};
pub use hosted::explain_versions;
pub use install::explain_install;
pub use recover::recover;
pub use sources::suppliers_of;
pub use subsets::shrink;
pub use undo::{Edit, Undo};

use crate::diagnosis::{Cause, Confidence, Mode, Pool, Suppliers};
use crate::diff::{self, Trust};
use case::{Case, UndoId};
use half::Half;
use mco::entries::Id;
use undo::{Blame, Grounds};

/// `blame` accounts for the change of one entry.
struct Claim {
    id: Id,
    blame: Blame,
    confidence: Confidence,
    /// Why it is not proven, where there is more to say than that it was not tried.
    caveat: Option<String>,
    undo: Option<UndoId>,
}

/// The changes that lead, as far as any were found, from the second side's render to the first's.
pub struct WayBack {
    pub bench: Bench,
    /// Those that give the first side's version of a changed entry.
    pub undos: Vec<Undo>,
    /// All that the first side's objects call for.
    pub evidenced: Vec<Undo>,
}

/// Fills in the pool's changes, and what supplies and causes them. `name` is the pool whose sources count.
fn explain(pool: &mut Pool, name: &str, first: &Half, second: &Half) -> WayBack {
    let trust = first.trust.max(second.trust);
    let compare = || {
        let comparison = diff::compare(first.spec, second.spec, trust, pool.sides);
        let ids = comparison.changes.iter().map(|change| change.id.clone());
        (ids.sorted().collect_vec(), comparison)
    };
    let bench_for = |focus| Bench::new(name, [first, second], focus);
    let ((changed, comparison), bench) = if pool.mode == Mode::Install {
        rayon::join(compare, || bench_for(None))
    } else {
        let (changed, comparison) = compare();
        let bench = bench_for(Some(&changed[..]));
        ((changed, comparison), bench)
    };
    let case = Case::new(pool.mode, [first, second], changed, &bench);

    let proof::Proof { mut claims, undos } = proof::prove(&case);
    let claimed: HashSet<_> = claims.iter().map(|claim| claim.id.clone()).collect();
    let inquiry = suspects::Inquiry::new(&case);
    for id in case.changed.iter().filter(|id| !claimed.contains(id)) {
        let suspects = inquiry.suspect(id);
        if suspects.is_empty() {
            pool.unexplained.push(id.to_string());
        }
        claims.extend(suspects);
    }
    if trust == Trust::Altered {
        claims
            .iter_mut()
            .for_each(|claim| claim.doubt("a config was edited or redacted by another tool"));
    }
    pool.suppliers = suppliers(&case, &claims);
    pool.causes = causes(&case, &claims);
    (pool.changes, pool.uncompared) = (comparison.changes, comparison.uncompared);
    let undos = undos.iter().map(|undo| case.undo(*undo).clone()).collect();
    let suggested = case.suggested().map(|undo| case.undo(undo));
    let evidenced = suggested
        .filter(|undo| undo.grounds == Grounds::Evidence)
        .cloned()
        .collect();
    WayBack {
        bench,
        undos,
        evidenced,
    }
}

impl Claim {
    fn doubt(&mut self, caveat: &str) {
        if self.confidence == Confidence::Proven {
            (self.confidence, self.caveat) = (Confidence::Likely, Some(caveat.into()));
        }
    }
}

/// The first side's sources are mostly not at hand. They are taken to be the second's, changed as the causes say.
fn suppliers(case: &Case, claims: &[Claim]) -> Vec<Suppliers> {
    let certain = claims.iter().filter_map(|claim| {
        claim.undo.filter(|undo| {
            claim.confidence == Confidence::Proven || case.undo(*undo).grounds == Grounds::Evidence
        })
    });
    let first = case.whole(&certain.unique().collect_vec());
    let first = sources::Suppliers::among(first.as_ref().map_or(&[], |first| &first.sources));
    let row = |id: &Id| Suppliers {
        id: id.to_string(),
        bootstrap: match case.entries[0].get(id) {
            [] => Vec::new(),
            _ => first.names(id),
        },
        cluster: case
            .suppliers(id)
            .iter()
            .map(|source| source.name.clone())
            .collect(),
    };
    case.changed
        .iter()
        .map(row)
        .filter(|row| !row.bootstrap.is_empty() || !row.cluster.is_empty())
        .collect()
}

/// One cause for each object, field and confidence, the proven and the far-reaching first.
fn causes(case: &Case, claims: &[Claim]) -> Vec<Cause> {
    let groups = claims
        .iter()
        .into_group_map_by(|claim| (&claim.blame.object, &claim.blame.field, claim.confidence));
    let mut causes = Vec::new();
    for group in groups.into_values() {
        let (claim, blame) = (group[0], &group[0].blame);
        causes.push(Cause {
            object: blame.object.clone(),
            about: wording::about(blame),
            standing: blame.standing,
            values: blame.values.clone(),
            field: blame.field.clone(),
            confidence: claim.confidence,
            summary: wording::summary(case, claim),
            through: group
                .iter()
                .filter_map(|claim| through(case, claim))
                .unique()
                .collect(),
            explains: group
                .iter()
                .map(|claim| claim.id.to_string())
                .unique()
                .collect(),
            remedy: wording::remedy(case, blame),
        });
    }
    causes.sort_by_cached_key(|cause| {
        (
            cause.confidence,
            std::cmp::Reverse(cause.explains.len()),
            cause.object.clone(),
            cause.field.clone(),
        )
    });
    causes
}

/// The source by which a claim's object reaches its entry.
fn through(case: &Case, claim: &Claim) -> Option<String> {
    if claim.blame.object.kind == mco::kind::Kind::MACHINE_CONFIG {
        return Some(claim.blame.object.name.clone());
    }
    let trial = claim.undo.and_then(|undo| case.trial(&[undo]));
    let altered = trial
        .iter()
        .flat_map(|trial| &trial.altered)
        .rfind(|alteration| alteration.ids.contains(&claim.id) && !alteration.source.is_empty());
    let generated = || {
        case.suppliers(&claim.id)
            .iter()
            .rfind(|source| source.generated)
            .map(|source| source.name.clone())
    };
    altered
        .map(|alteration| alteration.source.clone())
        .or_else(generated)
}

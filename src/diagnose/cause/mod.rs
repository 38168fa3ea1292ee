//! Follows each change up to the source and the input that produced it, and proves it where it can.
//!
//! The second side is the one whose sources are at hand. A proof edits those sources, or puts the first side's
//! input values back, and gets the first side's bytes. Whatever has no proof is left to `guess`.

mod blame;
mod compare;
mod edit;
mod guess;
mod hosted;
mod inputs;
mod install;
mod proof;
mod recover;
mod remedy;
mod rules;
mod settings;
mod sources;
mod subsets;
mod swap;
#[cfg(test)]
mod tests;
mod values;

use serde_json::Value;

pub use edit::{Edit, edits};
pub use swap::Swap;
pub use values::value_swaps;

use crate::diagnosis::{Cause, Confidence, Labels, Pool, Suppliers};
use crate::diff::{self, Trust};
use crate::mco::entries::{Entries, Id};
use crate::mco::merge::Source;
use crate::mco::view::View;
use blame::{Blame, Difference};
pub use compare::{Chosen, compare, step};
pub use hosted::explain_versions;
use inputs::Inputs;
pub use install::explain_install;
pub use recover::recover;
pub use sources::suppliers_of;
use sources::{Render, supplies};

/// One side of a comparison.
pub struct Half<'a> {
    pub spec: &'a Value,
    pub inputs: Inputs<'a>,
    pub trust: Trust,
}

/// All that is known about one comparison.
struct Case<'a> {
    halves: [&'a Half<'a>; 2],
    entries: [Entries; 2],
    labels: Labels,
    render: &'a Render,
    /// What each of `render`'s sources holds.
    source_entries: Vec<Entries>,
    edits: Vec<Edit>,
    differences: Vec<Difference>,
}

/// One changed entry.
struct Changed {
    id: Id,
    /// The changed lines of each side.
    lines: [String; 2],
    on_both_sides: bool,
}

/// `blame` accounts for the change at index `change`.
struct Claim {
    change: usize,
    blame: Blame,
    confidence: Confidence,
}

impl Case<'_> {
    /// The second side's sources that supply `id`, in the order of merging.
    fn suppliers(&self, id: &Id) -> Vec<(&Source, &Entries)> {
        let sources = self.render.sources.iter().zip(&self.source_entries);
        sources
            .filter(|(_, entries)| !matches!(id, Id::Order(_)) && supplies(entries, id))
            .collect()
    }

    /// Whether an input can reach `id`: only through the operator's templates, and not where a user overrides them.
    fn is_generated(&self, id: &Id) -> bool {
        let suppliers = self.suppliers(id);
        matches!(id, Id::Field(name) if name == "kernelArguments")
            || suppliers.last().is_none_or(|(source, _)| source.generated)
    }
}

/// Fills in the pool's changes, and what supplies and causes them.
pub fn explain(pool: &mut Pool, first: &Half, second: &Half, render: &Render) {
    let comparison = diff::compare(
        first.spec,
        second.spec,
        first.trust.max(second.trust),
        pool.sides,
    );
    let case = Case {
        halves: [first, second],
        entries: [Entries::of(first.spec), Entries::of(second.spec)],
        labels: pool.sides,
        render,
        source_entries: render
            .sources
            .iter()
            .map(|source| Entries::of(&source.spec))
            .collect(),
        edits: edits(&first.inputs, &second.inputs, render),
        differences: [
            values::differences(first, second, pool.sides),
            settings::differences(&first.inputs, &second.inputs, pool.sides),
        ]
        .concat(),
    };
    let changes: Vec<_> = comparison
        .changes
        .iter()
        .map(|change| changed(&case, &change.id))
        .collect();
    let mut claims = proof::prove(&case, &changes);
    guess::guess(&case, &changes, &mut claims);
    // Bytes that were edited or redacted by others prove nothing.
    if first.trust.max(second.trust) == Trust::Altered {
        claims
            .iter_mut()
            .for_each(|claim| claim.confidence = Confidence::Likely);
    }
    pool.unexplained = (0..changes.len())
        .filter(|at| claims.iter().all(|claim| claim.change != *at))
        .map(|at| changes[at].id.to_string())
        .collect();
    pool.suppliers = suppliers(&case, &changes, &claims);
    pool.causes = causes(&case, &changes, &claims, pool);
    (pool.changes, pool.uncompared) = (comparison.changes, comparison.uncompared);
}

fn changed(case: &Case, id: &Id) -> Changed {
    let [a, b] = case
        .entries
        .each_ref()
        .map(|entries| View::of(id, entries.get(id)).text());
    let runs = diff::changed_lines(&a, &b);
    let lines = [0, 1].map(|side| {
        runs.iter()
            .flat_map(|run| &run[side])
            .map(|line| format!("{}\n", line.trim_end_matches('\n')))
            .collect()
    });
    Changed {
        id: id.clone(),
        lines,
        on_both_sides: case
            .entries
            .iter()
            .all(|entries| !entries.get(id).is_empty()),
    }
}

/// The first side's sources are mostly not at hand. They are taken to be the second's, edited as the causes say.
fn suppliers(case: &Case, changes: &[Changed], claims: &[Claim]) -> Vec<Suppliers> {
    let blamed = |edit: &&Edit| {
        let mut certain = claims
            .iter()
            .filter(|claim| edit.evidenced || claim.confidence == Confidence::Proven);
        certain.any(|claim| claim.blame.source.as_deref() == Some(edit.name()))
    };
    let mut sources = Edit::apply(
        &case.edits.iter().filter(blamed).collect::<Vec<_>>(),
        &case.render.sources,
    );
    case.render.renderer.sort(&mut sources);
    let first: Vec<_> = sources
        .into_iter()
        .map(|source| (source, Entries::of(&source.spec)))
        .collect();
    let row = |change: &Changed| {
        let supplying = first.iter().filter(|(_, entries)| {
            !case.entries[0].get(&change.id).is_empty() && supplies(entries, &change.id)
        });
        Suppliers {
            id: change.id.to_string(),
            bootstrap: supplying.map(|(source, _)| source.name.clone()).collect(),
            cluster: case
                .suppliers(&change.id)
                .iter()
                .map(|(source, _)| source.name.clone())
                .collect(),
        }
    };
    changes
        .iter()
        .map(row)
        .filter(|row| !row.bootstrap.is_empty() || !row.cluster.is_empty())
        .collect()
}

/// One cause for each object, field and confidence, the proven and the far-reaching first.
fn causes(case: &Case, changes: &[Changed], claims: &[Claim], pool: &Pool) -> Vec<Cause> {
    let mut causes: Vec<Cause> = Vec::new();
    for Claim {
        change,
        blame,
        confidence,
    } in claims
    {
        let same = |cause: &Cause| {
            (&cause.object.to_string(), &cause.field, cause.confidence)
                == (&blame.object, &blame.field, *confidence)
        };
        let at = causes.iter().position(same).unwrap_or_else(|| {
            causes.push(Cause {
                object: {
                    let (kind, name) = blame.object.split_once('/').unwrap_or_default();
                    crate::diagnosis::ObjectRef::new(
                        crate::mco::kind::Kind::find("", kind)
                            .unwrap_or(crate::mco::kind::Kind::MACHINE_CONFIG),
                        name,
                    )
                },
                about: "",
                standing: crate::diagnosis::Standing::Differs,
                values: [None, None],
                field: blame.field.clone(),
                confidence: *confidence,
                summary: blame.summary.clone(),
                through: Vec::new(),
                explains: Vec::new(),
                remedy: remedy::of(blame, *confidence, pool),
            });
            causes.len() - 1
        });
        let (cause, id) = (&mut causes[at], &changes[*change].id);
        let source = blame.source.clone().or_else(|| {
            case.suppliers(id)
                .iter()
                .rfind(|(source, _)| source.generated)
                .map(|(source, _)| source.name.clone())
        });
        cause
            .through
            .extend(source.filter(|source| !cause.through.contains(source)));
        cause
            .explains
            .extend(Some(id.to_string()).filter(|id| !cause.explains.contains(id)));
    }
    causes.sort_by_key(|cause| (cause.confidence, std::cmp::Reverse(cause.explains.len())));
    causes
}

//! Likely causes, for the changes that no proof accounts for. Stronger grounds are tried first.

use super::blame::{Blame, How};
use super::edit::{Edit, without_uid};
use super::{Case, Changed, Claim, proof, rules};
use crate::diagnosis::Confidence;
use crate::mco::entries::{Entries, Id};
use crate::mco::kind::Kind;
use crate::mco::view::View;

pub fn guess(case: &Case, changes: &[Changed], claims: &mut Vec<Claim>) {
    type Grounds = fn(&Case, &Changed, &[Claim]) -> Vec<Blame>;
    let grounds: [Grounds; 5] = [
        known_to_differ,
        suspected,
        same_input_again,
        never_generated,
        supplier,
    ];
    for ground in grounds {
        for (at, change) in changes.iter().enumerate() {
            if claims.iter().all(|claim| claim.change != at) {
                let blames = ground(case, change, claims);
                claims.extend(blames.into_iter().map(|blame| Claim {
                    change: at,
                    blame,
                    confidence: Confidence::Likely,
                }));
            }
        }
    }
}

/// The inputs that reach a change, one field of each object.
fn traced(case: &Case, change: &Changed, known: bool) -> Vec<Blame> {
    let candidates = case.differences.iter().filter(|difference| {
        difference.blame.how.is_known() == known && case.is_generated(&change.id)
    });
    let mut blames: Vec<Blame> = Vec::new();
    for difference in candidates.filter(|difference| rules::reaches(difference, change)) {
        if blames
            .iter()
            .all(|blame| blame.object != difference.blame.object)
        {
            blames.push(difference.blame.clone());
        }
    }
    blames
}

/// Sources and inputs that differ for certain and bear on the change.
fn known_to_differ(case: &Case, change: &Changed, _: &[Claim]) -> Vec<Blame> {
    let merged = |edits: &[&Edit]| {
        Entries::of(
            &case
                .render
                .renderer
                .render(&Edit::apply(edits, &case.render.sources)),
        )
    };
    let baseline = merged(&[]);
    let bears = |edit: &&Edit| {
        let touches = proof::touched_by(case, edit)
            .iter()
            .any(|entries| crate::diagnose::cause::sources::supplies(entries, &change.id));
        edit.evidenced && touches && !merged(&[edit]).agrees(&baseline, &change.id)
    };
    let inputs = traced(case, change, true);
    // A generated source that differs says less than the input that it was generated from.
    let says_more = |blame: &Blame| {
        inputs.is_empty()
            || blame.kind() != Kind::MACHINE_CONFIG.name
            || case
                .render
                .sources
                .iter()
                .all(|source| !source.generated || Some(&source.name) != blame.source.as_ref())
    };
    let sources = case
        .edits
        .iter()
        .filter(bears)
        .flat_map(|edit| proof::upstream_of(case, edit, change))
        .filter(says_more);
    let mut blames: Vec<_> = sources
        .filter(|blame| inputs.iter().all(|input| input.object != blame.object))
        .collect();
    blames.extend(inputs);
    blames
}

/// Inputs that reach the change, and that one side ignored or that cannot be compared.
fn suspected(case: &Case, change: &Changed, _: &[Claim]) -> Vec<Blame> {
    traced(case, change, false)
}

/// A controller that has one new setting to write rewrites all its files.
fn same_input_again(case: &Case, change: &Changed, claims: &[Claim]) -> Vec<Blame> {
    let blamed = |blame: &Blame| {
        claims
            .iter()
            .any(|claim| (&claim.blame.object, &claim.blame.field) == (&blame.object, &blame.field))
    };
    let feeding = case.differences.iter().filter(|difference| {
        case.is_generated(&change.id)
            && blamed(&difference.blame)
            && rules::feeds(difference, change)
    });
    feeding.map(|difference| difference.blame.clone()).collect()
}

/// A generated source that the first side merged and the second does not have at all.
fn never_generated(case: &Case, change: &Changed, _: &[Claim]) -> Vec<Blame> {
    let first = &case.halves[0].inputs;
    let absent = |name: &&&str| {
        let ours = name.split('-').any(|part| part == first.pool)
            && first
                .named(Kind::MACHINE_CONFIG, name)
                .is_none_or(|source| {
                    !source
                        .annotation("generated-by-controller-version")
                        .is_empty()
                });
        ours && case.render.exact
            && case
                .render
                .sources
                .iter()
                .all(|source| without_uid(&source.name) != without_uid(name))
    };
    let blame = |name: &&str| {
        Blame::new(
            format!("MachineConfig/{name}"),
            None,
            How::OnlyFirst,
            case.labels,
            None,
        )
    };
    first
        .merged
        .iter()
        .filter(absent)
        .filter(|_| case.is_generated(&change.id))
        .map(blame)
        .collect()
}

/// With nothing better, the source that supplies the changed lines.
fn supplier(case: &Case, change: &Changed, _: &[Claim]) -> Vec<Blame> {
    let [first, second] = case.halves.map(|half| &half.inputs);
    let compared = [first, second]
        .iter()
        .all(|side| side.all(Kind::CONTROLLER_CONFIG).next().is_some());
    let blame = |name: &str, generated: bool| {
        let how = if generated && compared {
            How::Templates
        } else {
            How::Uncompared
        };
        Blame {
            source: Some(name.to_owned()),
            ..Blame::new(
                format!("MachineConfig/{name}"),
                None,
                how,
                case.labels,
                None,
            )
        }
    };
    let mut suppliers = case.suppliers(&change.id);
    if suppliers.is_empty() {
        // Only the first side has it, and none of that side's manifests supplies it.
        let from_templates = compared
            && case.entries[1].get(&change.id).is_empty()
            && !matches!(change.id, Id::Order(_));
        return Vec::from_iter(from_templates.then(|| blame(&format!("00-{}", first.pool), true)));
    }
    if matches!(change.id, Id::Field(_) | Id::User(_)) {
        // Many sources add to these.
        let added: Vec<_> = change.lines[1].lines().collect();
        suppliers.retain(|(_, entries)| {
            View::of(&change.id, entries.get(&change.id))
                .text()
                .lines()
                .any(|line| added.contains(&line))
        });
    }
    let cleared = |name: &str| {
        first.sources().any(|source| source.name() == name)
            && case.edits.iter().all(|edit| edit.name() != name)
    };
    let suspect = suppliers
        .iter()
        .rfind(|(source, _)| !cleared(&source.name))
        .filter(|(source, _)| !source.generated || case.is_generated(&change.id));
    Vec::from_iter(suspect.map(|(source, _)| blame(&source.name, source.generated)))
}

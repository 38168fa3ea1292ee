//! Likely causes, for the entries that no proof accounts for. Stronger grounds are tried first.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::bench::distance;
use super::case::{Case, UndoId};
use super::evidenced::without_uid;
use super::half::Half;
use super::undo::{Blame, Edit, Grounds};
use super::{Claim, proof};
use crate::diagnosis::{Confidence, Mode, Standing};
use crate::diff;
use common::json::Json;
use mco::api::Resource;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::render::inputs::controller_config;
use mco::render::values::Values;
use mco::render::{Input, Why, places, pools};
use mco::view::View;

/// A case, and what is worked out once for all its entries.
pub struct Inquiry<'a> {
    case: &'a Case<'a>,
    /// The second side's template values, if the first side's are unknown.
    values: OnceCell<Option<Values>>,
    written_in_between: OnceCell<Vec<&'a ObjectRef>>,
    never_generated: OnceCell<Vec<&'a String>>,
    /// The names of the objects that are known to differ.
    differing: OnceCell<HashSet<&'a str>>,
    /// Both sides have their ControllerConfig.
    has_inputs: bool,
}

impl<'a> Inquiry<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        let has_inputs = |half: &&Half| half.objects.only(Kind::CONTROLLER_CONFIG).is_some();
        Self {
            case,
            values: OnceCell::new(),
            written_in_between: OnceCell::new(),
            never_generated: OnceCell::new(),
            differing: OnceCell::new(),
            has_inputs: case.halves.iter().all(has_inputs),
        }
    }

    pub fn suspect(&self, id: &Id) -> Vec<Claim> {
        let case = self.case;
        let grounds: [&dyn Fn() -> Vec<Claim>; 9] = [
            &|| known_to_differ(case, id),
            &|| upgraded(case, id),
            &|| moved(case, id),
            &|| moved_together(case, id),
            &|| comes_closer(case, id),
            &|| value_in_the_lines(self, id),
            &|| written_in_between(self, id),
            &|| never_generated(self, id),
            &|| supplier(self, id),
        ];
        let mut found = grounds.iter().map(|grounds| grounds());
        found.find(|claims| !claims.is_empty()).unwrap_or_default()
    }
}

fn likely(id: &Id, blame: Blame) -> Claim {
    Claim {
        id: id.clone(),
        blame,
        confidence: Confidence::Likely,
        caveat: None,
        undo: None,
    }
}

fn likely_undo(case: &Case, id: &Id, undo: UndoId) -> Claim {
    let trial = case.trial(&[undo]);
    let doubts = trial.iter().flat_map(|trial| trial.doubts());
    let caveat = match doubts
        .filter(|doubt| doubt.why >= Why::NotReproduced)
        .max_by_key(|doubt| doubt.why)
    {
        Some(doubt) => doubt.reason.clone(),
        None => "undoing it does not give the very same bytes".into(),
    };
    Claim {
        caveat: Some(caveat),
        undo: Some(undo),
        ..likely(id, case.undo(undo).blame.clone())
    }
}

/// The changed lines of each side.
fn changed_lines(case: &Case, id: &Id) -> [String; 2] {
    let [a, b] = case
        .entries
        .each_ref()
        .map(|entries| View::of(id, entries.get(id)).text());
    let runs = diff::changed_lines(&a, &b);
    [0, 1].map(|side| {
        runs.iter()
            .flat_map(|run| &run[side])
            .map(|line| line.trim_end_matches('\n'))
            .join("\n")
    })
}

/// Objects that differ for certain, and that change the entry or might.
fn known_to_differ(case: &Case, id: &Id) -> Vec<Claim> {
    if case.trial(&[]).is_none() {
        return Vec::new();
    }
    let bears = |undo: &UndoId| {
        let trial = case.trial(&[*undo]);
        let alters = trial
            .as_ref()
            .is_some_and(|trial| case.trials.alters(trial, id));
        let is_unknown = trial.is_none_or(|trial| {
            case.trials.sources.is_empty()
                || trial
                    .doubts()
                    .iter()
                    .any(|doubt| doubt.why >= Why::NotReproduced)
        });
        alters || (is_unknown && case.is_generated(id) && may_reach(case, *undo, id))
    };
    let (downstream, upstream): (Vec<_>, Vec<_>) = case
        .bearing_on(id, case.suggested())
        .filter(bears)
        .partition(|undo| case.undo(*undo).is_downstream());
    let undos = if upstream.is_empty() {
        downstream
    } else {
        upstream
    };
    undos
        .into_iter()
        .unique_by(|undo| &case.undo(*undo).blame.object)
        .map(|undo| likely_undo(case, id, undo))
        .collect()
}

/// Whether a change that cannot be rendered could be behind the entry.
fn may_reach(case: &Case, undo: UndoId, id: &Id) -> bool {
    let undo = case.undo(undo);
    let Some(input) = Input::find(undo.blame.object.kind).filter(|input| input.can_change(id))
    else {
        return false;
    };
    if input.supplies.is_none() {
        return true;
    }
    // Templates could hold a value anywhere, so it has to show in the changed lines, or be one that they branch on.
    let lines = changed_lines(case, id);
    let shows = |side: usize, value: &str| {
        value.len() > 3
            && places(&lines[side], value).count() > places(&lines[1 - side], value).count()
    };
    let theirs = undo
        .edits
        .iter()
        .any(|edit| matches!(edit, Edit::Set(_, _, value) if shows(0, value.trim_end())));
    let ours = undo.blame.values[1]
        .as_deref()
        .is_some_and(|value| shows(1, value));
    let branches = match input.kind {
        Kind::NETWORK => true,
        Kind::PROXY => lines.concat().to_lowercase().contains("proxy"),
        _ => false,
    };
    theirs || ours || branches
}

/// Another release has other templates and images.
fn upgraded(case: &Case, id: &Id) -> Vec<Claim> {
    let differing = |[a, b]: [&str; 2]| {
        (a != b && !a.is_empty() && !b.is_empty()).then(|| [a, b].map(|text| Some(text.to_owned())))
    };
    let values = differing(case.halves.map(|half| half.version))
        .or_else(|| differing(case.halves.map(|half| half.build)));
    let Some(values) = values.filter(|_| case.mode != Mode::Install && case.is_generated(id))
    else {
        return Vec::new();
    };
    vec![likely(
        id,
        Blame {
            values,
            ..Blame::whole(
                ObjectRef::new(Kind::CLUSTER_VERSION, "version"),
                Standing::Upgraded,
            )
        },
    )]
}

/// The sources without whose entries the two orders agree.
fn moved(case: &Case, id: &Id) -> Vec<Claim> {
    let Id::Order(sequence) = id else {
        return Vec::new();
    };
    let [a, b] = &case.entries;
    let orders = [a.order(b, *sequence), b.order(a, *sequence)];
    // A source that has neither of the first two entries out of place cannot account for them.
    let parting = orders[0].iter().zip(&orders[1]).find(|(a, b)| a != b);
    let has_moved = |source: &&Arc<Source>| {
        let own = Entries::of(&source.spec);
        let is_others = |id: &&&Id| own.get(id).is_empty();
        let [a, b] = orders
            .each_ref()
            .map(|order| order.iter().filter(is_others));
        parting.is_none_or(|(a, b)| !is_others(&a) || !is_others(&b)) && a.eq(b)
    };
    let mut movers = case.trials.sources.iter().filter(has_moved).collect_vec();
    // Where two swapped places either could be said to have moved, and only a user's has a name that can change.
    if movers.iter().any(|source| !source.generated) {
        movers.retain(|source| !source.generated);
    }
    movers
        .into_iter()
        .map(|source| likely(id, Blame::source(&source.name, Standing::Reordered)))
        .collect()
}

/// Where no one source accounts for an order, those that differ and have a say in it.
fn moved_together(case: &Case, id: &Id) -> Vec<Claim> {
    if !matches!(id, Id::Order(_)) {
        return Vec::new();
    }
    let has_a_say = |undo: &UndoId| case.trial(&[*undo]).is_some_and(|trial| trial.touches(id));
    let undos = case.suggested().filter(has_a_say);
    undos.map(|undo| likely_undo(case, id, undo)).collect()
}

/// The guess about an input that brings the entry closest to the first side's.
fn comes_closer(case: &Case, id: &Id) -> Vec<Claim> {
    if !case.is_generated(id) || matches!(id, Id::Order(_)) {
        return Vec::new();
    }
    let is_input = |undo: &UndoId| {
        case.undo(*undo).grounds != Grounds::Evidence
            && case.undo(*undo).blame.object.kind != Kind::MACHINE_CONFIG
    };
    let gap = |undos: &[UndoId]| {
        case.trial(undos).map_or(usize::MAX, |trial| {
            distance(id, &case.trials.entries(&trial, id), &case.entries[0])
        })
    };
    let bears = |undo: &UndoId| {
        case.trial(&[*undo]).is_some_and(|trial| trial.touches(id))
            && proof::is_harmless(case, &[*undo])
    };
    let closest = case
        .bearing_on(id, case.all())
        .filter(is_input)
        .filter(bears)
        .min_by_key(|undo| gap(&[*undo]));
    let claim = closest
        .filter(|undo| gap(&[*undo]) < gap(&[]))
        .map(|undo| likely_undo(case, id, undo));
    // The guess was not right, so its value is not the first side's.
    let unsure = |mut claim: Claim| {
        claim.blame.values[0] = None;
        claim
    };
    Vec::from_iter(claim.map(unsure))
}

/// A template value of the second side that stands just where a changed line differs from its twin.
fn value_in_the_lines(inquiry: &Inquiry, id: &Id) -> Vec<Claim> {
    let case = inquiry.case;
    let values = inquiry.values.get_or_init(|| {
        let first = Values::of(&case.halves[0].objects);
        first
            .copied
            .is_empty()
            .then(|| Values::of(&case.bench.start()))
    });
    let Some(values) = values.as_ref().filter(|_| case.is_generated(id)) else {
        return Vec::new();
    };
    let [theirs, ours] = changed_lines(case, id);
    let twin_value = |value: &str| {
        ours.lines().take(50).find_map(|line| {
            let (before, after) = places(line, value)
                .next()
                .map(|at| (&line[..at], &line[at + value.len()..]))?;
            let twins = theirs
                .lines()
                .take(50)
                .filter(|other| !other.contains(value));
            twins
                .into_iter()
                .find_map(|other| other.strip_prefix(before)?.strip_suffix(after))
        })
    };
    let stated = values
        .upstream
        .values()
        .chain(values.copied.values())
        .unique_by(|supplied| &supplied.path);
    let words = stated.filter(|supplied| {
        supplied.value.len() >= 6 && controller_config::file_of(&supplied.path).is_none()
    });
    let blames = words.filter_map(|supplied| {
        Some(Blame {
            object: supplied.object.clone(),
            field: Some(supplied.field.shown()),
            standing: Standing::Uncompared,
            values: [
                Some(twin_value(&supplied.value)?.to_owned()),
                Some(supplied.value.clone()),
            ],
        })
    });
    blames
        .unique_by(|blame| blame.object.clone())
        .map(|blame| likely(id, blame))
        .collect()
}

/// Inputs that feed the entry, and that were written between the two renders.
fn written_in_between(inquiry: &Inquiry, id: &Id) -> Vec<Claim> {
    let case = inquiry.case;
    let [from, to] = case.halves.map(|half| half.created);
    let is_between = |time: &str| !from.is_empty() && from < time && time <= to;
    let was_written = |object: &Value| {
        object
            .managed_fields()
            .iter()
            .any(|write| is_between(write.text("time")))
    };
    let feeds = |kind: Kind| {
        Input::find(kind).is_some_and(|input| input.supplies.is_none() && input.can_change(id))
    };
    let written = inquiry.written_in_between.get_or_init(|| {
        let objects = case.bench.today.iter();
        let inputs = objects.filter(|(reference, _)| reference.kind != Kind::MACHINE_CONFIG);
        let written = inputs.filter(|(_, object)| was_written(object));
        written.map(|(reference, _)| reference).collect()
    });
    written
        .iter()
        .filter(|reference| feeds(reference.kind) && case.is_generated(id))
        .map(|reference| likely(id, Blame::whole((*reference).clone(), Standing::Uncompared)))
        .collect()
}

/// A generated source that the first side merged and the second does not have at all.
fn never_generated(inquiry: &Inquiry, id: &Id) -> Vec<Claim> {
    let case = inquiry.case;
    let sources = &case.trials.sources;
    if sources.is_empty() || !case.is_rendered_right(id) || !case.is_generated(id) {
        return Vec::new();
    }
    let first = case.halves[0];
    let absent = inquiry.never_generated.get_or_init(|| {
        let present: HashSet<_> = sources
            .iter()
            .map(|source| without_uid(&source.name))
            .collect();
        let is_absent = |name: &&String| {
            let is_the_pools = name.split('-').any(|part| part == case.bench.pool);
            let is_generated = first
                .objects
                .named(Kind::MACHINE_CONFIG, name)
                .is_none_or(pools::is_generated);
            is_the_pools && is_generated && !present.contains(&without_uid(name))
        };
        first.merged.iter().filter(is_absent).collect()
    });
    absent
        .iter()
        .map(|name| likely(id, Blame::source(name, Standing::OnlyFirst)))
        .collect()
}

/// With nothing better, the source that supplies the changed lines.
fn supplier(inquiry: &Inquiry, id: &Id) -> Vec<Claim> {
    let case = inquiry.case;
    // Only two renders of one install must have had the same templates.
    let templates_differ = inquiry.has_inputs && case.mode == Mode::Install;
    let mut suppliers = case.suppliers(id).to_vec();
    if suppliers.is_empty() {
        let is_first_only = case.entries[1].get(id).is_empty() && !matches!(id, Id::Order(_));
        let blame = Blame::source(
            &format!("00-{}", pools::template_role(&case.bench.pool)),
            Standing::Templates,
        );
        return Vec::from_iter((templates_differ && is_first_only).then(|| likely(id, blame)));
    }
    if matches!(id, Id::Field(_) | Id::User(_)) {
        // Many sources add to these.
        let [_, added] = changed_lines(case, id);
        let added: HashSet<_> = added.lines().collect();
        suppliers.retain(|source| {
            let own = View::of(id, Entries::of(&source.spec).get(id)).text();
            own.lines().any(|line| added.contains(line))
        });
    }
    let differing = inquiry.differing.get_or_init(|| {
        let objects = case.suggested().map(|undo| &case.undo(undo).blame.object);
        objects.map(|object| object.name.as_str()).collect()
    });
    let is_cleared = |name: &str| {
        let twin = case.halves[0].objects.named(Kind::MACHINE_CONFIG, name);
        twin.is_some_and(|twin| !pools::is_generated(twin)) && !differing.contains(name)
    };
    let suspect = suppliers
        .into_iter()
        .rfind(|source| !is_cleared(&source.name));
    let blame = suspect
        .filter(|source| !source.generated || case.is_generated(id))
        .map(|source| {
            let owner = case
                .bench
                .today
                .named(Kind::MACHINE_CONFIG, &source.name)
                .and_then(pools::owner);
            match owner {
                _ if source.generated && templates_differ => {
                    Blame::source(&source.name, Standing::Templates)
                }
                Some(owner) => Blame::whole(owner, Standing::Uncompared),
                None => Blame::source(&source.name, Standing::Uncompared),
            }
        });
    Vec::from_iter(blame.map(|blame| likely(id, blame)))
}

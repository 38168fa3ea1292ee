//! Likely causes, for the entries that have no proven one. The stronger heuristics are tried first.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::render_side::{RenderSide, without_uid};
use super::rewind::distance;
use super::search::{Attribution, CauseSearch, UndoId};
use super::undo::{Blame, InputEdit};
use crate::diagnosis::{CauseKind, Confidence, Mode};
use crate::diff;
use mco::api::Resource;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::render::inputs::controller_config;
use mco::render::values::Values;
use mco::render::{DoubtKind, Input, places, pools};
use mco::view::EntryView;

/// How many changed lines of each side are searched for a template value.
const MOST_LINES: usize = 50;

/// A search, and what is computed once for all its entries.
pub struct Heuristics<'a> {
    search: &'a CauseSearch<'a>,
    /// The second side's template values, if the first side's are unknown.
    values: Option<Values>,
    /// The inputs that were written between the two renders.
    written_in_between: Vec<&'a ObjectRef>,
    /// The generated sources that the first side merged and that the second side does not have.
    never_generated: Vec<&'a String>,
    /// The names of the objects that are known to differ.
    differing: HashSet<&'a str>,
}

impl<'a> Heuristics<'a> {
    pub fn new(search: &'a CauseSearch<'a>) -> Self {
        let first_values = Values::of(&search.sides[0].objects);
        let differing = search.suggested().map(|id| &search.undo(id).blame.object);
        Self {
            search,
            values: first_values
                .copied
                .is_empty()
                .then(|| Values::of(&search.replay.start())),
            written_in_between: written_in_between(search),
            never_generated: never_generated(search),
            differing: differing.map(|object| object.name.as_str()).collect(),
        }
    }

    pub fn causes_of(&self, id: &Id) -> Vec<Attribution> {
        let search = self.search;
        let likely = |blames: Vec<Blame>| blames.into_iter().map(|it| likely(id, it)).collect();
        let heuristics: [&dyn Fn() -> Vec<Attribution>; 9] = [
            &|| known_to_differ(search, id),
            &|| likely(Vec::from_iter(upgrade(search, id))),
            &|| likely(moved(search, id)),
            &|| moved_together(search, id),
            &|| Vec::from_iter(closest_guess(search, id)),
            &|| likely(self.values_in_changed_lines(id)),
            &|| likely(self.recently_written(id)),
            &|| likely(self.missing_sources(id)),
            &|| likely(Vec::from_iter(self.supplier(id))),
        ];
        let mut results = heuristics.iter().map(|heuristic| heuristic());
        results.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The second side's template values that are exactly where a changed line differs from the first side's line.
    fn values_in_changed_lines(&self, id: &Id) -> Vec<Blame> {
        let Some(values) = self
            .values
            .as_ref()
            .filter(|_| self.search.is_generated(id))
        else {
            return Vec::new();
        };
        let [theirs, ours] = changed_lines(self.search, id);
        let first_sides_value = |value: &str| {
            ours.lines().take(MOST_LINES).find_map(|line| {
                let at = places(line, value).next()?;
                let (before, after) = (&line[..at], &line[at + value.len()..]);
                let others = theirs.lines().take(MOST_LINES);
                let mut others = others.filter(|other| !other.contains(value));
                others.find_map(|other| other.strip_prefix(before)?.strip_suffix(after))
            })
        };
        let all = values.upstream.values().chain(values.copied.values());
        let inline = all
            .unique_by(|it| &it.path)
            .filter(|it| it.value.len() >= 6 && controller_config::file_of(&it.path).is_none());
        let blames = inline.filter_map(|it| {
            Some(Blame {
                object: it.object.clone(),
                field: Some(it.field.shown()),
                standing: CauseKind::Uncompared,
                values: [first_sides_value(&it.value)?, &it.value].map(|it| Some(it.into())),
            })
        });
        blames.unique_by(|blame| blame.object.clone()).collect()
    }

    /// The inputs that can change the entry, and that were written between the two renders.
    fn recently_written(&self, id: &Id) -> Vec<Blame> {
        let can_change = |input: &Input| input.supplies.is_none() && input.can_change(id);
        let written = self.written_in_between.iter();
        written
            .filter(|it| {
                Input::find(it.kind).is_some_and(can_change) && self.search.is_generated(id)
            })
            .map(|object| Blame::object((*object).clone(), CauseKind::Uncompared))
            .collect()
    }

    fn missing_sources(&self, id: &Id) -> Vec<Blame> {
        let search = self.search;
        let has_sources = !search.baseline.sources.is_empty();
        if !has_sources || !search.is_rendered_right(id) || !search.is_generated(id) {
            return Vec::new();
        }
        let blame = |name: &&String| Blame::source(name, CauseKind::OnlyFirst);
        self.never_generated.iter().map(blame).collect()
    }

    /// The last resort: the source that supplies the changed lines.
    fn supplier(&self, id: &Id) -> Option<Blame> {
        let search = self.search;
        let has_inputs = |side: &&RenderSide| side.objects.only(Kind::CONTROLLER_CONFIG).is_some();
        // Only the two renders of one install should have had the same templates.
        let templates_differ = search.mode == Mode::Install && search.sides.iter().all(has_inputs);
        let mut suppliers = search.suppliers(id).to_vec();
        if suppliers.is_empty() {
            let is_first_only = search.entries[1].get(id).is_empty() && !matches!(id, Id::Order(_));
            let name = format!("00-{}", pools::template_role(&search.replay.pool));
            return (templates_differ && is_first_only)
                .then(|| Blame::source(&name, CauseKind::Templates));
        }
        if matches!(id, Id::Field(_) | Id::User(_)) {
            // Many sources add to these.
            let [_, added] = changed_lines(search, id);
            let added: HashSet<_> = added.lines().collect();
            suppliers.retain(|source| {
                let own = EntryView::of(id, Entries::of(&source.spec).get(id)).text();
                own.lines().any(|line| added.contains(line))
            });
        }
        let is_unchanged = |name: &str| {
            let theirs = search.sides[0].objects.named(Kind::MACHINE_CONFIG, name);
            theirs.is_some_and(|it| !pools::is_generated(it)) && !self.differing.contains(name)
        };
        let source = suppliers.iter().rfind(|it| !is_unchanged(&it.name))?;
        let config = search
            .replay
            .today
            .named(Kind::MACHINE_CONFIG, &source.name);
        Some(match config.and_then(pools::owner) {
            _ if source.generated && !search.is_generated(id) => return None,
            _ if source.generated && templates_differ => {
                Blame::source(&source.name, CauseKind::Templates)
            }
            Some(owner) => Blame::object(owner, CauseKind::Uncompared),
            None => Blame::source(&source.name, CauseKind::Uncompared),
        })
    }
}

fn written_in_between<'a>(search: &'a CauseSearch) -> Vec<&'a ObjectRef> {
    let [from, to] = search.sides.map(|side| side.created);
    let is_between = |time: &str| !from.is_empty() && from < time && time <= to;
    let was_written = |object: &Value| {
        let mut writes = object.writes().filter(|write| !write.owns_only_metadata());
        writes.any(|write| is_between(write.time()))
    };
    let objects = search.replay.today.iter();
    let written =
        objects.filter(|(it, object)| it.kind != Kind::MACHINE_CONFIG && was_written(object));
    written.map(|(reference, _)| reference).collect()
}

fn never_generated<'a>(search: &'a CauseSearch) -> Vec<&'a String> {
    let (first, sources) = (search.sides[0], &search.baseline.sources);
    let present: HashSet<_> = sources.iter().map(|it| without_uid(&it.name)).collect();
    let is_absent = |name: &&String| {
        let config = first.objects.named(Kind::MACHINE_CONFIG, name);
        name.split('-').any(|part| part == search.replay.pool)
            && config.is_none_or(pools::is_generated)
            && !present.contains(&without_uid(name))
    };
    first.merged.iter().filter(is_absent).collect()
}

fn likely(id: &Id, blame: Blame) -> Attribution {
    Attribution {
        id: id.clone(),
        blame,
        confidence: Confidence::Likely,
        caveat: None,
        undo: None,
    }
}

fn likely_undo(search: &CauseSearch, id: &Id, undo: UndoId) -> Attribution {
    let render = search.render(&[undo]);
    let doubts = render.iter().flat_map(|render| render.doubts());
    let serious = doubts.filter(|doubt| doubt.why >= DoubtKind::NotReproduced);
    let caveat = match serious.max_by_key(|doubt| doubt.why) {
        Some(doubt) => doubt.reason.clone(),
        None => "undoing it does not give exactly the same bytes".into(),
    };
    Attribution {
        caveat: Some(caveat),
        undo: Some(undo),
        ..likely(id, search.undo(undo).blame.clone())
    }
}

/// The changed lines of each side.
fn changed_lines(search: &CauseSearch, id: &Id) -> [String; 2] {
    let [a, b] = [0, 1].map(|side| EntryView::of(id, search.entries[side].get(id)).text());
    let runs = diff::changed_lines(&a, &b);
    [0, 1].map(|side| {
        let lines = runs.iter().flat_map(|run| &run[side]);
        lines.map(|line| line.trim_end_matches('\n')).join("\n")
    })
}

/// Objects that are known to differ, and that change the entry or might.
fn known_to_differ(search: &CauseSearch, id: &Id) -> Vec<Attribution> {
    if search.render(&[]).is_none() {
        return Vec::new();
    }
    let baseline = &search.baseline;
    let may_change = |undo: &UndoId| {
        let render = search.render(&[*undo]);
        let changes = render.as_ref().is_some_and(|it| baseline.alters(it, id));
        let is_unknown = baseline.sources.is_empty()
            || render.is_none_or(|it| {
                it.doubts()
                    .iter()
                    .any(|doubt| doubt.why >= DoubtKind::NotReproduced)
            });
        changes || (is_unknown && search.is_generated(id) && may_affect(search, *undo, id))
    };
    let mut undos = search
        .affecting(id, search.suggested())
        .filter(may_change)
        .collect_vec();
    let drops_generated_source = |undo: &UndoId| search.undo(*undo).drops_generated_source();
    if !undos.iter().all(drops_generated_source) {
        undos.retain(|undo| !drops_generated_source(undo));
    }
    let undos = undos
        .into_iter()
        .unique_by(|undo| &search.undo(*undo).blame.object);
    undos.map(|undo| likely_undo(search, id, undo)).collect()
}

/// Whether a change that cannot be rendered could affect the entry.
fn may_affect(search: &CauseSearch, undo: UndoId, id: &Id) -> bool {
    let undo = search.undo(undo);
    let Some(input) = Input::find(undo.blame.object.kind).filter(|it| it.can_change(id)) else {
        return false;
    };
    if input.supplies.is_none() {
        return true;
    }
    // A template could use a value anywhere. So it must appear in the changed lines, or be one that templates branch on.
    let lines = changed_lines(search, id);
    let appears = |side: usize, value: &str| {
        value.len() > 3
            && places(&lines[side], value).count() > places(&lines[1 - side], value).count()
    };
    let sets_theirs = |edit: &InputEdit| matches!(edit, InputEdit::Set(_, _, value) if appears(0, value.trim_end()));
    let ours = undo.blame.values[1].as_deref();
    let branches = match input.kind {
        Kind::NETWORK => true,
        Kind::PROXY => lines.concat().to_lowercase().contains("proxy"),
        _ => false,
    };
    undo.edits.iter().any(sets_theirs) || ours.is_some_and(|it| appears(1, it)) || branches
}

/// Each release has its own templates and images.
fn upgrade(search: &CauseSearch, id: &Id) -> Option<Blame> {
    let [a, b] = search.sides;
    let mut pairs = [[a.version, b.version], [a.build, b.build]].into_iter();
    let values = pairs.find(|[a, b]| a != b && !a.is_empty() && !b.is_empty())?;
    let version = ObjectRef::new(Kind::CLUSTER_VERSION, "version");
    (search.mode != Mode::Install && search.is_generated(id)).then(|| Blame {
        values: values.map(|value| Some(value.to_owned())),
        ..Blame::object(version, CauseKind::Upgraded)
    })
}

/// Each source whose entries are the only ones that are in a different order.
fn moved(search: &CauseSearch, id: &Id) -> Vec<Blame> {
    let Id::Order(sequence) = id else {
        return Vec::new();
    };
    let [a, b] = &search.entries;
    let orders = [a.order(b, *sequence), b.order(a, *sequence)];
    // A source must have one of the two entries at the first difference.
    let first_difference = orders[0].iter().zip(&orders[1]).find(|(a, b)| a != b);
    let has_moved = |source: &&Arc<Source>| {
        let own = Entries::of(&source.spec);
        let is_others = |id: &&&Id| own.get(id).is_empty();
        let [a, b] = orders.each_ref().map(|ids| ids.iter().filter(is_others));
        first_difference.is_none_or(|(a, b)| !is_others(&a) || !is_others(&b)) && a.eq(b)
    };
    let mut moved = search
        .baseline
        .sources
        .iter()
        .filter(has_moved)
        .collect_vec();
    // If two sources changed places, either one could have moved. But only a user's source can get another name.
    if moved.iter().any(|source| !source.generated) {
        moved.retain(|source| !source.generated);
    }
    let blame = |source: &Arc<Source>| Blame::source(&source.name, CauseKind::Reordered);
    moved.into_iter().map(blame).collect()
}

/// If no single source explains an order: the objects that differ and can affect it.
fn moved_together(search: &CauseSearch, id: &Id) -> Vec<Attribution> {
    if !matches!(id, Id::Order(_)) {
        return Vec::new();
    }
    let undos = search.suggested().filter(|undo| search.touches(*undo, id));
    undos.map(|undo| likely_undo(search, id, undo)).collect()
}

/// The guess about an input that brings the entry closest to the first side's.
fn closest_guess(search: &CauseSearch, id: &Id) -> Option<Attribution> {
    if !search.is_generated(id) || matches!(id, Id::Order(_)) {
        return None;
    }
    let is_useful = |undo: &UndoId| {
        !search.undo(*undo).has_evidence()
            && search.undo(*undo).blame.object.kind != Kind::MACHINE_CONFIG
            && search.touches(*undo, id)
            && search.is_harmless(&[*undo])
    };
    let distance_after = |undos: &[UndoId]| match search.render(undos) {
        Some(render) => distance(
            id,
            &search.baseline.entries(&render, id),
            &search.entries[0],
        ),
        None => usize::MAX,
    };
    let guesses = search.affecting(id, search.all()).filter(is_useful);
    let closest = guesses.min_by_key(|undo| distance_after(&[*undo]))?;
    let mut attribution = likely_undo(search, id, closest);
    // The guess was not exact, so its value is not the first side's.
    attribution.blame.values[0] = None;
    (distance_after(&[closest]) < distance_after(&[])).then_some(attribution)
}

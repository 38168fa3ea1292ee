//! The changes to try when the first side's objects are missing, or do not explain its render: each input at its
//! default, each list without one item, and each source left out.

use itertools::Itertools;
use serde_json::Value;

use super::evidence::without;
use super::template_values;
use crate::diagnose::cause::render_side::RenderSide;
use crate::diagnose::cause::replay::Replay;
use crate::diagnose::cause::undo::{Basis, InputEdit, Undo};
use crate::diagnose::cause::{object_diff, sources};
use crate::diagnosis::CauseKind;
use common::json::{self, Json};
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::render::{INPUTS, Input, Objects, Side, pools};

/// An object with no more variants than this is also tried with two things changed.
const FEW_VARIANTS: usize = 24;
/// The limit for one object.
const MOST_VARIANTS: usize = 400;
/// The lists of a user's MachineConfig to which people add an item.
const SOURCE_LISTS: [&str; 3] = [
    "spec.config.passwd.users",
    "spec.kernelArguments",
    "spec.extensions",
];

/// With `focus`, which is sorted, only the guesses that could change one of those entries.
pub fn by_guessing(replay: &Replay, first: &RenderSide, focus: Option<&[Id]>) -> Vec<Undo> {
    let start = replay.start();
    let mut undos = Vec::new();
    let mut generated = Vec::new();
    for config in replay.selected(&start) {
        let source = replay.parse(config);
        let entries = Entries::of(&source.spec);
        if focus.is_none_or(|ids| sources::supplies_any(&entries, ids)) {
            let list = if pools::is_generated(config) {
                &mut generated
            } else {
                &mut undos
            };
            list.extend(of_source(replay, first, config));
        }
    }
    for input in INPUTS {
        if focus.is_none_or(|ids| ids.iter().any(|id| input.can_change(id))) {
            undos.extend(of_input(input, replay, &start, first));
        }
    }
    undos.extend(generated);
    undos
}

fn of_source(replay: &Replay, first: &RenderSide, config: &Value) -> Vec<Undo> {
    let reference = ObjectRef::to(Kind::MACHINE_CONFIG, config);
    let merged = first.was_merged(&reference.name);
    let is_known = first.objects.get(&reference).is_some() || first.complete;
    if merged == Some(false)
        || pools::is_template(config)
        || (is_known && !pools::is_generated(config))
    {
        return Vec::new();
    }
    let removal = replay.removal(&reference, config, Basis::Guess);
    let mut undos = Vec::from_iter(removal.filter(|_| merged.is_none()));
    if !pools::is_generated(config) {
        for variant in variants_of(config, |object| without_an_item(object, &SOURCE_LISTS)) {
            let mut blame =
                object_diff::blame(reference.clone(), &SOURCE_LISTS, [&variant, config]);
            blame.field = None;
            let edit = InputEdit::Put(Kind::MACHINE_CONFIG, variant);
            undos.push(Undo::new(edit, blame, Basis::Guess));
        }
    }
    undos
}

fn of_input(input: &Input, replay: &Replay, start: &Objects, first: &RenderSide) -> Vec<Undo> {
    let is_read = |own: &&Value| input.is_read(own, Side::Cluster, replay.model.release);
    let mut undos = Vec::new();
    for own in start.all(input.kind).filter(is_read) {
        let reference = ObjectRef::to(input.kind, own);
        if first.objects.get(&reference).is_some() {
            // Some builds of the bootstrap render ignore an input that their release should read.
            if first.is_bootstrap() && input.supplies.is_none() {
                undos.extend(without(input, own, CauseKind::Ignored, Basis::Guess));
            }
        } else if input.supplies.is_some() {
            for variant in variants_of(own, input.variants) {
                undos.extend(template_values::guessed(start, input.kind, variant));
            }
        } else if !first.complete {
            let standing = if input.is_one_of_many() {
                CauseKind::OnlySecond
            } else {
                CauseKind::Differs
            };
            undos.extend(without(input, own, standing, Basis::Guess));
            let mut settings = input.fields.to_vec();
            settings.retain(|field| field.starts_with("spec") && !field.ends_with("Selector"));
            let variants =
                |it: &Value| [without_an_item(it, &settings), (input.variants)(it)].concat();
            for variant in variants_of(own, variants) {
                let blame = object_diff::blame(reference.clone(), input.fields, [&variant, own]);
                undos.push(Undo::new(
                    InputEdit::Put(input.kind, variant),
                    blame,
                    Basis::Guess,
                ));
            }
        }
    }
    undos
}

/// The object with one thing changed, and then with two.
fn variants_of(object: &Value, once: impl Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    let mut variants = once(object);
    if variants.len() <= FEW_VARIANTS {
        for twice in variants.iter().flat_map(&once).collect::<Vec<_>>() {
            if twice != *object && !variants.contains(&twice) {
                variants.push(twice);
            }
        }
    }
    variants.truncate(MOST_VARIANTS);
    variants
}

/// One variant of `object` for each item of each list under `fields`, without that item.
fn without_an_item(object: &Value, fields: &[&str]) -> Vec<Value> {
    let mut paths = Vec::new();
    for field in fields {
        let mut path = field.split('.').map(str::to_owned).collect();
        find_items(object.at(field), &mut path, &mut paths);
    }
    let without = |path: Vec<String>| {
        let mut variant = object.clone();
        let steps = path.iter().map(String::as_str).collect_vec();
        json::set(&mut variant, &steps, None);
        variant
    };
    paths.into_iter().take(MOST_VARIANTS).map(without).collect()
}

/// Adds the path of each list item in `value`, which is at `path`.
fn find_items(value: &Value, path: &mut Vec<String>, found: &mut Vec<Vec<String>>) {
    let items = (0..).map(|at: usize| at.to_string()).zip(value.list(""));
    let members = value.members("").map(|(key, inner)| (key.clone(), inner));
    for (step, inner) in items.chain(members) {
        path.push(step);
        if value.is_array() {
            found.push(path.clone());
        }
        find_items(inner, path, found);
        path.pop();
    }
}

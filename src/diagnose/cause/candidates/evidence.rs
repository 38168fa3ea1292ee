//! The changes that the first side's own objects show.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::template_values;
use crate::diagnose::cause::object_diff;
use crate::diagnose::cause::render_side::{RenderSide, without_uid};
use crate::diagnose::cause::replay::Replay;
use crate::diagnose::cause::undo::{Basis, Blame, InputEdit, Undo};
use crate::diagnosis::CauseKind;
use common::json::{self, Json};
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};
use mco::render::{INPUTS, Input, Objects, Side, pools};

pub fn from_evidence(replay: &Replay, first: &RenderSide, second: &RenderSide) -> Vec<Undo> {
    let start = replay.start();
    let mut undos = users_sources(replay, &start, first);
    for config in replay.selected(&start) {
        if pools::is_generated(config) {
            undos.extend(generated_source(replay, config, first));
        }
    }
    for input in INPUTS.iter().filter(|input| input.supplies.is_none()) {
        undos.extend(inputs(input, replay, &start, first));
    }
    undos.extend(template_values::from_evidence(&start, first, second));
    // An earlier config of the same cluster has no objects of its own, but it has a time.
    if first.objects.iter().next().is_none() && first.created < second.created {
        undos.extend(replay.created_after(first.created));
    }
    undos
}

fn users_sources(replay: &Replay, start: &Objects, first: &RenderSide) -> Vec<Undo> {
    let [ours, theirs] = [start, &first.objects].map(|objects| {
        let mut configs = replay.selected(objects);
        configs.retain(|config| !pools::is_generated(config));
        configs
    });
    let twins: HashMap<_, _> = theirs.iter().map(|twin| (twin.name(), twin)).collect();
    let put = |config: &Value, blame| {
        let edit = InputEdit::Put(Kind::MACHINE_CONFIG, config.clone());
        Undo::new(edit, blame, Basis::Evidence)
    };
    let mut undos = Vec::new();
    for own in &ours {
        let reference = ObjectRef::to(Kind::MACHINE_CONFIG, own);
        if let Some(twin) = twins.get(own.name()) {
            if replay.parse(twin) != replay.parse(own) {
                let mut blame = object_diff::blame(reference, &["spec"], [twin, own]);
                blame.field = None;
                undos.push(put(twin, blame));
            }
            continue;
        }
        // If the first side has this name and the pool does not select it, its labels differ.
        let relabelled = first.objects.named(Kind::MACHINE_CONFIG, own.name());
        let absent = match first.was_merged(own.name()) {
            Some(merged) => !merged,
            None => first.complete && !pools::is_fixed(own),
        };
        if relabelled.is_some() || absent {
            undos.extend(replay.removal(&reference, own, Basis::Evidence));
        }
    }
    let [then, today]: [HashSet<_>; 2] = [ours, replay.selected(&replay.today)]
        .map(|configs| configs.into_iter().map(Value::name).collect());
    for twin in theirs.iter().filter(|twin| !then.contains(twin.name())) {
        let standing = if today.contains(twin.name()) {
            CauseKind::LeftOut
        } else {
            CauseKind::OnlyFirst
        };
        undos.push(put(twin, Blame::source(twin.name(), standing)));
    }
    undos
}

fn generated_source(replay: &Replay, own: &Value, first: &RenderSide) -> Option<Undo> {
    let name = own.name();
    let drops_it =
        |edit: &InputEdit| matches!(edit, InputEdit::DropSource(dropped) if dropped == name);
    let left_out = replay.edits(&[]).any(drops_it);
    let at_bootstrap = without_uid(name);
    let is_renamed = at_bootstrap != name && at_bootstrap.ends_with("-registries");
    match (left_out, first.was_merged(name)) {
        (true, Some(true) | None) if first.is_bootstrap() => {
            let blame = Blame::source(name, CauseKind::LeftOut);
            Some(Undo::new(
                InputEdit::KeepSource(name.into()),
                blame,
                Basis::Evidence,
            ))
        }
        (false, Some(false)) => {
            let reference = ObjectRef::to(Kind::MACHINE_CONFIG, own);
            replay.removal(&reference, own, Basis::Evidence)
        }
        (false, _) if first.is_bootstrap() && is_renamed => {
            let (from, to) = (name.to_owned(), at_bootstrap.into_owned());
            let mut blame = Blame::source(name, CauseKind::Reordered);
            blame.values = [Some(to.clone()), Some(from.clone())];
            let edit = InputEdit::RenameSource { from, to };
            Some(Undo::new(edit, blame, Basis::Evidence))
        }
        _ => None,
    }
}

fn inputs(input: &Input, replay: &Replay, start: &Objects, first: &RenderSide) -> Vec<Undo> {
    let release = first.release.unwrap_or(replay.model.release);
    let is_read = |object: &&Value| input.is_read(object, first.rendered_by, release);
    let theirs: Vec<_> = first.objects.all(input.kind).filter(is_read).collect();
    // Twins are the two sides' copies of one object. Where a render reads only one object, their names may differ.
    let is_twin = |a: &Value, b: &Value| {
        input.only_named.is_some() || ObjectRef::to(input.kind, a) == ObjectRef::to(input.kind, b)
    };
    let mut ours = start.all(input.kind).collect_vec();
    ours.retain(|own| input.is_read(own, Side::Cluster, release));
    let mut undos = Vec::new();
    for own in &ours {
        let reference = ObjectRef::to(input.kind, own);
        if let Some(twin) = theirs.iter().rfind(|twin| is_twin(twin, own)) {
            let undone = with_fields_of(input, own, twin);
            if input.read(&undone) != input.read(own)
                && object_diff::differ(input.fields, [&undone, own])
            {
                let blame = object_diff::blame(reference, input.fields, [&undone, own]);
                undos.push(Undo::new(
                    InputEdit::Put(input.kind, undone),
                    blame,
                    Basis::Evidence,
                ));
            }
        } else if first.objects.get(&reference).is_some() {
            undos.extend(without(input, own, CauseKind::Ignored, Basis::Evidence));
        } else if first.complete {
            undos.extend(without(input, own, CauseKind::OnlySecond, Basis::Evidence));
        }
    }
    let has_twin = |theirs: &Value| ours.iter().any(|own| is_twin(theirs, own));
    for twin in theirs.into_iter().filter(|twin| !has_twin(twin)) {
        let reference = ObjectRef::to(input.kind, twin);
        let standing = if replay.today.get(&reference).is_some() {
            CauseKind::LeftOut
        } else if replay.today.only(Kind::CONTROLLER_CONFIG).is_some() {
            CauseKind::OnlyFirst
        } else {
            CauseKind::Uncompared
        };
        let blame = Blame::object(reference, standing);
        let edit = InputEdit::Put(input.kind, twin.clone());
        undos.push(Undo::new(edit, blame, Basis::Evidence));
    }
    undos
}

/// `own`, with the fields that a render reads taken from `twin`. A manifest has no status until an operator writes one.
fn with_fields_of(input: &Input, own: &Value, twin: &Value) -> Value {
    let mut object = own.clone();
    for field in input.fields {
        let value = twin.at(field);
        if !(value.is_null() && (field.starts_with("status") || field.starts_with("metadata"))) {
            let value = Some(value.clone()).filter(|value| !value.is_null());
            json::set(&mut object, &field.split('.').collect_vec(), value);
        }
    }
    object
}

/// The change that removes an input. An object that every cluster has is reset to its defaults instead.
pub fn without(input: &Input, own: &Value, standing: CauseKind, basis: Basis) -> Option<Undo> {
    let reference = ObjectRef::to(input.kind, own);
    if input.is_one_of_many() {
        let edit = InputEdit::Remove(reference.clone());
        return Some(Undo::new(edit, Blame::object(reference, standing), basis));
    }
    let default = with_fields_of(input, own, &Value::Null);
    if !object_diff::differ(input.fields, [&default, own]) {
        return None;
    }
    let mut blame = object_diff::blame(reference, input.fields, [&default, own]);
    blame.standing = standing;
    Some(Undo::new(InputEdit::Put(input.kind, default), blame, basis))
}

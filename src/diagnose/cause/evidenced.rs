//! The changes that the first side's own objects call for.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use regex::regex;
use serde_json::Value;

use super::bench::Bench;
use super::half::Half;
use super::undo::{Blame, Edit, Grounds, Undo};
use super::{contrast, values};
use crate::diagnosis::Standing;
use common::json::{self, Json};
use mco::api::Resource;
use mco::kind::{Kind, ObjectRef};
use mco::merge::Source;
use mco::render::{INPUTS, Input, Objects, Side, pools};

pub fn all(bench: &Bench, first: &Half, second: &Half) -> Vec<Undo> {
    let start = bench.start();
    let mut undos = users_sources(bench, &start, first);
    undos.extend(generated_sources(bench, &start, first));
    for input in INPUTS.iter().filter(|input| input.supplies.is_none()) {
        undos.extend(inputs(input, bench, &start, first));
    }
    undos.extend(values::undos(&start, first, second));
    // An earlier config of the same cluster has no objects of its own, but it has a time.
    if first.objects.iter().next().is_none() && first.created < second.created {
        undos.extend(bench.created_after(first.created));
    }
    undos
}

/// Before 4.6 a generated source is named after its pool's UID, which is empty at bootstrap.
pub fn without_uid(name: &str) -> Cow<'_, str> {
    regex!("(?-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").replace(name, "")
}

fn name(object: &Value) -> &str {
    object.name()
}

/// Whether the first side's pool lists this source. Nothing if it lists none.
pub fn was_merged(first: &Half, source: &str) -> Option<bool> {
    (!first.merged.is_empty()).then(|| first.merged_without_uids.contains(&*without_uid(source)))
}

fn evidenced(edit: Edit, blame: Blame) -> Undo {
    Undo::new(edit, blame, Grounds::Evidence)
}

fn users_sources(bench: &Bench, start: &Objects, first: &Half) -> Vec<Undo> {
    let users = |objects| {
        bench
            .selected(objects)
            .into_iter()
            .filter(|config| !pools::is_generated(config))
    };
    let (ours, theirs): (Vec<_>, Vec<_>) =
        (users(start).collect(), users(&first.objects).collect());
    let twins: HashMap<_, _> = theirs.iter().map(|twin| (name(twin), twin)).collect();
    let parsed = |config| Source::new(config, bench.model.renderer.era);
    let put = |config: &Value| Edit::Put(Kind::MACHINE_CONFIG, config.clone());
    let mut undos = Vec::new();
    for own in &ours {
        let reference = ObjectRef::to(Kind::MACHINE_CONFIG, own);
        if let Some(twin) = twins.get(name(own)) {
            if parsed(twin) != parsed(own) {
                let blame = contrast::blame(reference, &["spec"], [twin, own]);
                undos.push(evidenced(
                    put(twin),
                    Blame {
                        field: None,
                        ..blame
                    },
                ));
            }
            continue;
        }
        // A manifest of this name that the pool does not select has other labels.
        let relabelled = first
            .objects
            .named(Kind::MACHINE_CONFIG, name(own))
            .is_some();
        let absent = was_merged(first, name(own))
            .map_or(first.complete && !pools::is_fixed(own), |merged| !merged);
        if relabelled || absent {
            undos.extend(bench.removal(&reference, own, Grounds::Evidence));
        }
    }
    let [then, today]: [HashSet<_>; 2] =
        [ours, bench.selected(&bench.today)].map(|configs| configs.into_iter().map(name).collect());
    for twin in theirs.iter().filter(|twin| !then.contains(name(twin))) {
        let standing = if today.contains(name(twin)) {
            Standing::LeftOut
        } else {
            Standing::OnlyFirst
        };
        undos.push(evidenced(put(twin), Blame::source(name(twin), standing)));
    }
    undos
}

fn generated_sources(bench: &Bench, start: &Objects, first: &Half) -> Vec<Undo> {
    let mut undos = Vec::new();
    for own in bench
        .selected(start)
        .into_iter()
        .filter(|config| pools::is_generated(config))
    {
        let left_out = bench
            .rewinds
            .iter()
            .flat_map(|undo| &undo.edits)
            .any(|edit| matches!(edit, Edit::DropSource(dropped) if dropped == name(own)));
        let at_bootstrap = without_uid(name(own));
        match (left_out, was_merged(first, name(own))) {
            (true, Some(true) | None) if first.side == Side::Bootstrap => {
                undos.push(evidenced(
                    Edit::KeepSource(name(own).into()),
                    Blame::source(name(own), Standing::LeftOut),
                ));
            }
            (false, Some(false)) => {
                undos.extend(bench.removal(
                    &ObjectRef::to(Kind::MACHINE_CONFIG, own),
                    own,
                    Grounds::Evidence,
                ));
            }
            (false, _)
                if first.side == Side::Bootstrap
                    && at_bootstrap != name(own)
                    && at_bootstrap.ends_with("-registries") =>
            {
                let values = [at_bootstrap.to_string(), name(own).to_owned()];
                let edit = Edit::RenameSource {
                    from: values[1].clone(),
                    to: values[0].clone(),
                };
                undos.push(evidenced(
                    edit,
                    Blame {
                        values: values.map(Some),
                        ..Blame::source(name(own), Standing::Reordered)
                    },
                ));
            }
            _ => {}
        }
    }
    undos
}

fn inputs(input: &Input, bench: &Bench, start: &Objects, first: &Half) -> Vec<Undo> {
    let release = first.release.unwrap_or(bench.model.release);
    let is_read = |object: &&Value| input.is_read(object, first.side, release);
    let theirs: Vec<_> = first.objects.all(input.kind).filter(is_read).collect();
    // Where only one object counts, the first side's is its twin under any name.
    let is_twin = |a: &Value, b: &Value| {
        input.only_named.is_some() || ObjectRef::to(input.kind, a) == ObjectRef::to(input.kind, b)
    };
    let ours: Vec<_> = start
        .all(input.kind)
        .filter(|own| input.is_read(own, Side::Cluster, release))
        .collect();
    let mut undos = Vec::new();
    for own in &ours {
        let reference = ObjectRef::to(input.kind, own);
        if let Some(twin) = theirs.iter().rfind(|twin| is_twin(twin, own)) {
            let undone = with_fields_of(input, own, twin);
            if input.read(&undone) != input.read(own)
                && contrast::differ(input.fields, [&undone, own])
            {
                let blame = contrast::blame(reference, input.fields, [&undone, own]);
                undos.push(evidenced(Edit::Put(input.kind, undone), blame));
            }
        } else if first.objects.get(&reference).is_some() {
            undos.extend(without(input, own, Standing::Ignored, Grounds::Evidence));
        } else if first.complete {
            undos.extend(without(input, own, Standing::OnlySecond, Grounds::Evidence));
        }
    }
    for twin in theirs
        .iter()
        .filter(|twin| !ours.iter().any(|own| is_twin(twin, own)))
    {
        let reference = ObjectRef::to(input.kind, twin);
        let standing = if bench.today.get(&reference).is_some() {
            Standing::LeftOut
        } else if bench.today.only(Kind::CONTROLLER_CONFIG).is_some() {
            Standing::OnlyFirst
        } else {
            Standing::Uncompared
        };
        undos.push(evidenced(
            Edit::Put(input.kind, (*twin).clone()),
            Blame::whole(reference, standing),
        ));
    }
    undos
}

/// `own` with what a render reads of `twin`. A manifest has no status until an operator writes one.
fn with_fields_of(input: &Input, own: &Value, twin: &Value) -> Value {
    let mut object = own.clone();
    for field in input.fields {
        let value = twin.at(field);
        if !(value.is_null() && (field.starts_with("status") || field.starts_with("metadata"))) {
            let steps: Vec<_> = field.split('.').collect();
            json::set(
                &mut object,
                &steps,
                Some(value.clone()).filter(|value| !value.is_null()),
            );
        }
    }
    object
}

/// Does without an input. A kind of which every cluster has one object is set to its default instead.
pub fn without(input: &Input, own: &Value, standing: Standing, grounds: Grounds) -> Option<Undo> {
    let reference = ObjectRef::to(input.kind, own);
    if input.is_one_of_many() {
        return Some(Undo::new(
            Edit::Remove(reference.clone()),
            Blame::whole(reference, standing),
            grounds,
        ));
    }
    let default = with_fields_of(input, own, &Value::Null);
    if !contrast::differ(input.fields, [&default, own]) {
        return None;
    }
    let blame = Blame {
        standing,
        ..contrast::blame(reference, input.fields, [&default, own])
    };
    Some(Undo::new(Edit::Put(input.kind, default), blame, grounds))
}

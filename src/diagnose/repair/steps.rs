//! The fewest changes that a user can make to today's objects so that the cluster renders bootstrap's config.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::diagnose::cause::{InputEdit, Replay, RevertPlan, Undo, shrink};
use common::json::{self, Json};
use mco::kind::ObjectRef;
use mco::merge::pieces::Pieces;
use mco::render::{DoubtKind, HowToChange, Input, Objects, Side, pools};

/// The parts of an object that a user writes.
const USERS_PARTS: [&str; 3] = ["spec", "data", "metadata.labels"];

/// How many renders are spent on dropping unneeded steps. Any that remain do no harm: the steps are checked together.
const MOST_RENDERS: usize = 64;

pub enum RepairStep {
    Delete(ObjectRef),
    Create(ObjectRef, Value),
    /// The parts of the object that a user writes, before and after.
    Change(ObjectRef, [Value; 2]),
}

impl RepairStep {
    pub fn object(&self) -> &ObjectRef {
        let (Self::Delete(object) | Self::Create(object, _) | Self::Change(object, _)) = self;
        object
    }
}

pub fn smallest(plan: &RevertPlan, wanted: &Value) -> Option<Vec<RepairStep>> {
    let replay = &plan.replay;
    let works = |undos: &[&Undo]| {
        let (objects, steps) = apply(replay, undos).filter(|(_, steps)| !steps.is_empty())?;
        let rendering = replay.render_cluster(&objects)?;
        let is_sure = rendering
            .doubts
            .iter()
            .all(|it| it.why == DoubtKind::Untested);
        (is_sure && rendering.spec == *wanted).then_some(steps)
    };
    // First try the causes alone. An object that changed after the first render is not a cause, but may need reverting too.
    let (mut steps, all) = [&[][..], &plan.from_evidence]
        .into_iter()
        .find_map(|others| {
            let undos = replay.rewinds.iter().chain(others).chain(&plan.undos);
            let possible = undos.filter(|undo| steps_of(replay, &[undo]).is_some());
            let possible = possible.collect_vec();
            Some((works(&possible)?, possible))
        })?;
    let sources = needed_sources(replay, &all)?;
    let is_needed = |at: &usize| edited(all[*at]).any(|object| sources.contains(&object));
    let (needed, open): (Vec<_>, Vec<_>) = (0..all.len()).rev().partition(is_needed);
    shrink(&open, MOST_RENDERS, |kept| {
        let places = needed.iter().chain(kept).sorted();
        let shorter = works(&places.map(|at| all[*at]).collect_vec());
        shorter.map(|shorter| steps = shorter).is_some()
    });
    Some(steps)
}

/// The users' sources that `undos` change, and whose current version would give a wrong result. Their own files
/// and units show that, so no render is needed.
fn needed_sources(replay: &Replay, undos: &[&Undo]) -> Option<HashSet<ObjectRef>> {
    let (objects, steps) = apply(replay, undos)?;
    let result = replay.model.sources(&objects, Side::Cluster).ok()?;
    let pieces = Pieces::of(&result.sources);
    let mut merged = HashMap::new();
    let is_needed = |object: &&ObjectRef| {
        let Some(as_today) = replay.swap_for(object, replay.today.get(object)) else {
            return false;
        };
        let relists = !pieces.relisted_by(&as_today, &result.renderer).is_empty();
        relists
            || pieces.touched_by(&as_today).into_iter().any(|part| {
                let merge = |swaps: &[_]| pieces.merge(part, swaps, &result.renderer);
                *merged.entry(part.clone()).or_insert_with(|| merge(&[])) != merge(&[&as_today])
            })
    };
    let objects = steps.iter().map(RepairStep::object);
    Some(objects.filter(is_needed).cloned().collect())
}

/// The objects that an undo changes.
fn edited(undo: &Undo) -> impl Iterator<Item = ObjectRef> {
    undo.edits.iter().filter_map(InputEdit::object)
}

/// The objects after `undos`, and the steps that lead there. None if a user cannot take those steps.
fn apply(replay: &Replay, undos: &[&Undo]) -> Option<(Objects, Vec<RepairStep>)> {
    let mut objects = replay.today.clone();
    let mut steps = Vec::new();
    for (step, after) in steps_of(replay, undos)? {
        match after {
            Some(after) => objects.put(step.object().kind, after),
            None => objects.remove(step.object()),
        }
        steps.push(step);
    }
    let today = replay.today.iter().enumerate();
    let places: HashMap<_, _> = today.map(|(at, (object, _))| (object, at)).collect();
    steps.sort_by_key(|step| places.get(step.object()).copied().unwrap_or(usize::MAX));
    Some((objects, steps))
}

/// Each step, with its object after the step.
fn steps_of(replay: &Replay, undos: &[&Undo]) -> Option<Vec<(RepairStep, Option<Value>)>> {
    let (today, release) = (&replay.today, replay.model.release);
    let objects = undos.iter().flat_map(|undo| edited(undo));
    let objects = objects.unique().collect_vec();
    let mut wanted: Objects = objects
        .iter()
        .filter_map(|object| Some((object.kind, today.get(object)?.clone())))
        .collect();
    for edit in undos.iter().flat_map(|undo| &undo.edits) {
        edit.apply(&mut wanted);
    }
    let mut steps = Vec::new();
    for object in objects {
        let (before, after) = (today.get(&object), wanted.get(&object));
        if before == after {
            continue;
        }
        let change = Input::find(object.kind).map_or(HowToChange::Directly, |input| input.change);
        if before.and_then(pools::managed_by).is_some() || matches!(change, HowToChange::Never) {
            return None;
        }
        steps.push(match (before, after) {
            (Some(before), Some(after)) => {
                let after = match change {
                    HowToChange::Through(source_of) => source_of(today, after, release)?,
                    _ => with_users_parts(before, after),
                };
                let versions = [before, &after].map(|object| with_users_parts(&json!({}), object));
                (RepairStep::Change(object, versions), Some(after))
            }
            // If every cluster has one object of this kind, it exists even if the input does not include it.
            (None, Some(after)) if Input::find(object.kind).is_none_or(Input::is_one_of_many) => (
                RepairStep::Create(object, after.clone()),
                Some(after.clone()),
            ),
            (None, _) => return None,
            (Some(_), None) => (RepairStep::Delete(object), None),
        });
    }
    Some(steps)
}

/// `object` with the parts that a user writes taken from `other`.
fn with_users_parts(object: &Value, other: &Value) -> Value {
    let mut object = object.clone();
    for part in USERS_PARTS {
        let value = Some(other.at(part).clone()).filter(|value| !value.is_null());
        json::set(&mut object, &part.split('.').collect_vec(), value);
    }
    object
}

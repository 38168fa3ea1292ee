//! The smallest change of today's objects, of those that a user can make, after which the cluster renders
//! bootstrap's config.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::diagnose::cause::{Edit, Undo, WayBack, shrink};
use common::json::{self, Json};
use mco::kind::ObjectRef;
use mco::merge::pieces::Pieces;
use mco::render::{Change, Input, Objects, Side, Why, pools};

/// What a user sends of an object.
const SENT: [&str; 3] = ["spec", "data", "metadata.labels"];

/// Renders that are spent on making a plan smaller. Whatever is then left in it does no harm: the plan is checked whole.
const MOST_RENDERS: usize = 64;

pub enum Step {
    Delete(ObjectRef),
    Create(ObjectRef, Value),
    /// What the user sends of the object, before and after.
    Change(ObjectRef, [Value; 2]),
}

impl Step {
    pub fn object(&self) -> &ObjectRef {
        let (Step::Delete(object) | Step::Create(object, _) | Step::Change(object, _)) = self;
        object
    }
}

pub fn smallest(way_back: &WayBack, wanted: &Value) -> Option<Vec<Step>> {
    let WayBack {
        bench,
        undos,
        evidenced,
    } = way_back;
    let works = |undos: &[&Undo]| {
        let (objects, steps) = carry_out(way_back, undos).filter(|(_, steps)| !steps.is_empty())?;
        let rendering = bench.model.render(&objects, Side::Cluster).ok()?;
        let is_sure = rendering
            .doubts
            .iter()
            .all(|doubt| doubt.why == Why::Untested);
        (is_sure && rendering.spec == *wanted).then_some(steps)
    };
    // An object that changed after the first render is no cause, but it has to be put back all the same.
    let can_be_made = |undo: &&Undo| steps_of(way_back, &[undo]).is_some();
    let causes_only = bench
        .rewinds
        .iter()
        .chain(undos)
        .filter(can_be_made)
        .collect_vec();
    let everything = bench
        .rewinds
        .iter()
        .chain(evidenced)
        .chain(undos)
        .filter(can_be_made)
        .collect_vec();
    let (mut steps, all) = [causes_only, everything]
        .into_iter()
        .find_map(|undos| Some((works(&undos)?, undos)))?;
    let sources = needed_sources(way_back, &all)?;
    let is_needed = |at: &usize| edited(all[*at]).any(|object| sources.contains(&object));
    let (needed, open): (Vec<_>, Vec<_>) = (0..all.len()).rev().partition(is_needed);
    shrink(&open, MOST_RENDERS, |kept| {
        let places = needed.iter().chain(kept).sorted();
        let shorter = works(&places.map(|at| all[*at]).collect_vec());
        shorter.map(|shorter| steps = shorter).is_some()
    });
    Some(steps)
}

/// The users' sources that `undos` change, and whose version of today would spoil the result. That shows in their own
/// files and units, so it takes no render.
fn needed_sources(way_back: &WayBack, undos: &[&Undo]) -> Option<HashSet<ObjectRef>> {
    let bench = &way_back.bench;
    let (objects, steps) = carry_out(way_back, undos)?;
    let result = bench.model.sources(&objects, Side::Cluster).ok()?;
    let pieces = Pieces::of(&result.sources);
    let mut merged = HashMap::new();
    let mut is_needed = |object: &&ObjectRef| {
        let Some(as_today) = bench.swap_for(object, bench.today.get(object)) else {
            return false;
        };
        let relists = !pieces.relisted_by(&as_today, &result.renderer).is_empty();
        relists
            || pieces.touched_by(&as_today).into_iter().any(|part| {
                let merge = |swaps: &[_]| pieces.merge(part, swaps, &result.renderer);
                *merged.entry(part.clone()).or_insert_with(|| merge(&[])) != merge(&[&as_today])
            })
    };
    Some(
        steps
            .iter()
            .map(Step::object)
            .filter(&mut is_needed)
            .cloned()
            .collect(),
    )
}

/// The objects that an undo changes.
fn edited(undo: &Undo) -> impl Iterator<Item = ObjectRef> {
    undo.edits.iter().filter_map(Edit::object)
}

/// The steps that make `undos` come true, and the objects that they leave. Nothing if a user cannot make them.
fn carry_out(way_back: &WayBack, undos: &[&Undo]) -> Option<(Objects, Vec<Step>)> {
    let mut left = way_back.bench.today.clone();
    let mut steps = Vec::new();
    for (step, after) in steps_of(way_back, undos)? {
        match after {
            Some(after) => left.put(step.object().kind, after),
            None => left.remove(step.object()),
        }
        steps.push(step);
    }
    let today = way_back.bench.today.iter().enumerate();
    let places: HashMap<_, _> = today.map(|(at, (object, _))| (object, at)).collect();
    steps.sort_by_key(|step| places.get(step.object()).copied().unwrap_or(usize::MAX));
    Some((left, steps))
}

/// Each step, with the object as it leaves it.
fn steps_of(way_back: &WayBack, undos: &[&Undo]) -> Option<Vec<(Step, Option<Value>)>> {
    let (today, release) = (&way_back.bench.today, way_back.bench.model.release);
    let objects = undos
        .iter()
        .flat_map(|undo| edited(undo))
        .unique()
        .collect_vec();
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
        let change = Input::find(object.kind).map_or(Change::Directly, |input| input.change);
        if before.and_then(pools::keeper).is_some() || matches!(change, Change::Never) {
            return None;
        }
        steps.push(match (before, after) {
            (Some(before), Some(after)) => {
                let after = match change {
                    Change::Through(source_of) => source_of(today, after, release)?,
                    _ => with_sent(before, after),
                };
                let sent = [before, &after].map(|object| with_sent(&json!({}), object));
                (Step::Change(object, sent), Some(after))
            }
            // An object that is not at hand may exist all the same, unless any number of them may.
            (None, Some(after)) if Input::find(object.kind).is_none_or(Input::is_one_of_many) => {
                (Step::Create(object, after.clone()), Some(after.clone()))
            }
            (None, _) => return None,
            (Some(_), None) => (Step::Delete(object), None),
        });
    }
    Some(steps)
}

/// `object` with the parts that a user sends taken from `other`.
fn with_sent(object: &Value, other: &Value) -> Value {
    let mut object = object.clone();
    for part in SENT {
        let value = Some(other.at(part).clone()).filter(|value| !value.is_null());
        json::set(&mut object, &part.split('.').collect_vec(), value);
    }
    object
}

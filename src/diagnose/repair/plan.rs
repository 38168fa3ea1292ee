//! The smallest change of today's objects, of those that a user can make, after which the cluster renders
//! bootstrap's config.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::diagnose::cause::{Undo, WayBack};
use crate::json::{self, Json};
use crate::mco::kind::ObjectRef;
use crate::mco::render::{Change, Input, Objects, Side, Why, pools};

/// What a user sends of an object.
const SENT: [&str; 3] = ["spec", "data", "metadata.labels"];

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
    let can_be_made = |undo: &&Undo| carry_out(way_back, &[undo]).is_some();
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
    let (mut steps, mut needed) = [causes_only, everything]
        .into_iter()
        .find_map(|undos| Some((works(&undos)?, undos)))?;
    for at in (0..needed.len()).rev() {
        let fewer = [&needed[..at], &needed[at + 1..]].concat();
        if let Some(shorter) = works(&fewer) {
            (steps, needed) = (shorter, fewer);
        }
    }
    Some(steps)
}

/// The steps that make `undos` come true, and the objects that they leave. Nothing if a user cannot make them.
fn carry_out(way_back: &WayBack, undos: &[&Undo]) -> Option<(Objects, Vec<Step>)> {
    let (today, release) = (&way_back.bench.today, way_back.bench.model.release);
    let mut wanted = today.clone();
    undos
        .iter()
        .flat_map(|undo| &undo.edits)
        .for_each(|edit| edit.apply(&mut wanted));
    let (mut left, mut steps) = (today.clone(), Vec::new());
    for object in today
        .iter()
        .chain(wanted.iter())
        .map(|(object, _)| object)
        .unique()
        .filter(|object| !today.agrees(&wanted, object))
    {
        let (before, after) = (today.get(object), wanted.get(object));
        let change = Input::find(object.kind).map_or(Change::Directly, |input| input.change);
        if before.and_then(pools::keeper).is_some() || matches!(change, Change::Never) {
            return None;
        }
        match (before, after) {
            (Some(before), Some(after)) => {
                let after = match change {
                    Change::Through(source_of) => source_of(today, after, release)?,
                    _ => with_sent(before, after),
                };
                steps.push(Step::Change(
                    object.clone(),
                    [before, &after].map(|object| with_sent(&json!({}), object)),
                ));
                left.put(object.kind, after);
            }
            // An object that is not at hand may exist all the same, unless any number of them may.
            (None, Some(after)) if Input::find(object.kind).is_none_or(Input::is_one_of_many) => {
                steps.push(Step::Create(object.clone(), after.clone()));
                left.put(object.kind, after.clone());
            }
            (None, _) => return None,
            (Some(_), None) => {
                steps.push(Step::Delete(object.clone()));
                left.remove(object);
            }
        }
    }
    Some((left, steps))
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

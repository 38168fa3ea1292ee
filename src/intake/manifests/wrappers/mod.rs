//! Takes objects out of the objects that only deliver them, at any depth.
//!
//! Each file here has a function `parts`, which gives what one kind of wrapper delivers. It gives None if it cannot
//! tell. The wrapper then stays as it is, and is not judged.

mod hypershift;
mod policy;
mod sync_set;
mod template;

use std::collections::BTreeMap;

use serde_json::Value;

use super::budget::MOST_BYTES;
use super::manifest::{Action, Delivery, Idle, Manifest, checksum};
use super::objects;
use super::unresolved::Unresolved;
use common::json::Json;
use mco::api::Resource;

/// Wrappers inside each other. Text inside a wrapper has no other limit on its depth.
const MOST_DEPTH: usize = 32;

/// An object, and what its wrappers do with it.
#[derive(Clone)]
struct Part {
    object: Value,
    action: Action,
    wrapping: Wrapping,
}

/// What the wrappers around an object pass down to it.
#[derive(Clone, Default)]
struct Wrapping {
    delivery: Delivery,
    unresolved: Option<Unresolved>,
    idle: Option<Idle>,
    /// The `remediationAction` of the Policy around it, in lower case. It overrides that of a ConfigurationPolicy.
    remediation: String,
    /// Texts that something else will replace, each with the reason why bootdrift cannot.
    placeholders: Vec<(String, Unresolved)>,
}

impl Wrapping {
    fn around(&self, object: Value, action: Action) -> Part {
        let wrapping = self.clone();
        Part {
            object,
            action,
            wrapping,
        }
    }

    fn by(&self, delivery: Delivery) -> Self {
        Self {
            delivery,
            ..self.clone()
        }
    }

    /// None unless all of `objects` are maps.
    fn around_all(&self, objects: &Value, action: &Action) -> Option<Vec<Part>> {
        let part = |object: &Value| {
            object
                .is_object()
                .then(|| self.around(object.clone(), action.clone()))
        };
        list_or_nothing(objects)?.iter().map(part).collect()
    }
}

impl Part {
    fn unresolved(mut self, why: Unresolved) -> Self {
        self.wrapping.unresolved.get_or_insert(why);
        self
    }
}

/// None for anything else, such as a placeholder in the place of a list.
fn list_or_nothing(value: &Value) -> Option<&[Value]> {
    value
        .as_array()
        .map(Vec::as_slice)
        .or(value.is_null().then_some(&[]))
}

/// The objects that `whole` delivers, or itself. Each comes with whether it was inside.
pub fn unwrap(mut whole: Manifest, parameters: &BTreeMap<String, String>) -> Vec<(Manifest, bool)> {
    let mut room = MOST_BYTES;
    let outermost = Part {
        object: whole.object.take(),
        action: whole.action.clone(),
        wrapping: Wrapping::default().by(whole.delivery),
    };
    let mut waiting = vec![(outermost, 0)];
    let mut manifests = Vec::new();
    while let Some((part, depth)) = waiting.pop() {
        match (depth < MOST_DEPTH)
            .then(|| parts(&part, parameters, &mut room))
            .flatten()
        {
            Some(inner) => waiting.extend(inner.into_iter().rev().map(|it| (it, depth + 1))),
            None => manifests.push((finish(part, &whole), depth > 0)),
        }
    }
    manifests
}

/// `room` is how many bytes parameters may still add.
fn parts(
    part: &Part,
    parameters: &BTreeMap<String, String>,
    room: &mut usize,
) -> Option<Vec<Part>> {
    let Part {
        object,
        action,
        wrapping,
    } = part;
    if let Some(items) = objects::items(object) {
        return wrapping.around_all(&items.into(), action);
    }
    // A patch or a deletion of a wrapper does not say what the wrapper holds.
    if !matches!(
        action,
        Action::Apply | Action::Create | Action::Replace | Action::Enforce { .. }
    ) {
        return None;
    }
    let group = object.api_version().rsplit_once('/').unwrap_or_default().0;
    match (group, object.kind_name()) {
        (policy::GROUP, "Policy") => policy::parts_of_policy(object, wrapping),
        (policy::GROUP, "ConfigurationPolicy") => policy::parts(object, wrapping),
        ("hive.openshift.io", "SyncSet" | "SelectorSyncSet") => sync_set::parts(object, wrapping),
        ("template.openshift.io" | "", "Template") => {
            template::parts(object, wrapping, parameters, room)
        }
        ("work.open-cluster-management.io", "ManifestWork") => parts_of_work(object, wrapping),
        ("", "ConfigMap") => hypershift::parts(object, wrapping),
        _ => None,
    }
}

/// A ManifestWork replaces its objects, unless it has another strategy for some.
fn parts_of_work(work: &Value, outer: &Wrapping) -> Option<Vec<Part>> {
    let mut settings = work.list("spec.manifestConfigs").iter();
    if settings.any(|it| !matches!(it.text("updateStrategy.type"), "" | "Update")) {
        return None;
    }
    let manifests = work.at("spec.workload.manifests");
    outer
        .by(Delivery::ManifestWork)
        .around_all(manifests, &Action::Replace)
}

fn finish(
    Part {
        object,
        action,
        wrapping,
    }: Part,
    whole: &Manifest,
) -> Manifest {
    let placeholder = (!wrapping.placeholders.is_empty()).then(|| {
        let text = object.to_string();
        let mut placeholders = wrapping.placeholders.iter();
        placeholders
            .find(|(mark, _)| text.contains(mark))
            .map(|(_, why)| why.clone())
    });
    let is_incomplete = object.name().is_empty() || object.api_version().is_empty();
    let unresolved = (wrapping.unresolved.or(placeholder.flatten()))
        .or_else(|| policy::unresolved(&object))
        .or(is_incomplete.then_some(Unresolved::Malformed));
    Manifest {
        checksum: checksum(&object),
        object,
        action: wrapping.idle.map_or(action, Action::Nothing),
        delivery: wrapping.delivery,
        unresolved,
        ..whole.clone()
    }
}

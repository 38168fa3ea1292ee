//! Objects in the output of `oc describe`, and in fragments of YAML or JSON that no parser would take.

use std::ops::Range;

use serde_json::{Value, json};

use super::cells::{is_name, is_rendered, is_status};
use super::command::Command;
use super::objects::{self, OPERATOR};
use crate::json::Json;
use crate::mco::PREFIX;
use crate::mco::kind::Kind;
use crate::mco::messages::records::{Record, Shape, is_gap};
use crate::mco::messages::{details, unwrap};
use crate::mco::name::pool_of;

const ANNOTATIONS: [&str; 6] = [
    "currentConfig",
    "desiredConfig",
    "state",
    "reason",
    "currentImage",
    "desiredImage",
];
const COUNTS: [&str; 5] = [
    "machineCount",
    "readyMachineCount",
    "updatedMachineCount",
    "degradedMachineCount",
    "unavailableMachineCount",
];
const POOL_CONDITIONS: [&str; 6] = [
    "Updated",
    "Updating",
    "NodeDegraded",
    "RenderDegraded",
    "ImageBuildDegraded",
    "PinnedImageSetsDegraded",
];
const OTHER_CONDITIONS: [&str; 3] = ["Degraded", "Available", "Progressing"];
/// Of a field's value, in bytes.
const LONGEST_VALUE: usize = 8000;

pub struct Outlined {
    pub object: Value,
    /// Where it starts in the text.
    pub start: usize,
    /// Where the messages stand that it now holds.
    pub messages: Vec<Range<usize>>,
}

/// The objects in the records that follow a command, or that no command precedes.
pub fn find(records: &[Record], command: Option<&Command>) -> Vec<Outlined> {
    let mut drafts = vec![Draft::default()];
    // The keys above the present one, with their columns.
    let mut path: Vec<(usize, String)> = Vec::new();
    for (at, record) in records.iter().enumerate() {
        let Shape::Field { column, key, .. } = record.shape else {
            if ends_a_fragment(record) {
                drafts.push(Draft::default());
                path.clear();
            }
            continue;
        };
        while path.last().is_some_and(|(above, _)| *above >= column) {
            path.pop();
        }
        let field = Field {
            key,
            name: normal(key),
            parent: path.last().map_or("", |(_, key)| key.as_str()),
            value: unwrap::quoted(record.body(), LONGEST_VALUE),
            record,
        };
        let is_begun = drafts.last().is_some_and(|draft| draft.is_ended_by(&field));
        if is_begun || field.starts_a_description(records.get(at + 1)) {
            drafts.push(Draft::default());
        }
        if let Some(draft) = drafts.last_mut() {
            draft.take(&field, records.get(at + 1));
        }
        path.push((column, normal(key)));
    }
    let mut unnamed = 0;
    drafts.retain(|draft| draft.start.is_some());
    let command = command.filter(|command| command.name.is_none() || drafts.len() == 1);
    let finished = drafts
        .into_iter()
        .filter_map(|draft| draft.finish(command, &mut unnamed));
    finished.collect()
}

/// A fence, a log, a table or a sentence. What `oc describe` prints after its tables is not read.
fn ends_a_fragment(record: &Record) -> bool {
    let at_the_margin = !record.text.starts_with([' ', '-']);
    let is_prose = at_the_margin && record.text.trim().contains(' ') && !is_gap(record.text);
    record.shape != Shape::Other || is_prose
}

/// `Last Transition Time` and `lastTransitionTime` alike.
fn normal(key: &str) -> String {
    key.replace(' ', "").to_ascii_lowercase()
}

struct Field<'a> {
    key: &'a str,
    /// The key, in its normal form.
    name: String,
    parent: &'a str,
    value: String,
    record: &'a Record<'a>,
}

impl Field<'_> {
    fn is_at_the_top(&self) -> bool {
        matches!(self.parent, "" | "items")
    }

    fn starts_a_description(&self, next: Option<&Record>) -> bool {
        let Some(Shape::Field { key: next, .. }) = next.map(|next| next.shape) else {
            return false;
        };
        let follows_a_name = ["Namespace", "Roles", "Labels", "Annotations", "Kind"]
            .contains(&next)
            || next.contains('/');
        self.key == "Name" && follows_a_name && self.parent != "relatedobjects"
    }

    fn annotation(&self) -> Option<&str> {
        self.key
            .strip_prefix(PREFIX)
            .filter(|key| ANNOTATIONS.contains(key))
    }
}

#[derive(Default)]
struct Draft {
    start: Option<usize>,
    kind: Option<String>,
    name: Option<String>,
    object: Value,
    /// `spec` or `status`, whichever was opened last. A copy from a web page has lost its indentation.
    section: Option<&'static str>,
    in_configuration: bool,
    condition: Value,
    condition_places: Vec<Range<usize>>,
    messages: Vec<Range<usize>>,
}

impl Draft {
    fn is_ended_by(&self, field: &Field) -> bool {
        let is_another_nodes = field.annotation().is_some()
            && (self.section.is_some()
                || self.object["metadata"]["annotations"]
                    .get(field.key)
                    .is_some());
        is_another_nodes
            || (field.key == "apiVersion" && field.is_at_the_top() && self.section.is_some())
            || (field.key == "apiVersion" && field.parent == "items")
    }

    fn take(&mut self, field: &Field, next: Option<&Record>) {
        let value = field.value.as_str();
        let place = field.record.start..field.record.end();
        self.start.get_or_insert(place.start);
        if let Some(key) = field.annotation() {
            objects::annotate(&mut self.object, key, value);
            self.messages.push(place);
            return;
        }
        if let Some(role) = field.key.strip_prefix("node-role.kubernetes.io/") {
            if field.parent == "labels" {
                objects::give_roles(&mut self.object, role);
            }
            return;
        }
        let opens = matches!(value, "" | "{");
        match field.name.as_str() {
            // A fragment can start in a pool's list of sources.
            "kind" if matches!(value, "List" | "MachineConfig") => {}
            "kind" if field.is_at_the_top() && self.kind.is_none() => {
                self.kind = Some(value.to_owned());
            }
            "name" if self.in_configuration => self.configuration(value),
            "name" if field.parent == "metadata" || field.starts_a_description(next) => {
                self.name.get_or_insert_with(|| value.to_owned());
            }
            "roles" => {
                self.kind = Some(Kind::NODE.name.to_owned());
                objects::give_roles(&mut self.object, value);
            }
            "creationtimestamp" if value.parse::<jiff::Timestamp>().is_ok() => {
                self.object["metadata"]["creationTimestamp"] = value.into();
            }
            "spec" if opens => self.section = Some("spec"),
            "status" | "conditions" if matches!(value, "" | "{" | "[") => {
                self.section = Some("status")
            }
            "paused" | "unschedulable" => {
                self.object["spec"][&field.name] = (value == "true").into()
            }
            "configuration" if self.section.is_some() => self.configuration(""),
            "lasttransitiontime" => {
                self.condition = json!({"lastTransitionTime": value});
                self.condition_places.clear();
            }
            "message" => {
                self.condition["message"] = value.into();
                self.condition_places.push(place);
            }
            "reason" => {
                self.condition["reason"] = value.into();
                self.condition_places.push(place);
            }
            "status" if is_status(value) => self.condition["status"] = value.into(),
            "type" => self.end_condition(value),
            name => {
                let count = COUNTS.iter().find(|count| count.eq_ignore_ascii_case(name));
                if let (Some(count), Ok(number)) = (count, value.parse::<u64>()) {
                    self.object["status"][count] = number.into();
                }
            }
        }
        self.in_configuration = field.name == "configuration";
        // A fragment that stops at this key has not shown that the name is empty.
        if self.in_configuration
            && next.is_none_or(|next| !matches!(next.shape, Shape::Field { .. }))
            && value != "{}"
        {
            self.forget_configuration();
        }
    }

    fn configuration(&mut self, name: &str) {
        match self.section {
            Some(section) if name.is_empty() || is_rendered(name) => {
                self.object[section]["configuration"]["name"] = name.into();
            }
            _ => self.forget_configuration(),
        }
    }

    fn forget_configuration(&mut self) {
        let section = self
            .section
            .and_then(|section| self.object.get_mut(section));
        if let Some(section) = section.and_then(Value::as_object_mut) {
            section.remove("configuration");
        }
    }

    /// Keys are sorted, so the type comes last.
    fn end_condition(&mut self, kind: &str) {
        let mut condition = self.condition.take();
        let places = std::mem::take(&mut self.condition_places);
        let is_read = POOL_CONDITIONS.contains(&kind) || OTHER_CONDITIONS.contains(&kind);
        let is_a_node = self.object["metadata"].get("annotations").is_some();
        if is_read && !is_a_node && condition.get("status").is_some() {
            condition["type"] = kind.into();
            objects::set_condition(&mut self.object, condition);
            self.messages.extend(places);
        }
    }

    fn kind(&self, command: Option<&Command>) -> Option<Kind> {
        if let Some(stated) = &self.kind {
            return objects::KINDS.into_iter().find(|kind| kind.name == stated);
        }
        let conditions = self.object.list("status.conditions");
        let has_pool_fields = self.object["status"].get("machineCount").is_some()
            || self.object["status"].get("configuration").is_some()
            || conditions
                .iter()
                .any(|condition| POOL_CONDITIONS.contains(&condition.text("type")));
        if self.object["metadata"].get("annotations").is_some() {
            Some(Kind::NODE)
        } else if has_pool_fields {
            Some(Kind::POOL)
        } else if conditions.is_empty() {
            None
        } else if self.name.as_deref() == Some(OPERATOR) {
            Some(Kind::CLUSTER_OPERATOR)
        } else {
            command?
                .kind
                .filter(|kind| [Kind::POOL, Kind::CLUSTER_OPERATOR].contains(kind))
        }
    }

    /// The pool that its configs belong to.
    fn pool(&self) -> Option<&str> {
        let configs = ["spec", "status"].map(|part| self.object[part].text("configuration.name"));
        let messages = self
            .object
            .list("status.conditions")
            .iter()
            .map(|condition| condition.text("message"));
        configs
            .into_iter()
            .chain(messages.flat_map(details::configs))
            .find_map(pool_of)
    }

    fn finish(self, command: Option<&Command>, unnamed: &mut usize) -> Option<Outlined> {
        let kind = self.kind(command)?;
        let asked = command
            .filter(|command| command.kind == Some(kind))
            .and_then(|command| command.name);
        let name = match self.name.as_deref().filter(|name| is_name(name)).or(asked) {
            Some(name) => name.to_owned(),
            None if kind == Kind::POOL => self.pool()?.to_owned(),
            None if kind == Kind::NODE => {
                *unnamed += 1;
                format!("(unnamed node {unnamed})")
            }
            None => return None,
        };
        if kind == Kind::CLUSTER_OPERATOR && name != OPERATOR {
            return None;
        }
        let mut object = objects::new(kind, &name);
        objects::merge(&mut object, self.object.is_object().then_some(self.object)?);
        Some(Outlined {
            object,
            start: self.start?,
            messages: self.messages,
        })
    }
}

//! One object, built field by field.

use std::ops::Range;

use serde_json::{Value, json};

use super::annotations::Annotations;
use super::{Outlined, PastedField};
use crate::messages::details;
use crate::messages::records::{Record, RecordKind};
use crate::paste::cells::{is_name, is_rendered, is_status};
use crate::paste::command::OcCommand;
use crate::paste::objects::{self, COUNTS, OPERATOR};
use mco::api::{Pool, Resource};
use mco::kind::Kind;
use mco::name::pool_of;

const POOL_CONDITIONS: [&str; 6] = [
    "Updated",
    "Updating",
    "NodeDegraded",
    "RenderDegraded",
    "ImageBuildDegraded",
    "PinnedImageSetsDegraded",
];
const OTHER_CONDITIONS: [&str; 3] = ["Degraded", "Available", "Progressing"];

#[derive(Default)]
pub struct Draft {
    pub start: Option<usize>,
    pub annotations: Annotations,
    kind: Option<String>,
    name: Option<String>,
    object: Value,
    /// `spec` or `status`, whichever was opened last. A copy from a web page has lost its indentation.
    section: Option<&'static str>,
    in_configuration: bool,
    condition: Value,
    condition_ranges: Vec<Range<usize>>,
    messages: Vec<Range<usize>>,
}

impl Draft {
    pub fn is_ended_by(&self, field: &PastedField) -> bool {
        let is_another_nodes = field
            .annotation()
            .is_some_and(|key| self.section.is_some() || self.object.has_annotation(key));
        is_another_nodes
            || (field.key == "apiVersion" && field.is_at_the_top() && self.section.is_some())
            || (field.key == "apiVersion" && field.parent == "items")
    }

    pub fn take(&mut self, field: &PastedField, next: Option<&Record>) {
        let value = field.value.as_str();
        let range = field.record.start..field.record.end();
        self.start.get_or_insert(range.start);
        self.annotations.follow(field.record);
        if let Some(key) = field.annotation() {
            objects::annotate(&mut self.object, key, value);
            self.messages.push(range);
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
                self.condition_ranges.clear();
            }
            "message" => {
                self.condition["message"] = value.into();
                self.condition_ranges.push(range);
            }
            "reason" => {
                self.condition["reason"] = value.into();
                self.condition_ranges.push(range);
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
            && next.is_none_or(|next| !matches!(next.kind, RecordKind::Field { .. }))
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
        let ranges = std::mem::take(&mut self.condition_ranges);
        let is_read = POOL_CONDITIONS.contains(&kind) || OTHER_CONDITIONS.contains(&kind);
        let is_a_node = self.object.annotations().is_object();
        if is_read && !is_a_node && condition.get("status").is_some() {
            condition["type"] = kind.into();
            objects::set_condition(&mut self.object, condition);
            self.messages.extend(ranges);
        }
    }

    fn kind(&self, command: Option<&OcCommand>) -> Option<Kind> {
        if let Some(stated) = &self.kind {
            return objects::KINDS.into_iter().find(|kind| kind.name == stated);
        }
        let conditions = || self.object.conditions();
        let has_pool_fields = Pool(&self.object).machine_count().is_some()
            || self.object["status"].get("configuration").is_some()
            || conditions().any(|it| POOL_CONDITIONS.contains(&it.kind()));
        if self.object.annotations().is_object() {
            Some(Kind::NODE)
        } else if has_pool_fields {
            Some(Kind::POOL)
        } else if conditions().next().is_none() {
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
        let pool = Pool(&self.object);
        let messages = self.object.conditions().map(|it| it.message());
        [pool.target_config(), pool.completed_config()]
            .into_iter()
            .chain(messages.flat_map(details::configs))
            .find_map(pool_of)
    }

    pub fn finish(self, command: Option<&OcCommand>, unnamed: &mut usize) -> Option<Outlined> {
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
        if kind == Kind::NODE && self.annotations.are_missing_the_daemons() {
            object["metadata"]["annotations"] = json!({});
        }
        objects::merge(&mut object, self.object.is_object().then_some(self.object)?);
        Some(Outlined {
            object,
            start: self.start?,
            messages: self.messages,
        })
    }
}

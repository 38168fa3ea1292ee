//! Units and their drop-ins.

use std::collections::HashSet;

use regex::regex;
use serde_json::Value;

use super::{Check, NODE_LISTS, items};
use crate::draft::draft;
use crate::release::fact;
use crate::validate::unit;
use common::json::Json;

impl Check<'_> {
    pub(super) fn units(&mut self) {
        let suffix = regex!(
            r"\.(service|socket|device|mount|automount|swap|target|path|timer|snapshot|slice|scope)\z"
        );
        let mut written = HashSet::new();
        for (field, unit) in self.each("systemd.units") {
            let name = unit.text("name");
            if !suffix.is_match(name) {
                self.refuse(
                    &format!("{field}.name"),
                    "does not end in a unit type",
                    "End it in a unit type, such as .service, .timer or .mount.",
                );
            }
            if self.unit_text(&field, unit) {
                written.insert(format!("/etc/systemd/system/{name}"));
            }
            for (field, dropin) in items(&field, unit, "dropins") {
                if !dropin.text("name").ends_with(".conf") {
                    self.refuse(
                        &format!("{field}.name"),
                        "does not end in .conf",
                        "End it in .conf.",
                    );
                }
                if self.unit_text(&field, dropin) {
                    written.insert(format!(
                        "/etc/systemd/system/{name}.d/{}",
                        dropin.text("name")
                    ));
                }
            }
        }
        if !self.release.has(fact::REFUSES_FILE_OVER_UNIT) || self.version < (3, 0) {
            return;
        }
        for (field, node) in NODE_LISTS.map(|list| self.each(list)).concat() {
            if written.contains(node.text("path")) {
                self.refuse(
                    &format!("{field}.path"),
                    "is also where a unit of the same config is written",
                    "Remove this entry, and keep the unit.",
                );
            }
        }
    }

    /// Checks the contents of a unit or a drop-in, and returns whether it has any.
    fn unit_text(&mut self, field: &str, unit: &Value) -> bool {
        if let Some((line, why)) = unit::first_error(unit.text("contents")) {
            let remedy = "Fix that line. Write the contents after `|`, so that YAML keeps the line breaks. End a continued line with a backslash.";
            self.refuse(
                &format!("{field}.contents"),
                draft!("is not a valid systemd unit: line {} {}", line, why),
                remedy,
            );
        }
        !unit.text("contents").is_empty()
    }
}

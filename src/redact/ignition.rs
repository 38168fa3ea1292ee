//! The parts of a config that become something on a node: files, units and kernel arguments.

use serde_json::{Map, Value};

use super::cache::{Redaction, TextKind};
use super::node_file::FileTraits;
use super::object::ObjectWalk;
use common::json::Json;
use mco::data_url::DataUrl;

impl ObjectWalk<'_> {
    /// Units, or a unit's drop-ins, as the files that they become in `folder`.
    pub fn units(&mut self, folder: &str, units: &mut Value) {
        for unit in units.as_array_mut().into_iter().flatten() {
            let path = format!("{folder}/{}", unit.text("name"));
            let Value::Object(members) = unit else {
                self.value(None, unit);
                continue;
            };
            for (key, value) in members.iter_mut() {
                match key.as_str() {
                    "contents" => self.resources(
                        key,
                        value,
                        FileTraits::new(&path, None, self.in_user_config),
                    ),
                    "dropins" if value.is_array() => self.units(&format!("{path}.d"), value),
                    _ => self.named(key, Some(key), value),
                }
            }
            self.keys(members);
        }
    }

    /// Each is redacted as it would be in `/proc/cmdline`, where it does not start a line.
    pub fn kernel_arguments(&mut self, arguments: &mut Value) {
        for argument in arguments.as_array_mut().into_iter().flatten() {
            let Some(text) = argument.as_str() else {
                self.value(None, argument);
                continue;
            };
            let redacted = self.redactor.string_after("ro ", text, self.depth);
            self.replace(None, argument, redacted);
        }
    }

    /// An entry's contents: text, an Ignition resource `{source, verification}`, Butane's `{inline}`, or a list of them.
    pub fn resources(&mut self, key: &str, value: &mut Value, traits: FileTraits) {
        match value {
            Value::String(text) => {
                let redacted = self.redactor.node_file(traits, text.as_bytes(), self.depth);
                self.replace(Some(key), value, redacted);
            }
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.resources(key, item, traits)),
            Value::Object(members) => self.resource(members, traits),
            _ => {}
        }
    }

    fn resource(&mut self, members: &mut Map<String, Value>, traits: FileTraits) {
        let (redactor, depth, changes_before) = (self.redactor, self.depth, self.changes);
        for (key, value) in members.iter_mut() {
            match (key.as_str(), value.as_str()) {
                ("inline", _) => self.resources(key, value, traits),
                ("source", Some(source)) if DataUrl::parse(source).is_some() => {
                    let redacted =
                        redactor.cached(TextKind::NodeFile(traits), source.as_bytes(), || {
                            Redaction::of(
                                redactor.data_url(source, |bytes| {
                                    redactor.node_file(traits, bytes, depth)
                                }),
                            )
                        });
                    self.replace(Some(key), value, redacted);
                }
                _ => self.named(key, Some(key), value),
            }
        }
        // A plain hash of the contents would let anyone test guesses at the secret.
        let is_redacted = self.changes > changes_before;
        let hash = members
            .get_mut("verification")
            .and_then(|verification| verification.get_mut("hash"));
        if let Some(hash) = hash.filter(|hash| is_redacted && hash.is_string()) {
            let marker = redactor.marker(hash.text("").as_bytes());
            self.replace(Some("hash"), hash, Some(marker));
        }
        self.keys(members);
    }
}

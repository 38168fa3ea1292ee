//! The parts of a config that become something on a node: files, units and kernel arguments.

use serde_json::{Map, Value};

use super::entry::Entry;
use super::memo::Outcome;
use super::object::Walk;
use common::json::Json;
use mco::data_url::DataUrl;

/// `entries`, from a place that depends on the thread. Configs share most of theirs, and threads that went through two
/// of them in step would each read what the other is about to remember.
fn staggered(entries: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    let thread = rayon::current_thread_index().unwrap_or(0);
    let (last, first) = entries.split_at_mut(entries.len() * thread / rayon::current_num_threads());
    first.iter_mut().chain(last)
}

impl Walk<'_> {
    pub fn files(&mut self, files: &mut [Value]) {
        for file in staggered(files) {
            self.value(None, file);
        }
    }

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
                    "contents" => {
                        self.resources(key, value, Entry::new(&path, None, self.in_own_source))
                    }
                    "dropins" if value.is_array() => self.units(&format!("{path}.d"), value),
                    _ => self.named(key, Some(key), value),
                }
            }
            self.keys(members);
        }
    }

    /// Each as it comes out of `/proc/cmdline`, where it does not start a line.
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
    pub fn resources(&mut self, key: &str, value: &mut Value, entry: Entry) {
        match value {
            Value::String(text) => {
                let redacted = self.redactor.entry(entry, text.as_bytes(), self.depth);
                self.replace(Some(key), value, redacted);
            }
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.resources(key, item, entry)),
            Value::Object(members) => self.resource(members, entry),
            _ => {}
        }
    }

    fn resource(&mut self, members: &mut Map<String, Value>, entry: Entry) {
        let (redactor, depth, changes_before) = (self.redactor, self.depth, self.changes);
        for (key, value) in members.iter_mut() {
            match (key.as_str(), value.as_str()) {
                ("inline", _) => self.resources(key, value, entry),
                ("source", Some(source)) if DataUrl::parse(source).is_some() => {
                    let redacted = redactor.remembered(entry.place(), source.as_bytes(), || {
                        Outcome::of(
                            redactor.data_url(source, |bytes| redactor.entry(entry, bytes, depth)),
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
            let stand_in = redactor.stand_in(hash.text("").as_bytes());
            self.replace(Some("hash"), hash, Some(stand_in));
        }
        self.keys(members);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_thread_sees_each_entry_once() {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(3);
        let threads = threads.build().unwrap();
        for (length, starts) in [(0, 1), (1, 1), (7, 3)] {
            let orders = threads.broadcast(|_| {
                let mut entries = (0..length).map(Value::from).collect_vec();
                let seen = staggered(&mut entries).filter_map(|entry| entry.as_u64());
                seen.collect_vec()
            });
            assert_eq!(orders.iter().unique().count(), starts);
            for order in orders {
                assert!(order.into_iter().sorted().eq(0..length));
            }
        }
    }
}

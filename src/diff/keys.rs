//! JSON, YAML and TOML files, key by key.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::Value;

use super::{Labels, MAX_NOTES, lists};
use common::json::{join_path, plain};
use common::words::{brief, count};
use mco::document;
use mco::masks;

/// A larger file is compared by line only.
const MAX_BYTES: usize = 1 << 20;
/// Characters shown of a value, and of the common start of two long values.
const VALUE_WIDTH: usize = 60;
const LEAD_IN: usize = 8;
/// Keys that identify the maps in a list.
const IDENTITIES: [&str; 5] = ["name", "location", "prefix", "path", "key"];

/// A note for each key that differs. None if either text is not a map in one of these formats.
pub fn differences(a: &str, b: &str, labels: Labels) -> Option<Vec<String>> {
    let mut walk = KeyDiff {
        labels,
        notes: Vec::new(),
    };
    walk.compare("", Some(&parse(a)?), Some(&parse(b)?));
    let mut notes = walk.notes;
    if notes.len() > MAX_NOTES {
        let rest = notes.split_off(MAX_NOTES).len();
        notes.push(format!("and {}", count(rest, "more difference")));
    }
    Some(notes)
}

/// The contents decide the format, because a node's `.conf` files come in all three.
fn parse(text: &str) -> Option<Value> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let document = match toml::from_str::<Value>(text) {
        Ok(table) => table,
        Err(_) => document::parse(text).ok()?.into_iter().exactly_one().ok()?,
    };
    let has_keys = document.as_object().is_some_and(|map| !map.is_empty());
    has_keys.then_some(document)
}

struct KeyDiff {
    labels: Labels,
    notes: Vec<String>,
}

impl KeyDiff {
    fn compare(&mut self, path: &str, a: Option<&Value>, b: Option<&Value>) {
        let is_nested = |value: &Value| value.is_object() || value.is_array();
        match (a, b) {
            _ if a == b => {}
            (Some(Value::Object(a)), Some(Value::Object(b))) => {
                for key in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
                    self.compare(&join_path(path, key), a.get(key), b.get(key));
                }
            }
            (Some(Value::Array(a)), Some(Value::Array(b))) => {
                if a.iter().chain(b).any(is_nested) {
                    self.lists_of_maps(path, [a, b]);
                } else {
                    self.items(path, [a, b].map(|list| list.iter().map(plain).collect()));
                }
            }
            (Some(only), None) | (None, Some(only)) if is_nested(only) => {
                let side = self.labels[usize::from(a.is_none())];
                self.notes.push(format!("{path}: only {side} has it"));
            }
            (Some(Value::String(a)), Some(Value::String(b))) => self.strings(path, [a, b]),
            (Some(a), Some(b)) => self.values(path, [a, b].map(Value::to_string)),
            _ => self.values(
                path,
                [a, b].map(|value| value.map_or("unset".into(), plain)),
            ),
        }
    }

    fn lists_of_maps(&mut self, path: &str, lists: [&Vec<Value>; 2]) {
        let identifies = |key: &&str| {
            lists.iter().all(|list| {
                list.iter().all(|item| item[*key].is_string())
                    && list.iter().map(|item| item[*key].as_str()).all_unique()
            })
        };
        let identity = IDENTITIES.into_iter().find(identifies);
        let name = |(at, item): (usize, &Value)| match identity {
            Some(key) => plain(&item[key]),
            None => at.to_string(),
        };
        let names = lists.map(|list| list.iter().enumerate().map(name).collect::<Vec<_>>());
        let [a, b]: [HashMap<_, _>; 2] =
            [0, 1].map(|side| names[side].iter().zip(lists[side]).collect());
        let before = self.notes.len();
        for name in names.iter().flatten().unique() {
            let path = format!("{path}[{name}]");
            self.compare(&path, a.get(name).copied(), b.get(name).copied());
        }
        if self.notes.len() == before {
            self.notes
                .push(format!("{path}: the same items in another order"));
        }
    }

    fn strings(&mut self, path: &str, texts: [&String; 2]) {
        let [a, b] = texts.map(|text| masks::without_markers(text));
        let is_list = |text: &&String| text.contains(',') && !text.contains(char::is_whitespace);
        if a == b {
            self.notes.push(format!("{path}: a secret differs"));
        } else if texts.iter().any(|text| text.trim_end().contains('\n')) {
            self.notes.push(format!("{path}: its text differs"));
        } else if texts.iter().all(is_list) {
            self.items(
                path,
                texts.map(|text| text.split(',').map(str::to_owned).collect()),
            );
        } else {
            self.values(path, texts.map(String::clone));
        }
    }

    fn items(&mut self, path: &str, lists: [Vec<String>; 2]) {
        self.notes
            .extend(lists::differences(&format!("{path}: "), lists, self.labels));
    }

    /// Long values are shown from just before their first difference.
    fn values(&mut self, path: &str, values: [String; 2]) {
        let [a, b] = values.each_ref().map(|value| value.chars());
        let shared = a.zip(b).take_while(|(a, b)| a == b).count();
        let is_long = values
            .iter()
            .any(|value| value.chars().count() > VALUE_WIDTH);
        let skipped = if is_long {
            shared.saturating_sub(LEAD_IN)
        } else {
            0
        };
        let [a, b] = values.map(|value| {
            let shown = brief(
                &value.chars().skip(skipped).collect::<String>(),
                VALUE_WIDTH,
            );
            match (skipped, shown.as_str()) {
                (0, "") => "empty".into(),
                (0, _) => shown,
                _ => format!("…{shown}"),
            }
        });
        let [left, right] = self.labels;
        self.notes
            .push(format!("{path}: {a} ({left}), {b} ({right})"));
    }
}

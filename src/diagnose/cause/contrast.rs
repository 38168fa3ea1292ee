//! Where two versions of an object differ, and what each has there, in short.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::undo::Blame;
use crate::diagnosis::Standing;
use common::json::{Json, leaves, plain};
use common::words::{brief, count, some_of};
use mco::certs;
use mco::data_url::DataUrl;
use mco::kind::ObjectRef;

/// Characters shown of a value, and of what two long values have in common before they part.
const LONGEST: usize = 160;
const CONTEXT: usize = 24;
/// A longer list is told by the items that only one side has.
const ONE_LINE: usize = 64;

/// Each scalar by its path. The items of a list stand under one path.
type Settings = BTreeMap<String, Vec<String>>;

fn settings(fields: &[&str], object: &Value) -> Settings {
    let mut settings = Settings::new();
    for (path, leaf) in fields
        .iter()
        .flat_map(|field| leaves(field, object.at(field)))
    {
        let path = path
            .split('.')
            .map(|step| step.split('[').next().unwrap_or(step))
            .join(".");
        settings.entry(path).or_default().push(plain(leaf));
    }
    settings.retain(|_, values| values.iter().any(|value| !value.is_empty()));
    settings
}

/// Whether they differ in more than an empty value.
pub fn differ(fields: &[&str], [a, b]: [&Value; 2]) -> bool {
    settings(fields, a) != settings(fields, b)
}

/// Blames the deepest field that holds all that differs.
pub fn blame(object: ObjectRef, fields: &[&str], versions: [&Value; 2]) -> Blame {
    let sides = versions.map(|version| settings(fields, version));
    let paths: BTreeSet<_> = sides.iter().flat_map(Settings::keys).collect();
    let differing = paths
        .into_iter()
        .filter(|path| sides[0].get(*path) != sides[1].get(*path))
        .collect_vec();
    let steps = differing.iter().map(|path| path.split('.').collect_vec());
    let common = steps.reduce(|a, b| {
        a.into_iter()
            .zip(b)
            .take_while(|(a, b)| a == b)
            .map(|(step, _)| step)
            .collect()
    });
    let field = common
        .map(|steps| steps.join("."))
        .filter(|field| !field.is_empty());

    let mut values = [Vec::new(), Vec::new()];
    for path in differing.iter().take(3) {
        let label = path
            .strip_prefix(field.as_deref().unwrap_or_default())
            .unwrap_or(path)
            .trim_start_matches('.');
        let label = if label.is_empty() {
            String::new()
        } else {
            format!("{label}: ")
        };
        let lists = sides
            .each_ref()
            .map(|side| side.get(*path).map_or(&[][..], Vec::as_slice));
        for (shown, value) in values.iter_mut().zip(of_lists(lists)) {
            shown.push(format!("{label}{value}"));
        }
    }
    let values = values.map(|shown| Some(shown.join("; ")).filter(|shown| !shown.is_empty()));
    Blame {
        object,
        field,
        standing: Standing::Differs,
        values,
    }
}

fn of_lists(lists: [&[String]; 2]) -> [String; 2] {
    let own = [0, 1].map(|side| {
        let other: BTreeSet<_> = lists[1 - side].iter().collect();
        let own = lists[side].iter().filter(|item| !other.contains(item));
        own.map(|item| decoded(item)).collect_vec()
    });
    if own.iter().all(|own| own.len() == 1) {
        return of_texts([&own[0][0], &own[1][0]]);
    }
    let joined = lists.map(|list| list.iter().map(|item| decoded(item)).join(", "));
    if joined.iter().all(|text| text.len() <= ONE_LINE) || own.iter().all(Vec::is_empty) {
        return from_where_they_part([&joined[0], &joined[1]]);
    }
    let named = |side: usize| brief(&some_of(&own[side], 4), LONGEST);
    [0, 1].map(
        |side| match (count(lists[side].len(), "item"), own[side].is_empty()) {
            (items, true) => format!("{items}, without {}", named(1 - side)),
            (items, false) => format!("{items}, with {}", named(side)),
        },
    )
}

/// A file's contents rather than their encoding.
fn decoded(item: &str) -> String {
    let text = DataUrl::parse(item).and_then(|url| String::from_utf8(url.bytes().ok()?).ok());
    text.unwrap_or_else(|| item.to_owned())
}

/// Two texts, cut to where they part.
pub fn of_texts(texts: [&str; 2]) -> [String; 2] {
    if texts
        .iter()
        .any(|text| text.contains("-----BEGIN CERTIFICATE-----"))
    {
        let described = texts.map(|text| {
            certs::parse(text.as_bytes())
                .iter()
                .map(certs::Certificate::describe)
                .collect_vec()
        });
        if described[0] != described[1] {
            return of_lists([&described[0], &described[1]]);
        }
    }
    let is_list = |text: &&str| text.contains(',') && !text.contains([' ', '\n', '"']);
    if texts.iter().all(is_list) && texts.iter().any(|text| text.len() > ONE_LINE) {
        let [a, b] = texts.map(|text| text.split(',').map(str::to_owned).collect_vec());
        return of_lists([&a, &b]);
    }
    from_where_they_part(texts)
}

fn from_where_they_part(texts: [&str; 2]) -> [String; 2] {
    let shared = texts[0]
        .chars()
        .zip(texts[1].chars())
        .take_while(|(a, b)| a == b)
        .count();
    let skipped = if texts.iter().any(|text| text.len() > LONGEST) {
        shared.saturating_sub(CONTEXT)
    } else {
        0
    };
    texts.map(|text| match (text, skipped) {
        ("", _) => "not set".to_owned(),
        (text, 0) => brief(text, LONGEST),
        (text, _) => format!(
            "…{}",
            brief(
                &text
                    .chars()
                    .skip(skipped)
                    .take(LONGEST + 1)
                    .collect::<String>(),
                LONGEST
            )
        ),
    })
}

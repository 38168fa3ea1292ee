//! Where two versions of an object differ, and a short excerpt of each version there.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::undo::Blame;
use crate::diagnosis::CauseKind;
use common::json::{Json, leaves, plain};
use common::words::{brief, count, some_of};
use mco::certs;
use mco::data_url::DataUrl;
use mco::kind::ObjectRef;

/// Characters shown of a value.
const LONGEST: usize = 160;
/// Characters shown before the first difference between two long values.
const CONTEXT: usize = 24;
/// For a longer list, only the items that differ are shown.
const ONE_LINE: usize = 64;

/// Each scalar by its path. The items of a list share one path.
type Scalars = BTreeMap<String, Vec<String>>;

fn scalars(fields: &[&str], object: &Value) -> Scalars {
    let mut scalars = Scalars::new();
    for (path, leaf) in fields.iter().flat_map(|it| leaves(it, object.at(it))) {
        let steps = path.split('.');
        let path = steps.map(|it| it.split('[').next().unwrap_or(it)).join(".");
        scalars.entry(path).or_default().push(plain(leaf));
    }
    scalars.retain(|_, values| values.iter().any(|value| !value.is_empty()));
    scalars
}

/// Whether they differ in more than an empty value.
pub fn differ(fields: &[&str], [a, b]: [&Value; 2]) -> bool {
    scalars(fields, a) != scalars(fields, b)
}

/// Blames the deepest field that contains all differences.
pub fn blame(object: ObjectRef, fields: &[&str], versions: [&Value; 2]) -> Blame {
    let sides = versions.map(|version| scalars(fields, version));
    let paths: BTreeSet<_> = sides.iter().flat_map(Scalars::keys).collect();
    let differs = |path: &&String| sides[0].get(*path) != sides[1].get(*path);
    let differing = paths.into_iter().filter(differs).collect_vec();
    let steps = differing.iter().map(|path| path.split('.').collect_vec());
    let common = steps.reduce(|mut a, b| {
        a.truncate(a.iter().zip(&b).take_while(|(a, b)| a == b).count());
        a
    });
    let field = common.unwrap_or_default().join(".");

    let mut values = [Vec::new(), Vec::new()];
    for path in differing.iter().take(3) {
        let below = path.strip_prefix(&field).unwrap_or(path);
        let label = match below.trim_start_matches('.') {
            "" => String::new(),
            label => format!("{label}: "),
        };
        let lists = sides
            .each_ref()
            .map(|side| side.get(*path).map_or(&[][..], Vec::as_slice));
        for (shown, value) in values.iter_mut().zip(list_excerpts(lists)) {
            shown.push(format!("{label}{value}"));
        }
    }
    let values = values.map(|shown| Some(shown.join("; ")).filter(|shown| !shown.is_empty()));
    Blame {
        object,
        field: Some(field).filter(|field| !field.is_empty()),
        standing: CauseKind::Differs,
        values,
    }
}

fn list_excerpts(lists: [&[String]; 2]) -> [String; 2] {
    let own = [0, 1].map(|side| {
        let other: BTreeSet<_> = lists[1 - side].iter().collect();
        let own = lists[side].iter().filter(|item| !other.contains(item));
        own.map(|item| decoded(item)).collect_vec()
    });
    if own.iter().all(|own| own.len() == 1) {
        return excerpts([&own[0][0], &own[1][0]]);
    }
    let joined = lists.map(|list| list.iter().map(|item| decoded(item)).join(", "));
    if joined.iter().all(|text| text.len() <= ONE_LINE) || own.iter().all(Vec::is_empty) {
        return from_first_difference([&joined[0], &joined[1]]);
    }
    let named = |side: usize| brief(&some_of(&own[side], 4), LONGEST);
    [0, 1].map(
        |side| match (count(lists[side].len(), "item"), own[side].is_empty()) {
            (items, true) => format!("{items}, without {}", named(1 - side)),
            (items, false) => format!("{items}, with {}", named(side)),
        },
    )
}

/// The contents of a data URL, or else the item itself.
fn decoded(item: &str) -> String {
    let text = DataUrl::parse(item).and_then(|url| String::from_utf8(url.bytes().ok()?).ok());
    text.unwrap_or_else(|| item.to_owned())
}

/// The parts of two texts that show how they differ.
pub fn excerpts(texts: [&str; 2]) -> [String; 2] {
    let is_pem = |text: &&str| text.contains("-----BEGIN CERTIFICATE-----");
    if texts.iter().any(is_pem) {
        let described = texts.map(|text| {
            let certificates = certs::parse(text.as_bytes());
            certificates.iter().map(|it| it.describe()).collect_vec()
        });
        if described[0] != described[1] {
            return list_excerpts([&described[0], &described[1]]);
        }
    }
    let is_list = |text: &&str| text.contains(',') && !text.contains([' ', '\n', '"']);
    if texts.iter().all(is_list) && texts.iter().any(|text| text.len() > ONE_LINE) {
        let [a, b] = texts.map(|text| text.split(',').map(str::to_owned).collect_vec());
        return list_excerpts([&a, &b]);
    }
    from_first_difference(texts)
}

fn from_first_difference(texts: [&str; 2]) -> [String; 2] {
    let pairs = texts[0].chars().zip(texts[1].chars());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let skipped = if texts.iter().any(|text| text.len() > LONGEST) {
        shared.saturating_sub(CONTEXT)
    } else {
        0
    };
    texts.map(|text| match (text, skipped) {
        ("", _) => "not set".to_owned(),
        (text, 0) => brief(text, LONGEST),
        (text, _) => {
            let rest: String = text.chars().skip(skipped).collect();
            format!("…{}", brief(&rest, LONGEST))
        }
    })
}

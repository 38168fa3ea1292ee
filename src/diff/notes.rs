//! A change in words, for the differences that a diff shows badly or not at all.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::Itertools;
use regex::regex;
use serde_json::Value;

use super::{Labels, MAX_NOTES, State, changed_lines, keys, lists};
use common::json::Json;
use common::words::count;
use mco::entries::Id;
use mco::view::EntryView;
use mco::{certs, masks};

pub fn attributes(views: &[EntryView; 2], labels: Labels) -> Vec<String> {
    let keys: BTreeSet<_> = views
        .iter()
        .flat_map(|view| view.attributes.keys())
        .collect();
    let note = |key: &String| {
        let [a, b] = views
            .each_ref()
            .map(|view| view.attributes.get(key).map_or("unset", String::as_str));
        (a != b).then(|| format!("{key} is {a} ({}) and {b} ({})", labels[0], labels[1]))
    };
    keys.into_iter().filter_map(note).collect()
}

pub fn cosmetic(a: &[Cow<Value>], b: &[Cow<Value>]) -> String {
    let encoding =
        |copies: &[Cow<Value>]| copies.last().map(|raw| raw.at("contents.source").clone());
    let has_source = encoding(a).is_some_and(|source| source.is_string());
    if a.len() != b.len() && !a.is_empty() && !b.is_empty() {
        "the same result from another number of entries".into()
    } else if has_source && encoding(a) != encoding(b) {
        "the same contents in another encoding".into()
    } else {
        "the same meaning, written differently".into()
    }
}

pub fn contents(id: &Id, state: State, a: &str, b: &str, labels: Labels) -> Vec<String> {
    if state != State::Differs {
        return vec![count(a.lines().count() + b.lines().count(), "line")];
    }
    let mut notes = whitespace(a, b, labels);
    let registries = pull_secret(a, b, labels);
    if registries.is_empty() && matches!(id, Id::File(_)) {
        match keys::differences(a, b, labels) {
            Some(none) if none.is_empty() && notes.is_empty() => {
                notes.push("the same keys and values, written differently".into());
            }
            keys => notes.extend(keys.unwrap_or_default()),
        }
    }
    notes.extend(registries);
    let described = |text: &str| {
        certs::parse(text.as_bytes())
            .iter()
            .map(|c| format!("certificate {}", c.describe()))
            .collect()
    };
    notes.extend(lists::differences("", [described(a), described(b)], labels));
    if matches!(id, Id::Field(name) if name == "kernelArguments" || name == "extensions") {
        let lists = [a, b].map(|text| text.lines().map(str::to_owned).collect());
        notes.extend(lists::differences("", lists, labels));
    }
    if notes.is_empty() {
        return by_line(a, b, labels);
    }
    notes
}

/// For a text of no known form.
fn by_line(a: &str, b: &str, labels: Labels) -> Vec<String> {
    let runs = changed_lines(a, b);
    let pairs = runs.iter().flat_map(|[old, new]| old.iter().zip(new));
    let lists = pairs.flat_map(|(old, new)| comma_list(old, new, labels));
    let lists: Vec<_> = lists.unique().take(MAX_NOTES).collect();
    if !lists.is_empty() {
        return lists;
    }
    if masks::without_markers(a) == masks::without_markers(b) {
        return vec!["only a secret differs".into()];
    }
    let [removed, added] = [0, 1].map(|side| runs.iter().map(|run| run[side].len()).sum::<usize>());
    vec![format!("{} changed", count(removed.max(added), "line"))]
}

fn whitespace(a: &str, b: &str, labels: Labels) -> Vec<String> {
    let mut notes = Vec::new();
    let mut only_one = |test: &dyn Fn(&str) -> bool, what: &str| {
        if test(a) != test(b) {
            notes.push(format!("the {} copy {what}", labels[usize::from(test(b))]));
        }
    };
    only_one(&|text| text.is_empty(), "is empty");
    if a.is_empty() || b.is_empty() {
        return notes;
    }
    only_one(&|text| !text.ends_with('\n'), "has no final newline");
    only_one(&|text| text.ends_with("\n\n"), "ends with a blank line");
    only_one(&|text| text.contains("\r\n"), "has CRLF line ends");
    only_one(
        &|text| text.starts_with('\u{feff}'),
        "starts with a byte-order mark",
    );
    let padded = a
        .lines()
        .zip(b.lines())
        .enumerate()
        .find(|(_, (x, y))| x != y && x.trim_end() == y.trim_end());
    if let Some((at, (x, y))) = padded {
        notes.push(format!(
            "the {} copy has trailing space on line {}",
            labels[usize::from(y.len() > x.len())],
            at + 1
        ));
    }
    notes
}

/// Two versions of a line such as `NO_PROXY=a,b,c`.
fn comma_list(a: &str, b: &str, labels: Labels) -> Vec<String> {
    let pattern = regex!(r#"(?:([A-Za-z0-9_-]+)=["']?)?([^\s,="']+,[^\s="']+)"#);
    let Some((x, y)) = pattern
        .captures_iter(a)
        .zip(pattern.captures_iter(b))
        .take(20)
        .find(|(x, y)| x[2] != y[2])
    else {
        return Vec::new();
    };
    let prefix = x
        .get(1)
        .map(|name| format!("{}: ", name.as_str()))
        .unwrap_or_default();
    lists::differences(
        &prefix,
        [&x[2], &y[2]].map(|list| list.split(',').map(str::to_owned).collect()),
        labels,
    )
}

fn pull_secret(a: &str, b: &str, labels: Labels) -> Vec<String> {
    let [Ok(a), Ok(b)] = [a, b].map(serde_json::from_str::<Value>) else {
        return Vec::new();
    };
    let registries: BTreeSet<_> = a
        .members("auths")
        .chain(b.members("auths"))
        .map(|(name, _)| name)
        .collect();
    let note = |registry: &String| match (a["auths"].get(registry), b["auths"].get(registry)) {
        (Some(x), Some(y))
            if x == y || masks::may_be_equal(&x.to_string(), &y.to_string(), true) =>
        {
            None
        }
        (Some(_), Some(_)) => Some(format!("the pull secret differs for registry {registry}")),
        (first, _) => Some(format!(
            "only the {} pull secret has registry {registry}",
            labels[usize::from(first.is_none())]
        )),
    };
    registries.into_iter().filter_map(note).collect()
}

/// Both texts with a line of description for each certificate, unless that would hide their difference.
pub fn with_certificates_described(a: &str, b: &str) -> (String, String) {
    let describe = |text: &str| {
        let pem = regex!(r"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----");
        let line = |found: &regex::Captures| match certs::parse(found[0].as_bytes()).first() {
            Some(certificate) => format!("[certificate {}]", certificate.describe()),
            None => found[0].to_owned(),
        };
        pem.replace_all(text, line).into_owned()
    };
    Some((describe(a), describe(b)))
        .filter(|(x, y)| x != y)
        .unwrap_or_else(|| (a.to_owned(), b.to_owned()))
}

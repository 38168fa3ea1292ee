//! Two configs in, a list of changes out. No I/O.

mod edits;
pub mod fill;
mod keys;
mod lines;
mod lists;
mod marks;
mod notes;

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use lines::{Line, LineKind, as_unified, changed_lines};

use common::json::{Json, leaves};
use mco::entries::{Entries, Id};
use mco::masks;
use mco::view::{Body, EntryView};

/// The most notes about the keys or the lists of one file.
const MAX_NOTES: usize = 12;

/// What the two sides are called: `["bootstrap", "cluster"]`.
pub type Labels = [&'static str; 2];

/// Which side has an entry. In `compare`, the first input is "bootstrap" and the second "cluster".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    OnlyBootstrap,
    OnlyCluster,
    Differs,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// `file:PATH`, `unit:NAME`, `field:NAME` and so on.
    #[schemars(with = "String")]
    pub id: Id,
    pub state: State,
    /// A node would end up with the same bytes on disk. The name changed all the same.
    pub cosmetic: bool,
    /// The change in words, most important first.
    pub notes: Vec<String>,
    /// A unified diff.
    #[serde(rename = "diff", serialize_with = "as_unified")]
    #[schemars(with = "String")]
    pub lines: Vec<Line>,
}

/// An entry that redaction keeps from being compared: neither a change nor the same.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Uncompared {
    pub id: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Comparison {
    pub changes: Vec<Change>,
    pub uncompared: Vec<Uncompared>,
}

/// Whether something that looks like another tool's mask is one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// The checksum matches, so every byte is the operator's.
    Verified,
    /// There is no checksum. A mask may account for a difference.
    Unverified,
    /// The checksum fails. Even equal masks may hide a difference.
    Altered,
}

pub fn compare(a: &Value, b: &Value, trust: Trust, labels: Labels) -> Comparison {
    let (left, right) = (Entries::of(a), Entries::of(b));
    let mut result = Comparison::default();
    let withheld: std::collections::BTreeSet<_> =
        left.withheld.iter().chain(&right.withheld).collect();
    for list in withheld {
        result.uncompared.push(Uncompared {
            id: format!("ignition:{list}"),
            reason: "the collector removed this list".into(),
        });
    }
    let mut ids = left.differing(&right);
    if trust != Trust::Verified {
        ids.extend(left.ids().filter(|id| left.agrees(&right, id)).cloned());
    }
    for id in ids
        .into_iter()
        .filter(|id| !left.withholds(id) && !right.withholds(id))
    {
        let outcome = match id {
            Id::Order(sequence) => {
                let list =
                    |ids: Vec<&Id>| ids.iter().map(|id| format!("{id}\n")).collect::<String>();
                let lines = lines::diff(
                    &list(left.order(&right, sequence)),
                    &list(right.order(&left, sequence)),
                );
                let notes = vec!["the same entries in another order".into()];
                Ok(Some(Change {
                    id: id.clone(),
                    state: State::Differs,
                    cosmetic: true,
                    notes,
                    lines,
                }))
            }
            _ => entry(&id, left.get(&id), right.get(&id), trust, labels),
        };
        match outcome {
            Ok(change) => result.changes.extend(change),
            Err(reason) => result.uncompared.push(Uncompared {
                id: id.to_string(),
                reason,
            }),
        }
    }
    if result.changes.is_empty() && result.uncompared.is_empty() && a != b {
        result
            .changes
            .push(formatting_change(a.get("config"), b.get("config"), ""));
    }
    result
}

/// One entry on both sides. The error says why they cannot be compared.
fn entry(
    id: &Id,
    a: &[Cow<Value>],
    b: &[Cow<Value>],
    trust: Trust,
    labels: Labels,
) -> Result<Option<Change>, String> {
    let state = match (id, a.is_empty(), b.is_empty()) {
        (Id::Field(_), ..) | (_, false, false) => State::Differs,
        (_, true, _) => State::OnlyCluster,
        _ => State::OnlyBootstrap,
    };
    let mut views = [EntryView::of(id, a), EntryView::of(id, b)];
    // An absent `overwrite` is false to Ignition and true to the operator, so only stated values can disagree.
    if let [Some(x), Some(y)] =
        [a, b].map(|copies| copies.last().and_then(|raw| raw["overwrite"].as_bool()))
    {
        for (view, value) in views.iter_mut().zip([x, y]).filter(|_| x != y) {
            view.attributes
                .insert("overwrite".into(), value.to_string());
        }
    }
    let mut change = views_differ(id, state, &views, trust, labels)?;
    if change.is_none() && a != b {
        let raw = |copies: &[Cow<Value>]| {
            copies
                .iter()
                .map(|copy| format!("{copy:#}\n"))
                .collect::<String>()
        };
        let notes = vec![notes::cosmetic(a, b)];
        // An entry that only one side has is a change on disk, even when it is empty.
        let cosmetic = state == State::Differs || matches!(id, Id::Ignition(_));
        let notes = if cosmetic { notes } else { Vec::new() };
        change = Some(Change {
            id: id.clone(),
            state,
            cosmetic,
            notes,
            lines: lines::diff(&raw(a), &raw(b)),
        });
    }
    Ok(change.map(|change| Change {
        cosmetic: change.cosmetic || *id == Id::Ignition("ignition.version".into()),
        ..change
    }))
}

/// How two views differ, if they do. The error says why they cannot be compared.
pub fn views_differ(
    id: &Id,
    state: State,
    views: &[EntryView; 2],
    trust: Trust,
    labels: Labels,
) -> Result<Option<Change>, String> {
    let mut doubt = None;
    let mut unmasked = |a: &str, b: &str| {
        let (b, masked) = lines::without_masked_differences(a, b, trust != Trust::Verified);
        if masked || (trust == Trust::Altered && masks::has_foreign_mask(&b)) {
            doubt = Some("it is redacted, on one side or differently on the two".to_owned());
        }
        b
    };
    let attributes = views[0].attribute_text();
    let mut lines = lines::diff(
        &attributes,
        &unmasked(&attributes, &views[1].attribute_text()),
    );
    lines.retain(|line| line.kind != LineKind::Position);
    let mut notes = if state == State::Differs && !lines.is_empty() {
        notes::attributes(views, labels)
    } else {
        Vec::new()
    };
    let mut changed = !lines.is_empty();
    match (&views[0].body, &views[1].body) {
        (Body::Bytes(a), Body::Bytes(b)) => match (as_lines(a), as_lines(b)) {
            (Some(a), Some(b)) => {
                let b = unmasked(a, b);
                if a != b {
                    changed = true;
                    let (more_notes, more_lines) = texts_differ(id, state, a, &b, labels);
                    notes.extend(more_notes);
                    lines.extend(more_lines);
                }
            }
            _ if a == b => {}
            _ => {
                changed = true;
                notes.push("binary contents".into());
                let [a, b] = [a, b].map(|bytes| lines::digest_line(bytes));
                lines.extend(lines::diff(&a, &b));
            }
        },
        (Body::Unknown(_), _) if trust == Trust::Verified && views[0] == views[1] => {}
        (Body::Unknown(reason), _) | (_, Body::Unknown(reason)) => doubt = Some(reason.clone()),
    }
    // An entry that only one side has is a change, even if it is redacted.
    changed |= state != State::Differs && doubt.is_some();
    if !changed {
        return doubt.map_or(Ok(None), Err);
    }
    notes.extend(doubt.map(|reason| format!("not compared in full: {reason}")));
    Ok(Some(Change {
        id: id.clone(),
        state,
        cosmetic: false,
        notes,
        lines,
    }))
}

fn texts_differ(
    id: &Id,
    state: State,
    a: &str,
    b: &str,
    labels: Labels,
) -> (Vec<String>, Vec<Line>) {
    if lines::is_too_large(a) || lines::is_too_large(b) {
        return (
            vec!["too large to compare by line".into()],
            lines::diff(a, b),
        );
    }
    let notes = notes::contents(id, state, a, b, labels);
    let (a, b) = notes::with_certificates_described(a, b);
    (notes, lines::diff(&a, &b))
}

fn as_lines(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
}

/// The first place where two configs with equal entries are written differently: an empty map, a null.
fn formatting_change(a: Option<&Value>, b: Option<&Value>, path: &str) -> Change {
    if let (Some(x @ Value::Object(_)), Some(y @ Value::Object(_))) = (a, b)
        && let Some((key, _)) = x
            .members("")
            .chain(y.members(""))
            .find(|(key, _)| x.get(key) != y.get(key))
    {
        return formatting_change(x.get(key), y.get(key), &common::json::join_path(path, key));
    }
    let state = match (a, b) {
        (None, Some(_)) => State::OnlyCluster,
        (Some(_), None) => State::OnlyBootstrap,
        _ => State::Differs,
    };
    let text = |value: Option<&Value>| {
        value
            .map(|value| format!("{value:#}\n"))
            .unwrap_or_default()
    };
    let empty = |value: Option<&Value>| value.is_none_or(|value| leaves("", value).is_empty());
    let note = if empty(a) && empty(b) {
        "an empty value is written out"
    } else {
        "the same entries, written differently"
    };
    let lines = lines::diff(&text(a), &text(b));
    Change {
        id: Id::Ignition(path.to_owned()),
        state,
        cosmetic: true,
        notes: vec![note.into()],
        lines,
    }
}

#[cfg(test)]
mod tests;

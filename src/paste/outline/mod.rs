//! Objects in the output of `oc describe`, and in fragments of YAML or JSON that no parser would take.

mod annotations;
mod draft;

use std::ops::Range;

use serde_json::Value;

use super::command::OcCommand;
use crate::messages::records::{Record, RecordKind, is_gap};
use crate::messages::unwrap;
use draft::Draft;
use mco::api::Annotation;

const ANNOTATIONS: [Annotation; 6] = [
    Annotation::CurrentConfig,
    Annotation::DesiredConfig,
    Annotation::State,
    Annotation::Reason,
    Annotation::CurrentImage,
    Annotation::DesiredImage,
];
/// The longest value of a field, in bytes.
const LONGEST_VALUE: usize = 8000;

pub struct Outlined {
    pub object: Value,
    /// Where it starts in the text.
    pub start: usize,
    /// The ranges of the text whose messages are now in the object.
    pub messages: Vec<Range<usize>>,
}

/// The objects in the records that follow a command, or that no command precedes.
pub fn find(records: &[Record], command: Option<&OcCommand>) -> Vec<Outlined> {
    let mut drafts = vec![Draft::default()];
    // The keys above the present one, with their columns.
    let mut path: Vec<(usize, String)> = Vec::new();
    for (at, record) in records.iter().enumerate() {
        let RecordKind::Field { column, key, .. } = record.kind else {
            if ends_a_fragment(record) {
                drafts.push(Draft::default());
                path.clear();
            } else if let Some(draft) = drafts.last_mut() {
                draft.annotations.follow(record);
            }
            continue;
        };
        while path.last().is_some_and(|(above, _)| *above >= column) {
            path.pop();
        }
        let field = PastedField {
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
    record.kind != RecordKind::Other || is_prose
}

/// The same result for `Last Transition Time` and `lastTransitionTime`.
fn normal(key: &str) -> String {
    key.replace(' ', "").to_ascii_lowercase()
}

struct PastedField<'a> {
    key: &'a str,
    /// The key, in its normal form.
    name: String,
    parent: &'a str,
    value: String,
    record: &'a Record<'a>,
}

impl PastedField<'_> {
    fn is_at_the_top(&self) -> bool {
        matches!(self.parent, "" | "items")
    }

    fn starts_a_description(&self, next: Option<&Record>) -> bool {
        let Some(RecordKind::Field { key: next, .. }) = next.map(|next| next.kind) else {
            return false;
        };
        let follows_a_name = ["Namespace", "Roles", "Labels", "Annotations", "Kind"]
            .contains(&next)
            || next.contains('/');
        self.key == "Name" && follows_a_name && self.parent != "relatedobjects"
    }

    fn annotation(&self) -> Option<Annotation> {
        ANNOTATIONS.into_iter().find(|it| it.key() == self.key)
    }
}

//! Applies the replacements in a parsed document to its text, to keep the formatting. The caller checks the result.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;

use super::object::Replaced;
use common::limits;
use mco::document;
use mco::goyaml::{self, Folding};

/// Each replacement searches the complete text. This limits their total.
const SEARCHED_BYTES: usize = 64 * limits::MIB;

/// `text` with each string replaced in place. None if a string cannot be found.
pub fn in_text(text: &str, mut replaced: Vec<Replaced>) -> Option<Cow<'_, str>> {
    if replaced.is_empty() {
        return Some(text.into());
    }
    replaced.sort();
    replaced.dedup();
    if replaced.len() * text.len() > SEARCHED_BYTES {
        return None;
    }
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for replaced in &replaced {
        let found = edits.len();
        for (before, after) in spellings(text, replaced) {
            let spans =
                memchr::memmem::find_iter(text.as_bytes(), &before).map(|at| at..at + before.len());
            let spans = spans.filter(|span| is_whole_scalar(text, span, replaced.key.as_deref()));
            edits.extend(spans.map(|span| (span, after.clone())));
        }
        if edits.len() == found {
            edits.extend(word_by_word(text, replaced)?);
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (span, after) in edits {
        if span.start >= done {
            result += &text[done..span.start];
            result += &after;
            done = span.end;
        }
    }
    Some((result + &text[done..]).into())
}

/// For a string that is folded over several lines. Folding never splits a word.
fn word_by_word(text: &str, replaced: &Replaced) -> Option<Vec<(Range<usize>, String)>> {
    let words = |string| str::split(string, [' ', '\n', '"', '\'']).collect::<Vec<_>>();
    let (before, after) = (words(&replaced.before), words(&replaced.after));
    let changed: BTreeSet<_> = before
        .iter()
        .zip(&after)
        .filter(|(before, after)| before != after)
        .collect();
    if before.len() != after.len()
        || changed.len() > 16
        || changed.iter().any(|(before, _)| before.is_empty())
    {
        return None;
    }
    let mut edits = Vec::new();
    for (before, after) in changed {
        edits.extend(
            text.match_indices(before)
                .map(|(at, _)| (at..at + before.len(), after.to_string())),
        );
    }
    Some(edits)
}

/// The ways in which the string may be written, each with its replacement written in the same way.
fn spellings(text: &str, replaced: &Replaced) -> Vec<(String, String)> {
    let both = |spell: &dyn Fn(&str) -> String| (spell(&replaced.before), spell(&replaced.after));
    let escaped = |string: &str| {
        let quoted = Value::from(string).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let as_go_does = |string: &str| {
        escaped(string)
            .replace('&', "\\u0026")
            .replace('<', "\\u003c")
            .replace('>', "\\u003e")
    };
    let mut spellings = vec![
        both(&escaped),
        both(&as_go_does),
        both(&|string| string.replace('\'', "''")),
        both(&str::to_owned),
    ];
    if replaced.before.contains('\n') {
        spellings.extend(
            block_indents(text, &replaced.before)
                .into_iter()
                .map(|indent| both(&|string| as_block(string, indent))),
        );
    }
    spellings.retain(|(before, _)| !before.is_empty());
    spellings.dedup_by(|a, b| a.0 == b.0);
    spellings
}

/// The indentation of each block scalar that starts with the first line of `string`.
fn block_indents<'a>(text: &'a str, string: &str) -> Vec<&'a str> {
    let first = string
        .lines()
        .next()
        .filter(|line| !line.is_empty())
        .unwrap_or("\0");
    let lead = |at: usize| &text[text[..at].trim_end_matches(' ').len()..at];
    let mut indents: Vec<_> = text.match_indices(first).map(|(at, _)| lead(at)).collect();
    indents.sort_unstable();
    indents.dedup();
    indents
}

fn as_block(string: &str, indent: &str) -> String {
    let mut lines = string.trim_end_matches('\n').split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |block, line| {
        block + "\n" + if line.is_empty() { "" } else { indent } + line
    })
}

fn is_whole_scalar(text: &str, span: &Range<usize>, key: Option<&str>) -> bool {
    let before = text[..span.start].trim_end_matches(['"', '\'']).trim_end();
    let ends = text[span.end..]
        .chars()
        .next()
        .is_none_or(|next| "\"'\r\n ,:}]".contains(next));
    let Some(key) = key else {
        return ends
            && (before.is_empty()
                || before.len() < span.start
                || before.ends_with(['[', '{', ',']));
    };
    let before = before.trim_end_matches(['|', '>', '-', '+']).trim_end();
    ends && before
        .strip_suffix(':')
        .is_some_and(|name| name.trim_end().trim_end_matches(['"', '\'']).ends_with(key))
}

/// The documents in the format of `text`: YAML, compact JSON or indented JSON.
pub fn serialize(documents: Vec<Value>, text: &str) -> Vec<u8> {
    let is_json = document::is_json(text) && !text.contains("\n---");
    let is_compact = text.trim().lines().nth(documents.len()).is_none();
    let mut result = Vec::with_capacity(if is_json {
        text.len() + text.len() / 64
    } else {
        0
    });
    for document in documents {
        if is_json {
            let write = if is_compact {
                serde_json::to_writer
            } else {
                serde_json::to_writer_pretty
            };
            write(&mut result, &document).expect("a value can be written to memory");
            result.push(b'\n');
        } else if result.is_empty() {
            result = goyaml::emit(&document, Folding::Never).into_bytes();
        } else {
            result.extend_from_slice(b"---\n");
            result.extend_from_slice(goyaml::emit(&document, Folding::Never).as_bytes());
        }
    }
    result.shrink_to_fit();
    result
}

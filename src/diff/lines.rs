//! Two texts, line by line.

use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use similar::{DiffOp, DiffTag, DiffableStr};

use super::edits::edits;
use super::marks;
use mco::masks;

/// Lines shown of one change.
const MAX_LINES: usize = 400;
/// Unchanged lines shown around a change.
const CONTEXT: usize = 3;
const WINDOW: usize = 10_000;
/// A larger text is compared by its size and digest, which limits the memory of a diff.
const LARGEST_BYTES: usize = 2 << 20;
const LARGEST_LINES: usize = 100_000;
/// For marking the words of one text's long lines. Which lines differ does not depend on it.
const MARKING_TIME: Duration = Duration::from_millis(500);
/// How far ahead a redacted line's counterpart is looked for.
const REACH: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// `@@ -1,3 +1,4 @@`, or a remark such as `\ No newline at end of file`.
    Position,
    Same,
    Removed,
    Added,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub kind: LineKind,
    /// The text without its newline, in pieces. The flag marks changed words.
    pub pieces: Vec<(bool, String)>,
}

impl Line {
    fn remark(text: String) -> Self {
        Self {
            kind: LineKind::Position,
            pieces: vec![(false, text)],
        }
    }

    pub fn sign(&self) -> &'static str {
        match self.kind {
            LineKind::Position => "",
            LineKind::Same => " ",
            LineKind::Removed => "-",
            LineKind::Added => "+",
        }
    }

    pub fn unified(&self) -> String {
        self.pieces
            .iter()
            .fold(self.sign().to_owned(), |text, (_, piece)| text + piece)
    }
}

pub fn as_unified<S: serde::Serializer>(lines: &[Line], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(
        &lines
            .iter()
            .map(|line| line.unified() + "\n")
            .collect::<String>(),
    )
}

pub fn is_too_large(text: &str) -> bool {
    let mut line_ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
    text.len() > LARGEST_BYTES || line_ends.nth(LARGEST_LINES).is_some()
}

/// One line that represents all of `bytes`.
pub fn digest_line(bytes: &[u8]) -> String {
    match bytes.len() {
        0 => String::new(),
        size => {
            let digest = hex::encode(Sha256::digest(bytes));
            format!("{size} bytes, sha256 {digest}\n")
        }
    }
}

/// What to compare in place of two texts, if one is too large.
fn digests(a: &str, b: &str) -> Option<[String; 2]> {
    (is_too_large(a) || is_too_large(b)).then(|| [a, b].map(|text| digest_line(text.as_bytes())))
}

/// Both texts' lines, with their ends, and the edits between them.
struct Aligned<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    ops: Vec<DiffOp>,
}

impl<'a> Aligned<'a> {
    fn of(a: &'a str, b: &'a str) -> Self {
        let (old, new) = (a.tokenize_lines(), b.tokenize_lines());
        let ops = edits(&old, &new, WINDOW);
        Self { old, new, ops }
    }

    fn sides(&self, op: &DiffOp) -> [&[&'a str]; 2] {
        [&self.old[op.old_range()], &self.new[op.new_range()]]
    }
}

/// Each run of changed lines: those removed and those added.
pub fn changed_lines(a: &str, b: &str) -> Vec<[Vec<String>; 2]> {
    if let Some([a, b]) = digests(a, b) {
        return changed_lines(&a, &b);
    }
    let aligned = Aligned::of(a, b);
    let owned = |lines: &[&str]| lines.iter().map(|line| (*line).to_owned()).collect();
    let changes = aligned.ops.iter().filter(|op| op.tag() != DiffTag::Equal);
    changes.map(|op| aligned.sides(op).map(owned)).collect()
}

/// `b` with `a`'s line wherever only redaction separates the two, and whether there was such a line.
pub fn without_masked_differences(a: &str, b: &str, foreign: bool) -> (String, bool) {
    let is_masked =
        |text: &str| masks::has_marker(text) || (foreign && masks::has_foreign_mask(text));
    if a == b || !(is_masked(a) || is_masked(b)) {
        return (b.to_owned(), false);
    }
    if is_too_large(a) || is_too_large(b) {
        let masked = masks::may_be_equal(a, b, foreign);
        return (if masked { a } else { b }.to_owned(), masked);
    }
    let aligned = Aligned::of(a, b);
    let mut result = String::new();
    for op in &aligned.ops {
        let [mut old, new] = aligned.sides(op);
        if op.tag() == DiffTag::Equal {
            result.extend(new.iter().copied());
            continue;
        }
        for line in new {
            let mut ahead = old.iter().take(REACH);
            match ahead.position(|other| masks::may_be_equal(other, line, foreign)) {
                Some(at) => {
                    result += old[at];
                    old = &old[at + 1..];
                }
                None => result += line,
            }
        }
    }
    let masked = result != b;
    (result, masked)
}

/// A unified diff.
pub fn diff(a: &str, b: &str) -> Vec<Line> {
    if let Some([a, b]) = digests(a, b) {
        return diff(&a, &b);
    }
    let aligned = Aligned::of(a, b);
    let deadline = Instant::now() + MARKING_TIME;
    let mut lines = Vec::new();
    for hunk in similar::group_diff_ops(aligned.ops.clone(), CONTEXT) {
        let header = similar::udiff::UnifiedHunkHeader::new(&hunk);
        lines.push(Line::remark(header.to_string()));
        for op in &hunk {
            let [old, new] = aligned.sides(op);
            if op.tag() == DiffTag::Equal {
                push_run(&mut lines, LineKind::Same, old, Vec::new());
                continue;
            }
            let pairs = old
                .iter()
                .zip(new)
                .take(MAX_LINES.saturating_sub(lines.len()));
            let marked = pairs.map(|(old, new)| marks::paired(bare(old), bare(new), deadline));
            let (removed, added) = marked.map(|[old, new]| (old, new)).unzip();
            push_run(&mut lines, LineKind::Removed, old, removed);
            push_run(&mut lines, LineKind::Added, new, added);
        }
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push(Line::remark(format!("… cut after {MAX_LINES} lines")));
            break;
        }
    }
    lines
}

fn bare(line: &str) -> &str {
    line.strip_suffix('\n').unwrap_or(line)
}

/// `marked` has the pieces of the first lines of `run`, which are paired with a line on the other side.
fn push_run(lines: &mut Vec<Line>, kind: LineKind, run: &[&str], marked: Vec<marks::Pieces>) {
    let mut marked = marked.into_iter();
    for line in run {
        if lines.len() > MAX_LINES {
            return;
        }
        let pieces = marked.next().unwrap_or_else(|| marks::alone(bare(line)));
        lines.push(Line { kind, pieces });
        if kind != LineKind::Same && !line.ends_with(['\n', '\r']) {
            lines.push(Line::remark("\\ No newline at end of file".into()));
        }
    }
}

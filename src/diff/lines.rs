//! Line diffs with the changed words marked and long lines cut around the change.

use std::time::Duration;

use regex::regex;
use similar::{ChangeTag, DiffTag, TextDiff};

use crate::mco::masks;

/// Characters kept on either side of a marked word in a long line.
const AROUND: usize = 36;
/// Lines up to this long are never cut.
const WIDTH: usize = 110;
/// Lines shown of one change.
const MOST_LINES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// `@@ -1,3 +1,4 @@`, or a remark such as `\ No newline at end of file`.
    Position,
    Same,
    Removed,
    Added,
}

#[derive(Clone, Debug)]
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

/// A diff that runs out of time is coarser, but still a correct one.
fn text_diff<'a>(a: &'a str, b: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(a, b)
}

/// Each run of changed lines: those removed and those added.
pub fn changed_lines(a: &str, b: &str) -> Vec<[Vec<String>; 2]> {
    let diff = text_diff(a, b);
    let run = |op| {
        [ChangeTag::Delete, ChangeTag::Insert].map(|tag| {
            diff.iter_changes(op)
                .filter(|line| line.tag() == tag)
                .map(|line| line.value().to_owned())
                .collect()
        })
    };
    diff.ops()
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .map(run)
        .collect()
}

/// `b` with `a`'s line wherever only redaction separates the two, and whether there was such a line.
pub fn without_masked_differences(a: &str, b: &str, foreign: bool) -> (String, bool) {
    let marked = |text: &str| {
        masks::stand_in_pattern().is_match(text) || (foreign && masks::has_foreign_mask(text))
    };
    if a == b || !(marked(a) || marked(b)) {
        return (b.to_owned(), false);
    }
    let diff = text_diff(a, b);
    let mut result = String::new();
    for op in diff.ops() {
        let mut old = op.old_range();
        for line in op.new_range().filter_map(|at| diff.new_slice(at)) {
            let fits = |at: &usize| {
                diff.old_slice(*at)
                    .is_some_and(|other| masks::may_be_equal(other, line, foreign))
            };
            let twin = old
                .clone()
                .take(50)
                .find(fits)
                .filter(|_| op.tag() != DiffTag::Equal);
            old.start = twin.map_or(old.start, |at| at + 1);
            result += twin.and_then(|at| diff.old_slice(at)).unwrap_or(line);
        }
    }
    let masked = result != b;
    (result, masked)
}

pub fn diff(a: &str, b: &str) -> Vec<Line> {
    let diff = text_diff(a, b);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(3) {
        lines.push(Line::remark(
            similar::udiff::UnifiedHunkHeader::new(&hunk).to_string(),
        ));
        for op in &hunk {
            let text = |at, old| {
                if old {
                    diff.old_slice(at)
                } else {
                    diff.new_slice(at)
                }
                .unwrap_or_default()
            };
            let (old, new) = (op.old_range(), op.new_range());
            let mut push = |kind, line: &str, twin: Option<&str>| {
                if lines.len() > MOST_LINES {
                    return;
                }
                lines.push(Line {
                    kind,
                    pieces: cut(mark(line.strip_suffix('\n').unwrap_or(line), twin)),
                });
                if kind != LineKind::Same && !line.ends_with(['\n', '\r']) {
                    lines.push(Line::remark("\\ No newline at end of file".into()));
                }
            };
            if op.tag() == DiffTag::Equal {
                old.for_each(|at| push(LineKind::Same, text(at, true), None));
                continue;
            }
            for (kind, own, other, is_old) in [
                (LineKind::Removed, &old, &new, true),
                (LineKind::Added, &new, &old, false),
            ] {
                for (i, at) in own.clone().enumerate() {
                    push(
                        kind,
                        text(at, is_old),
                        other.clone().nth(i).map(|twin| text(twin, !is_old)),
                    );
                }
            }
        }
    }
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines.push(Line::remark(format!("… cut after {MOST_LINES} lines")));
    }
    lines
}

/// `line` in pieces, marking the words that `twin` lacks. Lines with little in common are left unmarked.
fn mark(line: &str, twin: Option<&str>) -> Vec<(bool, String)> {
    fn words(text: &str) -> Vec<&str> {
        regex!(r"(?s)[A-Za-z0-9._+%-]+|.")
            .find_iter(text)
            .map(|word| word.as_str())
            .collect()
    }
    let whole = vec![(false, line.to_owned())];
    let Some(twin) = twin else { return whole };
    let (ours, theirs) = (words(line), words(twin.strip_suffix('\n').unwrap_or(twin)));
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(100))
        .diff_slices(&ours, &theirs);
    if diff.ratio() < 0.4 && line.len() <= WIDTH {
        return whole;
    }
    let mut pieces: Vec<(bool, String)> = Vec::new();
    for op in diff.ops() {
        let (marked, text) = (op.tag() != DiffTag::Equal, ours[op.old_range()].concat());
        match pieces.last_mut() {
            Some((last, piece)) if *last == marked => *piece += &text,
            // An empty marked piece keeps the place where the other line has more.
            _ => pieces.push((marked, text)),
        }
    }
    pieces
}

fn cut(mut pieces: Vec<(bool, String)>) -> Vec<(bool, String)> {
    if pieces
        .iter()
        .map(|(_, piece)| piece.chars().count())
        .sum::<usize>()
        <= WIDTH
    {
        return pieces;
    }
    if pieces.len() > 40 {
        pieces.truncate(40);
        pieces.push((false, "…".into()));
    }
    let last = pieces.len() - 1;
    for (at, (marked, piece)) in pieces.iter_mut().enumerate() {
        let (head, tail) = match at {
            _ if *marked => (WIDTH, AROUND),
            _ if last == 0 => (WIDTH, 0),
            0 => (AROUND / 2, AROUND),
            _ if at == last => (AROUND, 0),
            _ => (AROUND / 2, AROUND / 2),
        };
        let chars: Vec<char> = piece.chars().collect();
        if chars.len() > head + tail + 1 {
            *piece = chars[..head]
                .iter()
                .chain(&['…'])
                .chain(&chars[chars.len() - tail..])
                .collect();
        }
    }
    pieces
}

//! One line of a diff in pieces: its changed words marked, and a long line cut around them.

use regex::regex;
use similar::DiffTag;

use super::edits::edits;

/// Characters kept on either side of a marked word in a long line.
const AROUND: usize = 36;
/// Lines up to this long are never cut.
const WIDTH: usize = 110;
/// Pieces shown of a long line.
const MOST_PIECES: usize = 40;
const WINDOW: usize = 1000;

pub type Pieces = Vec<(bool, String)>;

/// `twin` is the line that faces `line` on the other side.
pub fn pieces(line: &str, twin: Option<&str>) -> Pieces {
    let marked = twin.and_then(|twin| mark(line, twin));
    let pieces = marked.unwrap_or_else(|| vec![(false, line.to_owned())]);
    if line.chars().nth(WIDTH).is_none() {
        return pieces;
    }
    cut(pieces)
}

/// The words of config files end at punctuation, where `similar`'s inline diff would take `A=b,c,d` for one.
fn words(text: &str) -> Vec<&str> {
    let found = regex!(r"(?s)[A-Za-z0-9._+%-]+|.").find_iter(text);
    found.map(|word| word.as_str()).collect()
}

/// Marks the words that `twin` lacks, unless the two are short and have little in common.
fn mark(line: &str, twin: &str) -> Option<Pieces> {
    let (ours, theirs) = (words(line), words(twin));
    let ops = edits(&ours, &theirs, WINDOW);
    if similar::diff_ratio(&ops, ours.len(), theirs.len()) < 0.4 && line.len() <= WIDTH {
        return None;
    }
    let mut pieces = Pieces::new();
    for op in ops {
        let (marked, text) = (op.tag() != DiffTag::Equal, ours[op.old_range()].concat());
        match pieces.last_mut() {
            Some((last, piece)) if *last == marked => *piece += &text,
            // An empty marked piece keeps the place where the other line has more.
            _ => pieces.push((marked, text)),
        }
    }
    Some(pieces)
}

fn cut(mut pieces: Pieces) -> Pieces {
    if pieces.len() > MOST_PIECES {
        pieces.truncate(MOST_PIECES);
        pieces.push((false, "…".into()));
    }
    let last = pieces.len() - 1;
    for (at, (marked, piece)) in pieces.iter_mut().enumerate() {
        let (head, tail) = if *marked {
            (WIDTH, AROUND)
        } else if last == 0 {
            (WIDTH, 0)
        } else if at == 0 {
            (AROUND / 2, AROUND)
        } else if at == last {
            (AROUND, 0)
        } else {
            (AROUND / 2, AROUND / 2)
        };
        let length = piece.chars().count();
        if length > head + tail + 1 {
            let start = piece.chars().take(head);
            let end = piece.chars().skip(length - tail);
            *piece = start.chain(['…']).chain(end).collect();
        }
    }
    pieces
}

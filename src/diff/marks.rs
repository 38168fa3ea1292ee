//! One line of a diff in pieces: its changed words marked, and a long line cut around them.

use std::time::Instant;

use similar::{ChangeTag, InlineChangeMode, InlineChangeOptions, TextDiff};

/// Characters kept on either side of a marked word in a long line.
const AROUND: usize = 36;
/// Lines up to this long are never cut.
const WIDTH: usize = 110;
/// Pieces shown of a long line.
const MAX_PIECES: usize = 40;
/// Short lines that share less than this are two lines, and not one that changed.
const MIN_SHARED: f32 = 0.4;

pub type Pieces = Vec<(bool, String)>;

/// A line that has no counterpart on the other side.
pub fn alone(line: &str) -> Pieces {
    shortened(line, vec![(false, line.to_owned())])
}

/// An old and a new line, with the words marked that only one has. After the deadline, the marks are less precise.
pub fn paired(old: &str, new: &str, deadline: Instant) -> [Pieces; 2] {
    let is_short = old.len().max(new.len()) <= WIDTH;
    let mut options = InlineChangeOptions::new();
    options.mode(InlineChangeMode::UnicodeWords);
    options.min_ratio(if is_short { MIN_SHARED } else { 0.0 });
    let diff = TextDiff::from_slices(&[old], &[new]);
    let deadline = (!is_short).then_some(deadline);
    let changes: Vec<_> = diff
        .iter_all_inline_changes_with_options_deadline(options, deadline)
        .collect();
    let words = |tag| {
        let change = changes
            .iter()
            .find(|change| [tag, ChangeTag::Equal].contains(&change.tag()));
        change.map_or(&[][..], |change| change.values())
    };
    let (removed, added) = (words(ChangeTag::Delete), words(ChangeTag::Insert));
    [
        shortened(old, joined(removed, added)),
        shortened(new, joined(added, removed)),
    ]
}

/// One piece for each stretch. An empty marked piece keeps each place where only the other line has something.
fn joined(words: &[(bool, &str)], other: &[(bool, &str)]) -> Pieces {
    let mut pieces = Pieces::new();
    let mark = |pieces: &mut Pieces, text: &str| match pieces.last_mut() {
        Some((true, piece)) => *piece += text,
        _ => pieces.push((true, text.to_owned())),
    };
    // `similar` gives a carriage return that changed as a piece of its own, and never marks it.
    let is_marked =
        |(marked, text): &(bool, &str)| *marked || (*text == "\r" && words.last() != other.last());
    if other.first().is_some_and(is_marked) {
        mark(&mut pieces, "");
    }
    for word in words {
        if is_marked(word) {
            mark(&mut pieces, word.1);
            continue;
        }
        if !pieces.is_empty() {
            mark(&mut pieces, "");
        }
        pieces.push((false, word.1.to_owned()));
    }
    if other.last().is_some_and(is_marked) {
        mark(&mut pieces, "");
    }
    pieces
}

fn shortened(line: &str, pieces: Pieces) -> Pieces {
    if line.chars().nth(WIDTH).is_none() {
        pieces
    } else {
        cut(pieces)
    }
}

fn cut(mut pieces: Pieces) -> Pieces {
    if pieces.len() > MAX_PIECES {
        pieces.truncate(MAX_PIECES);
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;

    fn shown(old: &str, new: &str) -> [String; 2] {
        let show = |(marked, text): (bool, String)| if marked { format!("[{text}]") } else { text };
        let far = Instant::now() + Duration::from_secs(3600);
        paired(old, new, far).map(|pieces| pieces.into_iter().map(show).collect())
    }

    #[test]
    fn marks_the_words_that_only_one_line_has() {
        for (old, new, marked) in [
            (
                "A=a.lan,b.lan,c",
                "A=a.lan,x.lan,c",
                ["A=a.lan,[b.lan],c", "A=a.lan,[x.lan],c"],
            ),
            ("a = b,d", "a = b,c,d", ["a = b,[]d", "a = b,[c,]d"]),
            ("a = b", "#a = b", ["[]a = b", "[#]a = b"]),
            ("a = b\r", "a = b", ["a = b[\r]", "a = b[]"]),
            ("a = b\r", "a = c\r", ["a = [b]\r", "a = [c]\r"]),
            ("one thing", "quite_another", ["one thing", "quite_another"]),
        ] {
            assert_eq!(shown(old, new), marked);
        }
    }

    #[test]
    fn both_long_lines_are_cut_around_what_one_of_them_adds() {
        let list: String = (0..100).map(|n| format!("h{n}.lan,")).collect();
        let [old, new] = shown(&format!("{list}end"), &format!("{list}end,more"));
        assert!(old.ends_with("h99.lan,end[]") && old.contains('…'), "{old}");
        assert_eq!(new, old.replace("[]", "[,more]"));
    }

    proptest! {
        #![proptest_config(testing::seeded(500))]

        #[test]
        fn a_short_line_is_its_pieces(old in "[ab1 ,.é]{0,12}\r?", new in "[ab1 ,.é]{0,12}\r?") {
            prop_assert_eq!(shown(&old, &new).map(|line| line.replace(['[', ']'], "")), [old, new]);
        }
    }
}

//! Where the quoted strings of a record start and end.
//!
//! Backslashes show how deep a quote is nested, but a web page may have removed them. So the characters beside a quote
//! decide whether it opens or closes a string. Its backslashes decide only which string it closes.

use std::ops::Range;

use super::records::Record;

/// The most strings inside one another.
const DEEPEST: usize = 8;

/// The inside of each closed string, as offsets in the full text, sorted by start.
pub struct Quotes(Vec<Range<usize>>);

/// A quote or a backtick, with the number of backslashes before it.
#[derive(Clone, Copy)]
struct Mark {
    sign: u8,
    backslashes: usize,
}

impl Mark {
    /// A string that ends with a backslash has more of them before its closing quote.
    fn closes(self, opening: Mark) -> bool {
        let per_backslash = 2 * (opening.backslashes + 1);
        self.sign == opening.sign && self.backslashes % per_backslash == opening.backslashes
    }
}

impl Quotes {
    pub fn of(record: &Record) -> Self {
        let bytes = record.text.as_bytes();
        let mut open: Vec<(Mark, usize)> = Vec::new();
        let mut strings = Vec::new();
        for at in memchr::memchr2_iter(b'"', b'`', bytes) {
            let before = bytes[..at].iter().rev();
            let escape = before.take_while(|byte| matches!(byte, b'\\' | b'\n'));
            let mark = Mark {
                sign: bytes[at],
                backslashes: escape.clone().filter(|byte| **byte == b'\\').count(),
            };
            let from = at - escape.count();
            let follows_an_opening = open.last().is_some_and(|(_, start)| *start == from);
            let is_empty_string =
                follows_an_opening && open.last().is_some_and(|(last, _)| mark.closes(*last));
            let may_open = follows_an_opening || is_after_a_gap(bytes, from);
            if !is_empty_string && may_open && is_before_a_word(&bytes[at + 1..]) {
                if open.len() == DEEPEST {
                    open.remove(0);
                }
                open.push((mark, at + 1));
            } else if let Some(depth) = open.iter().rposition(|(it, _)| mark.closes(*it)) {
                strings.push(record.start + open[depth].1..record.start + from.max(open[depth].1));
                open.truncate(depth);
            }
        }
        strings.sort_by_key(|string| string.start);
        Self(strings)
    }

    /// The innermost string that contains all of `part`.
    pub fn around(&self, part: Range<usize>) -> Option<Range<usize>> {
        let begun = self.0.partition_point(|string| string.start <= part.start);
        let mut strings = self.0[..begun].iter().rev().take(NEAREST);
        strings.find(|string| part.end <= string.end).cloned()
    }

    /// The string that opens at `at`, or after nothing but white space.
    pub fn opening_at(&self, at: usize, text: &str) -> Option<Range<usize>> {
        let string = self.after(at).next()?;
        let mut gap = text[at..string.start - 1].chars();
        gap.all(|c| c.is_whitespace() || c == '\\')
            .then_some(string)
    }

    /// The error that a structured log gives after its message, which ends at `at`: `err="…"`, or `"error":"…"`.
    pub fn error_after(&self, at: usize, text: &str) -> Option<Range<usize>> {
        self.after(at).find(|string| {
            let before = text[..string.start - 1].trim_end_matches(['\\', ' ']);
            let key = before.strip_suffix('=').or(before.strip_suffix("\":"));
            key.is_some_and(|key| key.ends_with("err") || key.ends_with("error"))
        })
    }

    fn after(&self, at: usize) -> impl Iterator<Item = Range<usize>> {
        let begun = self.0.partition_point(|string| string.start <= at);
        self.0[begun..].iter().take(NEAREST).cloned()
    }
}

/// How many strings are checked on either side of an offset. The limit keeps the time linear.
const NEAREST: usize = 32;

fn is_after_a_gap(bytes: &[u8], at: usize) -> bool {
    at == 0 || bytes[at] == b'\n' || b" =:,([{'".contains(&bytes[at - 1])
}

fn is_before_a_word(rest: &[u8]) -> bool {
    let next = rest.iter().find(|byte| **byte != b'\n');
    next.is_some_and(|byte| !b" ,:;)]}".contains(byte))
}

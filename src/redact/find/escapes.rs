//! Lines with `\"`, `\n`, `\u0026` or `%3D` in them are read again without these, so that no rule has to know them.

use std::ops::Range;

use super::{Scan, SpanKind};
use crate::redact::MAX_DEPTH;

/// The byte that the escape at the start of `text` encodes, and the length of the escape.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let printable = |digits: [u8; 2], length| {
        let mut byte = [0];
        hex::decode_to_slice(digits, &mut byte).ok()?;
        (byte[0].is_ascii_graphic() || byte[0].is_ascii_whitespace()).then_some((byte[0], length))
    };
    match *text {
        [b'%', high, low, ..] => printable([high, low], 3),
        [b'\\', b'u', b'0', b'0', high, low, ..] => printable([high, low], 6),
        [b'\\', b'n', ..] => Some((b'\n', 2)),
        [b'\\', b'r', ..] => Some((b'\r', 2)),
        [b'\\', b't', ..] => Some((b'\t', 2)),
        [b'\\', byte @ (b'"' | b'\\' | b'/' | b'$'), ..] => Some((byte, 2)),
        _ => None,
    }
}

/// The first line within `range` that holds an escape.
pub fn next_line(text: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    let part = &text[range.clone()];
    let at = memchr::memchr2_iter(b'%', b'\\', part).find(|at| escape(&part[*at..]).is_some())?;
    let start = memchr::memrchr(b'\n', &part[..at]).map_or(0, |end| end + 1);
    let end = memchr::memchr(b'\n', &part[at..]).map_or(part.len(), |length| at + length);
    Some(range.start + start..range.start + end)
}

fn unescape(line: &[u8]) -> Vec<u8> {
    let (mut plain, mut at) = (Vec::with_capacity(line.len()), 0);
    while let Some(length) = memchr::memchr2(b'%', b'\\', &line[at..]) {
        plain.extend_from_slice(&line[at..at + length]);
        at += length;
        let (byte, length) = escape(&line[at..]).unwrap_or((line[at], 1));
        plain.push(byte);
        at += length;
    }
    plain.extend_from_slice(&line[at..]);
    plain
}

/// Turns rising offsets in the unescaped line into offsets in the line as it is written.
struct Offsets<'a> {
    line: &'a [u8],
    written: usize,
    plain: usize,
}

impl Offsets<'_> {
    fn written(&mut self, plain: usize) -> usize {
        while self.plain < plain {
            self.written += escape(&self.line[self.written..]).map_or(1, |(_, length)| length);
            self.plain += 1;
        }
        self.written
    }
}

impl Scan<'_> {
    pub(super) fn escaped_line(&mut self, range: Range<usize>) {
        if self.depth >= MAX_DEPTH {
            return self.hide(range);
        }
        let line = &self.text[range.clone()];
        let plain = unescape(line);
        let mut inner = Scan::new(self.redactor, &plain, self.author, self.depth + 1);
        inner.unescaped = true;
        let scan = inner.run();
        self.has_encodings |= scan.has_encodings;
        let mut offsets = Offsets {
            line,
            written: 0,
            plain: 0,
        };
        for (span, kind) in scan.spans {
            if kind == SpanKind::Secret
                || self
                    .redactor
                    .holds_secret(&plain[span.clone()], self.author, self.depth + 1)
            {
                let start = range.start + offsets.written(span.start);
                self.hide(start..range.start + offsets.written(span.end));
            }
        }
    }
}

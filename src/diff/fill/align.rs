//! Finds the secret behind a redaction marker in a clear text, by the text around the marker.

use std::ops::Range;

use memchr::memmem;

use mco::masks::markers;

/// How many bytes before and after a marker must match, best first.
pub const BEFORE: [usize; 5] = [96, 48, 24, 12, 6];
const AFTER: [usize; 3] = [24, 4, 1];
/// Matches tried in one text for one marker.
const MAX_MATCHES: usize = 16;

/// Each marker of `redacted` with the text that `clear` has there, if the two are otherwise the same.
pub fn whole<'a>(redacted: &'a [u8], clear: &'a [u8]) -> Option<Vec<(&'a [u8], &'a [u8])>> {
    let holes: Vec<_> = markers(redacted).collect();
    let mut rest = clear
        .strip_prefix(&redacted[..holes.first()?.start])?
        .strip_suffix(&redacted[holes.last()?.end..])?;
    let mut secrets = Vec::new();
    for (at, hole) in holes.iter().enumerate() {
        let mut secret = rest;
        if let Some(next) = holes.get(at + 1) {
            let between = &redacted[hole.end..next.start];
            // No secret is empty.
            let length = memmem::find(rest.get(1..)?, between)? + 1;
            (secret, rest) = (&rest[..length], &rest[length + between.len()..]);
        }
        secrets.push((&redacted[hole.clone()], secret));
    }
    Some(secrets)
}

/// A marker, with the text up to the markers next to it.
pub struct Hole<'a> {
    pub marker: &'a [u8],
    before: &'a [u8],
    after: &'a [u8],
    starts_the_text: bool,
    ends_the_text: bool,
}

pub fn holes(text: &[u8]) -> Vec<Hole<'_>> {
    let ranges: Vec<_> = markers(text).collect();
    let hole = |(at, range): (usize, &Range<usize>)| {
        let from = at.checked_sub(1).map_or(0, |last| ranges[last].end);
        let to = ranges.get(at + 1).map_or(text.len(), |next| next.start);
        Hole {
            marker: &text[range.clone()],
            before: &text[from..range.start],
            after: &text[range.end..to],
            starts_the_text: range.start == 0,
            ends_the_text: range.end == text.len(),
        }
    };
    ranges.iter().enumerate().map(hole).collect()
}

impl Hole<'_> {
    /// Without text before it, only the same entry of another config can say what it is.
    pub fn has_context(&self) -> bool {
        !self.before.is_empty()
    }

    /// What `clear` has between the last `context` bytes before the marker and the bytes after it.
    pub fn candidates<'a>(&self, clear: &'a [u8], context: usize) -> Vec<&'a [u8]> {
        let before = &self.before[self.before.len().saturating_sub(context)..];
        let starts: Vec<_> = if self.starts_the_text {
            vec![0]
        } else {
            let found = memmem::find_iter(clear, before).take(MAX_MATCHES);
            found.map(|at| at + before.len()).collect()
        };
        let mut candidates = Vec::new();
        for rest in starts.into_iter().map(|start| &clear[start..]) {
            if self.ends_the_text {
                candidates.push(rest);
                candidates.extend(rest.split(|byte| *byte == b'\n').next());
                continue;
            }
            for length in AFTER {
                let after = &self.after[..length.min(self.after.len())];
                candidates.extend(memmem::find(rest, after).map(|end| &rest[..end]));
            }
        }
        candidates.retain(|candidate| !candidate.is_empty());
        // The nearest end is the likeliest: a longer match may have run on into the next entry.
        candidates.sort_by_key(|candidate| (candidate.as_ptr(), candidate.len()));
        candidates.dedup();
        candidates
    }
}

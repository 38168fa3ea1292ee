//! A redacted text with the length of the clear text, for a file whose offsets must not change.

use std::ops::Range;

use memchr::memmem;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use mco::masks;

/// `clear` with a star for each byte that `redacted` does not show. Line ends stay.
pub fn same_length(clear: &[u8], redacted: &[u8]) -> Vec<u8> {
    let (before, after) = (lines(clear), lines(redacted));
    let mut result = Vec::with_capacity(clear.len());
    if before.len() == after.len() {
        for (before, after) in before.iter().zip(after) {
            result.extend(starred(before, after));
        }
        return result;
    }
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, old, new) = step.as_tag_tuple();
        let old = before[old].concat();
        result.extend(match tag {
            DiffTag::Equal => old,
            _ => starred(&old, &after[new].concat()),
        });
    }
    result
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Keeps only the parts of `clear` that are around and between the markers of `redacted`.
fn starred(clear: &[u8], redacted: &[u8]) -> Vec<u8> {
    let markers: Vec<Range<usize>> = masks::markers(redacted).collect();
    let is_same = |(a, b): &(&u8, &u8)| a == b;
    let mut at = clear.iter().zip(redacted).take_while(is_same).count();
    if let Some(cut) = markers.iter().find(|span| span.contains(&at)) {
        at = cut.start;
    }
    let tails = clear[at..].iter().rev().zip(redacted[at..].iter().rev());
    let mut tail = tails.take_while(is_same).count();
    if let Some(cut) = (markers.iter()).find(|span| span.contains(&(redacted.len() - tail))) {
        tail = redacted.len() - cut.end;
    }
    let (first, end) = (at, clear.len() - tail);
    let mut result = clear.to_vec();
    let mut star = |range: Range<usize>| {
        let hidden = result[range].iter_mut();
        hidden
            .filter(|byte| !b"\r\n".contains(byte))
            .for_each(|byte| *byte = b'*');
    };
    for pair in markers.windows(2).filter(|pair| pair[0].start >= first) {
        let between = &redacted[pair[0].end..pair[1].start];
        let Some(length) = memmem::find(&clear[at..end], between) else {
            break;
        };
        star(at..at + length);
        at += length + between.len();
    }
    star(at..end);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_replaced_turns_into_stars() {
        let cases = [
            ("a\npw=REDs0 ok\nb", "a\npw=§ ok\nb", "a\npw=***** ok\nb"),
            ("x one y two z\n", "x § y § z\n", "x *** y *** z\n"),
            ("a\nkey\nlines\nb\n", "a\n§\nb\n", "a\n***\n*****\nb\n"),
            ("data:,abc end", "data:,xy end", "data:,*** end"),
            ("§ and one\n", "§ and §\n", "§ and ***\n"),
        ];
        let spelled = |text: &str| text.replace('§', "REDACTED-0a1b2c-0123456789abcde0");
        for (clear, redacted, expected) in cases {
            let result = same_length(spelled(clear).as_bytes(), spelled(redacted).as_bytes());
            assert_eq!(String::from_utf8(result).unwrap(), spelled(expected));
        }
    }
}

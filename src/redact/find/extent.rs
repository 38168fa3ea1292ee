//! Where a setting's value ends.

use std::ops::Range;

use super::names::NameHint;
use super::settings::{Name, PEEK};
use super::{Author, Scan, is_line_end, is_name_byte};

impl Scan<'_> {
    /// From the quote at `at` to its closing quote, or to the end of the line.
    pub(super) fn inside_quotes(&self, at: usize) -> Range<usize> {
        let quote = self.byte(at);
        let mut end = at + 1;
        while !is_line_end(self.byte(end)) {
            let (byte, next) = (self.byte(end), self.byte(end + 1));
            let is_escape = match quote {
                b'"' => byte == b'\\' && !is_line_end(next),
                _ => byte == quote && next == quote && end > at + 1,
            };
            if byte == quote && !is_escape {
                break;
            }
            end += if is_escape { 2 } else { 1 };
        }
        at + 1..end
    }

    /// A value without quotes. It runs to the line's end if the setting has the line to itself.
    pub(super) fn bare_value(&self, name: &Name, at: usize) -> Range<usize> {
        if let Some(quote) = name.open_quote {
            let mut end = at;
            while !is_line_end(self.byte(end)) && self.byte(end) != quote && !self.ends_value(end) {
                end += 1;
            }
            return at..end;
        }
        if name.hint == NameHint::Maybe {
            return self.bare_word(at, PEEK);
        }
        let is_assignment = self.author == Author::Script && self.byte_before(at) == b'=';
        if !name.starts_line || name.is_flag() || is_assignment {
            return self.bare_word(at, usize::MAX);
        }
        let mut end = at;
        while !is_line_end(self.byte(end)) && !self.ends_line_value(end) {
            end += 1;
        }
        at..at + self.text[at..end].trim_ascii_end().len()
    }

    fn ends_line_value(&self, at: usize) -> bool {
        match self.rest(at) {
            [b'"', ..] => self.unescaped,
            [b' ', b'#' | b'|' | b';', b' ', ..]
            | [b' ', b'&', b'&', ..]
            | [b' ', b'|', b'|', ..] => true,
            [b' ', b'\\', ..] => is_line_end(self.byte(at + 2)),
            [b' ', ..] => self.is_setting(at + 1),
            _ => false,
        }
    }

    /// An escaped line end or quote, or the next of several settings: `&user=me`.
    fn ends_value(&self, at: usize) -> bool {
        match self.rest(at) {
            [b'\\', b'n' | b'"', ..] => true,
            [b'&' | b',' | b';', ..] => self.is_setting(at + 1),
            _ => false,
        }
    }

    fn is_setting(&self, at: usize) -> bool {
        let end = self.skip_within(at, 32, is_name_byte);
        end > at && self.byte(end) == b'=' && !b"=\n".contains(&self.byte(end + 1))
    }

    pub(super) fn bare_word(&self, at: usize, most: usize) -> Range<usize> {
        let mut end = at;
        while end - at < most && !b" \t\r\n\0\"".contains(&self.byte(end)) && !self.ends_value(end)
        {
            end += 1;
        }
        while end > at && b",;')}]".contains(&self.text[end - 1]) {
            end -= 1;
        }
        at..end
    }
}

//! A secret's name that is itself a value, with the secret next to it: `--name db.password --value …`.

use std::ops::Range;

use super::{Scan, is_among, is_blank, is_name_byte, is_quote, names};

/// How far from its name a value may be.
const REACH: usize = 256;
const LINES: usize = 4;
/// How the word before such a name ends.
const NAME_LABELS: &str =
    "name key header id field option param parameter property attribute variable var setting path";

/// The word that introduces such a name, such as `--name`.
struct Label<'a> {
    text: &'a [u8],
    start: usize,
}

/// Whether `word` says that a name follows: `name`, `ParameterKey`, `-n`.
pub fn is_name_label(word: &[u8]) -> bool {
    matches!(word, b"-n" | b"-k") || names::ends_with_any(word, NAME_LABELS)
}

/// Whether `word` says that the value of such a name follows.
pub fn is_value_label(word: &[u8]) -> bool {
    names::ends_with_any(word, "value values _val -val") || is_among(word, "val -v default content")
}

impl<'a> Scan<'a> {
    /// Where the value starts that belongs to the name at `name`.
    pub(super) fn paired_value(&self, name: Range<usize>) -> Option<usize> {
        if let Some(value) = self.value_next_to(name.end) {
            return Some(value);
        }
        let label = self.label_before(name.start);
        if label.is_some()
            && let Some(text) = self.text_of_element(&name)
        {
            return Some(text);
        }
        let is_command = label
            .as_ref()
            .is_none_or(|label| label.text.starts_with(b"-"));
        let after = name.end..self.item_end(name.end, is_command);
        for word in self.names_in(after) {
            if label
                .as_ref()
                .is_some_and(|label| *label.text == self.text[word.clone()])
            {
                break;
            }
            if let Some(value) = self.value_under(word, label.as_ref()) {
                return Some(value);
            }
        }
        let label = label?;
        let before = self.names_in(self.item_start(label.start, is_command)..label.start);
        if before
            .iter()
            .any(|word| *label.text == self.text[word.clone()])
        {
            return None;
        }
        (before.into_iter().rev()).find_map(|word| self.value_under(word, Some(&label)))
    }

    /// `"password" value="…"`, and `password: {value: …}`.
    fn value_next_to(&self, name_end: usize) -> Option<usize> {
        let is_filler = |byte: u8| byte.is_ascii_whitespace() || b",\"'<]".contains(&byte);
        let mut at = self.skip_within(name_end, REACH, is_filler);
        let is_nested = self.byte(at) == b':';
        if is_nested {
            at = self.skip_within(at + 1, REACH, |byte| is_filler(byte) || byte == b'{');
        }
        let end = self.skip_within(at, 12, is_name_byte);
        let labels = if is_nested {
            "value inline plain plaintext"
        } else {
            "value"
        };
        let sign = self.skip_within(end, 2, |byte| is_quote(byte) || is_blank(byte));
        let signs: &[u8] = if is_nested { b":" } else { b":=>" };
        (is_among(&self.text[at..end], labels) && signs.contains(&self.byte(sign)))
            .then_some(sign + 1)
    }

    /// Where the text starts in `<setting id="password" …>…</setting>`.
    fn text_of_element(&self, name: &Range<usize>) -> Option<usize> {
        let line = self.line_before(name.start);
        let is_in_tag = line.iter().rfind(|byte| b"<>".contains(byte)) == Some(&b'<');
        let end = self.skip_within(name.end, REACH, |byte| !b">\n".contains(&byte));
        let has_text = self.byte(end) == b'>'
            && self.byte_before(end) != b'/'
            && !b"<\r\n".contains(&self.byte(end + 1));
        (is_in_tag && has_text).then_some(end + 1)
    }

    fn label_before(&self, name_start: usize) -> Option<Label<'a>> {
        let path = self.skip_back(name_start, 96, |byte| is_name_byte(byte) || byte == b'/');
        let end = self.skip_back(path, 8, |byte| {
            is_blank(byte) || is_quote(byte) || b":=>".contains(&byte)
        });
        let start = self.skip_back(end, 32, is_name_byte);
        let text = &self.text[start..end];
        let has_sign = self.text[end..path]
            .iter()
            .any(|byte| b":=>".contains(byte));

        (is_name_label(text) && (has_sign || text.starts_with(b"-")))
            .then_some(Label { text, start })
    }

    /// Whether the command, element, map or item of a list ends at `at`.
    fn ends_item(&self, at: usize, is_command: bool) -> bool {
        match self.rest(at) {
            [b'\n', ..] if is_command => {
                !matches!(self.text[..at], [.., b'\\'] | [.., b'\\', b'\r'])
            }
            [b';' | b'|', b' ', ..] | [b'&', b'&', ..] => is_command,
            [b'{' | b'}', ..] => !is_command,
            [b'/', b'>', ..] => true,
            [b'\n', next @ ..] => {
                let indent = next
                    .iter()
                    .take(REACH)
                    .take_while(|byte| is_blank(**byte))
                    .count();
                matches!(
                    next[indent..],
                    [b'-', b' ', ..] | [b'[' | b'\r' | b'\n', ..]
                )
            }
            _ => false,
        }
    }

    fn item_end(&self, from: usize, is_command: bool) -> usize {
        let limit = self.text.len().min(from + REACH);
        let last_line = memchr::memchr_iter(b'\n', &self.text[from..limit]).nth(LINES);
        let limit = last_line.map_or(limit, |length| from + length);
        (from..limit)
            .find(|at| self.ends_item(*at, is_command))
            .unwrap_or(limit)
    }

    fn item_start(&self, from: usize, is_command: bool) -> usize {
        let limit = from.saturating_sub(REACH);
        let first_line = memchr::memrchr_iter(b'\n', &self.text[limit..from]).nth(LINES);
        let limit = first_line.map_or(limit, |length| limit + length);
        (limit..from)
            .rfind(|at| self.ends_item(*at, is_command))
            .unwrap_or(limit)
    }

    fn names_in(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let mut names = self.pieces(range, 2, |byte| !is_name_byte(byte));
        // Closing tags, and parts of paths.
        names.retain(|name| self.byte_before(name.start) != b'/');
        names
    }

    /// Where the value starts, if `word` says that one follows.
    fn value_under(&self, word: Range<usize>, label: Option<&Label>) -> Option<usize> {
        let text = &self.text[word.clone()];
        let sign = self.skip_within(word.end, 4, |byte| is_quote(byte) || is_blank(byte));
        let has_sign = b":=>".contains(&self.byte(sign));
        let is_flag = text.starts_with(b"-") && is_blank(self.byte(word.end));
        let is_label = match label {
            Some(_) => is_value_label(text) || is_among(text, "data string"),
            None => is_value_label(text) && text.starts_with(b"--val"),
        };
        if !(has_sign || is_flag) || !is_label {
            None
        } else if !has_sign {
            Some(word.end + 1)
        } else if self.rest(sign).starts_with(b"=>") {
            Some(sign + 2)
        } else {
            Some(sign + 1)
        }
    }
}

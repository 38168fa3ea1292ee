//! Several secrets under one name: `TOKENS=(… …)`, `tokens { agent = … }`, a map below `passwords:`, a column of a table.

use std::ops::Range;

use super::{Scan, is_among, is_blank, is_line_end, is_name_byte, is_quote, names, values};

/// How much of a group is read.
const LONGEST_GROUP: usize = 2048;
/// Members that say something about a secret.
const ABOUT: &str =
    "name names namespace type kind file path user username id mode source target provider driver";

impl Scan<'_> {
    pub(super) fn group(&mut self, name: Range<usize>) {
        let is_plural = names::ends_with_any(
            &self.text[name.clone()],
            "passwords secrets tokens passphrases",
        );
        if !is_plural || !self.author.is_person() {
            return;
        }
        let start = self.skip_within(name.end, 8, |byte| {
            is_blank(byte) || is_quote(byte) || b":=".contains(&byte)
        });
        let limit = self.text.len().min(start + LONGEST_GROUP);
        let end = match self.byte(start) {
            b'(' if self.byte_before(start) == b'=' => {
                self.skip_within(start, LONGEST_GROUP, |byte| byte != b')')
            }
            b'{' => self.skip_within(start, LONGEST_GROUP, |byte| byte != b'}'),
            b'\r' | b'\n' if self.byte_before(start) == b':' => {
                let indent = self.line_before(name.start).len();
                let line_ends = memchr::memchr_iter(b'\n', &self.text[start.min(limit)..limit]);
                let mut line_ends = line_ends.map(|length| start + length);
                line_ends
                    .find(|end| self.skip_within(end + 1, indent + 1, is_blank) <= end + 1 + indent)
                    .unwrap_or(limit)
            }
            _ => return,
        };
        let is_separator = |byte: u8| byte <= b' ' || is_quote(byte) || b"=,(){}[]".contains(&byte);
        let mut previous: &[u8] = b"";
        for word in self.pieces(start..end, 1, is_separator) {
            let value = &self.text[word.clone()];
            let next = self.byte(self.skip_within(word.end, 4, |byte| {
                is_blank(byte) || is_quote(byte) || byte == b']'
            }));
            if value.ends_with(b":") || b":={".contains(&next) {
                previous = if value == b":" { previous } else { value };
                continue;
            }
            let is_about = names::words(previous)
                .last()
                .is_some_and(|last| is_among(last, ABOUT));
            let is_word = value.len() >= 8 && value.iter().all(u8::is_ascii_alphanumeric);
            if !is_about && (is_word || values::is_password_like(value) || values::is_uuid(value)) {
                self.secret_unless_harmless(word);
            }
        }
    }

    /// The fields below `name`, if it is in the header of a table such as `host,user,password`.
    pub(super) fn column(&mut self, name: Range<usize>) {
        let Some(separator) = [self.byte_before(name.start), self.byte(name.end)]
            .into_iter()
            .find(|byte| b",;\t".contains(byte))
        else {
            return;
        };
        let before = self.line_before(name.start);
        let start = name.start - before.len();
        let mut end = self.skip_within(start, 256, |byte| is_name_byte(byte) || byte == separator);
        let count = |line: &[u8]| memchr::memchr_iter(separator, line).count();
        let above = self.line_before(self.skip_back(start, 2, is_line_end));
        let (column, columns) = (count(before), count(&self.text[start..end]));
        let is_head = end >= name.end
            && is_line_end(self.byte(end))
            && (start == 0 || count(above) != columns);
        // `password<tab>value` is a setting, and PAM's `auth<tab>required<tab>pam_env.so` a rule.
        let is_title = |field: &[u8]| !field.is_empty() && !field.contains(&b'.');
        let has_titles = self.text[start..end]
            .split(|byte| *byte == separator)
            .all(is_title);
        if !is_head || !has_titles || (separator == b'\t' && (columns < 2 || column == 0)) {
            return;
        }
        while end < self.text.len() {
            let start = self.skip_within(end, 2, is_line_end);
            end = self.line_end(start);
            let line = &self.text[start..end];
            if count(line) != columns {
                return;
            }
            let mut fields = line.split(|byte| *byte == separator).map(<[u8]>::len);
            let field = start + column + fields.by_ref().take(column).sum::<usize>();
            self.secret_unless_harmless(self.unquoted(field..field + fields.next().unwrap_or(0)));
        }
    }
}

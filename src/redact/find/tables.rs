//! Lines in which only the column says that a word is secret: the keys of chrony and NTP, `.pgpass`, and
//! the servers of RADIUS and Postfix.

use std::ops::Range;

use super::{Scan, contains, is_blank, is_line_end, is_name_byte, is_quote, values};

/// What follows the number of a key.
pub const KEY_TYPES: [&str; 6] = ["md5", "sha", "aes", "hex:", "ascii:", " m "];
pub const DATABASE_PORTS: [&str; 2] = [":5432:", ":*:"];

pub const SERVER_PORTS: [&str; 4] = [":1812", ":587", ":465", ":25"];

impl Scan<'_> {
    /// `1 SHA256 HEX:…`, `2 MD5 …` and `3 ASCII:…`.
    pub(super) fn numbered_key(&mut self, mut keyword: Range<usize>) {
        keyword.start += usize::from(self.byte(keyword.start) == b' ');
        let number_end = self.skip_back(keyword.start, 16, is_blank);
        let number = self.skip_back(number_end, 10, |byte| byte.is_ascii_digit());
        if number_end == keyword.start || number == number_end {
            return;
        }
        let lead = self.line_before(number).trim_ascii_end();
        // PTP names the key's length too.
        let has_length =
            self.byte_before(keyword.end) == b':' && lead.first().is_some_and(u8::is_ascii_digit);
        if !matches!(lead, [] | [.., b'"' | b'\'' | b'#'])
            && !has_length
            && !lead.ends_with(b"echo")
            && !lead.ends_with(b"key")
        {
            return;
        }
        let mut start = keyword.start;
        if self.byte_before(keyword.end) != b':' {
            let type_end = self.skip_within(keyword.start, 16, is_name_byte);
            let kind = &self.text[keyword.start..type_end];
            start = self.skip_within(type_end, 16, is_blank);
            // NTP's old name of MD5.
            let is_short = kind == b"M"
                && self.author.is_person()
                && self.skip_within(start, 8, |byte| byte > b' ') == start + 8;
            if start == type_end
                || !(is_short || values::is_algorithm(kind.strip_suffix(b"CMAC").unwrap_or(kind)))
            {
                return;
            }
        }
        let prefix = ["HEX:", "ASCII:"]
            .iter()
            .find(|prefix| self.rest(start).starts_with(prefix.as_bytes()));
        start += prefix.map_or(0, |prefix| prefix.len());
        let end = self.skip_within(start, 1024, |byte| {
            byte > b' ' && !is_quote(byte) && byte != b'\\'
        });
        let next = self.byte(self.skip_within(end, 16, is_blank));
        if prefix.is_some()
            || is_line_end(next)
            || next.is_ascii_digit()
            || b"\"'#>\\".contains(&next)
        {
            self.secret_unless_harmless(start..end);
        }
    }

    /// RADIUS's `host:1812 …`, and Postfix's `[host]:587 user:…`.
    pub(super) fn server_login(&mut self, keyword: Range<usize>) {
        if !self.author.is_person() || !is_blank(self.byte(keyword.end)) {
            return;
        }
        let host = self.skip_back(keyword.start, 128, |byte| {
            is_name_byte(byte) || b"[]".contains(&byte)
        });
        let start = self.skip_within(keyword.end, 32, is_blank);
        let word = start..self.skip_within(start, 256, |byte| byte > b' ' && !is_quote(byte));
        let is_radius = self.text[keyword].ends_with(b"1812");
        let password = if is_radius {
            Some(word)
        } else {
            self.after_user(word, b":")
        };
        if let (Some(password), [] | [.., b'"' | b'\'']) =
            (password, self.line_before(host).trim_ascii())
        {
            self.secret_unless_harmless(password);
        }
    }

    /// `host:5432:database:user:…`
    pub(super) fn database_login(&mut self, keyword: Range<usize>) {
        let is_field = |byte: u8| is_name_byte(byte) || byte == b'*';
        let host = self.skip_back(keyword.start, 128, is_field);
        let database_end = self.skip_within(keyword.end, 64, is_field);
        let user_end = self.skip_within(database_end + 1, 64, is_field);
        let end = self.skip_within(user_end + 1, 256, |byte| byte > b' ' && !is_quote(byte));
        let is_login = matches!(self.line_before(host).trim_ascii(), [] | [.., b'"' | b'\''])
            && self.byte(database_end) == b':'
            && self.byte(user_end) == b':'
            && self.text[database_end..user_end]
                .iter()
                .any(u8::is_ascii_alphabetic);
        if is_login && !contains(&self.text[user_end + 1..end], ":") {
            self.secret_unless_harmless(user_end + 1..end);
        }
    }
}

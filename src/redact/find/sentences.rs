//! A telling name among other words, where what follows may be a password or the rest of a sentence.

use super::settings::{GLANCE, Name};
use super::{Author, Scan, contains, is_among, is_blank, is_line_end, is_quote, values};

impl Scan<'_> {
    /// `reading the password: permission denied` names no password.
    pub(super) fn in_sentence(&mut self, name: &Name, after_colon: usize) {
        let start = self.after_scheme(self.skip_within(after_colon, GLANCE, is_blank));
        if is_quote(self.byte(start)) || is_line_end(self.byte(start)) {
            return self.assigned(name, after_colon);
        }
        let word = self.bare_word(start, 4096);
        let is_password = !is_among(name.text, "secret token credentials passwd");
        let is_alone = b"\r\n,}\"'".contains(&self.byte(word.end));
        if values::is_password_like(&self.text[word.clone()])
            || (is_password && is_alone)
            || name.text == b"pass"
        {
            self.judge(name, word);
        }
    }

    /// `--password x`, `auth_pass x`, `login me password x`, `the password is x`.
    pub(super) fn after_space(&mut self, name: &Name, mut at: usize) {
        let next_item = self.skip_within(at, GLANCE, |byte| {
            byte.is_ascii_whitespace() || byte == b'\\'
        });
        if name.is_flag() && self.rest(next_item).starts_with(b"- ") {
            at = next_item + 2;
        } else if self.byte(at) == b'\\' {
            at = next_item;
        }
        let mut word = self.bare_word(at, 4096);
        let mut is_plain_setting = name.starts_line && !name.line_before.contains(&b'#');
        if is_among(
            &self.text[word.clone()],
            "is was to -v --value --plaintext --iscrypted 0 7",
        ) {
            is_plain_setting = self.byte(word.start) == b'-';
            at = self.skip_within(word.end, GLANCE, is_blank);
            word = self.bare_word(at, 4096);
        }
        let mut earlier = name
            .line_before
            .trim_ascii_end()
            .rsplit(|byte| is_blank(*byte));
        let is_netrc = name.text == b"password"
            && earlier
                .nth(1)
                .is_some_and(|word| is_among(word, "login machine user"));
        let is_expected = name.is_flag() || is_netrc || name.line_before.ends_with(b"stats ");
        if is_quote(self.byte(at)) {
            let inner = self.inside_quotes(at);
            let is_psk = name.text == b"PSK" || self.byte(inner.end + 1) == b';';
            if is_expected
                || is_plain_setting
                || is_psk
                || values::is_password_like(&self.text[inner])
            {
                self.quoted(name, at);
            }
            return;
        }
        let value = &self.text[word.clone()];
        let ends_line = is_line_end(self.byte(self.skip_within(word.end, GLANCE, |byte| {
            is_blank(byte) || b";}".contains(&byte)
        })));
        let is_operator = matches!(value, [b'-' | b'|' | b'<' | b'>' | b'&' | b'(', ..]);
        let is_token = name.text.eq_ignore_ascii_case(b"bearer") && value.len() >= 16;
        let is_community = name.text.ends_with(b"community") && name.starts_line;
        // In a log or in quotes, it would be a sentence.
        let is_command = self.author == Author::User
            && name
                .line_before
                .iter()
                .all(|byte| !b"#\"'".contains(byte) && *byte != b':')
            && !name.line_before.first().is_some_and(u8::is_ascii_uppercase)
            && !contains(name.line_before, "echo ")
            && (name.text == b"password" || name.text.contains(&b'_'));
        if is_operator {
            return;
        }
        if is_token || is_community {
            self.secret_unless_harmless(word);
        } else if is_expected
            || ((is_plain_setting || is_command) && ends_line)
            || values::is_password_like(value)
        {
            self.judge(name, word);
        }
    }
}

//! A password that is recognised only by the user name next to it: `--user me:…`, and `-u me -p …`.

use std::ops::Range;

use super::{Scan, contains, is_among, is_blank, is_name_byte, is_quote, values};

pub const KEYWORDS: [&str; 4] = ["user", "login", " -u ", " -a "];
/// Programs for which `-u`, `-p` and `a:b` mean units, priorities, ports and groups.
const OTHER_MEANINGS: [&str; 7] = [
    "journalctl",
    "systemd",
    "systemctl",
    " run ",
    " exec ",
    "chroot",
    "chown",
];

impl Scan<'_> {
    fn has_other_meanings(&self, at: usize) -> bool {
        let line = self.line_before(at);
        !self.author.is_person() || OTHER_MEANINGS.iter().any(|word| contains(line, word))
    }

    /// `--user me:…`, `login=me:…` and `user=me%…`.
    pub(super) fn login(&mut self, keyword: Range<usize>) {
        let has_name = self.rest(keyword.end).starts_with(b"name");
        let name_end = keyword.end + if has_name { 4 } else { 0 };
        let user = self.skip_within(name_end, 8, |byte| {
            is_blank(byte) || is_quote(byte) || b":=".contains(&byte)
        });
        if user > name_end || is_blank(self.byte_before(user)) {
            self.user_and_password(user);
        }
        self.in_call(name_end);
    }

    /// `login("me", "…")` and `auth=("me", "…")`.
    pub(super) fn in_call(&mut self, name_end: usize) {
        let call =
            regex::bytes::regex!(r#"(?-u)\A(?: ?= ?\w*)?\((?:"[^"\n]*"|'[^'\n]*'|\w+), *(["'])"#);
        let name =
            &self.text[self.skip_back(name_end, 16, |byte| byte.is_ascii_alphabetic())..name_end];
        let near = &self.text[name_end..self.text.len().min(name_end + 96)];
        if super::names::ends_with_any(name, "login auth")
            && let Some(found) = call.find(near)
        {
            let password = self.inside_quotes(name_end + found.end() - 1);
            if self.byte(password.end + 1) == b')' {
                self.secret_unless_harmless(password);
            }
        }
    }

    /// `me:…`, where the user's name starts at `user`.
    pub(super) fn user_and_password(&mut self, user: usize) {
        let user_end = self.skip_within(user, 64, |byte| {
            is_name_byte(byte) || b"@\\".contains(&byte)
        });
        let starts_word = !is_name_byte(self.byte_before(user)) && self.byte_before(user) != b'/';
        if !starts_word
            || user_end == user
            || !b":%".contains(&self.byte(user_end))
            || self.has_other_meanings(user)
        {
            return;
        }
        let end = self.skip_within(user_end + 1, 128, |byte| {
            byte > b' ' && !is_quote(byte) && byte != b','
        });
        let password = &self.text[user_end + 1..end];
        let is_group =
            *password == self.text[user..user_end] || is_among(password, "nobody nogroup daemon");
        if could_be_a_password(password) && !is_group && !password.contains(&b'@') {
            self.secret_unless_harmless(user_end + 1..end);
        }
    }

    /// Whether `word`, after `-p` or `-w` at `flag`, goes with a user that the same command names.
    pub(super) fn goes_with_user(&self, flag: usize, word: &[u8]) -> bool {
        let line = self.line_before(flag);
        let line = &self.text[flag - line.len()..self.skip_within(flag, 256, |byte| byte != b'\n')];
        let has_user = [" -u ", " -U ", " --user", " -username "]
            .iter()
            .any(|flag| contains(line, flag));
        has_user && could_be_a_password(word) && !self.has_other_meanings(flag)
    }
}

/// It is no port, path, address or setting.
fn could_be_a_password(word: &[u8]) -> bool {
    word.len() >= 6
        && word.iter().any(u8::is_ascii_alphabetic)
        && !word.starts_with(b"-")
        && !word.iter().any(|byte| b"/:=(){}[]".contains(byte))
        && !(word.contains(&b'.') && values::is_lower_case_name(word))
}

//! Passwords that a script feeds to a program or writes to a key file: by `echo`, `<<<` or a here-document.

use std::ops::Range;

use super::commands::LONGEST_COMMAND;
use super::{Scan, contains, is_blank, is_line_end, is_name_byte, is_quote, names};

/// Programs and flags that read a password from standard input.
pub const READERS: [&str; 10] = [
    "passwd",
    "-stdin",
    "cryptsetup",
    "clevis luks",
    "kinit",
    "realm join",
    "adcli",
    "sudo -S",
    "newusers",
    "passphrase-fd",
];
const LONGEST_HERE_DOCUMENT: usize = 64;

impl Scan<'_> {
    pub(super) fn reader(&mut self, cue: Range<usize>) {
        let word_start = self.skip_back(cue.start, 64, |byte| is_name_byte(byte) || byte == b'/');
        let word = &self.text[word_start..cue.end];
        let is_file = word.contains(&b'/') && !contains(word, "bin/");
        let is_sudo_shell = word == b"sudo -s";
        if !is_file && !is_sudo_shell && !is_name_byte(self.byte(cue.end)) {
            let has_users = word.ends_with(b"chpasswd") || word.ends_with(b"newusers");
            self.fed(cue.start, b'|', has_users);
        }
    }

    /// `echo … > /etc/site/password`, where `name` is the last part of the path.
    pub(super) fn written_to_key_file(&mut self, name: Range<usize>) {
        let path_start = self.skip_back(name.start, 128, |byte| {
            is_name_byte(byte) || b"/~".contains(&byte)
        });
        let sign = self.skip_back(path_start, 4, |byte| is_blank(byte) || is_quote(byte));
        if self.byte_before(sign) == b'>'
            && b" \r\n\"';".contains(&self.byte(name.end))
            && names::is_key_file(&String::from_utf8_lossy(&self.text[path_start..name.end]))
        {
            self.fed(name.start, b'>', false);
        }
    }

    /// What the line around `at` feeds through `sign`. With `has_users` each line of it is `user:password`.
    fn fed(&mut self, at: usize, sign: u8, has_users: bool) {
        let before = self.line_before(at);
        let start = at - before.len();
        let end = self.skip_within(at, LONGEST_COMMAND, |byte| !is_line_end(byte));
        let mut texts = Vec::new();
        if let Some(sign) =
            memchr::memrchr(sign, before).filter(|sign| !before[..*sign].ends_with(b"|"))
        {
            let printer = ["echo ", "printf "]
                .iter()
                .filter_map(|name| {
                    memchr::memmem::rfind(&before[..sign], name.as_bytes())
                        .map(|at| at + name.len())
                })
                .max();
            let words = printer
                .map(|at| self.arguments(start + at))
                .unwrap_or_default();
            texts.extend(words.into_iter().map(|word| self.unquoted(word)));
            texts.retain(|word| !matches!(self.byte(word.start), b'-' | b'%'));
        }
        if let Some(arrows) = memchr::memmem::find(&self.text[start..end], b"<<") {
            let after = start + arrows + 2;
            if self.byte(after) == b'<' {
                texts.extend(
                    self.arguments(after + 1)
                        .first()
                        .map(|word| self.unquoted(word.clone())),
                );
            } else {
                texts.extend(self.here_document(after, end));
            }
        }
        for text in texts {
            let password = self.after_user(text.clone(), b":").filter(|_| has_users);
            self.secret_unless_harmless(password.unwrap_or(text));
        }
    }

    /// The lines of the here-document whose end word follows `after_arrows`. None if it never ends.
    fn here_document(&self, after_arrows: usize, line_end: usize) -> Vec<Range<usize>> {
        let word_start = self.skip_within(after_arrows, 4, |byte| b"- '\"\\".contains(&byte));
        let end_word = &self.text[word_start..self.skip_within(word_start, 32, is_name_byte)];
        let (mut lines, mut end) = (Vec::new(), line_end);
        while !end_word.is_empty() && end < self.text.len() && lines.len() < LONGEST_HERE_DOCUMENT {
            let start = self.skip_within(end, 128, |byte| byte.is_ascii_whitespace());
            end = self.skip_within(start, 256, |byte| !is_line_end(byte));
            if self.text[start..end].trim_ascii() == end_word {
                return lines;
            }
            lines.push(start..end);
        }
        Vec::new()
    }
}

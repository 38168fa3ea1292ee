//! Passwords that a script feeds to a program or writes to a key file: by `echo`, `<<<` or a here-document.

use std::ops::Range;

use super::commands::LONGEST_COMMAND;
use super::{Scan, contains, is_blank, is_line_end, is_name_byte, is_quote, names};

/// Programs and flags that read a password from standard input.
pub const READERS: [&str; 17] = [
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
    "base64",
    "systemd-creds",
    "secret create",
    "secret-tool",
    "keyctl padd",
    "key-file",
    "load-key",
];
const LONGEST_HERE_DOCUMENT: usize = 64;

impl Scan<'_> {
    pub(super) fn reader(&mut self, keyword: Range<usize>) {
        let word_start =
            self.skip_back(keyword.start, 64, |byte| is_name_byte(byte) || byte == b'/');
        let word = &self.text[word_start..keyword.end];
        let is_file = word.contains(&b'/') && !contains(word, "bin/");
        if word.ends_with(b"base64") {
            return self.encoded_login(keyword.start);
        }
        if word == b"chpasswd" && self.byte(keyword.end) == b':' {
            return self.listed_logins(keyword.end);
        }
        let is_sudo_shell = word == b"sudo -s";
        if !is_file && !is_sudo_shell && !is_name_byte(self.byte(keyword.end)) {
            let has_users = word.ends_with(b"chpasswd") || word.ends_with(b"newusers");
            self.fed(keyword.start, b'|', has_users);
        }
    }

    /// cloud-init's lines of `user:password` below `chpasswd:`.
    fn listed_logins(&mut self, at: usize) {
        let near = &self.text[at..self.text.len().min(at + LONGEST_COMMAND)];
        let block = regex::bytes::regex!(r"(?-u)\A:(?:\r?\n[ \t]+[^\r\n]*)+").find(near);
        let login = regex::bytes::regex!(r"(?m-u)^[ \t-]+[\w.-]+:(\S+)");
        for found in login.captures_iter(block.map_or(&[][..], |block| block.as_bytes())) {
            if let Some(password) = found.get(1) {
                self.secret_unless_harmless(at + password.start()..at + password.end());
            }
        }
    }

    /// What systemd feeds to a unit that reads a password.
    pub(super) fn unit_input(&mut self, keyword: Range<usize>) {
        let near =
            &self.text[keyword.start.saturating_sub(512)..self.text.len().min(keyword.end + 512)];
        if READERS
            .iter()
            .any(|reader| *reader != "base64" && contains(near, reader))
        {
            let end = self.skip_within(keyword.end, 256, |byte| !is_line_end(byte));
            self.secret_unless_harmless(keyword.end..end);
        }
    }

    /// `echo -n user:password | base64`
    fn encoded_login(&mut self, at: usize) {
        let login = regex::bytes::regex!(
            r#"(?-u)(?:echo|printf) +(?:-n +)?["']?[\w.@+-]+:([^\s"'/]+)["']? *\| *$"#
        );
        let before = self.line_before(at);
        if let Some(password) = login.captures(before).and_then(|found| found.get(1)) {
            let start = at - before.len();
            self.secret_unless_harmless(start + password.start()..start + password.end());
        }
    }

    /// `echo … > /etc/site/password`, where `name` is the last part of the path.
    pub(super) fn written_to_key_file(&mut self, name: Range<usize>) {
        let path_start = self.skip_back(name.start, 128, |byte| {
            is_name_byte(byte) || b"/~".contains(&byte)
        });
        let sign = self.skip_back(path_start, 4, |byte| is_blank(byte) || is_quote(byte));
        // tmpfiles.d: `f PATH MODE USER GROUP AGE CONTENTS`
        if matches!(self.line_before(path_start), b"f " | b"f+ " | b"w ")
            && names::is_key_file(&String::from_utf8_lossy(&self.text[path_start..name.end]))
            && let [_, _, _, _, first, rest @ ..] = &self.arguments(name.end)[..]
        {
            return self.secret_unless_harmless(first.start..rest.last().unwrap_or(first).end);
        }
        let is_tee = [&b"tee"[..], b"tee -a"]
            .iter()
            .any(|tee| self.text[..sign].ends_with(tee));
        if (is_tee || self.byte_before(sign) == b'>')
            && b" \r\n\"';".contains(&self.byte(name.end))
            && names::is_key_file(&String::from_utf8_lossy(&self.text[path_start..name.end]))
        {
            self.fed(name.start, if is_tee { b'|' } else { b'>' }, false);
        }
    }

    /// What the line around `at` feeds through `sign`. With `has_users` each line of it is `user:password`.
    fn fed(&mut self, at: usize, sign: u8, has_users: bool) {
        let before = self.line_before(at);
        let start = at - before.len();
        let end = self.skip_within(at, LONGEST_COMMAND, |byte| !is_line_end(byte));
        let sign = memchr::memrchr(sign, before).filter(|sign| !before[..*sign].ends_with(b"|"));
        let mut texts = sign.map_or_else(Vec::new, |sign| self.printed(start..start + sign));
        if let Some(group) = memchr::memmem::find(&self.text[start..end], b"<(") {
            texts.extend(self.printed(start + group..end));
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

    /// What the last `echo` or `printf` in `range` prints. In `(echo …; echo …)`, what all of them print.
    fn printed(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let text = &self.text[range.clone()];
        let mut printers: Vec<_> = ["echo ", "printf "]
            .iter()
            .flat_map(|name| memchr::memmem::find_iter(text, name).map(|at| at + name.len()))
            .collect();
        printers.sort_unstable();
        let is_group = matches!(text.trim_ascii_end(), [.., b')' | b'}']);
        let words = (printers.iter().rev().take(if is_group { 4 } else { 1 }))
            .flat_map(|at| self.arguments(range.start + at))
            .map(|word| self.unquoted(self.without_bracket(word)));
        words
            .filter(|word| !matches!(self.byte(word.start), b'-' | b'%'))
            .collect()
    }

    fn without_bracket(&self, word: Range<usize>) -> Range<usize> {
        let text = &self.text[word.clone()];
        word.start..word.end - usize::from(text.ends_with(b")") && !text.contains(&b'('))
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

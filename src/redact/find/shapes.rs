//! Secrets with a known shape: PEM blocks, data URLs, password hashes, and tokens with a well-known prefix.

use std::ops::Range;

use super::{Scan, SpanKind, contains, is_among, is_base64, is_blank, is_line_end, is_name_byte};

pub const TOKEN_PREFIXES: [&str; 14] = [
    "eyJ",
    "sha256~",
    "AKIA",
    "ASIA",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk_live_",
    "AGE-SECRET-KEY-",
    "grub.pbkdf2.",
];

impl Scan<'_> {
    pub(super) fn prefixed_token(&mut self, keyword: Range<usize>) {
        let prefix = &self.text[keyword.clone()];
        if self.byte_before(keyword.start).is_ascii_alphanumeric()
            || !TOKEN_PREFIXES
                .iter()
                .any(|known| known.as_bytes() == prefix)
        {
            return;
        }
        let mut end = self.skip_within(keyword.end, 16 << 10, is_name_byte);
        if self.byte_before(end) == b'.' {
            end -= 1;
        }
        let body = &self.text[keyword.end..end];
        let is_whole = match prefix {
            b"eyJ" => body.contains(&b'.'),
            b"AKIA" | b"ASIA" => body.len() == 16 && body.iter().all(u8::is_ascii_alphanumeric),
            _ => true,
        };
        if is_whole && body.len() >= 16 {
            self.done = end;
            self.secret(keyword.start..end);
        }
    }

    /// `$6$salt$hash` and its relatives.
    pub(super) fn password_hash(&mut self, at: usize) {
        let method_end = self.skip_within(at + 1, 9, |byte| byte.is_ascii_alphanumeric());
        let methods = "1 2 2a 2b 2x 2y 5 6 7 y gy apr1 argon2i argon2d argon2id";
        if self.byte(method_end) != b'$' || !is_among(&self.text[at + 1..method_end], methods) {
            return;
        }
        let end = self.skip_within(method_end, 512, |byte| {
            is_name_byte(byte) || b"$/=,+".contains(&byte)
        });
        let rest = &self.text[method_end + 1..end];
        // `$1$name$2` is three variables.
        let shortest = if self.author.is_code() { 24 } else { 12 };
        if rest.len() >= shortest && rest.contains(&b'$') {
            self.done = end;
            self.secret(at..end);
        }
    }

    pub(super) fn data_url(&mut self, at: usize) {
        let start = at + "data:".len();
        let comma = self.skip_within(start, 256, |byte| {
            is_name_byte(byte) || b"/;=+%".contains(&byte)
        });
        if self.byte_before(at).is_ascii_alphanumeric()
            || self.byte(at) != b'd'
            || self.byte(comma) != b','
        {
            return;
        }
        let is_base64 = self.text[start..comma].ends_with(b";base64");
        let in_single_quotes = self.byte_before(at) == b'\'';
        let mut end = self.skip(comma, |byte| {
            byte.is_ascii_graphic()
                && byte != b'"'
                && byte != b'\\'
                && !(is_base64 && byte == b'\'')
        });
        if in_single_quotes && self.byte_before(end) == b'\'' {
            end -= 1;
        }
        self.has_encodings = true;
        if self.is_source_of_key_file(at) {
            self.hide(comma + 1..end);
        } else {
            self.spans.push((at..end, SpanKind::DataUrl));
        }
        self.block(at..end);
    }

    /// Ignition's `keyFile: {source: …}`, in a text that is not read as a whole config.
    fn is_source_of_key_file(&self, url: usize) -> bool {
        let lead = regex::bytes::regex!(
            r#"(?-u)key_?[fF]ile"?:[\s{"]*(compression"?:[ \w",]*\s*"?)?source"?:[\s"']*$"#
        );
        lead.is_match(&self.text[url.saturating_sub(128)..url])
    }

    /// A PEM or PGP block. Its first line alone is not a block.
    pub(super) fn armor(&mut self, keyword: Range<usize>) {
        let label_end = self.skip_within(keyword.end, 48, |byte| {
            byte.is_ascii_alphanumeric() || byte == b' '
        });
        if !self.rest(label_end).starts_with(b"-----") {
            return;
        }
        let label = &self.text[keyword.end..label_end];
        let is_public = [
            "CERTIFICATE",
            "PUBLIC KEY",
            "CRL",
            "SIGNATURE",
            "PARAMETERS",
        ]
        .iter()
        .any(|kind| contains(label, kind));
        let body = label_end + "-----".len();
        let end = self.armor_end(body, is_public);
        if end == body {
            return;
        }
        if !is_public {
            self.hide(keyword.start..end);
            // Learn each line, so that the key is found again with any indentation.
            for line in self.text[body..end].split(u8::is_ascii_whitespace) {
                self.redactor.learn(line);
            }
        }
        self.block(keyword.start..end);
    }

    /// Past the closing line, or past the last line that belongs to a block that is cut short.
    fn armor_end(&self, body: usize, is_public: bool) -> usize {
        let (mut end, mut certain_end) = (body, body);
        loop {
            let start = self.after_line_break(end);
            if self.rest(start).starts_with(b"-----END ") {
                let label_end = self.skip_within(start + 5, 56, |byte| {
                    byte.is_ascii_alphanumeric() || byte == b' '
                });
                return self.skip_within(label_end, 5, |byte| byte == b'-');
            }
            let word_end = self.skip(start, |byte| is_base64(byte) || byte == b'=');
            let word = &self.text[start..word_end];
            let after = self.skip_within(word_end, 512, |byte| !is_line_end(byte) && byte != b'\\');
            let on_new_line = !self.text[end..start].iter().all(|byte| is_blank(*byte));
            let is_header = is_among(word, "proc dek version comment")
                && contains(&self.text[word_end..after], ": ");
            // A damaged key is as secret as a complete one.
            let is_odd_line = !is_public
                && on_new_line
                && self.text[start..after]
                    .iter()
                    .all(|byte| is_name_byte(*byte) || is_base64(*byte));
            if word.is_empty() {
                return certain_end;
            } else if is_header || is_odd_line {
                end = after;
            } else if on_new_line || word.len() >= 40 || end > body {
                end = word_end;
            } else {
                return certain_end;
            }
            let fills_line = is_line_end(self.byte(end)) || b"\\\"".contains(&self.byte(end));
            if word.len() >= 40 || (fills_line && on_new_line && !is_public) {
                certain_end = end;
            } else if !fills_line
                && !self
                    .rest(self.after_line_break(end))
                    .starts_with(b"-----END ")
            {
                return certain_end;
            }
        }
    }

    /// Past white space, and past line ends that are written as `\n`.
    fn after_line_break(&self, mut at: usize) -> usize {
        loop {
            at = self.skip(at, |byte| byte.is_ascii_whitespace());
            let letter = self.skip_within(at, 8, |byte| byte == b'\\');
            if letter == at || !b"nr".contains(&self.byte(letter)) {
                return at;
            }
            at = letter + 1;
        }
    }
}

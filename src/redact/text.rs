//! Secrets in free text, and in the encodings that hide inside it.

use std::borrow::Cow;

use regex::bytes::regex as bytes_regex;
use regex::bytes::{Captures, Regex};
use regex::regex;

use super::{Redactor, rules};
use crate::mco::data_url::{self, DataUrl};

/// Encodings inside each other that are opened. Anything deeper is replaced unread.
const DEPTH: usize = 8;

impl Redactor {
    pub fn text(&self, text: &str) -> String {
        self.string(text, 0).unwrap_or_else(|| text.to_owned())
    }

    /// `text` without its secrets, or nothing if it has none.
    pub(super) fn string(&self, text: &str, depth: usize) -> Option<String> {
        if text.len() < 6 || self.secrecy == super::Secrecy::Waived {
            return None;
        }
        self.remembered("", text, || match DataUrl::parse(text) {
            Some(url) => self.data_url(text, &url, |bytes| self.bytes(bytes, depth + 1)),
            None => String::from_utf8_lossy(&self.bytes(text.as_bytes(), depth)).into_owned(),
        })
    }

    /// A data URL whose contents have been through `redact`, in the encoding that it had.
    pub(super) fn data_url(
        &self,
        raw: &str,
        url: &DataUrl,
        redact: impl FnOnce(&[u8]) -> Vec<u8>,
    ) -> String {
        if super::is_stand_in(url.payload) {
            return raw.to_owned();
        }
        let opened = url
            .bytes()
            .and_then(|bytes| match data_url::is_gzip(&bytes) {
                _ if url.is_base64() && crate::mco::masks::spoils_base64(url.payload) => {
                    Err("its encoded contents were partly overwritten".into())
                }
                true => Ok((data_url::inflate(&bytes)?, true)),
                false => Ok((bytes, false)),
            });
        let (clear, gzip) = match opened {
            Ok(opened) => opened,
            Err(reason) => return data_url::unreadable(&reason, &self.digest(raw.as_bytes())),
        };
        let redacted = redact(&clear);
        if redacted == clear {
            return raw.to_owned();
        }
        let encode = |url: &DataUrl, bytes: &[u8]| {
            if gzip {
                url.with(&data_url::deflate(bytes))
            } else {
                url.with(bytes)
            }
        };
        if encode(url, &clear) == raw {
            return encode(url, &redacted);
        }
        // Our encoder spells it differently, so two spellings of one text would become equal. A digest keeps them apart.
        let (media_type, base64) = url
            .header
            .strip_suffix(";base64")
            .map_or((url.header, ""), |rest| (rest, ";base64"));
        let header = format!("{media_type};was={}{base64}", self.digest(raw.as_bytes()));
        encode(
            &DataUrl {
                header: &header,
                payload: "",
            },
            &redacted,
        )
    }

    pub(super) fn bytes(&self, clear: &[u8], depth: usize) -> Vec<u8> {
        if depth > DEPTH {
            return self.digest(clear).into_bytes();
        }
        let text = self.embedded_documents(clear);
        let text = replace_last_group(&rules::CERTAIN, &text, |secret| {
            self.stand_in(secret).into_bytes()
        });
        let text = self.settings(&text);
        let text = replace_last_group(
            &rules::NAMED,
            &text,
            |value| match rules::is_harmless_value(value) {
                true => value.to_vec(),
                false => self.stand_in(value).into_bytes(),
            },
        );
        let text = self.encoded_runs(&text, depth);
        let Some(known) = &self.known else {
            return text;
        };
        let mut result = Vec::with_capacity(text.len());
        known.replace_all_with_bytes(&text, &mut result, |_, secret, out| {
            out.extend(self.digest(secret).bytes());
            true
        });
        result
    }

    /// `password = two words`, and `password: |` with the block below it.
    fn settings(&self, text: &[u8]) -> Vec<u8> {
        let (mut result, mut done) = (Vec::with_capacity(text.len()), 0);
        for found in rules::SETTING.captures_iter(text) {
            let Some(value) = found.get(2).filter(|value| value.start() >= done) else {
                continue;
            };
            let mut secret = value.range();
            if regex!(r"\A[|>][-+0-9]*\z").is_match(&String::from_utf8_lossy(value.as_bytes())) {
                let indented = |line: &&[u8]| {
                    line.iter()
                        .position(|b| !b.is_ascii_whitespace())
                        .is_none_or(|at| at > found[1].len())
                };
                let block: usize = text[value.end()..]
                    .split_inclusive(|b| *b == b'\n')
                    .take_while(indented)
                    .map(<[u8]>::len)
                    .sum();
                let block = &text[value.end()..value.end() + block];
                let start = value.end() + block.len() - block.trim_ascii_start().len();
                secret = start..start + block.trim_ascii().len();
            }
            if !rules::is_harmless_value(&text[secret.clone()]) {
                result.extend(&text[done..secret.start]);
                result.extend(self.stand_in(&text[secret.clone()]).bytes());
                done = secret.end;
            }
        }
        result.extend(&text[done..]);
        result
    }

    /// Data URLs, percent-encoded words and base64 in the middle of other text.
    fn encoded_runs(&self, text: &[u8], depth: usize) -> Vec<u8> {
        let percent = bytes_regex!(
            r#"(?x-u) \bdata:[\w/;=.+-]*(?:;base64,[^\s"'\\]+|,[^\s"\\]+)
                | [\w.~+-]*(?:%[0-9A-Fa-f]{2}[\w.~+=:@$&!*'()-]*)+"#
        );
        let text = percent.replace_all(text, |found: &Captures| {
            if found[0].starts_with(b"data:") {
                let redacted = self.string(&String::from_utf8_lossy(&found[0]), depth + 1);
                return redacted.map_or_else(|| found[0].to_vec(), String::into_bytes);
            }
            let clear: Vec<u8> = percent_encoding::percent_decode(&found[0]).collect();
            let redacted = self.bytes(&clear, depth + 1);
            if redacted == clear {
                found[0].to_vec()
            } else {
                data_url::escape(&redacted).into_bytes()
            }
        });
        let base64 = bytes_regex!(
            r"(?-u)base64,[\w+/=]+|(?:[A-Za-z0-9+/]{60,76}\r?\n[\x20\t]*)+[A-Za-z0-9+/]+=*|[A-Za-z0-9+/]{16,}=*"
        );
        let replace = |found: &Captures| {
            let run = found[0].strip_prefix(b"base64,").unwrap_or(&found[0]);
            let prefix = &found[0][..found[0].len() - run.len()];
            // A data URL has been redacted above, and keeps its shape. Wrapped base64 may have caught the next word.
            let last_line = run.iter().rposition(|b| *b == b'\n').unwrap_or(run.len());
            let hides = |run: &[u8]| {
                data_url::from_base64(run).is_some_and(|decoded| self.holds_secret(decoded, depth))
            };
            match hides(run)
                || (last_line < run.len() && (hides(&run[..last_line]) || hides(&run[last_line..])))
            {
                true => [prefix, self.digest(run).as_bytes()].concat(),
                false => found[0].to_vec(),
            }
        };
        base64.replace_all(&text, replace).into_owned()
    }

    fn holds_secret(&self, decoded: Vec<u8>, depth: usize) -> bool {
        let decoded = match data_url::is_gzip(&decoded).then(|| data_url::inflate(&decoded)) {
            Some(Ok(inflated)) => inflated,
            Some(Err(_)) => return decoded.len() > 32,
            None => decoded,
        };
        match std::str::from_utf8(&decoded) {
            Ok(_) => self.bytes(&decoded, depth + 1) != decoded,
            Err(_) => self
                .known
                .as_ref()
                .is_some_and(|known| known.is_match(&decoded)),
        }
    }
}

fn replace_last_group<'a>(
    pattern: &Regex,
    text: &'a [u8],
    replace: impl Fn(&[u8]) -> Vec<u8>,
) -> Cow<'a, [u8]> {
    pattern.replace_all(text, |found: &Captures| {
        let whole = found.get_match();
        let group = found.iter().flatten().last().unwrap_or(whole);
        [
            &text[whole.start()..group.start()],
            &replace(group.as_bytes()),
            &text[group.end()..whole.end()],
        ]
        .concat()
    })
}

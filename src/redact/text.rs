//! Free text, and the encoded data inside it.

use super::cache::{Redaction, TextKind};
use super::find::{self, Author, SpanKind};
use super::{MAX_DEPTH, Redactor, Secrecy};
use mco::data_url::{self, DataUrl};
use mco::masks;

/// `-----BEGIN` in base64.
const ENCODED_PEM: &str = "LS0tLS1CRUdJT";

pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

impl Redactor {
    /// A message, a name or a path without its secrets.
    pub fn text(&self, text: &str) -> String {
        if self.secrecy == Secrecy::Waived {
            return text.to_owned();
        }
        let text = self
            .dumps_in_log(text.as_bytes(), &mut 0)
            .map_or_else(|| text.to_owned(), into_text);
        self.string(&text, Author::Machine, 0).unwrap_or(text)
    }

    /// A string of an object without its secrets, or None if it has none.
    pub(super) fn string(&self, text: &str, author: Author, depth: usize) -> Option<String> {
        if text.len() < 6 {
            return None;
        }
        let redacted = if DataUrl::parse(text).is_some_and(|url| !url.header.contains(' ')) {
            self.loose_data_url(text, author, depth)
        } else if let Some(pem) = decoded_pem(text) {
            // The operator decodes it into a file, which must be redacted in the same way.
            let redacted = self.bytes(&pem, author, depth + 1);
            redacted.map(|pem| data_url::to_base64(&pem).into_bytes())
        } else {
            self.bytes(text.as_bytes(), author, depth)
        };
        redacted.map(into_text)
    }

    /// Like `string`, but the text is read as if it came after `lead`.
    pub(super) fn string_after(&self, lead: &str, text: &str, depth: usize) -> Option<Vec<u8>> {
        let line = self.string(&format!("{lead}{text}"), Author::Machine, depth)?;
        Some(line.strip_prefix(lead).unwrap_or(&line).into())
    }

    /// `clear` without its secrets, or None if it has none.
    pub(super) fn bytes(&self, clear: &[u8], author: Author, depth: usize) -> Option<Vec<u8>> {
        if depth > MAX_DEPTH {
            return Some(self.digest(clear).into_bytes());
        }
        self.cached(TextKind::Text(author), clear, || {
            self.embedded_documents(clear, author, depth)
                .unwrap_or_else(|| self.scanned(clear, author, depth))
        })
    }

    pub(super) fn holds_secret(&self, clear: &[u8], author: Author, depth: usize) -> bool {
        self.bytes(clear, author, depth).is_some()
    }

    /// Scans text without parsing it.
    pub(super) fn scanned(&self, clear: &[u8], author: Author, depth: usize) -> Redaction {
        let scan = find::secrets(self, clear, author, depth);
        if scan.spans.is_empty() && !scan.has_encodings {
            return Redaction::Plain;
        }
        let (mut result, mut done) = (Vec::new(), 0);
        for (span, kind) in scan.spans {
            let found = &clear[span.clone()];
            let replacement = match kind {
                // Offsets in binary data must not change.
                SpanKind::Secret if author == Author::Binary => Some(vec![b'*'; found.len()]),
                SpanKind::Secret => Some(self.marker(found)),
                SpanKind::DataUrl if author == Author::Binary => {
                    let holds_secret = self
                        .loose_data_url(&String::from_utf8_lossy(found), Author::Machine, depth)
                        .is_some();
                    holds_secret.then(|| vec![b'*'; found.len()])
                }
                SpanKind::DataUrl => {
                    self.loose_data_url(&String::from_utf8_lossy(found), author, depth)
                }
            };
            if let Some(replacement) = replacement.filter(|replacement| replacement != found) {
                result.extend_from_slice(&clear[done..span.start]);
                result.extend(replacement);
                done = span.end;
            }
        }
        if done == 0 {
            return Redaction::Unchanged;
        }
        result.extend_from_slice(&clear[done..]);
        Redaction::Changed(result)
    }

    /// A data URL whose file's path is not known.
    fn loose_data_url(&self, raw: &str, author: Author, depth: usize) -> Option<Vec<u8>> {
        self.cached(TextKind::DataUrl(author), raw.as_bytes(), || {
            Redaction::of(
                self.data_url(raw, |bytes| self.bytes(bytes, author.of_data(), depth + 1)),
            )
        })
    }

    /// A data URL whose contents have been through `redact`, in the encoding that it had.
    pub(super) fn data_url(
        &self,
        raw: &str,
        redact: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let url = DataUrl::parse(raw).filter(|url| !masks::is_marker(url.payload))?;
        let (clear, is_gzip) = match opened(&url) {
            Ok(opened) => opened,
            Err(reason) => {
                return Some(
                    data_url::unreadable(&reason, &self.digest(raw.as_bytes())).into_bytes(),
                );
            }
        };
        let redacted = redact(&clear)?;
        if self.is_surveying() {
            return Some(Vec::new());
        }
        let encode = |url: &DataUrl, bytes: &[u8]| {
            if is_gzip {
                url.with(&data_url::deflate(bytes))
            } else {
                url.with(bytes)
            }
        };
        if encode(&url, &clear) == raw {
            return Some(encode(&url, &redacted).into_bytes());
        }
        // Our encoder writes it differently, so two encodings of one text would become equal. A digest keeps them apart.
        let (media_type, base64) = url
            .header
            .strip_suffix(";base64")
            .map_or((url.header, ""), |rest| (rest, ";base64"));
        let header = format!("{media_type};was={}{base64}", self.digest(raw.as_bytes()));
        let url = DataUrl {
            header: &header,
            payload: "",
        };
        Some(encode(&url, &redacted).into_bytes())
    }
}

/// The contents, and whether they were compressed.
fn opened(url: &DataUrl) -> Result<(Vec<u8>, bool), String> {
    if url.is_base64() && masks::spoils_base64(url.payload) {
        return Err("its encoded contents were partly overwritten".into());
    }
    let bytes = url.bytes()?;
    if data_url::is_gzip(&bytes) {
        Ok((data_url::inflate(&bytes)?, true))
    } else {
        Ok((bytes, false))
    }
}

/// The text of a field such as `additionalTrustBundle`, which is PEM in base64.
fn decoded_pem(text: &str) -> Option<Vec<u8>> {
    // A bundle may start with a comment or a blank line.
    let may_be_pem =
        text.starts_with(ENCODED_PEM) || (text.len() >= 400 && text.starts_with(['I', 'C']));
    let decoded = may_be_pem.then(|| data_url::from_base64(text.as_bytes()))??;
    let is_pem = memchr::memmem::find(&decoded, b"-----BEGIN ").is_some();
    (is_pem && data_url::to_base64(&decoded) == text).then_some(decoded)
}

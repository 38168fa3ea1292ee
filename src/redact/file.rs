//! Whole files: those gathered into a bundle, and those that a config puts on a node.

use regex::bytes::Captures;
use regex::bytes::regex as bytes_regex;
use regex::regex;

use super::{Redactor, rules};
use crate::document;
use crate::mco::data_url;
use crate::mco::goyaml::{self, Folding};

impl Redactor {
    /// A gathered file. YAML and JSON are written anew if they hold a secret, and otherwise keep their bytes.
    pub fn file(&self, path: &str, clear: &[u8]) -> Vec<u8> {
        let text = document::decode(clear);
        if path.ends_with("bootstrapconfigdiff") {
            return self.go_dump(text.as_bytes());
        }
        let structured = |documents: &Vec<serde_json::Value>| {
            let known = |document: &serde_json::Value| {
                ["kind", "spec", "ignition"]
                    .iter()
                    .any(|key| document.get(key).is_some())
            };
            documents.iter().any(known)
        };
        let parsed = (!rules::is_key_file(path) || path.contains("/mcc/"))
            .then(|| document::parse_saved(&text));
        let Some(documents) = parsed.and_then(Result::ok).filter(structured) else {
            let utf16 = matches!(clear, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
            return self.contents(
                path,
                None,
                &self.dumps_in_log(if utf16 { text.as_bytes() } else { clear }),
            );
        };
        let mut redacted = documents.clone();
        redacted
            .iter_mut()
            .for_each(|document| self.value(document));
        // Comments are not part of the documents, and are checked as text.
        if redacted == documents && self.bytes(text.as_bytes(), 0) == text.as_bytes() {
            return clear.to_vec();
        }
        let written: Vec<_> = match document::is_json(&text) && redacted.len() == 1 {
            true => redacted
                .iter()
                .map(|document| format!("{document:#}\n"))
                .collect(),
            false => redacted
                .iter()
                .map(|document| goyaml::emit(document, Folding::Never))
                .collect(),
        };
        written.join("---\n").into_bytes()
    }

    /// The contents of a node's file, the same whether they come from a config or from the disk.
    pub fn contents(&self, path: &str, mode: Option<u32>, clear: &[u8]) -> Vec<u8> {
        if rules::is_key_file(path) {
            return self.stand_in(clear).into_bytes();
        }
        if data_url::is_gzip(clear) {
            let inflated = data_url::inflate(clear)
                .ok()
                .filter(|inflated| self.bytes(inflated, 1) == *inflated);
            return if inflated.is_some() {
                clear.to_vec()
            } else {
                self.digest(clear).into_bytes()
            };
        }
        let text = std::str::from_utf8(clear).ok();
        let redacted =
            match text.and_then(|text| self.string(text, 1).or_else(|| Some(text.to_owned()))) {
                Some(text) => text.into_bytes(),
                None => self.bytes(clear, 1),
            };
        // A file that only its owner may read, and that is one word or no text at all, is a key of some kind.
        let private = mode.is_some_and(|mode| mode & 0o004 == 0) && redacted == clear;
        let opaque = text.is_none_or(|text| regex!(r"\A[^\s{}=]{8,}=*\s*\z").is_match(text));
        if private && opaque {
            self.stand_in(clear).into_bytes()
        } else {
            redacted
        }
    }

    /// The daemon's own diff is a Go structure dump that breaks contents into fragments at any byte, so a secret
    /// cannot be recognised in it. Only paths and names survive.
    fn go_dump(&self, text: &[u8]) -> Vec<u8> {
        let literal = bytes_regex!(
            r#"(?s-u)""".*?"""|"(?:[^"\\\n]|\\.)*"|`[^`]*`|(?:0x[0-9a-f]{2},\s*)+[^\n]*|(?:Key|Hash|Source):\s+[^\s"`&][^\n]*"#
        );
        let name = bytes_regex!(
            r#"(?-u)\A"(/(etc|usr|var|opt)/[\w./@-]+|[\w@.-]+\.(service|conf|target|socket|timer|path|mount)|rendered-[\w-]+|core|)"\z"#
        );
        let text = literal.replace_all(text, |found: &Captures| match name.is_match(&found[0]) {
            true => found[0].to_vec(),
            false => format!("\"{}\"", self.digest(&found[0])).into_bytes(),
        });
        self.bytes(&text, 0)
    }

    /// The lines of such a dump where the daemon logged one.
    fn dumps_in_log(&self, text: &[u8]) -> Vec<u8> {
        let start =
            bytes_regex!(r"(?-u)&(v1|types)\.(MachineConfig|Config)\w*\{|strings\.Join\(\{");
        let Some(first) = start.find(text) else {
            return text.to_vec();
        };
        let line = bytes_regex!(
            r"(?m-u)^[^\n]*(?:[-+\x20]|\xc2\xa0)\t[^\n]*(?:\n[^\n]*(?:[-+\x20]|\xc2\xa0)\t[^\n]*)*"
        );
        let rest = line.replace_all(&text[first.start()..], |found: &Captures| {
            self.go_dump(&found[0])
        });
        [&text[..first.start()], &rest].concat()
    }
}

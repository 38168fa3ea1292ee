//! Complete files, and text that is a manifest. YAML and JSON are redacted by structure, and keep their formatting.

use memchr::memmem;
use regex::bytes::{Captures, regex};
use serde_json::Value;

use super::cache::Redaction;
use super::find::Author;
use super::object::ObjectWalk;
use super::text::into_text;
use super::{MAX_DEPTH, Redactor, dump, node_file, rewrite};
use common::limits;
use mco::document;

/// A larger document was not written by hand. If it contains a secret, it is serialized again.
const MAX_REWRITTEN_BYTES: usize = 4 * limits::MIB;
/// YAML that has none of these is not parsed.
const DOCUMENT_WORDS: [&str; 6] = [
    "kind:",
    "kind\"",
    "spec:",
    "ignition",
    "storage:",
    "apiVersion:",
];
/// An Ignition or Butane config has one of these.
const IGNITION_WORDS: [&str; 4] = [
    "\"ignition\":",
    "ignition:\n",
    "variant: openshift",
    "variant: fcos",
];

fn contains_any(text: &[u8], parts: &[&str]) -> bool {
    parts
        .iter()
        .any(|part| memmem::find(text, part.as_bytes()).is_some())
}

fn may_be_documents(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..]) || contains_any(text, &DOCUMENT_WORDS)
}

/// Whether the first line is a complete JSON object, with more lines after it.
pub fn is_json_lines(text: &[u8]) -> bool {
    let Some(end) = memchr::memchr(b'\n', text) else {
        return false;
    };
    matches!(text[..end].trim_ascii(), [b'{', b'"', .., b'}'])
        && text[end..].trim_ascii_start().starts_with(b"{")
}

/// Whether `Redactor::file` reads more in a file than lines of text.
pub fn is_structured(path: &str, text: &[u8]) -> bool {
    let is_json = document::is_json(&String::from_utf8_lossy(&text[..text.len().min(4096)]));
    let is_section = text.trim_ascii_start().starts_with(b"[") && !is_json;
    (may_be_documents(text) && (!is_section || contains_any(text, &["kind:"])))
        || dump::has_start(text)
        || path.ends_with("bootstrapconfigdiff")
        || node_file::is_whole_secret(path, text)
}

fn is_object(document: &Value) -> bool {
    ["kind", "spec", "ignition", "items", "variant"]
        .iter()
        .any(|key| document.get(key).is_some())
}

impl Redactor {
    /// A gathered file without its secrets, or None if it has none.
    pub fn file(&self, path: &str, clear: &[u8]) -> Option<Vec<u8>> {
        if matches!(clear, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return self.file(path, document::decode(clear).as_bytes());
        }
        if mco::disk::split_at_templates(path).is_some() {
            return self.template(path, clear);
        }
        if path.ends_with("bootstrapconfigdiff") {
            return Some(self.go_dump(clear));
        }
        // A manifest may be called `…-secret`.
        let is_manifest = clear.len() < limits::MIB && contains_any(clear, &["apiVersion"]);
        if node_file::is_binary(clear) || (node_file::is_whole_secret(path, clear) && !is_manifest)
        {
            return self.contents(path, None, clear);
        }
        self.saved_text(clear, 0)
    }

    /// Documents with whatever a terminal put around them, or else any text.
    pub(super) fn saved_text(&self, clear: &[u8], depth: usize) -> Option<Vec<u8>> {
        if is_json_lines(clear) {
            return self.json_lines(clear);
        }
        match self.saved_documents(clear, depth) {
            Some(redaction) => redaction.into_change(),
            None => self.log(clear, &mut 0),
        }
    }

    /// None if the text does not parse.
    pub(super) fn saved_documents(&self, clear: &[u8], depth: usize) -> Option<Redaction> {
        let text = std::str::from_utf8(clear)
            .ok()
            .filter(|_| may_be_documents(clear))?;
        let part = document::saved_part(text);
        let body = self
            .documents(&text[part.clone()], Author::Machine, depth)?
            .into_change();
        let (above, below) = (&clear[..part.start], &clear[part.end..]);
        let (new_above, new_below) = (self.log(above, &mut 0), self.log(below, &mut 0));
        let is_rest_unchanged = new_above.is_none() && new_below.is_none();
        if is_rest_unchanged && (body.is_none() || part.len() == clear.len()) {
            return Some(Redaction::of(body));
        }
        let parts = [
            new_above.as_deref().unwrap_or(above),
            body.as_deref().unwrap_or(&clear[part]),
            new_below.as_deref().unwrap_or(below),
        ];
        Some(Redaction::Changed(parts.concat()))
    }

    /// `dump_lines` carries the state of `dumps_in_log` from one part of a log to the next.
    pub(super) fn log(&self, clear: &[u8], dump_lines: &mut usize) -> Option<Vec<u8>> {
        let without_dumps = self.dumps_in_log(clear, dump_lines);
        self.bytes(
            without_dumps.as_deref().unwrap_or(clear),
            Author::Machine,
            0,
        )
        .or(without_dumps)
    }

    pub(super) fn json_lines(&self, clear: &[u8]) -> Option<Vec<u8>> {
        let mut result = Vec::with_capacity(clear.len());
        for line in clear.split_inclusive(|byte| *byte == b'\n') {
            let text = std::str::from_utf8(line)
                .ok()
                .filter(|text| text.starts_with('{'));
            let redacted = match text.and_then(|text| self.documents(text, Author::Machine, 0)) {
                Some(redaction) => redaction.into_change(),
                None => self.bytes(line, Author::Machine, 0),
            };
            result.extend_from_slice(redacted.as_deref().unwrap_or(line));
        }
        (result != clear).then_some(result)
    }

    /// Text that is a Secret, a MachineConfig or an Ignition config, as in the last-applied annotation. Otherwise None.
    pub(super) fn embedded_documents(
        &self,
        clear: &[u8],
        author: Author,
        depth: usize,
    ) -> Option<Redaction> {
        if clear.len() < 24 || author == Author::Binary {
            return None;
        }
        let has_secret = has_kind(clear, "Secret");
        if !has_secret && !has_kind(clear, "MachineConfig") && !contains_any(clear, &IGNITION_WORDS)
        {
            return None;
        }
        let parsed = std::str::from_utf8(clear)
            .ok()
            .and_then(|text| self.documents(text, author, depth + 1));
        if parsed.is_some() || !has_secret {
            return parsed;
        }
        let without_data = self.secrets_in_broken_text(clear);
        let redacted = self.scanned(&without_data, author, depth).into_change();
        Some(Redaction::of(
            redacted.or(Some(without_data).filter(|text| text != clear)),
        ))
    }

    /// None if `text` is neither JSON nor the YAML of objects.
    fn documents(&self, text: &str, author: Author, depth: usize) -> Option<Redaction> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut documents = document::parse(text).ok()?;
        if !document::is_json(text) && !documents.iter().any(is_object) {
            return None;
        }
        let is_small = text.len() <= MAX_REWRITTEN_BYTES;
        let mut walk = ObjectWalk::new(self, depth);
        walk.replaced = (is_small && !self.is_surveying()).then(Vec::new);
        for document in &mut documents {
            walk.value(None, document);
        }
        if self.is_surveying() {
            let has_more = !document::is_json(text) && self.comments(text, author, depth) != text;
            return Some(Redaction::of((has_more || walk.changes > 0).then(Vec::new)));
        }
        // Comments, and values whose key comes twice, are in the text and not in the documents.
        let scanned = |text: &str| self.scanned(text.as_bytes(), author, depth).into_change();
        if walk.changes == 0 && scanned(text).is_none() {
            return Some(Redaction::Unchanged);
        }
        if let Some(rewritten) = walk
            .replaced
            .and_then(|replaced| rewrite::in_text(text, replaced))
        {
            let is_equivalent = |candidate: &String| {
                document::parse(candidate).is_ok_and(|parsed| parsed == documents)
            };
            let thorough = scanned(&rewritten).map_or_else(|| rewritten.to_string(), into_text);
            let kept_form = Some(thorough)
                .filter(is_equivalent)
                .or_else(|| Some(self.comments(&rewritten, author, depth)).filter(is_equivalent));
            if let Some(result) = kept_form {
                return Some(Redaction::of((result != text).then(|| result.into_bytes())));
            }
        }
        Some(Redaction::Changed(rewrite::serialize(documents, text)))
    }

    /// YAML with only its comments redacted.
    fn comments(&self, text: &str, author: Author, depth: usize) -> String {
        let mut result = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            let start = if line.starts_with('#') {
                Some(0)
            } else {
                line.find(" #")
            };
            let (code, comment) = line.split_at(start.unwrap_or(line.len()));
            result += code;
            result += self
                .string(comment, author, depth + 1)
                .as_deref()
                .unwrap_or(comment);
        }
        result
    }

    /// Hides the values under `data` of a Secret in a log line, a script or a truncated file.
    fn secrets_in_broken_text(&self, text: &[u8]) -> Vec<u8> {
        let data = regex!(
            r#"(?-u)\b(?:data|stringData)"?:\x20*(?:\{[^}\n]*|\{(?:\s+"[^\n]*)+|(?:\r?\n[\x20\t]+[^\r\n]*)+)"#
        );
        let member = regex!(r#"(?-u)([\w.-]"?:\x20*["']?)([^\s"'{|>][^\r\n"]*)"#);
        let hide_values = |block: &Captures| {
            let end = end_of_data(&block[0]);
            let hidden = member.replace_all(&block[0][..end], |member: &Captures| {
                [&member[1], &self.marker(&member[2])].concat()
            });
            [&hidden, &block[0][end..]].concat()
        };
        data.replace_all(text, hide_values).into_owned()
    }
}

/// Where the indented lines below `data:` end.
fn end_of_data(block: &[u8]) -> usize {
    let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let lines: Vec<_> = block.split_inclusive(|byte| *byte == b'\n').collect();
    let first = lines.get(1).map_or(0, |line| indent(line));
    let inside = lines
        .iter()
        .skip(1)
        .take_while(|line| indent(line) >= first);
    lines[0].len() + inside.map(|line| line.len()).sum::<usize>()
}

fn has_kind(text: &[u8], kind: &str) -> bool {
    memmem::find_iter(text, kind).any(|at| {
        let before = &text[at.saturating_sub(12)..at];
        let end = before.iter().rposition(|byte| !b" :\"'".contains(byte));
        let after = &text[at + kind.len()..];
        end.is_some_and(|end| before[..=end].ends_with(b"kind"))
            && (after.starts_with(b"List") || !after.first().is_some_and(u8::is_ascii_alphabetic))
    })
}

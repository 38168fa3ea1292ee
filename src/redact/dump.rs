//! The daemon's own diffs. They are Go structure dumps that break contents into fragments at any byte, so a secret
//! cannot be recognised in them. Only paths and names survive.

use memchr::memmem;
use regex::bytes::{Captures, regex};

use super::Redactor;
use super::find::Author;
use mco::masks;

const STARTS: [&str; 6] = [
    "&v1.MachineConfig",
    "&types.Config",
    "strings.Join({",
    "bytes.Join({",
    "[]uint8(",
    "[]uint8{",
];
/// How many lines of other programs may come between two lines of a dump, as they do in a journal.
const GAP: usize = 20;

pub fn has_start(text: &[u8]) -> bool {
    STARTS
        .iter()
        .any(|start| memmem::find(text, start.as_bytes()).is_some())
}

/// A dump's line has a sign or a space, which may be a no-break one, and then a tab.
fn is_dump_line(line: &[u8]) -> bool {
    memchr::memchr(b'\t', line)
        .is_some_and(|tab| matches!(line[..tab], [.., b'-' | b'+' | b' ' | 0xa0]))
}

impl Redactor {
    pub(super) fn go_dump(&self, text: &[u8]) -> Vec<u8> {
        let literal = regex!(
            r#"(?s-u)""".*?(?:"""|\z)|"(?:[^"\\\n]|\\.)*"|`[^`]*`|(?:0x[0-9a-f]{2},\s*)+[^\n]*|(?:Key|Hash|Source):\s+[^\s"`&][^\n]*"#
        );
        let name = regex!(
            r#"(?-u)\A"(/(etc|usr|var|opt)/[\w./@-]+|[\w@.-]+\.(service|conf|target|socket|timer|path|mount)|rendered-[\w-]+|core|)"\z"#
        );
        let text = literal.replace_all(text, |found: &Captures| {
            let is_hidden = masks::is_marker(String::from_utf8_lossy(&found[0]).trim_matches('"'));
            if is_hidden || name.is_match(&found[0]) {
                found[0].to_vec()
            } else {
                format!("\"{}\"", self.digest(&found[0])).into_bytes()
            }
        });
        self.bytes(&text, Author::Machine, 0)
            .unwrap_or_else(|| text.into_owned())
    }

    /// A log with its dumps redacted, or None if it has none. A dump may continue for `open_lines` more lines.
    pub(super) fn dumps_in_log(&self, text: &[u8], open_lines: &mut usize) -> Option<Vec<u8>> {
        if *open_lines == 0 && (!text.contains(&b'\t') || !has_start(text)) {
            return None;
        }
        let (mut result, mut dump) = (Vec::with_capacity(text.len()), Vec::new());
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            if has_start(line) {
                *open_lines = GAP;
            }
            if *open_lines > 0 && is_dump_line(line) {
                *open_lines = GAP;
                dump.extend_from_slice(line);
                continue;
            }
            if !dump.is_empty() {
                result.extend(self.go_dump(&std::mem::take(&mut dump)));
            }
            *open_lines = open_lines.saturating_sub(1);
            result.extend_from_slice(line);
        }
        if !dump.is_empty() {
            result.extend(self.go_dump(&dump));
        }
        (result != text).then_some(result)
    }
}

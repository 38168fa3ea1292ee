//! Files of any size, a part at a time.

use std::io::{self, Read, Write};

use memchr::memmem;

use super::find::Author;
use super::{Redactor, entry, file};
use crate::limits::{self, MIB};

const PART: usize = MIB;
/// A line that is longer is cut at a space or a comma.
const LONGEST_LINE: usize = 16 * MIB;
/// How far before a part's end a better place to cut is looked for.
const SLACK: usize = 32 << 10;

/// Whether there may be more.
fn fill(buffer: &mut Vec<u8>, reader: &mut dyn Read, length: usize) -> io::Result<bool> {
    let wanted = length.saturating_sub(buffer.len());
    Ok(reader.take(wanted as u64).read_to_end(buffer)? == wanted)
}

fn starts_as_documents(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&head[..head.len().min(4096)]);
    let is_yaml = head.lines().any(|line| {
        ["apiVersion:", "kind:", "items:"]
            .iter()
            .any(|key| line.starts_with(key))
    });
    is_yaml || crate::document::is_json(head.trim_start_matches('\u{feff}'))
}

/// Where to cut so that no line, no PEM block and, if possible, no indented value is parted.
fn cut(buffer: &[u8]) -> Option<usize> {
    let near = buffer.len().saturating_sub(SLACK);
    let end = memmem::rfind(&buffer[near..], b"-----BEGIN ").map_or(buffer.len(), |at| near + at);
    let is_unindented = |at: &usize| {
        buffer
            .get(at + 1)
            .is_some_and(|next| !b" \t-".contains(next))
    };
    let line_end = memchr::memrchr_iter(b'\n', &buffer[..end])
        .take(200)
        .find(is_unindented);
    line_end
        .or_else(|| memchr::memrchr(b'\n', &buffer[..end]))
        .map(|at| at + 1)
}

impl Redactor {
    /// Copies a file without its secrets, and says whether it had any. `path` is used only for its name.
    pub fn stream(
        &self,
        path: &str,
        reader: &mut dyn Read,
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        let mut buffer = Vec::new();
        let mut has_more = fill(&mut buffer, reader, PART)?;
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = buffer[..] {
            let mut wide = Utf16::new(out, buffer[0] == 0xfe)?;
            let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
                .strip_bom(true)
                .build(buffer.as_slice().chain(reader));
            return self.stream(path, &mut text, &mut wide);
        }
        let is_binary = entry::is_binary(&buffer[..buffer.len().min(4096)])
            && !entry::is_whole_secret(path, &buffer);
        let is_json_lines = file::is_json_lines(&buffer);
        if has_more && !is_binary && !is_json_lines && starts_as_documents(&buffer) {
            has_more = fill(&mut buffer, reader, limits::FILE_BYTES)?;
            if !has_more && let Some(outcome) = self.saved_documents(&buffer, 0) {
                return write(out, &buffer, outcome.into_change());
            }
        } else if !has_more && !is_binary {
            return write(out, &buffer, self.file(path, &buffer));
        }
        let mut dump_lines = 0;
        in_parts(&mut buffer.as_slice().chain(reader), |part| {
            let redacted = if is_binary {
                self.bytes(part, Author::Nobody, 0)
            } else if is_json_lines {
                self.json_lines(part)
            } else {
                self.log(part, &mut dump_lines)
            };
            write(out, part, redacted)
        })
    }
}

fn write(out: &mut dyn Write, clear: &[u8], redacted: Option<Vec<u8>>) -> io::Result<bool> {
    out.write_all(redacted.as_deref().unwrap_or(clear))?;
    Ok(redacted.is_some_and(|redacted| redacted != clear))
}

/// Whether `copy` changed any part.
fn in_parts(
    reader: &mut dyn Read,
    mut copy: impl FnMut(&[u8]) -> io::Result<bool>,
) -> io::Result<bool> {
    let (mut buffer, mut changed) = (Vec::new(), false);
    loop {
        let length = buffer.len() + PART;
        if !fill(&mut buffer, reader, length)? {
            return Ok(copy(&buffer)? || changed);
        }
        let end = match cut(&buffer) {
            Some(end) => end,
            None if buffer.len() < LONGEST_LINE => continue,
            None => memchr::memrchr3(b' ', b',', 0, &buffer).map_or(buffer.len(), |at| at + 1),
        };
        changed |= copy(&buffer[..end])?;
        buffer.drain(..end);
    }
}

/// Writes text back as the UTF-16 that it was.
struct Utf16<'a> {
    out: &'a mut dyn Write,
    big_endian: bool,
}

impl<'a> Utf16<'a> {
    fn new(out: &'a mut dyn Write, big_endian: bool) -> io::Result<Self> {
        let mut wide = Self { out, big_endian };
        wide.write_all("\u{feff}".as_bytes())?;
        Ok(wide)
    }
}

impl Write for Utf16<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let as_bytes = if self.big_endian {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        };
        let wide: Vec<u8> = String::from_utf8_lossy(text)
            .encode_utf16()
            .flat_map(as_bytes)
            .collect();
        self.out.write_all(&wide)?;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

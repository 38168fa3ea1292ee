//! Files of any size, a part at a time.

use std::io::{self, Read, Write};

use memchr::memmem;

use super::find::Author;
use super::{Redactor, binary, classify, file, node_file, stars};
use common::limits::{self, MIB};

const PART: usize = MIB;
/// A line that is longer is cut at a space or a comma.
const LONGEST_LINE: usize = 16 * MIB;
/// How far before a part's end a better cut is searched for.
const SLACK: usize = 32 << 10;

/// What a copy is for, which decides how freely it may differ from its file.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It goes into a bundle.
    Bundle,
    /// It replaces the file. A program is not changed.
    Replacement,
    /// The same, but it is written over the file, so each secret becomes as many stars.
    Overwrite,
}

#[derive(Default)]
pub struct Copied {
    pub changed: bool,
    /// Some or all of it is not text. In such data only obvious secrets are found, and in a program none.
    pub has_unread: bool,
}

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
    is_yaml || mco::document::is_json(head.trim_start_matches('\u{feff}'))
}

/// Where to cut so that no line, no PEM block and, if possible, no indented value is split.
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
    /// Copies a file without its secrets. `path` is used only for its name.
    pub fn stream(
        &self,
        path: &str,
        reader: &mut dyn Read,
        out: &mut dyn Write,
        purpose: Purpose,
    ) -> io::Result<Copied> {
        let mut buffer = Vec::new();
        let mut has_more = fill(&mut buffer, reader, PART)?;
        if binary::is_marked_utf16(&buffer) {
            return self.stream_utf16(path, &buffer, reader, out, purpose);
        }
        let is_text = binary::is_text(&buffer);
        let mut copy = CopyWriter {
            out,
            purpose,
            copied: Copied::default(),
        };
        copy.copied.has_unread = !is_text;
        if !is_text && purpose != Purpose::Bundle && binary::is_program(&buffer) {
            io::copy(&mut buffer.as_slice().chain(reader), copy.out)?;
            return Ok(copy.copied);
        }
        let is_json_lines = file::is_json_lines(&buffer);
        let author = match classify::author_of(path, &buffer) {
            _ if purpose == Purpose::Bundle || !is_text => Author::Machine,
            // A file this large is not a settings file.
            Author::Host if has_more => Author::Machine,
            author => author,
        };
        let is_data = author == Author::Machine;
        let is_plain = is_data && is_text && !node_file::is_binary(&buffer);
        if has_more && is_plain && !is_json_lines && starts_as_documents(&buffer) {
            has_more = fill(&mut buffer, reader, limits::FILE_BYTES)?;
            if !has_more && let Some(redaction) = self.saved_documents(&buffer, 0) {
                copy.write(&buffer, redaction.into_change())?;
                return Ok(copy.copied);
            }
        } else if !has_more && (is_plain || (is_data && node_file::is_whole_secret(path, &buffer)))
        {
            copy.write(&buffer, self.file(path, &buffer))?;
            return Ok(copy.copied);
        }
        let mut dump_lines = 0;
        in_parts(&mut buffer.as_slice().chain(reader), |part| {
            let redacted = if !is_text || !binary::is_text(part) {
                copy.copied.has_unread = true;
                self.bytes(part, Author::Binary, 0)
            } else if is_json_lines {
                self.json_lines(part)
            } else if is_data {
                self.log(part, &mut dump_lines)
            } else {
                self.bytes(part, author, 0)
            };
            copy.write(part, redacted)
        })?;
        Ok(copy.copied)
    }

    /// `head` starts with the byte order mark.
    fn stream_utf16(
        &self,
        path: &str,
        head: &[u8],
        rest: &mut dyn Read,
        out: &mut dyn Write,
        purpose: Purpose,
    ) -> io::Result<Copied> {
        if purpose == Purpose::Overwrite {
            return Err(io::Error::other("it is UTF-16"));
        }
        let big_endian = head[0] == 0xfe;
        let mut wide = Utf16 { out, big_endian };
        wide.write_all("\u{feff}".as_bytes())?;
        let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .build(head.chain(rest));
        self.stream(path, &mut text, &mut wide, purpose)
    }
}

struct CopyWriter<'a> {
    out: &'a mut dyn Write,
    purpose: Purpose,
    copied: Copied,
}

impl CopyWriter<'_> {
    fn write(&mut self, clear: &[u8], redacted: Option<Vec<u8>>) -> io::Result<()> {
        let Some(redacted) = redacted.filter(|redacted| redacted != clear) else {
            return self.out.write_all(clear);
        };
        self.copied.changed = true;
        if self.purpose == Purpose::Overwrite {
            self.out.write_all(&stars::same_length(clear, &redacted))
        } else {
            self.out.write_all(&redacted)
        }
    }
}

fn in_parts(
    reader: &mut dyn Read,
    mut copy: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = Vec::new();
    loop {
        let length = buffer.len() + PART;
        if !fill(&mut buffer, reader, length)? {
            return copy(&buffer);
        }
        let end = match cut(&buffer) {
            Some(end) => end,
            None if buffer.len() < LONGEST_LINE => continue,
            None => memchr::memrchr3(b' ', b',', 0, &buffer).map_or(buffer.len(), |at| at + 1),
        };
        copy(&buffer[..end])?;
        buffer.drain(..end);
    }
}

/// Writes text back as the UTF-16 that it was.
struct Utf16<'a> {
    out: &'a mut dyn Write,
    big_endian: bool,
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

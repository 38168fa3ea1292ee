//! Compression and archive formats, recognised by their first bytes.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use common::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum StreamFormat {
    Gzip,
    Xz,
    Zstd,
    Tar,
    Zip,
    /// Neither text nor anything that we open.
    Binary,
    Text,
}

/// The format of a stream, and the stream again from its start.
pub fn sniff<R: Read>(mut reader: R) -> io::Result<(StreamFormat, impl Read)> {
    let mut head = Vec::new();
    reader.by_ref().take(512).read_to_end(&mut head)?;
    let format = match head.as_slice() {
        [0x1f, 0x8b, ..] => StreamFormat::Gzip,
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => StreamFormat::Xz,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => StreamFormat::Zstd,
        [b'P', b'K', 3, 4, ..] => StreamFormat::Zip,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => StreamFormat::Text,
        _ if head.get(257..262) == Some(b"ustar") => StreamFormat::Tar,
        _ if head.contains(&0) => StreamFormat::Binary,
        _ => StreamFormat::Text,
    };
    Ok((format, Cursor::new(head).chain(reader)))
}

/// `reader` without its layer of compression.
pub fn decompress<'a>(
    format: StreamFormat,
    reader: &'a mut dyn Read,
) -> io::Result<impl BufRead + 'a> {
    let input = BufReader::with_capacity(128 << 10, reader);
    let window = Window::open(format);
    let decoder: Box<dyn Read> = match format {
        StreamFormat::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(
            input,
            true,
            (window.bytes >> 10) as u32,
        )),
        StreamFormat::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(window.bytes.ilog2())?;
            Box::new(decoder)
        }
        _ => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
    };
    // With a small buffer, most of the time would go into copying the window.
    Ok(BufReader::with_capacity(
        512 << 10,
        Decoder {
            decoder,
            _window: window,
        },
    ))
}

struct Decoder<'a> {
    decoder: Box<dyn Read + 'a>,
    _window: Window,
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer)
    }
}

/// The dictionary that one decoder may ask for. Only the outermost xz or zstd stream may have a large one.
struct Window {
    bytes: usize,
    was_inside: bool,
}

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

impl Window {
    fn open(format: StreamFormat) -> Self {
        let was_inside = IS_INSIDE.get();
        IS_INSIDE.set(was_inside || format != StreamFormat::Gzip);
        let bytes = if was_inside {
            limits::INNER_WINDOW_BYTES
        } else {
            limits::WINDOW_BYTES
        };
        Self { bytes, was_inside }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        IS_INSIDE.set(self.was_inside);
    }
}

/// A reader that fails once its allowance is used up. The tar reader keeps long names in memory, whatever their size.
pub struct Metered<'a> {
    pub inner: &'a mut dyn Read,
    pub allowance: &'a Cell<usize>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(read);
        self.allowance.set(
            left.ok_or_else(|| io::Error::other("a member's header is past the limit of 1 MiB"))?,
        );
        Ok(read)
    }
}

//! Compression and archive formats, told by their first bytes.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use crate::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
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
pub fn sniff<R: Read>(mut reader: R) -> io::Result<(Format, impl Read)> {
    let mut head = Vec::new();
    reader.by_ref().take(512).read_to_end(&mut head)?;
    let format = match head.as_slice() {
        [0x1f, 0x8b, ..] => Format::Gzip,
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Format::Xz,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Format::Zstd,
        [b'P', b'K', 3, 4, ..] => Format::Zip,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Format::Text,
        _ if head.get(257..262) == Some(b"ustar") => Format::Tar,
        _ if head.contains(&0) => Format::Binary,
        _ => Format::Text,
    };
    Ok((format, Cursor::new(head).chain(reader)))
}

/// `reader` without its layer of compression.
pub fn decompress<'a>(format: Format, reader: &'a mut dyn Read) -> io::Result<impl BufRead + 'a> {
    let input = BufReader::with_capacity(128 << 10, reader);
    let decoder: Box<dyn Read> = match format {
        Format::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(
            input,
            true,
            (limits::WINDOW_BYTES >> 10) as u32,
        )),
        Format::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(limits::WINDOW_BYTES.ilog2())?;
            Box::new(decoder)
        }
        _ => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
    };
    // Inflating into a small buffer spends its time copying the window.
    Ok(BufReader::with_capacity(512 << 10, decoder))
}

/// All of `reader`, or an error as soon as it is known to be longer than `limit`.
pub fn read_within(reader: &mut dyn Read, size: Option<u64>, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || {
        io::Error::other(format!(
            "larger than the limit of {} MiB",
            limit / limits::MIB
        ))
    };
    if size.is_some_and(|size| size > limit as u64) {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size.unwrap_or(0) as usize);
    reader.take(limit as u64).read_to_end(&mut bytes)?;
    if reader.read(&mut [0])? > 0 {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// A reader that fails once its allowance is spent. The tar reader holds long names in memory whatever their size.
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

#[derive(PartialEq)]
pub enum Packing {
    Plain,
    Gzip,
}

/// A file's bytes with at most a layer of gzip taken off. Nothing for any other archive, or past the limit.
pub fn read_searchable(file: impl Read) -> io::Result<Option<(Vec<u8>, Packing)>> {
    let flat = |format, reader: &mut dyn Read| {
        matches!(format, Format::Text | Format::Binary)
            .then(|| read_within(reader, None, limits::FILE_BYTES).ok())
            .flatten()
    };
    Ok(match sniff(file)? {
        (Format::Gzip, mut reader) => {
            let inner = sniff(decompress(Format::Gzip, &mut reader)?).ok();
            inner
                .and_then(|(format, mut inner)| flat(format, &mut inner))
                .map(|bytes| (bytes, Packing::Gzip))
        }
        (format, mut reader) => flat(format, &mut reader).map(|bytes| (bytes, Packing::Plain)),
    })
}

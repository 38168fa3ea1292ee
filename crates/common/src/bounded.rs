//! Reads a stream into memory, up to a limit. More data is an error, where `Read::take` would cut silently.

use std::fmt;
use std::io::{self, Read};

use crate::limits::MIB;

#[derive(Debug)]
pub enum ReadError {
    /// The stream has more than `limit` bytes.
    TooLarge {
        limit: usize,
    },
    Io(io::Error),
}

/// All of `reader`, if it has at most `limit` bytes.
pub fn read(reader: impl Read, limit: usize) -> Result<Vec<u8>, ReadError> {
    read_sized(reader, None, limit)
}

/// Like `read`. If the expected `size` is over the limit, it fails without reading. The size may be wrong.
pub fn read_sized(
    mut reader: impl Read,
    size: Option<u64>,
    limit: usize,
) -> Result<Vec<u8>, ReadError> {
    let size = size.unwrap_or(0);
    if size > limit as u64 {
        return Err(ReadError::TooLarge { limit });
    }
    let mut bytes = Vec::with_capacity(size as usize);
    reader.by_ref().take(limit as u64).read_to_end(&mut bytes)?;
    // One more byte in `bytes` could double its capacity.
    if bytes.len() == limit && io::copy(&mut reader.take(1), &mut io::sink())? > 0 {
        return Err(ReadError::TooLarge { limit });
    }
    Ok(bytes)
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooLarge { limit } => write!(f, "larger than the limit of {} MiB", limit / MIB),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<ReadError> for io::Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Io(error) => error,
            ReadError::TooLarge { .. } => Self::new(io::ErrorKind::FileTooLarge, error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_up_to_the_limit() {
        assert_eq!(read(&b"abc"[..], 3).unwrap(), b"abc");
        assert_eq!(read(&b"abc"[..], usize::MAX).unwrap(), b"abc");
        assert_eq!(read(io::empty(), 0).unwrap(), b"");
    }

    #[test]
    fn more_than_the_limit_is_an_error() {
        for result in [
            read(&b"abcd"[..], 3),
            read(io::repeat(0), 3),
            read_sized(io::empty(), Some(4), 3),
            read_sized(&b"abcd"[..], Some(1), 3),
        ] {
            assert!(matches!(result, Err(ReadError::TooLarge { limit: 3 })));
        }
    }
}

//! The `data:` URLs that carry file contents in Ignition.

use std::borrow::Cow;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use common::bounded::{self, ReadError};
use common::limits;

/// What the operator's encoder escapes: all but RFC 2396's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'!')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
const INVALID_BASE64: &str = "its base64 is invalid";
const UNREADABLE: &str = "data:;unreadable=";

pub struct DataUrl<'a> {
    /// Between `data:` and the comma.
    pub header: &'a str,
    pub payload: &'a str,
}

impl<'a> DataUrl<'a> {
    pub fn parse(url: &'a str) -> Option<Self> {
        let (header, payload) = url.strip_prefix("data:")?.split_once(',')?;
        (!header.contains('\n')).then_some(Self { header, payload })
    }

    pub fn is_base64(&self) -> bool {
        self.header.ends_with(";base64")
    }

    /// The payload's bytes, still compressed if they were. The error says why there are none.
    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        if let Some(reason) = self.header.strip_prefix(&UNREADABLE["data:".len()..]) {
            return Err(percent_decode_str(reason).decode_utf8_lossy().into_owned());
        }
        let bytes = Cow::from(percent_decode_str(self.payload));
        if !self.is_base64() {
            return Ok(bytes.into_owned());
        }
        from_base64(&bytes).ok_or_else(|| INVALID_BASE64.to_owned())
    }

    /// A URL of the same form that carries other bytes.
    pub fn with(&self, bytes: &[u8]) -> String {
        let payload = if self.is_base64() {
            to_base64(bytes)
        } else {
            escape(bytes)
        };
        format!("data:{},{payload}", self.header)
    }
}

/// A URL that holds only `label`, and that fails to decode with `reason`.
pub fn unreadable(reason: &str, label: &str) -> String {
    format!("{UNREADABLE}{},{label}", escape(reason.as_bytes()))
}

pub fn escape(bytes: &[u8]) -> String {
    percent_encode(bytes, ESCAPED).to_string()
}

pub fn to_base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Standard base64, padded or not, wrapped or not.
pub fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    if let Ok(bytes) = STANDARD.decode(text) {
        return Some(bytes);
    }
    let symbols: Vec<u8> = text
        .iter()
        .copied()
        .filter(|b| !b.is_ascii_whitespace() && *b != b'=')
        .collect();
    STANDARD_NO_PAD.decode(symbols).ok()
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

pub fn inflate(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let decoder = flate2::read::MultiGzDecoder::new(bytes);
    bounded::read(decoder, limits::INFLATED_BYTES).map_err(|error| match error {
        ReadError::TooLarge { .. } => format!("it is {error} when decompressed"),
        ReadError::Io(_) => "its gzip data is invalid".to_owned(),
    })
}

/// The most bytes that `inflate` would return. `inflate` fails on a stream that states a wrong size.
pub fn inflated_size(gzip: &[u8]) -> usize {
    let is_one_stream = memchr::memmem::rfind(gzip, &[0x1f, 0x8b, 8]) == Some(0);
    match gzip.last_chunk() {
        Some(stated) if is_one_stream => {
            (u32::from_le_bytes(*stated) as usize).min(limits::INFLATED_BYTES)
        }
        _ => inflate(gzip).map_or(limits::INFLATED_BYTES, |plain| plain.len()),
    }
}

/// What HyperShift keeps in a token Secret: gzip, in base64 except in older releases.
pub fn unpack(packed: &[u8]) -> Result<Vec<u8>, String> {
    match is_gzip(packed) {
        true => inflate(packed),
        false => inflate(&from_base64(packed).ok_or(INVALID_BASE64)?),
    }
}

pub fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .expect("writing to memory cannot fail")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(url: &str) -> Result<Vec<u8>, String> {
        DataUrl::parse(url).unwrap().bytes()
    }

    #[test]
    fn decodes_both_encodings() {
        assert_eq!(decoded("data:,a%20b+#c%0A").unwrap(), b"a b+#c\n");
        assert_eq!(
            decoded("data:text/plain;charset=utf-8;base64,YQo=").unwrap(),
            b"a\n"
        );
        assert!(decoded("data:;base64,YQ**").is_err());
        assert_eq!(
            decoded(&unreadable("too large, sorry", "x")).unwrap_err(),
            "too large, sorry"
        );
    }

    #[test]
    fn escapes_as_the_operator_does() {
        assert_eq!(escape(b"#!a b='(*~)',/"), "%23!a%20b%3D'(*~)'%2C%2F");
    }

    #[test]
    fn refuses_a_gzip_bomb() {
        assert!(
            inflate(&deflate(&vec![0; limits::INFLATED_BYTES + 1]))
                .unwrap_err()
                .contains("16 MiB")
        );
    }
}

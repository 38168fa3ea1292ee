//! A cache of results. The rendered configs of a cluster share nearly all their strings, so each is scanned once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Mutex;

use sha2::{Digest, Sha256};

use super::find::Author;
use super::node_file::FileTraits;
use super::{Redactor, lock};
use common::limits;

/// A shorter text is quicker to scan than to look up.
const SHORTEST: usize = 48;
/// Of a longer text only a digest is kept.
const LONGEST_COPY: usize = 64 << 10;
const ENTRY_BYTES: usize = 128;

/// The same text is redacted differently in each of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TextKind {
    Text(Author),
    DataUrl(Author),
    NodeFile(FileTraits),
}

#[derive(Default)]
pub struct Cache(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// The key has a CRC, because a large cluster has about 100 MB of text to look up. The value has the text or its
    /// digest, which confirms a match.
    by_checksum: HashMap<(TextKind, usize, u32), (Vec<u8>, Cached)>,
    bytes: usize,
}

#[derive(Clone)]
enum Cached {
    Surveyed(Redaction),
    Final(Option<Vec<u8>>),
}

#[derive(Clone)]
pub enum Redaction {
    /// No rule found anything, and nothing is encoded. Only a secret that is learned later can change the text.
    Plain,
    Unchanged,
    /// In the survey, the bytes do not matter.
    Changed(Vec<u8>),
}

impl Redaction {
    pub fn of(result: Option<Vec<u8>>) -> Self {
        result.map_or(Self::Unchanged, Self::Changed)
    }

    pub fn into_change(self) -> Option<Vec<u8>> {
        match self {
            Self::Changed(bytes) => Some(bytes),
            Self::Plain | Self::Unchanged => None,
        }
    }
}

impl Redactor {
    /// The result of `redact` for `text`, or None if the text does not change.
    pub(super) fn cached(
        &self,
        kind: TextKind,
        text: &[u8],
        redact: impl FnOnce() -> Redaction,
    ) -> Option<Vec<u8>> {
        if text.len() < SHORTEST {
            return redact().into_change();
        }
        let mut checksum = flate2::Crc::new();
        checksum.update(text);
        let key = (kind, text.len(), checksum.sum());
        let identity: Cow<[u8]> = if text.len() > LONGEST_COPY {
            Sha256::digest(text).to_vec().into()
        } else {
            text.into()
        };
        let cached = lock(&self.cache.0)
            .by_checksum
            .get(&key)
            .filter(|(known, _)| *known == *identity)
            .map(|(_, cached)| cached.clone());
        let redaction = match cached {
            Some(Cached::Final(result)) => return result,
            Some(Cached::Surveyed(redaction)) if self.is_surveying() => {
                return redaction.into_change();
            }
            Some(Cached::Surveyed(Redaction::Plain)) if self.known_in(text).next().is_none() => {
                Redaction::Plain
            }
            _ => redact(),
        };
        let (cached, size) = match &redaction {
            Redaction::Changed(_) if self.is_surveying() => {
                (Cached::Surveyed(Redaction::Changed(Vec::new())), 0)
            }
            _ if self.is_surveying() => (Cached::Surveyed(redaction.clone()), 0),
            Redaction::Changed(bytes) if bytes.len() > limits::MIB / 2 => {
                return redaction.into_change();
            }
            Redaction::Changed(bytes) => (Cached::Final(Some(bytes.clone())), bytes.len()),
            _ => (Cached::Final(None), 0),
        };
        let mut table = lock(&self.cache.0);
        if table.bytes < limits::MEMO_BYTES {
            table.bytes += ENTRY_BYTES + identity.len() + size;
            table
                .by_checksum
                .insert(key, (identity.into_owned(), cached));
        }
        redaction.into_change()
    }
}

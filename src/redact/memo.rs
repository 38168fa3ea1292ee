//! The rendered configs of a cluster share nearly all their strings, and each is read only once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Mutex;

use sha2::{Digest, Sha256};

use super::find::Author;
use super::{Redactor, lock};
use common::limits;

/// Shorter texts are read faster than they are looked up.
const SHORTEST: usize = 48;
/// Of a longer text only a digest is kept.
const LONGEST_COPY: usize = 64 << 10;
const ENTRY_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Text(Author),
    DataUrl(Author),
    Entry([bool; 4]),
}

#[derive(Default)]
pub struct Memo(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// A checksum is far quicker than any hash. The copy or digest beside the entry says whether it is the same text.
    by_checksum: HashMap<(Place, usize, u32), (Vec<u8>, Entry)>,
    bytes: usize,
}

#[derive(Clone)]
enum Entry {
    Surveyed(Outcome),
    Final(Option<Vec<u8>>),
}

#[derive(Clone)]
pub enum Outcome {
    /// No rule found anything, and a plain search sees all of it. Only a secret learned later can change it.
    Plain,
    Unchanged,
    /// In the survey, the bytes do not matter.
    Changed(Vec<u8>),
}

impl Outcome {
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
    /// What `redact` makes of `text` in this kind of place, or nothing if it leaves it as it is.
    pub(super) fn remembered(
        &self,
        place: Place,
        text: &[u8],
        redact: impl FnOnce() -> Outcome,
    ) -> Option<Vec<u8>> {
        if text.len() < SHORTEST {
            return redact().into_change();
        }
        let mut checksum = flate2::Crc::new();
        checksum.update(text);
        let key = (place, text.len(), checksum.sum());
        let identity: Cow<[u8]> = if text.len() > LONGEST_COPY {
            Sha256::digest(text).to_vec().into()
        } else {
            text.into()
        };
        let entry = lock(&self.memo.0)
            .by_checksum
            .get(&key)
            .filter(|(known, _)| *known == *identity)
            .map(|(_, entry)| entry.clone());
        let outcome = match entry {
            Some(Entry::Final(result)) => return result,
            Some(Entry::Surveyed(outcome)) if self.is_surveying() => return outcome.into_change(),
            Some(Entry::Surveyed(Outcome::Plain)) if self.known_in(text).next().is_none() => {
                Outcome::Plain
            }
            _ => redact(),
        };
        let (entry, size) = match &outcome {
            Outcome::Changed(_) if self.is_surveying() => {
                (Entry::Surveyed(Outcome::Changed(Vec::new())), 0)
            }
            _ if self.is_surveying() => (Entry::Surveyed(outcome.clone()), 0),
            Outcome::Changed(bytes) if bytes.len() > limits::MIB / 2 => {
                return outcome.into_change();
            }
            Outcome::Changed(bytes) => (Entry::Final(Some(bytes.clone())), bytes.len()),
            _ => (Entry::Final(None), 0),
        };
        let mut entries = lock(&self.memo.0);
        if entries.bytes < limits::MEMO_BYTES {
            entries.bytes += ENTRY_BYTES + identity.len() + size;
            entries
                .by_checksum
                .insert(key, (identity.into_owned(), entry));
        }
        outcome.into_change()
    }
}

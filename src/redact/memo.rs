//! The rendered configs of a cluster share nearly all their strings, and each is read only once.

use std::collections::HashMap;
use std::sync::Mutex;

use sha2::{Digest, Sha256};

use super::{Redactor, lock};
use crate::limits;

/// Shorter texts are read faster than they are looked up.
const SHORTEST: usize = 48;
const ENTRY_BYTES: usize = 128;

#[derive(Default)]
pub struct Memo(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_digest: HashMap<[u8; 32], Entry>,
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
        place: &[u8],
        text: &[u8],
        redact: impl FnOnce() -> Outcome,
    ) -> Option<Vec<u8>> {
        if text.len() < SHORTEST {
            return redact().into_change();
        }
        let digest = Sha256::new()
            .chain_update(place)
            .chain_update([0])
            .chain_update(text)
            .finalize()
            .into();
        let entry = lock(&self.memo.0).by_digest.get(&digest).cloned();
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
            entries.bytes += ENTRY_BYTES + size;
            entries.by_digest.insert(digest, entry);
        }
        outcome.into_change()
    }
}

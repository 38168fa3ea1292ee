//! Finds secrets, and replaces each with a redaction marker.
//!
//! A marker is a digest under a random key that is never saved. Equal secrets get equal markers, and different
//! secrets get different markers. So redacted evidence gives the same diagnosis as clear evidence.
//!
//! Everything is read twice. The first pass, the survey, changes nothing and learns the secrets. After it, the result
//! for a file or a value depends on that file or value alone. So redacting and rendering can be done in either order.

mod binary;
mod cache;
mod classify;
mod dump;
mod evidence;
mod file;
mod find;
mod ignition;
mod node_file;
mod object;
mod rewrite;
mod secret;
mod stars;
mod stream;
mod template;
mod text;
mod wording;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub use evidence::{Redactable, Redacted, Secrecy, hide, hide_with};
pub use stream::Purpose;
pub use wording::{DraftFinding, Wording};

use cache::Cache;
use common::limits;
use mco::{data_url, masks};

/// How many nested encodings are opened. Anything deeper is replaced without reading it.
const MAX_DEPTH: usize = 12;

pub struct Redactor {
    secrecy: Secrecy,
    key: Hmac<Sha256>,
    /// Distinguishes this key's markers from those of another key.
    key_id: String,
    learned: Mutex<Learned>,
    /// A search for the learned words. None during the survey.
    known: Option<AhoCorasick>,
    cache: Cache,
}

/// What the survey has found.
#[derive(Default)]
struct Learned {
    /// Secrets that are distinctive enough to search for elsewhere.
    words: BTreeSet<Vec<u8>>,
    bytes: usize,
    /// The digests of contents that are hidden completely, wherever they occur.
    files: HashSet<String>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Redactor {
    /// A redactor that knows every secret that `survey` shows it. A password that is recognised once is then also
    /// removed where nothing marks it, such as in a log line.
    pub fn surveying(secrecy: Secrecy, survey: impl FnOnce(&Redactor)) -> Result<Self> {
        let mut key = [0; 35];
        getrandom::fill(&mut key).context("making a redaction key")?;
        let mut redactor = Self {
            secrecy,
            key: Hmac::new_from_slice(&key[3..]).context("making a redaction key")?,
            key_id: hex::encode(&key[..3]),
            learned: Mutex::default(),
            known: None,
            cache: Cache::default(),
        };
        if secrecy != Secrecy::Waived {
            survey(&redactor);
        }
        let words = std::mem::take(&mut lock(&redactor.learned).words);
        // A DFA would search a little faster, and take longer to build than most inputs take to read.
        let known = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(words)
            .context("indexing the secrets found")?;
        redactor.known = Some(known);
        Ok(redactor)
    }

    pub fn is_surveying(&self) -> bool {
        self.known.is_none()
    }

    fn known_in<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let known = self.known.iter().filter(|known| known.patterns_len() > 0);
        known
            .flat_map(move |known| known.find_iter(text))
            .map(|found| found.range())
    }

    fn digest(&self, bytes: &[u8]) -> String {
        let digest = self.key.clone().chain_update(bytes).finalize().into_bytes();
        format!("REDACTED-{}-{}", self.key_id, hex::encode(&digest[..8]))
    }

    /// What to write in place of `secret`. An existing marker or another tool's mask stays recognisable.
    fn marker(&self, secret: &[u8]) -> Vec<u8> {
        let text = std::str::from_utf8(secret).map_or("?", str::trim);
        if text.is_empty() || masks::is_placeholder(text) || masks::is_marker(text) {
            secret.to_vec()
        } else if (text.contains("XXXXXXXX") || text.contains("********"))
            && !text.contains(char::is_whitespace)
            && masks::has_foreign_mask(text)
        {
            b"********".to_vec()
        } else {
            self.digest(secret).into_bytes()
        }
    }

    fn learn(&self, secret: &[u8]) {
        let secret = secret.trim_ascii();
        if !self.is_surveying() || !find::values::is_distinctive(secret) || !self.note(secret) {
            return;
        }
        // A registry's `auth` is base64 of `user:password`, and a URL's password is percent-encoded.
        if let Some(pair) =
            data_url::from_base64(secret).and_then(|bytes| String::from_utf8(bytes).ok())
        {
            self.learn(
                pair.split_once(':')
                    .map_or(&*pair, |(_, password)| password)
                    .as_bytes(),
            );
        }
        self.learn(&percent_encoding::percent_decode(secret).collect::<Vec<_>>());
        if secret.len() <= 128 {
            self.note(data_url::escape(secret).as_bytes());
        }
    }

    /// Whether the word is new, and the memory limit allowed adding it.
    fn note(&self, word: &[u8]) -> bool {
        let mut learned = lock(&self.learned);
        let is_new = learned.bytes < limits::LEARNED_BYTES && learned.words.insert(word.to_vec());
        if is_new {
            learned.bytes += word.len();
        }
        is_new
    }
}

/// Redacts a single text, such as an error, without a survey.
pub fn message(text: &str) -> String {
    match Redactor::knowing(&[], Secrecy::Usual) {
        Ok(redactor) => redactor.text(text),
        Err(error) => format!("{error:#}"),
    }
}

#[cfg(test)]
mod tests;

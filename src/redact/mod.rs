//! What is secret, and its stand-in.
//!
//! A stand-in is a digest under a random key that is never kept. Equal secrets get equal stand-ins and
//! different ones different stand-ins, so a diagnosis of redacted evidence comes out as that of clear evidence.
//!
//! Everything is read twice. The survey changes nothing and learns what is secret anywhere. After it, what becomes of
//! a file or a value depends on that file or value alone, so redacting and rendering can be done in either order.

mod binary;
mod dump;
mod entry;
mod evidence;
mod file;
mod find;
mod ignition;
mod memo;
mod object;
mod respell;
mod secret;
mod stars;
mod stream;
mod text;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub use evidence::{Redacted, Secrecy, hide, hide_with};
pub use find::warm_up;
pub use stream::Purpose;

use common::limits;
use mco::{data_url, masks};
use memo::Memo;

pub struct Redactor {
    secrecy: Secrecy,
    key: Hmac<Sha256>,
    /// Tells this key's stand-ins from another's.
    key_id: String,
    learned: Mutex<Learned>,
    /// The learned words, ready to be searched for. The survey has none.
    known: Option<AhoCorasick>,
    memo: Memo,
}

/// What the survey has found.
#[derive(Default)]
struct Learned {
    /// Secrets that are distinctive enough to be looked for elsewhere.
    words: BTreeSet<Vec<u8>>,
    bytes: usize,
    /// The digests of contents that are hidden whole, wherever they stand.
    files: HashSet<String>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Redactor {
    /// A redactor that knows every secret which `survey` shows it. A password that is recognisable in one
    /// place is then also removed where nothing marks it, such as a log line.
    pub fn surveying(secrecy: Secrecy, survey: impl FnOnce(&Redactor)) -> Result<Self> {
        let mut key = [0; 35];
        getrandom::fill(&mut key).context("making a redaction key")?;
        let mut redactor = Self {
            secrecy,
            key: Hmac::new_from_slice(&key[3..]).context("making a redaction key")?,
            key_id: hex::encode(&key[..3]),
            learned: Mutex::default(),
            known: None,
            memo: Memo::default(),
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

    /// What to write for `secret`. A stand-in or another tool's mask stays recognisable as that.
    fn stand_in(&self, secret: &[u8]) -> Vec<u8> {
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

    /// Whether the word is new, and there was room for it.
    fn note(&self, word: &[u8]) -> bool {
        let mut learned = lock(&self.learned);
        let is_new = learned.bytes < limits::LEARNED_BYTES && learned.words.insert(word.to_vec());
        if is_new {
            learned.bytes += word.len();
        }
        is_new
    }
}

/// A text on its own, such as an error, without the secrets that it shows by itself.
pub fn message(text: &str) -> String {
    match Redactor::knowing(&[], Secrecy::Usual) {
        Ok(redactor) => redactor.text(text),
        Err(error) => format!("{error:#}"),
    }
}

#[cfg(test)]
mod tests;

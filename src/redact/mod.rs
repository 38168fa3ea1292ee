//! What is secret, and its stand-in.
//!
//! A stand-in is a digest under a random key that is never kept. Equal secrets get equal stand-ins and
//! different ones different stand-ins, so a diagnosis of redacted evidence comes out as that of clear evidence.

mod evidence;
mod file;
mod object;
mod rules;
mod text;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use regex::regex;
use sha2::Sha256;

pub use evidence::{Redacted, Secrecy, hide, hide_with};

use crate::mco::{data_url, masks};

pub struct Redactor {
    secrecy: Secrecy,
    key: Hmac<Sha256>,
    /// Tells this key's stand-ins from another's.
    key_id: String,
    /// Secrets met so far, distinctive enough to be looked for elsewhere.
    learned: Mutex<BTreeSet<Vec<u8>>>,
    known: Option<AhoCorasick>,
    /// Results by the kind of place and the text. The rendered configs of a cluster share nearly all their strings.
    memo: Mutex<HashMap<String, Memo>>,
}

/// Each text, and what it became if it changed.
type Memo = HashMap<String, Option<String>>;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Redactor {
    /// A redactor that knows every secret which `survey` shows it. A password that is recognisable in one
    /// place is then also removed where nothing marks it, such as a log line.
    pub fn trained(survey: impl FnOnce(&Redactor)) -> Result<Self> {
        Self::surveying(Secrecy::Usual, survey)
    }

    pub fn surveying(secrecy: Secrecy, survey: impl FnOnce(&Redactor)) -> Result<Self> {
        let mut key = [0; 35];
        getrandom::fill(&mut key).context("making a redaction key")?;
        let mut redactor = Self {
            secrecy,
            key: Hmac::new_from_slice(&key[3..]).context("making a redaction key")?,
            key_id: hex::encode(&key[..3]),
            learned: Mutex::default(),
            known: None,
            memo: Mutex::default(),
        };
        if secrecy != Secrecy::Waived {
            survey(&redactor);
        }
        // A DFA would search a little faster, and take longer to build than most inputs take to read.
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::ContiguousNFA));
        let known = builder
            .build(&*lock(&redactor.learned))
            .context("indexing the secrets found")?;
        // A string that came out unchanged and holds none of them, in any encoding, need not be read again.
        let encoded = regex!(r"%[0-9A-Fa-f]{2}|[A-Za-z0-9+/]{16}|base64,");
        for memo in lock(&redactor.memo).values_mut() {
            memo.retain(|text, result| {
                result.is_none() && !encoded.is_match(text) && !known.is_match(text)
            });
        }
        redactor.known = Some(known);
        Ok(redactor)
    }

    /// What `redact` makes of `text` in this kind of place, or nothing if it leaves it as it is.
    fn remembered(
        &self,
        place: &str,
        text: &str,
        redact: impl FnOnce() -> String,
    ) -> Option<String> {
        if let Some(result) = lock(&self.memo).get(place).and_then(|memo| memo.get(text)) {
            return result.clone();
        }
        let result = Some(redact()).filter(|redacted| redacted != text);
        lock(&self.memo)
            .entry(place.to_owned())
            .or_default()
            .insert(text.to_owned(), result.clone());
        result
    }

    fn digest(&self, bytes: &[u8]) -> String {
        let digest = self.key.clone().chain_update(bytes).finalize().into_bytes();
        format!("REDACTED-{}-{}", self.key_id, hex::encode(&digest[..8]))
    }

    /// The stand-in for `secret`. What is already a stand-in or another tool's mask stays recognisable as that.
    fn stand_in(&self, secret: &[u8]) -> String {
        let text = String::from_utf8_lossy(secret);
        let trimmed = text.trim();
        if trimmed.is_empty() || masks::is_placeholder(trimmed) || is_stand_in(trimmed) {
            return text.into_owned();
        }
        if regex!(r"X{8}|\*{8}").is_match(trimmed) && !trimmed.contains('\n') {
            return "********".into();
        }
        self.learn(secret);
        self.digest(secret)
    }

    fn learn(&self, secret: &[u8]) {
        let secret = secret.trim_ascii();
        if self.known.is_some()
            || !rules::is_distinctive(secret)
            || !lock(&self.learned).insert(secret.to_vec())
        {
            return;
        }
        // A registry's `auth` is base64 of `user:password`, and a URL's password is percent-encoded.
        if let Some(pair) =
            data_url::from_base64(secret).and_then(|bytes| String::from_utf8(bytes).ok())
        {
            self.learn(
                pair.split_once(':')
                    .map_or(pair.as_str(), |(_, password)| password)
                    .as_bytes(),
            );
        }
        self.learn(&percent_encoding::percent_decode(secret).collect::<Vec<_>>());
    }
}

/// A text on its own, such as an error, without the secrets that it shows by itself.
pub fn message(text: &str) -> String {
    match Redactor::knowing(&[], Secrecy::Usual) {
        Ok(redactor) => redactor.text(text),
        Err(error) => format!("{error:#}"),
    }
}

fn is_stand_in(text: &str) -> bool {
    masks::stand_in_pattern()
        .find(text)
        .is_some_and(|found| found.len() == text.len())
}

#[cfg(test)]
mod tests;

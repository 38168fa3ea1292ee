//! Putting secrets back into a redacted object, from clear ones.
//!
//! The key of a redaction marker is not saved, so a marker cannot be compared with a secret. There are two other ways.
//! A redacted and a clear copy of one config are *twins*, and give the secret for each of their markers. Otherwise,
//! clear text that matches the text around a marker gives a *guess*, which only a checksum can confirm.

mod align;
mod strings;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use itertools::Itertools;
use serde_json::Value;

use mco::masks;
use strings::Leaf;

/// Limits: guesses for one marker, guesses for one string, and objects tested against the checksum.
const MAX_SECRETS: usize = 8;
const MAX_STRINGS: usize = 32;
const MAX_ATTEMPTS: usize = 300;

/// The entries that could not be filled.
pub type Unfilled = Vec<String>;

/// The entries of `redacted` that clear copies of `twins` could not fill. All are redacted under one key, and all
/// are specs or all are objects. If there are none, `restore` succeeds with those clear copies.
pub fn unfillable(redacted: &Value, twins: &[&Value]) -> Unfilled {
    let theirs: Vec<_> = twins
        .iter()
        .flat_map(|twin| redacted_leaves(twin))
        .collect();
    let strings: HashSet<_> = theirs.iter().map(|leaf| leaf.raw).collect();
    let known: HashSet<_> = theirs.iter().flat_map(markers_of).collect();
    let is_known = |leaf: &Leaf| {
        strings.contains(leaf.raw)
            || (leaf.can_be_rebuilt() && markers_of(leaf).iter().all(|one| known.contains(one)))
    };
    shown(
        redacted_leaves(redacted)
            .iter()
            .filter(|leaf| !is_known(leaf)),
    )
}

pub fn is_redacted(value: &Value) -> bool {
    strings::leaves(value).iter().any(Leaf::is_redacted)
}

/// The distinct strings of `value` that have a marker.
fn redacted_leaves(value: &Value) -> Vec<Leaf<'_>> {
    let distinct = strings::leaves(value)
        .into_iter()
        .unique_by(|leaf| leaf.raw);
    distinct.filter(Leaf::is_redacted).collect()
}

fn markers_of(leaf: &Leaf) -> Vec<Vec<u8>> {
    let text = leaf.text();
    let ranges = masks::markers(&text);
    ranges.map(|range| text[range].to_vec()).collect()
}

fn shown<'a, 'b: 'a>(leaves: impl Iterator<Item = &'a Leaf<'b>>) -> Unfilled {
    leaves
        .map(|leaf| leaf.shown().to_owned())
        .unique()
        .collect()
}

/// A clear string, to guess from.
struct Example {
    path: String,
    raw: String,
    text: Vec<u8>,
}

/// What is known of the secrets.
#[derive(Default)]
pub struct Filler {
    /// From twins: the clear string for a redacted one, and the secret for a marker.
    strings: HashMap<String, String>,
    secrets: HashMap<Vec<u8>, Vec<u8>>,
    /// Likeliest first.
    examples: Vec<Example>,
}

impl Filler {
    /// Guesses come from the clear strings of these objects, the first of which are the likeliest.
    pub fn guessing_from<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let leaves = objects.into_iter().flat_map(strings::leaves);
        let examples = leaves
            .unique_by(|leaf| (leaf.path.clone(), leaf.raw))
            .filter(|leaf| !leaf.is_redacted())
            .map(|leaf| Example {
                text: leaf.text(),
                raw: leaf.raw.to_owned(),
                path: leaf.path,
            });
        Self {
            examples: examples.collect(),
            ..Self::default()
        }
    }

    /// Learns from two copies of one spec.
    pub fn add_twins(&mut self, redacted: &Value, clear: &Value) {
        let [redacted, clear] = [redacted, clear].map(strings::leaves);
        // A later release may save a config again with more fields, all of them empty.
        let [redacted, clear] =
            [&redacted, &clear].map(|leaves| leaves.iter().filter(|leaf| !leaf.raw.is_empty()));
        for (hidden, open) in redacted.zip(clear) {
            if hidden.raw == open.raw || !hidden.is_redacted() || open.is_redacted() {
                continue;
            }
            self.strings.insert(hidden.raw.into(), open.raw.into());
            let (hidden, open) = (hidden.text(), open.text());
            for (marker, secret) in align::whole(&hidden, &open).unwrap_or_default() {
                // A percent-encoded secret is longer than the secret itself.
                let known = self.secrets.entry(marker.into()).or_insert(secret.into());
                if secret.len() < known.len() {
                    *known = secret.into();
                }
            }
        }
    }

    /// The first filling of `redacted` that `is_correct` accepts.
    pub fn fill(
        &self,
        redacted: &Value,
        is_correct: impl Fn(&Value) -> bool,
    ) -> Result<Value, Unfilled> {
        let leaves = redacted_leaves(redacted);
        let choices: Vec<_> = leaves.iter().map(|leaf| self.choices(leaf)).collect();
        let counts: Vec<_> = choices.iter().map(Vec::len).collect();
        for picks in likeliest_first(&counts).take(MAX_ATTEMPTS) {
            let picked = choices.iter().zip(picks).map(|(all, pick)| &all[pick]);
            let filled = filled(redacted, &leaves, picked);
            if is_correct(&filled) {
                return Ok(filled);
            }
        }
        let unguessed = leaves.iter().zip(counts).filter(|(_, count)| *count == 0);
        let unguessed = shown(unguessed.map(|(leaf, _)| leaf));
        if unguessed.is_empty() {
            return Err(shown(
                leaves
                    .iter()
                    .filter(|leaf| self.known_string(leaf).is_none()),
            ));
        }
        Err(unguessed)
    }

    /// For an object without a checksum. Twins fill what they can. `like`, another copy of the object, fills the rest
    /// if that contradicts nothing. Markers of the redacted specs `checksummed` are filled only from twins.
    /// Also returns the entries that came from `like`.
    pub fn fill_unchecked(
        &self,
        redacted: &Value,
        like: Option<&Value>,
        checksummed: &[&Value],
    ) -> Result<(Value, Vec<String>), Unfilled> {
        let reserved = checksummed.iter().flat_map(|spec| redacted_leaves(spec));
        let reserved: HashSet<_> = reserved.flat_map(|leaf| markers_of(&leaf)).collect();
        let like = Self::guessing_from(like);
        let leaves = redacted_leaves(redacted);
        let (mut clear, mut guessed, mut unfilled) = (Vec::new(), Vec::new(), Vec::new());
        for leaf in &leaves {
            if let Some(known) = self.known_string(leaf) {
                clear.push(known);
            } else if let Some(guess) = self.consistent_guess(leaf, &like, &reserved) {
                clear.push(guess);
                guessed.push(leaf);
            } else {
                unfilled.push(leaf);
            }
        }
        if !unfilled.is_empty() {
            return Err(shown(unfilled.into_iter()));
        }
        let filled = filled(redacted, &leaves, clear.iter());
        Ok((filled, shown(guessed.into_iter())))
    }

    fn consistent_guess(
        &self,
        leaf: &Leaf,
        like: &Self,
        reserved: &HashSet<Vec<u8>>,
    ) -> Option<String> {
        let text = leaf.text();
        let is_possible = |(marker, secret): (&[u8], &[u8])| match self.secrets.get(marker) {
            Some(known) => known == secret,
            None => {
                // One secret has one marker under one key.
                let is_anothers = |(other, known): (&Vec<u8>, &Vec<u8>)| {
                    known == secret && key_of(other) == key_of(marker)
                };
                !reserved.contains(marker) && !self.secrets.iter().any(is_anothers)
            }
        };
        let fitting = like.examples_at(leaf).filter(|example| {
            align::whole(&text, &example.text).is_some_and(|all| all.into_iter().all(is_possible))
        });
        Some(fitting.exactly_one().ok()?.raw.clone())
    }

    /// The clear string, if twins give it.
    fn known_string(&self, leaf: &Leaf) -> Option<String> {
        if let Some(clear) = self.strings.get(leaf.raw) {
            return Some(clear.clone());
        }
        let secret = |marker: &[u8]| self.secrets.get(marker).map(Vec::as_slice);
        rebuilt(leaf, secret)
    }

    /// What the clear string may be, likeliest first.
    fn choices(&self, leaf: &Leaf) -> Vec<String> {
        if let Some(clear) = self.strings.get(leaf.raw) {
            return vec![clear.clone()];
        }
        let text = leaf.text();
        let mut choices = Vec::from_iter(self.known_string(leaf));
        let alike = self.examples_at(leaf).filter(|example| {
            !leaf.can_be_rebuilt() || align::whole(&text, &example.text).is_some()
        });
        choices.extend(alike.map(|example| example.raw.clone()));

        let holes = align::holes(&text).into_iter();
        let holes: Vec<_> = holes.unique_by(|hole| hole.marker).collect();
        let secrets: Vec<_> = holes.iter().map(|hole| self.guesses(leaf, hole)).collect();
        let counts: Vec<_> = secrets.iter().map(Vec::len).collect();
        for picks in likeliest_first(&counts).take(MAX_STRINGS) {
            let picked: HashMap<_, _> = itertools::izip!(&holes, &secrets, picks)
                .map(|(hole, all, pick)| (hole.marker, all[pick]))
                .collect();
            choices.extend(rebuilt(leaf, |marker| picked.get(marker).copied()));
        }
        choices.into_iter().unique().collect()
    }

    /// What the secret of one marker may be, likeliest first.
    fn guesses(&self, leaf: &Leaf, hole: &align::Hole) -> Vec<&[u8]> {
        if let Some(secret) = self.secrets.get(hole.marker) {
            return vec![secret];
        }
        let same_entry: Vec<_> = self.examples_at(leaf).collect();
        let anywhere: Vec<_> = self
            .examples
            .iter()
            .filter(|_| hole.has_context())
            .collect();
        let candidates = align::BEFORE.into_iter().flat_map(|context| {
            let examples = same_entry.iter().chain(&anywhere);
            examples.flat_map(move |example| hole.candidates(&example.text, context))
        });
        candidates.unique().take(MAX_SECRETS).collect()
    }

    fn examples_at<'a>(&'a self, leaf: &Leaf) -> impl Iterator<Item = &'a Example> + use<'a> {
        let path = leaf.path.clone();
        self.examples
            .iter()
            .filter(move |example| example.path == path)
    }
}

/// `REDACTED-<key>`.
fn key_of(marker: &[u8]) -> Option<&[u8]> {
    marker.rsplitn(2, |byte| *byte == b'-').nth(1)
}

/// The string with each marker replaced by its secret.
fn rebuilt<'a>(leaf: &Leaf, secret: impl Fn(&[u8]) -> Option<&'a [u8]>) -> Option<String> {
    if !leaf.can_be_rebuilt() {
        return None;
    }
    let text = leaf.text();
    let (mut clear, mut done) = (Vec::new(), 0);
    for range in masks::markers(&text) {
        clear.extend(&text[done..range.start]);
        done = range.end;
        clear.extend(secret(&text[range])?);
    }
    clear.extend(&text[done..]);
    leaf.with(&clear)
}

fn filled<'a>(redacted: &Value, leaves: &[Leaf], clear: impl Iterator<Item = &'a String>) -> Value {
    let clear: HashMap<_, _> = leaves.iter().map(|leaf| leaf.raw).zip(clear).collect();
    let mut filled = redacted.clone();
    strings::replace(&mut filled, &|raw| clear.get(raw).map(|it| it.as_str()));
    filled
}

/// Every way to pick one of `counts[n]` for each `n`, by rising sum of the picks.
fn likeliest_first(counts: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    let first = (!counts.contains(&0)).then(|| vec![0; counts.len()]);
    let mut waiting = VecDeque::from_iter(first);
    let mut seen = BTreeSet::new();
    std::iter::from_fn(move || {
        let picks = waiting.pop_front()?;
        for at in (0..counts.len()).filter(|at| picks[*at] + 1 < counts[*at]) {
            let mut next = picks.clone();
            next[at] += 1;
            if seen.len() < MAX_ATTEMPTS && seen.insert(next.clone()) {
                waiting.push_back(next);
            }
        }
        Some(picks)
    })
}

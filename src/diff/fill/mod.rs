//! Putting secrets back into a redacted object, from clear ones.
//!
//! A stand-in's key is gone, so it cannot be compared with a secret. Two things tell what it stands for. A redacted
//! and a clear copy of one config are *twins*, and settle each of their stand-ins wherever else it occurs. Failing
//! that, clear text that reads alike around a stand-in gives a *guess*, which only a checksum can confirm.

mod align;
mod strings;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use itertools::Itertools;
use serde_json::Value;

use mco::masks;
use strings::Leaf;

/// Guesses kept for one stand-in, guesses made for one string, and whole objects put to the checksum.
const MOST_SECRETS: usize = 8;
const MOST_STRINGS: usize = 32;
const MOST_ATTEMPTS: usize = 300;

/// The entries that could not be filled.
pub type Unfilled = Vec<String>;

/// The entries of `redacted` that clear copies of `twins` would not settle. All are redacted under one key, and all
/// are specs or all whole objects. If there are none, `restore` succeeds beside those clear copies.
pub fn unfillable(redacted: &Value, twins: &[&Value]) -> Unfilled {
    let theirs: Vec<_> = twins.iter().flat_map(|twin| gaps(twin)).collect();
    let strings: HashSet<_> = theirs.iter().map(|gap| gap.raw).collect();
    let known: HashSet<_> = theirs.iter().flat_map(stand_ins_of).collect();
    let is_settled = |gap: &Leaf| {
        strings.contains(gap.raw)
            || (gap.can_be_rebuilt() && stand_ins_of(gap).iter().all(|one| known.contains(one)))
    };
    shown(gaps(redacted).iter().filter(|gap| !is_settled(gap)))
}

pub fn is_redacted(value: &Value) -> bool {
    strings::leaves(value).iter().any(Leaf::is_redacted)
}

/// The distinct strings of `value` that have a stand-in.
fn gaps(value: &Value) -> Vec<Leaf<'_>> {
    let distinct = strings::leaves(value)
        .into_iter()
        .unique_by(|leaf| leaf.raw);
    distinct.filter(Leaf::is_redacted).collect()
}

fn stand_ins_of(leaf: &Leaf) -> Vec<Vec<u8>> {
    let text = leaf.text();
    let ranges = masks::markers(&text);
    ranges.map(|range| text[range].to_vec()).collect()
}

fn shown<'a, 'b: 'a>(gaps: impl Iterator<Item = &'a Leaf<'b>>) -> Unfilled {
    gaps.map(|gap| gap.shown().to_owned()).unique().collect()
}

/// A clear string, to guess from.
struct Donor {
    place: String,
    raw: String,
    text: Vec<u8>,
}

/// What is known of the secrets.
#[derive(Default)]
pub struct Filler {
    /// From twins: the clear string for a redacted one, and the secret for a stand-in.
    strings: HashMap<String, String>,
    secrets: HashMap<Vec<u8>, Vec<u8>>,
    /// Likeliest first.
    donors: Vec<Donor>,
}

impl Filler {
    /// Guesses come from the clear strings of these objects, the first of which are the likeliest.
    pub fn guessing_from<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let leaves = objects.into_iter().flat_map(strings::leaves);
        let donors = leaves
            .unique_by(|leaf| (leaf.place.clone(), leaf.raw))
            .filter(|leaf| !leaf.is_redacted())
            .map(|leaf| Donor {
                text: leaf.text(),
                raw: leaf.raw.to_owned(),
                place: leaf.place,
            });
        Self {
            donors: donors.collect(),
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
            for (stand_in, secret) in align::whole(&hidden, &open).unwrap_or_default() {
                // Inside percent-encoding a secret is spelled longer than it is.
                let known = self.secrets.entry(stand_in.into()).or_insert(secret.into());
                if secret.len() < known.len() {
                    *known = secret.into();
                }
            }
        }
    }

    /// The first filling of `redacted` that `holds` accepts.
    pub fn fill(
        &self,
        redacted: &Value,
        holds: impl Fn(&Value) -> bool,
    ) -> Result<Value, Unfilled> {
        let gaps = gaps(redacted);
        let choices: Vec<_> = gaps.iter().map(|gap| self.choices(gap)).collect();
        let counts: Vec<_> = choices.iter().map(Vec::len).collect();
        for picks in likeliest_first(&counts).take(MOST_ATTEMPTS) {
            let picked = choices.iter().zip(picks).map(|(all, pick)| &all[pick]);
            let filled = filled(redacted, &gaps, picked);
            if holds(&filled) {
                return Ok(filled);
            }
        }
        let hopeless = gaps.iter().zip(counts).filter(|(_, count)| *count == 0);
        let hopeless = shown(hopeless.map(|(gap, _)| gap));
        if hopeless.is_empty() {
            return Err(shown(gaps.iter().filter(|gap| self.settled(gap).is_none())));
        }
        Err(hopeless)
    }

    /// For an object without a checksum: twins settle what they can, and `like`, another copy of the object, gives
    /// the rest where nothing speaks against it. `checksummed` are redacted specs whose stand-ins only twins may
    /// settle. Also gives the entries that rest on `like`.
    pub fn fill_unchecked(
        &self,
        redacted: &Value,
        like: Option<&Value>,
        checksummed: &[&Value],
    ) -> Result<(Value, Vec<String>), Unfilled> {
        let reserved = checksummed.iter().flat_map(|spec| gaps(spec));
        let reserved: HashSet<_> = reserved.flat_map(|gap| stand_ins_of(&gap)).collect();
        let like = Self::guessing_from(like);
        let gaps = gaps(redacted);
        let (mut clear, mut guessed, mut unfilled) = (Vec::new(), Vec::new(), Vec::new());
        for gap in &gaps {
            if let Some(settled) = self.settled(gap) {
                clear.push(settled);
            } else if let Some(guess) = self.unopposed(gap, &like, &reserved) {
                clear.push(guess);
                guessed.push(gap);
            } else {
                unfilled.push(gap);
            }
        }
        if !unfilled.is_empty() {
            return Err(shown(unfilled.into_iter()));
        }
        let filled = filled(redacted, &gaps, clear.iter());
        Ok((filled, shown(guessed.into_iter())))
    }

    fn unopposed(&self, gap: &Leaf, like: &Self, reserved: &HashSet<Vec<u8>>) -> Option<String> {
        let text = gap.text();
        let is_possible = |(stand_in, secret): (&[u8], &[u8])| match self.secrets.get(stand_in) {
            Some(known) => known == secret,
            None => {
                // One secret has one stand-in under one key.
                let is_anothers = |(other, known): (&Vec<u8>, &Vec<u8>)| {
                    known == secret && key_of(other) == key_of(stand_in)
                };
                !reserved.contains(stand_in) && !self.secrets.iter().any(is_anothers)
            }
        };
        let fitting = like.donors_at(gap).filter(|donor| {
            align::whole(&text, &donor.text).is_some_and(|all| all.into_iter().all(is_possible))
        });
        Some(fitting.exactly_one().ok()?.raw.clone())
    }

    /// The clear string, if twins settle it.
    fn settled(&self, gap: &Leaf) -> Option<String> {
        if let Some(clear) = self.strings.get(gap.raw) {
            return Some(clear.clone());
        }
        let secret = |stand_in: &[u8]| self.secrets.get(stand_in).map(Vec::as_slice);
        rebuilt(gap, secret)
    }

    /// What the clear string may be, likeliest first.
    fn choices(&self, gap: &Leaf) -> Vec<String> {
        if let Some(clear) = self.strings.get(gap.raw) {
            return vec![clear.clone()];
        }
        let text = gap.text();
        let mut choices = Vec::from_iter(self.settled(gap));
        let alike = self
            .donors_at(gap)
            .filter(|donor| !gap.can_be_rebuilt() || align::whole(&text, &donor.text).is_some());
        choices.extend(alike.map(|donor| donor.raw.clone()));

        let holes = align::holes(&text).into_iter();
        let holes: Vec<_> = holes.unique_by(|hole| hole.stand_in).collect();
        let secrets: Vec<_> = holes.iter().map(|hole| self.guesses(gap, hole)).collect();
        let counts: Vec<_> = secrets.iter().map(Vec::len).collect();
        for picks in likeliest_first(&counts).take(MOST_STRINGS) {
            let picked: HashMap<_, _> = itertools::izip!(&holes, &secrets, picks)
                .map(|(hole, all, pick)| (hole.stand_in, all[pick]))
                .collect();
            choices.extend(rebuilt(gap, |stand_in| picked.get(stand_in).copied()));
        }
        choices.into_iter().unique().collect()
    }

    /// What one stand-in may be, likeliest first.
    fn guesses(&self, gap: &Leaf, hole: &align::Hole) -> Vec<&[u8]> {
        if let Some(secret) = self.secrets.get(hole.stand_in) {
            return vec![secret];
        }
        let same_entry: Vec<_> = self.donors_at(gap).collect();
        let anywhere: Vec<_> = self.donors.iter().filter(|_| hole.has_context()).collect();
        let readings = align::BEFORE.into_iter().flat_map(|context| {
            let donors = same_entry.iter().chain(&anywhere);
            donors.flat_map(move |donor| hole.readings(&donor.text, context))
        });
        readings.unique().take(MOST_SECRETS).collect()
    }

    fn donors_at<'a>(&'a self, gap: &Leaf) -> impl Iterator<Item = &'a Donor> + use<'a> {
        let place = gap.place.clone();
        self.donors.iter().filter(move |donor| donor.place == place)
    }
}

/// `REDACTED-<key>`.
fn key_of(stand_in: &[u8]) -> Option<&[u8]> {
    stand_in.rsplitn(2, |byte| *byte == b'-').nth(1)
}

/// The string with each stand-in replaced by its secret.
fn rebuilt<'a>(gap: &Leaf, secret: impl Fn(&[u8]) -> Option<&'a [u8]>) -> Option<String> {
    if !gap.can_be_rebuilt() {
        return None;
    }
    let text = gap.text();
    let (mut clear, mut done) = (Vec::new(), 0);
    for range in masks::markers(&text) {
        clear.extend(&text[done..range.start]);
        done = range.end;
        clear.extend(secret(&text[range])?);
    }
    clear.extend(&text[done..]);
    gap.with(&clear)
}

fn filled<'a>(redacted: &Value, gaps: &[Leaf], clear: impl Iterator<Item = &'a String>) -> Value {
    let clear: HashMap<_, _> = gaps.iter().map(|gap| gap.raw).zip(clear).collect();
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
            if seen.len() < MOST_ATTEMPTS && seen.insert(next.clone()) {
                waiting.push_back(next);
            }
        }
        Some(picks)
    })
}

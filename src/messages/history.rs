//! Keeps each message once, and notes which of them a log has outlived.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Fault, FoundMessage};

/// Distinct messages kept of one text. The latest win.
const MOST: usize = 500;

#[derive(Default)]
pub struct History {
    /// The keys have none of the fields that a `Sighting` has.
    seen: BTreeMap<FoundMessage, Sighting>,
    count: usize,
    /// The number of the first message of the log that is being read.
    log_start: usize,
}

/// The last time that a message was seen.
struct Sighting {
    number: usize,
    /// The number of the first time, or of the first since it was outdated.
    first: usize,
    /// The number at which its log starts.
    log: usize,
    time: Option<Timestamp>,
    logged: bool,
    outdated: bool,
    follows_a_failure: bool,
}

impl History {
    pub fn add(&mut self, mut said: FoundMessage, logged: bool) {
        let mut sighting = Sighting {
            number: self.count,
            first: self.count,
            log: self.log_start,
            follows_a_failure: std::mem::take(&mut said.follows_a_failure),
            time: said.time.take(),
            logged,
            outdated: std::mem::take(&mut said.outdated),
        };
        if let Some(earlier) = self.seen.get(&said)
            && !earlier.outdated
            && earlier.log == sighting.log
        {
            sighting.first = earlier.first;
        }
        self.seen.insert(said, sighting);
        self.count += 1;
        if self.seen.len() >= 2 * MOST {
            self.forget_the_oldest();
        }
    }

    /// What follows may be another node's log, or an older one.
    pub fn end_log(&mut self) {
        self.log_start = self.count;
    }

    /// The log that is being read has got past these of its complaints.
    pub fn outlive_in_log(&mut self, is_over: impl Fn(&FoundMessage) -> bool) {
        let start = self.log_start;
        self.mark(|said, sighting| sighting.logged && sighting.number >= start && is_over(said));
    }

    /// These complaints are over, wherever they stood.
    pub fn outlive(&mut self, is_over: impl Fn(&FoundMessage) -> bool) {
        self.mark(|said, _| is_over(said));
    }

    fn mark(&mut self, is_over: impl Fn(&FoundMessage, &Sighting) -> bool) {
        for (said, sighting) in &mut self.seen {
            if !sighting.outdated && said.message.is_complaint() && is_over(said, sighting) {
                sighting.outdated = true;
            }
        }
    }

    fn forget_the_oldest(&mut self) {
        let mut numbers: Vec<usize> = self.seen.values().map(|sighting| sighting.number).collect();
        numbers.sort_unstable();
        if let Some(&oldest) = numbers.iter().rev().nth(MOST - 1) {
            self.seen.retain(|_, sighting| sighting.number >= oldest);
        }
    }

    /// Notes each failure that a log reports after another one that still holds.
    fn mark_later_failures(&mut self) {
        let open = self
            .seen
            .iter_mut()
            .filter(|(_, it)| it.logged && !it.outdated);
        let mut failures: Vec<_> = open
            .filter_map(|(said, sighting)| Some((said.failure()?.0, &said.node, sighting)))
            .collect();
        failures.sort_by_key(|(_, _, sighting)| sighting.first);
        let mut so_far: BTreeMap<_, BTreeSet<Fault>> = BTreeMap::new();
        for (fault, node, sighting) in failures {
            let earlier = so_far.entry((sighting.log, node)).or_default();
            // A vague failure explains only another of its kind.
            let names_a_cause = earlier.first().is_some_and(|first| *first < Fault::OnDisk);
            sighting.follows_a_failure = !earlier.insert(fault) || names_a_cause;
        }
    }

    /// In the order in which they were last seen.
    pub fn into_said(mut self) -> Vec<FoundMessage> {
        self.forget_the_oldest();
        self.mark_later_failures();
        let mut seen: Vec<_> = self.seen.into_iter().collect();
        seen.sort_by_key(|(_, sighting)| sighting.number);
        let complete = |(said, sighting): (FoundMessage, Sighting)| FoundMessage {
            time: sighting.time,
            outdated: sighting.outdated,
            follows_a_failure: sighting.follows_a_failure,
            ..said
        };
        seen.into_iter().map(complete).collect()
    }
}

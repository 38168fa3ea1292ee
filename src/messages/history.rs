//! Keeps each message once, and notes which ones are outdated.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Fault, FoundMessage};

/// The most distinct messages that are kept from one text. The latest win.
const MOST: usize = 500;

#[derive(Default)]
pub struct MessageHistory {
    /// In the keys, the fields that an `Occurrence` has are left empty.
    seen: BTreeMap<FoundMessage, Occurrence>,
    count: usize,
    /// The number of the first message of the log that is being read.
    log_start: usize,
}

/// The last time that a message was seen.
struct Occurrence {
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

impl MessageHistory {
    pub fn add(&mut self, mut found: FoundMessage, logged: bool) {
        let mut occurrence = Occurrence {
            number: self.count,
            first: self.count,
            log: self.log_start,
            follows_a_failure: std::mem::take(&mut found.follows_a_failure),
            time: found.time.take(),
            logged,
            outdated: std::mem::take(&mut found.outdated),
        };
        if let Some(earlier) = self.seen.get(&found)
            && !earlier.outdated
            && earlier.log == occurrence.log
        {
            occurrence.first = earlier.first;
        }
        self.seen.insert(found, occurrence);
        self.count += 1;
        if self.seen.len() >= 2 * MOST {
            self.forget_the_oldest();
        }
    }

    /// What follows may be another node's log, or an older one.
    pub fn end_log(&mut self) {
        self.log_start = self.count;
    }

    /// Marks matching errors as outdated, but only in the log that is being read.
    pub fn mark_outdated_in_log(&mut self, is_over: impl Fn(&FoundMessage) -> bool) {
        let start = self.log_start;
        self.mark(|found, occurrence| {
            occurrence.logged && occurrence.number >= start && is_over(found)
        });
    }

    /// Marks matching errors as outdated, in all of the text so far.
    pub fn mark_outdated(&mut self, is_over: impl Fn(&FoundMessage) -> bool) {
        self.mark(|found, _| is_over(found));
    }

    fn mark(&mut self, is_over: impl Fn(&FoundMessage, &Occurrence) -> bool) {
        for (found, occurrence) in &mut self.seen {
            if !occurrence.outdated && found.message.is_problem() && is_over(found, occurrence) {
                occurrence.outdated = true;
            }
        }
    }

    fn forget_the_oldest(&mut self) {
        let mut numbers: Vec<usize> = self
            .seen
            .values()
            .map(|occurrence| occurrence.number)
            .collect();
        numbers.sort_unstable();
        if let Some(&oldest) = numbers.iter().rev().nth(MOST - 1) {
            self.seen
                .retain(|_, occurrence| occurrence.number >= oldest);
        }
    }

    /// Notes each failure that a log reports after another one that is not resolved.
    fn mark_later_failures(&mut self) {
        let open = self
            .seen
            .iter_mut()
            .filter(|(_, it)| it.logged && !it.outdated);
        let mut failures: Vec<_> = open
            .filter_map(|(found, occurrence)| Some((found.failure()?.0, &found.node, occurrence)))
            .collect();
        failures.sort_by_key(|(_, _, occurrence)| occurrence.first);
        let mut so_far: BTreeMap<_, BTreeSet<Fault>> = BTreeMap::new();
        for (fault, node, occurrence) in failures {
            let earlier = so_far.entry((occurrence.log, node)).or_default();
            // A vague failure explains only another of its kind.
            let names_a_cause = earlier.first().is_some_and(|first| *first < Fault::OnDisk);
            occurrence.follows_a_failure = !earlier.insert(fault) || names_a_cause;
        }
    }

    /// In the order in which they were last seen.
    pub fn into_messages(mut self) -> Vec<FoundMessage> {
        self.forget_the_oldest();
        self.mark_later_failures();
        let mut seen: Vec<_> = self.seen.into_iter().collect();
        seen.sort_by_key(|(_, occurrence)| occurrence.number);
        let complete = |(found, occurrence): (FoundMessage, Occurrence)| FoundMessage {
            time: occurrence.time,
            outdated: occurrence.outdated,
            follows_a_failure: occurrence.follows_a_failure,
            ..found
        };
        seen.into_iter().map(complete).collect()
    }
}

//! Keeps each message once, and notes which of them a log has outlived.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Said;

/// Distinct messages kept of one text. The latest win.
const MOST: usize = 500;

#[derive(Default)]
pub struct History {
    /// The keys have no time and are not outdated.
    seen: BTreeMap<Said, Sighting>,
    count: usize,
    /// The number of the first message of the log that is being read.
    log_start: usize,
}

/// The last time that a message was seen.
struct Sighting {
    number: usize,
    time: Option<Timestamp>,
    logged: bool,
    outdated: bool,
}

impl History {
    pub fn add(&mut self, mut said: Said, logged: bool) {
        let sighting = Sighting {
            number: self.count,
            time: said.time.take(),
            logged,
            outdated: std::mem::take(&mut said.outdated),
        };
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
    pub fn outlive_in_log(&mut self, is_over: impl Fn(&Said) -> bool) {
        let start = self.log_start;
        self.mark(|said, sighting| sighting.logged && sighting.number >= start && is_over(said));
    }

    /// These complaints are over, wherever they stood.
    pub fn outlive(&mut self, is_over: impl Fn(&Said) -> bool) {
        self.mark(|said, _| is_over(said));
    }

    fn mark(&mut self, is_over: impl Fn(&Said, &Sighting) -> bool) {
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

    /// In the order in which they were last seen.
    pub fn into_said(mut self) -> Vec<Said> {
        self.forget_the_oldest();
        let mut seen: Vec<_> = self.seen.into_iter().collect();
        seen.sort_by_key(|(_, sighting)| sighting.number);
        let complete = |(said, sighting): (Said, Sighting)| Said {
            time: sighting.time,
            outdated: sighting.outdated,
            ..said
        };
        seen.into_iter().map(complete).collect()
    }
}

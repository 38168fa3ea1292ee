//! The manifests that the bootstrap host has not created yet, according to the journal of `bootkube.service`.
//!
//! The wording follows `pkg/assets/create` of library-go. It tries all manifests that are left, lists the failures
//! under `[#N] failed to create some manifests:`, and starts again. Every install has such failures for a while.

use std::collections::BTreeMap;

use regex::{Captures, regex};

use super::records::Record;
use super::{Fault, FoundMessage, LONGEST_TEXT, Message, details, unwrap};

/// The most manifests that are tracked at a time.
const MOST: usize = 300;
/// It pauses for 200 ms after each round, so a round's number gives the least time that has passed.
const ROUNDS_A_SECOND: u32 = 5;
/// For how long a failure may be part of a healthy install, in seconds.
const GRACE_SECONDS: u32 = 5 * 60;
/// The same for a manifest that waits for one of OpenShift's own operators, which needs a control-plane node.
const OPENSHIFT_GRACE_SECONDS: u32 = 10 * 60;
const DAY: u32 = 24 * 60 * 60;

/// Errors that a retry cannot fix.
const REFUSALS: [&str; 8] = [
    " is invalid",
    "cannot be handled as",
    "unable to convert asset",
    "unable to decode asset",
    "resourceVersion should not be set",
    "empty namespace may not be set",
    "name may not be empty",
    "is too large",
];

#[derive(Default)]
pub struct Bootkube {
    /// By file name.
    failing: BTreeMap<String, FailingManifest>,
    round: u32,
    /// The last failure that was resolved.
    solved: Option<String>,
}

struct FailingManifest {
    text: String,
    /// The round that last listed it.
    round: u32,
    /// The time of day of its first line, in seconds.
    since: Option<u32>,
    /// For how long it has failed at least, in seconds.
    lasted: u32,
}

impl Bootkube {
    pub fn has_failures(&self) -> bool {
        !self.failing.is_empty()
    }

    /// Reads a record. If it is about manifests, returns the offset in the full text where that part starts.
    pub fn read(&mut self, record: &Record) -> Option<usize> {
        let lines = regex!(
            r#"(?x-u)
              \[\#(?<round>[0-9]{1,9})\]\s+failed\s+to\s+create\s+some
            | (?<done>Created|Skipped(\s+creating)?|Updated\s+status\s+for)\s+\\*"(?<created>[!\#-\[\]-~\n]+)\\*"
            | Failed\s+to\s+(create|get|update\s+status\s+for\s+the)\s+\\*"(?<tried>[!\#-\[\]-~\n]+\.(ya?ml|json))\\*"
            | "(?<listed>[\ !\#-\[\]-~\n]+\.(ya?ml|json))\\*":\s+(?<reason>failed\s+to|unable\s+to)
            | (?<finished>Sending\s+bootstrap-finished|bootkube\.service\s+complete)
            | (?<gave_up>error\s+while\s+checking\s+pod\s+status|timed\s+out\s+creating\s+manifests)"#
        );
        let found: Vec<Captures> = lines.captures_iter(record.text).collect();
        for (number, line) in found.iter().enumerate() {
            let next = found.get(number + 1).map(|next| next.get_match().start());
            self.follow(line, record, next.unwrap_or(record.text.len()));
        }
        Some(record.start + found.first()?.get_match().start())
    }

    /// `end` is where the line ends in the record, with what it wraps onto.
    fn follow(&mut self, line: &Captures, record: &Record, end: usize) {
        let file = |group| Some(line.name(group)?.as_str().replace('\n', ""));
        if let Some(round) = line.name("round").and_then(|it| it.as_str().parse().ok()) {
            self.start_round(round);
        } else if let Some(file) = file("created") {
            let failure = self.failing.remove(&file);
            self.solved = failure.map(|it| it.text).or(self.solved.take());
        } else if let Some(file) = file("tried") {
            let reason = &record.text[line.get_match().end()..end];
            self.fail(file, &format!("failed to create{reason}"), record);
        } else if let Some((file, reason)) = file("listed").zip(line.name("reason")) {
            self.fail(file, &record.text[reason.start()..end], record);
        } else if line.name("finished").is_some() {
            let last = std::mem::take(&mut self.failing).into_values().next_back();
            self.solved = last.map(|it| it.text).or(self.solved.take());
        } else if line.name("gave_up").is_some() {
            self.failing.values_mut().for_each(|it| it.lasted = DAY);
        }
    }

    /// A manifest that the previous round did not list has been created. A journal can have each line twice.
    fn start_round(&mut self, round: u32) {
        if round != self.round {
            let ended = std::mem::replace(&mut self.round, round);
            self.failing.retain(|_, failure| failure.round == ended);
        }
    }

    fn fail(&mut self, file: String, reason: &str, record: &Record) {
        let earlier = self.failing.remove(&file);
        let now = record.time_of_day();
        let since = earlier.as_ref().and_then(|it| it.since).or(now);
        let by_the_clock = since.zip(now).map(|(since, now)| (now + DAY - since) % DAY);
        // Lines that were pasted out of order look like most of a day.
        let by_the_clock = by_the_clock.filter(|seconds| *seconds < DAY / 2);
        let lasted = [earlier.map(|it| it.lasted), by_the_clock]
            .into_iter()
            .flatten()
            .fold(self.round / ROUNDS_A_SECOND, u32::max);
        let reason = unwrap::quoted(reason, LONGEST_TEXT);
        let failure = FailingManifest {
            text: format!("\"{file}\": {}", details::without_manifest(&reason)),
            round: self.round,
            since,
            lasted,
        };
        if self.failing.len() < MOST {
            self.failing.insert(file, failure);
        }
    }

    pub fn into_messages(self) -> impl Iterator<Item = FoundMessage> {
        let found = |fault, text| FoundMessage::new(Message::Failed { fault, text });
        let solved = self.solved.map(|text| FoundMessage {
            outdated: true,
            ..found(Fault::ManifestPending, text)
        });
        let failing = self.failing.into_values();
        let failing = failing.map(move |failure| found(failure.fault(), failure.text));
        solved.into_iter().chain(failing)
    }
}

impl FailingManifest {
    fn fault(&self) -> Fault {
        let grace = if waits_for_openshift(&self.text) {
            OPENSHIFT_GRACE_SECONDS
        } else {
            GRACE_SECONDS
        };
        let is_refused = REFUSALS.iter().any(|words| self.text.contains(words));
        if is_refused || self.lasted >= grace {
            Fault::Manifest
        } else {
            Fault::ManifestPending
        }
    }
}

/// The file that a failure's text is about.
pub fn manifest(text: &str) -> Option<&str> {
    Some(text.strip_prefix('"')?.split_once('"')?.0)
}

/// Whether a manifest needs a kind or a namespace that is named like one of OpenShift's own.
pub fn waits_for_openshift(text: &str) -> bool {
    let needs_a_kind = text
        .split_once("no matches for kind")
        .is_some_and(|(_, kind)| kind.contains(".openshift.io/"));
    needs_a_kind || text.contains("namespaces \"openshift-")
}

//! Finds messages in text.

use super::bootkube::Bootkube;
use super::history::MessageHistory;
use super::passage::{self, Passage};
use super::phrases::{self, Hit, PhraseKind};
use super::records::{self, Record, RecordKind};
use super::squeezed::Squeezed;
use super::{Fault, FoundMessage, Message, details, names};
use mco::name::pool_of;

pub fn in_text(text: &str) -> Vec<FoundMessage> {
    let mut finder = Finder::default();
    finder.read(text);
    finder.finish()
}

/// Reads a text piece by piece, in bounded memory. Pieces end between records.
#[derive(Default)]
pub struct Finder {
    history: MessageHistory,
    bootkube: Bootkube,
    /// The node whose daemon's log is being read.
    daemon_node: Option<String>,
    /// That daemon has not yet finished its first sync.
    bootstrapping: bool,
}

impl Finder {
    pub fn read(&mut self, text: &str) {
        let squeezed = Squeezed::new(text);
        let hits = phrases::find(&squeezed.text);
        let mut rest = hits.as_slice();
        for record in records::split(text) {
            let own = rest.partition_point(|hit| squeezed.origin(hit.start) < record.end());
            let (mut own, later) = rest.split_at(own);
            rest = later;
            if matches!(record.kind, RecordKind::Command(_) | RecordKind::Fence) {
                self.start_log(None);
            }
            let may_be_bootkube = self.bootkube.has_failures()
                || own.iter().any(|hit| hit.kind == PhraseKind::Bootkube);
            if may_be_bootkube && let Some(start) = self.bootkube.read(&record) {
                own = &own[..own.partition_point(|hit| squeezed.origin(hit.start) < start)];
            }
            if own.iter().any(|hit| hit.kind != PhraseKind::Bootkube) {
                self.read_record(text, &squeezed, &record, own);
            }
        }
    }

    /// Adds a message that was found elsewhere.
    pub fn add(&mut self, found: FoundMessage) {
        self.history.add(found, false);
    }

    /// The text now shows that this pool is healthy.
    pub fn pool_recovered(&mut self, pool: &str) {
        self.history
            .mark_outdated(|found| found.pool.as_deref() == Some(pool));
    }

    /// The text now shows that every pool is healthy.
    pub fn all_recovered(&mut self) {
        self.history.mark_outdated(|_| true);
    }

    pub fn finish(mut self) -> Vec<FoundMessage> {
        for found in self.bootkube.into_messages() {
            self.history.add(found, false);
        }
        self.history.into_messages()
    }

    fn start_log(&mut self, daemon_node: Option<&str>) {
        self.history.end_log();
        self.daemon_node = daemon_node.map(str::to_owned);
        self.bootstrapping = false;
    }

    fn read_record(&mut self, text: &str, squeezed: &Squeezed, record: &Record, hits: &[Hit]) {
        let logged = record.kind == RecordKind::Log;
        let time = record.time().filter(|_| logged);
        // The pool that the operator names also applies to the nodes that it quotes next.
        let mut pool = None;
        for passage in passage::split(record, hits, text, squeezed) {
            let named = || {
                passage
                    .hits
                    .iter()
                    .find_map(|hit| pool_named(hit, squeezed))
            };
            pool = passage.pool.or_else(named).or(pool);
            let mut messages = Vec::new();
            for hit in &passage.hits {
                messages.extend(self.follow(hit, record, squeezed));
            }
            messages.extend(failure(&passage, &messages, text, squeezed));
            for message in messages {
                let mut found = FoundMessage::new(message);
                found.time = time;
                found.pool = found.pool.take().or_else(|| pool_in(&found, pool));
                found.node = self.node_of(&found, &passage, record);
                if logged {
                    self.note_progress(&found);
                }
                self.history.add(found, logged);
            }
        }
    }

    /// Updates the state of the log for one phrase. Returns the messages that this phrase alone gives.
    fn follow(&mut self, hit: &Hit, record: &Record, squeezed: &Squeezed) -> Vec<Message> {
        let fault = |found: &FoundMessage| found.failure().map(|(fault, _)| fault);
        match hit.kind {
            PhraseKind::Name => return self.about_name(&squeezed.text, hit.start),
            PhraseKind::StatusEmpty | PhraseKind::NothingToServe
                if pool_named(hit, squeezed).is_some() =>
            {
                return vec![Message::NeverCompleted];
            }
            PhraseKind::Manages => {
                let after = squeezed.origin(hit.end - 1) + 1;
                let rest = record.text.get(after - record.start..).unwrap_or_default();
                let mut words = rest.split(|c: char| c.is_whitespace() || "\"'`\\,".contains(c));
                let node = words.find(|word| !word.is_empty());
                // A daemon repeats this when it restarts.
                if self.daemon_node.is_some() && self.daemon_node.as_deref() != node {
                    self.start_log(node);
                }
                self.daemon_node = node.map(str::to_owned);
            }
            PhraseKind::Bootstrapping => self.bootstrapping = true,
            PhraseKind::Validated => {
                self.bootstrapping = false;
                self.history
                    .mark_outdated_in_log(|found| fault(found).is_some_and(Fault::is_on_disk));
            }
            PhraseKind::Drained => self.history.mark_outdated_in_log(|found| {
                matches!(fault(found), Some(Fault::Drain | Fault::Cordon))
            }),
            PhraseKind::Reboots => self
                .history
                .mark_outdated_in_log(|found| fault(found).is_some_and(Fault::stops_an_os_update)),
            PhraseKind::Updated if record.kind == RecordKind::Log => {
                self.bootstrapping = false;
                self.history.mark_outdated_in_log(|_| true);
            }
            _ => {}
        }
        Vec::new()
    }

    fn about_name(&mut self, squeezed: &str, at: usize) -> Vec<Message> {
        let Some(name) = names::leading(&squeezed[at..]) else {
            return Vec::new();
        };
        let mut messages = names::meanings(squeezed, at, name);
        let is_missing = messages.contains(&Message::NotFound(name.to_owned()));
        // Other nodes are served by the cluster.
        if self.bootstrapping && is_missing && pool_of(name) == Some("master") {
            messages.push(Message::BootstrapRendered(name.to_owned()));
        }
        messages
    }

    fn node_of(&self, found: &FoundMessage, passage: &Passage, record: &Record) -> Option<String> {
        let drained = found
            .failure()
            .and_then(|(_, text)| details::drained_node(text));
        let daemon_node = self
            .daemon_node
            .as_deref()
            .or_else(|| record.daemons_host());
        let daemon_node = daemon_node.filter(|_| record.kind == RecordKind::Log);
        passage.node.or(drained).or(daemon_node).map(str::to_owned)
    }

    /// Marks a log's earlier errors as outdated, if this message shows that they are resolved.
    fn note_progress(&mut self, progress: &FoundMessage) {
        let stops_the_render = |found: &FoundMessage| {
            let failure = found.failure();
            found.node.is_none() && failure.is_some_and(|(fault, _)| fault.stops_the_render())
        };
        let may_share_the_pool =
            |found: &FoundMessage| found.pool.is_none() || found.pool == progress.pool;
        // A render shows that the objects that it needs exist.
        if matches!(progress.message, Message::Found(_) | Message::Rendered(_)) {
            self.history.mark_outdated_in_log(|found| {
                matches!(found.failure(), Some((Fault::MissingObject, _)))
            });
        }
        match &progress.message {
            Message::Found(name) => self
                .history
                .mark_outdated_in_log(|found| found.message.config() == Some(name)),
            Message::Rendered(_) => self.history.mark_outdated_in_log(|found| {
                stops_the_render(found) && found.pool == progress.pool
            }),
            Message::Completed(_) => self.history.mark_outdated_in_log(|found| {
                !stops_the_render(found) && may_share_the_pool(found)
            }),
            _ => {}
        }
    }
}

/// A passage's failure, unless it only repeats that a config is not found.
fn failure(
    passage: &Passage,
    messages: &[Message],
    text: &str,
    squeezed: &Squeezed,
) -> Option<Message> {
    let (fault, text) = passage.failure(text, squeezed)?;
    let is_missing = messages
        .iter()
        .any(|message| matches!(message, Message::NotFound(_)));
    let repeats = matches!(
        fault,
        Fault::Unknown | Fault::MissingConfig | Fault::MissingObject | Fault::ConfigServer
    );
    (!(is_missing && repeats)).then_some(Message::Failed { fault, text })
}

/// The pool of a config that a failure names, or else the one that its record is about.
fn pool_in(found: &FoundMessage, of_record: Option<&str>) -> Option<String> {
    let config = found
        .failure()
        .and_then(|(_, text)| details::configs(text).last());
    config.and_then(pool_of).or(of_record).map(str::to_owned)
}

fn pool_named<'a>(hit: &Hit, squeezed: &'a Squeezed) -> Option<&'a str> {
    let is_name = |name: &&str| {
        name.bytes()
            .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b))
    };
    match hit.kind {
        PhraseKind::PoolIs(_) => [
            "MachineConfigPool",
            "errorpool",
            "requiredpool",
            ":pool",
            "pool",
        ]
        .iter()
        .filter_map(|opener| Some(squeezed.since(opener, hit.start)?.1))
        .find(is_name),
        PhraseKind::StatusEmpty => squeezed.until(hit.end, "isempty").filter(is_name),
        // The request is printed as a Go structure: `{master 0xc0…}`, later `{machineConfigPool:master version:0xc0…}`.
        PhraseKind::NothingToServe => {
            let (_, request) = squeezed.since("req:{", hit.start)?;
            let request = request.trim_start_matches("machineConfigPool:");
            let ends = ["version:", "0xc", "<nil>", "}"]
                .iter()
                .filter_map(|end| request.find(end));
            Some(&request[..ends.min()?]).filter(is_name)
        }
        _ => None,
    }
}

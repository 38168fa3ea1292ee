//! Finds messages in text.

use super::bootkube::Bootkube;
use super::history::History;
use super::passage::{self, Passage};
use super::phrases::{self, Cue, Hit};
use super::records::{self, Record, Shape};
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
    history: History,
    bootkube: Bootkube,
    /// The node whose daemon's log is being read.
    speaker: Option<String>,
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
            if matches!(record.shape, Shape::Command(_) | Shape::Fence) {
                self.start_log(None);
            }
            let may_be_bootkube =
                self.bootkube.has_failures() || own.iter().any(|hit| hit.cue == Cue::Bootkube);
            if may_be_bootkube && let Some(start) = self.bootkube.read(&record) {
                own = &own[..own.partition_point(|hit| squeezed.origin(hit.start) < start)];
            }
            if own.iter().any(|hit| hit.cue != Cue::Bootkube) {
                self.read_record(text, &squeezed, &record, own);
            }
        }
    }

    /// Takes in a message that was found elsewhere.
    pub fn add(&mut self, said: FoundMessage) {
        self.history.add(said, false);
    }

    /// The text goes on to show this pool healthy.
    pub fn pool_recovered(&mut self, pool: &str) {
        self.history
            .outlive(|said| said.pool.as_deref() == Some(pool));
    }

    /// The text goes on to show every pool healthy.
    pub fn all_recovered(&mut self) {
        self.history.outlive(|_| true);
    }

    pub fn finish(mut self) -> Vec<FoundMessage> {
        for said in self.bootkube.into_said() {
            self.history.add(said, false);
        }
        self.history.into_said()
    }

    fn start_log(&mut self, speaker: Option<&str>) {
        self.history.end_log();
        self.speaker = speaker.map(str::to_owned);
        self.bootstrapping = false;
    }

    fn read_record(&mut self, text: &str, squeezed: &Squeezed, record: &Record, hits: &[Hit]) {
        let logged = record.shape == Shape::Log;
        let time = record.time().filter(|_| logged);
        // What the operator says of a pool also holds for the nodes that it goes on to quote.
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
                let mut said = FoundMessage::new(message);
                said.time = time;
                said.pool = said.pool.take().or_else(|| pool_in(&said, pool));
                said.node = self.node_of(&said, &passage, record);
                if logged {
                    self.move_on(&said);
                }
                self.history.add(said, logged);
            }
        }
    }

    /// Follows the log's story by one phrase, and gives the messages that the phrase is by itself.
    fn follow(&mut self, hit: &Hit, record: &Record, squeezed: &Squeezed) -> Vec<Message> {
        let fault = |said: &FoundMessage| said.failure().map(|(fault, _)| fault);
        match hit.cue {
            Cue::Name => return self.about_name(&squeezed.text, hit.start),
            Cue::StatusEmpty | Cue::NothingToServe if pool_named(hit, squeezed).is_some() => {
                return vec![Message::NeverCompleted];
            }
            Cue::Manages => {
                let after = squeezed.origin(hit.end - 1) + 1;
                let rest = record.text.get(after - record.start..).unwrap_or_default();
                let mut words = rest.split(|c: char| c.is_whitespace() || "\"'`\\,".contains(c));
                let node = words.find(|word| !word.is_empty());
                // A daemon that starts again says it again.
                if self.speaker.is_some() && self.speaker.as_deref() != node {
                    self.start_log(node);
                }
                self.speaker = node.map(str::to_owned);
            }
            Cue::Bootstrapping => self.bootstrapping = true,
            Cue::Validated => {
                self.bootstrapping = false;
                self.history
                    .outlive_in_log(|said| fault(said).is_some_and(Fault::is_on_disk));
            }
            Cue::Drained => self
                .history
                .outlive_in_log(|said| matches!(fault(said), Some(Fault::Drain | Fault::Cordon))),
            Cue::Reboots => self
                .history
                .outlive_in_log(|said| fault(said).is_some_and(Fault::stops_an_os_update)),
            Cue::Updated if record.shape == Shape::Log => {
                self.bootstrapping = false;
                self.history.outlive_in_log(|_| true);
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
        let is_lacking = messages.contains(&Message::NotFound(name.to_owned()));
        // Other nodes are served by the cluster.
        if self.bootstrapping && is_lacking && pool_of(name) == Some("master") {
            messages.push(Message::Born(name.to_owned()));
        }
        messages
    }

    fn node_of(&self, said: &FoundMessage, passage: &Passage, record: &Record) -> Option<String> {
        let drained = said
            .failure()
            .and_then(|(_, text)| details::drained_node(text));
        let speaker = self.speaker.as_deref().or_else(|| record.daemons_host());
        let speaker = speaker.filter(|_| record.shape == Shape::Log);
        passage.node.or(drained).or(speaker).map(str::to_owned)
    }

    /// Lets a log's good news outdate its earlier complaints.
    fn move_on(&mut self, news: &FoundMessage) {
        let stops_the_render = |said: &FoundMessage| {
            let failure = said.failure();
            said.node.is_none() && failure.is_some_and(|(fault, _)| fault.stops_the_render())
        };
        let may_share_the_pool =
            |said: &FoundMessage| said.pool.is_none() || said.pool == news.pool;
        // Nothing is rendered before the objects that the first render needs are there.
        if matches!(news.message, Message::Found(_) | Message::Rendered(_)) {
            self.history
                .outlive_in_log(|said| matches!(said.failure(), Some((Fault::MissingObject, _))));
        }
        match &news.message {
            Message::Found(name) => self
                .history
                .outlive_in_log(|said| said.message.config() == Some(name)),
            Message::Rendered(_) => self
                .history
                .outlive_in_log(|said| stops_the_render(said) && said.pool == news.pool),
            Message::Completed(_) => self
                .history
                .outlive_in_log(|said| !stops_the_render(said) && may_share_the_pool(said)),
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
    let is_lacking = messages
        .iter()
        .any(|message| matches!(message, Message::NotFound(_)));
    let repeats = matches!(
        fault,
        Fault::Unknown | Fault::MissingConfig | Fault::MissingObject | Fault::ConfigServer
    );
    (!(is_lacking && repeats)).then_some(Message::Failed { fault, text })
}

/// The pool of a config that a failure names, or else the one that its record is about.
fn pool_in(said: &FoundMessage, of_record: Option<&str>) -> Option<String> {
    let config = said
        .failure()
        .and_then(|(_, text)| details::configs(text).last());
    config.and_then(pool_of).or(of_record).map(str::to_owned)
}

fn pool_named<'a>(hit: &Hit, squeezed: &'a Squeezed) -> Option<&'a str> {
    let is_name = |name: &&str| {
        name.bytes()
            .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b))
    };
    match hit.cue {
        Cue::PoolIs(_) => [
            "MachineConfigPool",
            "errorpool",
            "requiredpool",
            ":pool",
            "pool",
        ]
        .iter()
        .filter_map(|opener| Some(squeezed.since(opener, hit.start)?.1))
        .find(is_name),
        Cue::StatusEmpty => squeezed.until(hit.end, "isempty").filter(is_name),
        // The request is printed as a Go structure: `{master 0xc0…}`, later `{machineConfigPool:master version:0xc0…}`.
        Cue::NothingToServe => {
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

//! Parses members on all cores while the walk goes on, within a bound on memory.

use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::facts::{Fact, Parsed};
use super::parse;
use super::walk::{Job, Member, Walker};
use common::limits;
use mco::document::{self, Allowance};

/// Members that the walk may be ahead of the parsers.
const AHEAD: usize = 16;

/// The memory for all inputs of one run.
pub struct Room {
    /// The files' own bytes stay, for a bundle.
    keep: bool,
    limit: usize,
    allowance: Arc<Allowance>,
}

/// How the walk hands members over. After a large one it waits, so that only one is in memory at a time.
pub struct Door {
    members: SyncSender<Job>,
    parsed_large: Receiver<()>,
}

fn is_large(job: &Job) -> bool {
    let Job::Read(member) = job else {
        return false;
    };
    member
        .content
        .bytes()
        .is_some_and(|bytes| bytes.len() > limits::PARALLEL_BYTES)
}

impl Door {
    pub fn send(&self, job: Job) {
        let is_large = is_large(&job);
        // The other ends live as long as the walk, unless a parser panicked.
        if self.members.send(job).is_ok() && is_large {
            let _ = self.parsed_large.recv();
        }
    }
}

impl Room {
    pub fn new(keep: bool) -> Self {
        Self::of(
            keep,
            if keep {
                limits::SEALED_BYTES
            } else {
                limits::EVIDENCE_BYTES
            },
        )
    }

    /// For what has just been gathered, and would be lost by a refusal.
    pub fn unbounded() -> Self {
        Self::of(false, usize::MAX)
    }

    fn of(keep: bool, limit: usize) -> Self {
        Self {
            keep,
            limit,
            allowance: Allowance::new(limit),
        }
    }

    /// What the members of one input hold, by their paths.
    pub fn parsed(
        &self,
        walk: impl FnOnce(&mut Walker) -> Result<()> + Send,
    ) -> Result<Vec<Parsed>> {
        let (sender, members) = sync_channel(AHEAD);
        let (done, parsed_large) = channel();
        let door = Door {
            members: sender,
            parsed_large,
        };
        let too_much = OnceLock::new();
        let parse = |job: Job| {
            let is_large = is_large(&job);
            let parsed = self.parse(job.into_member(), &too_much);
            if is_large {
                let _ = done.send(());
            }
            parsed
        };
        let mut parsed: Vec<_> = std::thread::scope(|scope| {
            let walking = scope.spawn(move || walk(&mut Walker::new(door)));
            let parsed = members
                .into_iter()
                .par_bridge()
                .flat_map_iter(parse)
                .collect();
            let walked = walking
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            walked.map(|()| parsed)
        })?;
        if let Some(file) = too_much.get() {
            bail!(
                "{file}: with this file the inputs are past the limit of {} MiB of memory; give fewer at once",
                self.limit / limits::MIB
            );
        }
        parsed.sort_by(|a: &Parsed, b| a.member.path.cmp(&b.member.path));
        Ok(parsed)
    }

    fn parse(&self, member: Member, too_much: &OnceLock<String>) -> Vec<Parsed> {
        if too_much.get().is_some() {
            return Vec::new();
        }
        let shown = member.shown.clone();
        let parsed = self.allowance.lend(|| parse::member(member, self.keep));
        self.allowance.take(parsed.iter().map(weight).sum());
        if self.allowance.is_exceeded() {
            too_much.get_or_init(|| shown);
            return Vec::new();
        }
        parsed
    }
}

fn weight(parsed: &Parsed) -> usize {
    let of_fact = |fact: &Fact| match fact {
        Fact::Object(object) => document::weight(&object.value),
        Fact::Config(config) => document::weight(&config.object),
        Fact::Ignition(value) | Fact::Pointer(value) => document::weight(value),
        Fact::Token(token) => {
            let manifests = token.manifests.iter().map(|object| &object.value);
            manifests.chain(&token.payload).map(document::weight).sum()
        }
        _ => 0,
    };
    let own = size_of::<Parsed>()
        + 2 * parsed.member.shown.len()
        + parsed.member.content.bytes().map_or(0, <[u8]>::len);
    own + parsed
        .facts
        .iter()
        .map(|fact| size_of::<Fact>() + of_fact(fact))
        .sum::<usize>()
}

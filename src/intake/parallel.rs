//! Parses members on all cores while the walk goes on, within a memory limit.

use std::sync::mpsc::{channel, sync_channel};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::facts::{FileFact, ParsedFile};
use super::parse;
use super::walk::{Job, Member, Queue, Walker};
use common::limits;
use mco::document::{self, Allowance};

/// How many members may wait for a parser.
const AHEAD: usize = 16;

/// All inputs of one run share one memory limit.
pub struct Parsers {
    /// Keep the files' own bytes, for a bundle.
    keep: bool,
    limit: usize,
    allowance: Arc<Allowance>,
}

impl Parsers {
    pub fn new(keep: bool) -> Self {
        match keep {
            true => Self::within(limits::SEALED_BYTES, keep),
            false => Self::within(limits::EVIDENCE_BYTES, keep),
        }
    }

    /// For data that was just gathered, and would be lost if it were refused.
    pub fn unbounded() -> Self {
        Self::within(usize::MAX, false)
    }

    fn within(limit: usize, keep: bool) -> Self {
        Self {
            keep,
            limit,
            allowance: Allowance::new(limit),
        }
    }

    /// Parses the members of one input. The result is sorted by path.
    pub fn run(
        &self,
        walk: impl FnOnce(&mut Walker) -> Result<()> + Send,
    ) -> Result<Vec<ParsedFile>> {
        let (jobs, queued) = sync_channel(AHEAD);
        let (done, large_done) = channel();
        let queue = Queue { jobs, large_done };
        let too_much = OnceLock::new();
        let parse = |job: Job| {
            let is_large = job.is_large();
            let parsed = self.parse(job.into_member(), &too_much);
            if is_large {
                let _ = done.send(());
            }
            parsed
        };
        let mut parsed: Vec<_> = std::thread::scope(|scope| {
            let walking = scope.spawn(move || walk(&mut Walker::new(queue)));
            let parsed = queued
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
                "{file}: with this file the inputs are past the limit of {} MiB of memory; give fewer inputs at once",
                self.limit / limits::MIB
            );
        }
        parsed.sort_by(|a: &ParsedFile, b| a.member.path.cmp(&b.member.path));
        Ok(parsed)
    }

    fn parse(&self, member: Member, too_much: &OnceLock<String>) -> Vec<ParsedFile> {
        if too_much.get().is_some() {
            return Vec::new();
        }
        let shown = member.shown.clone();
        let parsed = self.allowance.lend(|| parse::member(member, self.keep));
        self.allowance.take(parsed.iter().map(memory_size).sum());
        if self.allowance.is_exceeded() {
            too_much.get_or_init(|| shown);
            return Vec::new();
        }
        parsed
    }
}

fn memory_size(parsed: &ParsedFile) -> usize {
    let of_fact = |fact: &FileFact| match fact {
        FileFact::Object(object) => document::memory_size(&object.value),
        FileFact::Config(config) => document::memory_size(&config.object),
        FileFact::Ignition(value) | FileFact::Pointer(value) => document::memory_size(value),
        FileFact::Token(token) => {
            let manifests = token.manifests.iter().map(|object| &object.value);
            manifests
                .chain(&token.payload)
                .map(document::memory_size)
                .sum()
        }
        _ => 0,
    };
    let own = size_of::<ParsedFile>()
        + 2 * parsed.member.shown.len()
        + parsed.member.content.bytes().map_or(0, <[u8]>::len);
    own + parsed
        .facts
        .iter()
        .map(|fact| size_of::<FileFact>() + of_fact(fact))
        .sum::<usize>()
}

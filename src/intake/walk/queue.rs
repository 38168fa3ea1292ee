//! How the walk hands files to the parsers.

use std::fs::File;
use std::io;
use std::sync::mpsc::{Receiver, SyncSender};

use super::location::{Location, Member};
use crate::intake::mentions;
use common::limits;
use gather::bundle::Content;

pub enum Job {
    Read(Member),
    /// A plain log on disk. Any thread can search it while the walk goes on. A large cluster has one for each node.
    Log(Location, File),
}

impl Job {
    pub fn is_large(&self) -> bool {
        let is_large = |bytes: &[u8]| bytes.len() > limits::PARALLEL_BYTES;
        matches!(self, Self::Read(member) if member.content.bytes().is_some_and(is_large))
    }

    pub fn into_member(self) -> Member {
        match self {
            Self::Read(member) => member,
            Self::Log(location, mut file) => location.member(match mentions::excerpts(&mut file) {
                Ok(bytes) => location.file(bytes),
                Err(error) => failure(&error),
            }),
        }
    }
}

pub struct Queue {
    pub jobs: SyncSender<Job>,
    /// Gets a message each time that a large job is done.
    pub large_done: Receiver<()>,
}

impl Queue {
    /// Waits for a large job to be done, so that only one is in memory at a time.
    pub fn send(&self, job: Job) {
        let is_large = job.is_large();
        // The other ends live as long as the walk, unless a parser panicked.
        if self.jobs.send(job).is_ok() && is_large {
            let _ = self.large_done.recv();
        }
    }
}

pub fn failure(error: &io::Error) -> Content {
    Content::Failed(match error.kind() {
        io::ErrorKind::UnexpectedEof => "cut short".into(),
        _ => error.to_string(),
    })
}

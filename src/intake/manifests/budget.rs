//! The limits on all manifests of one side together. A preview holds several copies of each object.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use common::bounded::{self, ReadError};
use common::limits::MIB;
use mco::document::{self, Allowance};

pub const MOST_FILES: usize = 20_000;
pub const MOST_BYTES: usize = 32 * MIB;
const MOST_MEMORY: usize = 64 * MIB;

pub struct Budget {
    bytes_left: usize,
    memory: Arc<Allowance>,
}

pub fn too_many_bytes() -> anyhow::Error {
    anyhow!(
        "the manifests are larger than the limit of {} MiB in total; give only those that change",
        MOST_BYTES / MIB
    )
}

/// A file that a program also reads, and that is not kept. The program reports what is wrong with it.
pub fn peek(path: &Path) -> Vec<u8> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let bytes = file.and_then(|file| bounded::read(file, MOST_BYTES).ok());
    bytes.unwrap_or_default()
}

impl Budget {
    pub fn new() -> Self {
        Self {
            bytes_left: MOST_BYTES,
            memory: Allowance::new(MOST_MEMORY),
        }
    }

    /// A pipe has no size until it is read.
    pub fn read(&mut self, source: impl Read) -> Result<Vec<u8>> {
        let bytes = bounded::read(source, self.bytes_left).map_err(|error| match error {
            ReadError::TooLarge { .. } => too_many_bytes(),
            ReadError::Io(error) => error.into(),
        })?;
        self.count(&bytes)?;
        Ok(bytes)
    }

    pub fn count(&mut self, bytes: &[u8]) -> Result<()> {
        let left = self.bytes_left.checked_sub(bytes.len());
        self.bytes_left = left.ok_or_else(too_many_bytes)?;
        Ok(())
    }

    /// Runs `work`, whose parsers may use the memory that is left.
    pub fn parse<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let parsed = self.memory.lend(work);
        self.check_memory().map(|()| parsed)
    }

    pub fn keep(&self, object: &Value) -> Result<()> {
        self.memory.take(document::memory_size(object));
        self.check_memory()
    }

    fn check_memory(&self) -> Result<()> {
        ensure!(
            !self.memory.is_exceeded(),
            "the objects take more than the limit of {} MiB of memory; give only those that change",
            MOST_MEMORY / MIB
        );
        Ok(())
    }
}

//! Reads single files of an install directory.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use super::state;
use common::{bounded, limits};
use mco::document;

pub struct Folder<'a> {
    pub root: &'a Path,
    /// The errors of `document_or_warn`.
    pub warnings: Vec<String>,
}

impl<'a> Folder<'a> {
    pub fn open(root: &'a Path) -> Result<Self> {
        root.read_dir().with_context(|| reading(root))?;
        Ok(Self {
            root,
            warnings: Vec::new(),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    /// Whether it belongs to the agent-based installer.
    pub fn is_agent(&self, state: &Value) -> bool {
        self.has("agent-config.yaml") || self.has("cluster-manifests") || state::is_agent(state)
    }

    /// The file's first document, if the file exists.
    pub fn document(&self, name: &str) -> Result<Option<Value>> {
        let path = self.root.join(name);
        if !path.is_file() {
            return Ok(None);
        }
        let first = document::first(&document::decode(&read_file(&path, limits::FILE_BYTES)?));
        first.map(Some).with_context(|| reading(&path))
    }

    /// Like `document`, but null if the file is missing or cannot be read.
    pub fn document_or_warn(&mut self, name: &str) -> Value {
        let document = self.document(name).unwrap_or_else(|error| {
            self.warnings.push(format!("{error:#}"));
            None
        });
        document.unwrap_or_default()
    }

    /// The documents of the files in `subfolder` whose names match, sorted by name.
    pub fn matching(&mut self, subfolder: &str, pattern: &regex::Regex) -> Vec<Value> {
        let entries = self.root.join(subfolder).read_dir().into_iter().flatten();
        entries
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
            .filter(|name| pattern.is_match(name))
            .sorted()
            .map(|name| self.document_or_warn(&format!("{subfolder}{name}")))
            .collect()
    }
}

pub fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let read = || {
        let file = std::fs::File::open(path)?;
        bounded::read_sized(&file, Some(file.metadata()?.len()), limit)
    };
    read().with_context(|| reading(path))
}

/// The context of an error.
pub fn reading(path: &Path) -> String {
    format!("reading {}", path.display())
}

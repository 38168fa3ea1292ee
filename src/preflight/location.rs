//! Where an object is in the install directory.

use mco::draft::{Draft, draft, quote};

/// A document of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// Inside the install directory, or "" for what the operator brings itself.
    pub path: String,
    /// From 0.
    pub document: usize,
}

impl Location {
    pub fn file(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            document: 0,
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.path.is_empty()
    }

    /// "openshift/a.yaml", "openshift/a.yaml, document 2".
    pub fn label(&self) -> Draft {
        match self.document {
            _ if self.is_built_in() => "the operator's built-in objects".into(),
            0 => quote(&self.path),
            later => draft!("{}, document {}", quote(&self.path), later + 1),
        }
    }
}

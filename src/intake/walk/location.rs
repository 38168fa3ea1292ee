//! Where a file is in an input.

use crate::intake::layouts::{self, LayoutClaim};
use gather::bundle::{self, Content};

pub struct Member {
    /// The path by which it is recognised. An archive counts as a folder.
    pub path: String,
    /// The path as the user would write it.
    pub shown: String,
    pub claim: LayoutClaim,
    /// The user named this file itself, so any problem with it is reported.
    pub named: bool,
    pub content: Content,
}

/// A file before it is opened.
#[derive(Clone, Default)]
pub struct Location {
    pub path: String,
    pub shown: String,
    pub mode: Option<u32>,
    pub size: Option<u64>,
    pub named: bool,
    pub depth: usize,
}

impl Location {
    pub fn child(&self, name: &str, mode: Option<u32>, size: Option<u64>) -> Self {
        let name = bundle::confined(name);
        let (path, shown) = (
            format!("{}/{name}", self.path),
            format!("{}/{name}", self.shown.trim_end_matches('/')),
        );
        Self {
            path,
            shown,
            mode: mode.map(|mode| mode & 0o7777),
            size,
            named: false,
            depth: self.depth,
        }
    }

    pub fn claim(&self) -> LayoutClaim {
        layouts::claim(&self.path, self.named)
    }

    pub fn file(&self, bytes: Vec<u8>) -> Content {
        let mode = self.mode;
        Content::File { bytes, mode }
    }

    pub fn member(&self, content: Content) -> Member {
        Member {
            path: self.path.clone(),
            shown: self.shown.clone(),
            claim: self.claim(),
            named: self.named,
            content,
        }
    }
}

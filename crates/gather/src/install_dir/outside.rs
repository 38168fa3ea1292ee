//! The files of an install directory outside its two folders of manifests.

use std::path::Path;

use regex::regex;
use walkdir::{DirEntry, WalkDir};

use super::folder::read_file;
use super::{FOLDERS, File, is_git};
use common::limits;

/// The directory may be someone's home, and the installer reads none of these files, so the search is short.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 10_000;
const MAX_BUTANE_BYTES: usize = 2 * limits::MIB;

#[derive(Default)]
pub struct Outside {
    /// The directory's own entries. A folder's name ends in `/`.
    pub names: Vec<String>,
    /// The Butane configs at any depth, which someone may have meant to translate into a manifest.
    pub butane: Vec<File>,
}

impl Outside {
    pub fn of(root: &Path) -> Self {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !(entry.depth() == 1 && FOLDERS.contains(&&*name) || is_git(entry))
        };
        let walk = WalkDir::new(root).min_depth(1).max_depth(MAX_DEPTH);
        let entries = walk.sort_by_file_name().into_iter().filter_entry(is_wanted);
        let mut outside = Self::default();
        let mut bytes_left = limits::FILE_BYTES;
        for entry in entries.flatten().take(MAX_ENTRIES) {
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let path = path.to_string_lossy().into_owned();
            if let Some(bytes) = butane(entry.path()).filter(|bytes| bytes.len() <= bytes_left) {
                bytes_left -= bytes.len();
                outside.butane.push(File { path, bytes });
            } else if entry.depth() == 1 {
                let slash = if entry.path().is_dir() { "/" } else { "" };
                outside.names.push(path + slash);
            }
        }
        outside
    }
}

fn butane(path: &Path) -> Option<Vec<u8>> {
    let ending = path.extension()?.to_ascii_lowercase();
    let has_butane_ending = ending == "bu" || ending == "butane";
    if !(has_butane_ending || ending == "yaml" || ending == "yml") || !path.is_file() {
        return None;
    }
    let bytes = read_file(path, MAX_BUTANE_BYTES).ok()?;
    let variant = regex!(r#"(?m)^variant: *["']?(openshift|rhcos)"#);
    (has_butane_ending || variant.is_match(&mco::document::decode(&bytes))).then_some(bytes)
}

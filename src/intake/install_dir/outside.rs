//! What lies in an install directory beside its two folders of manifests.

use std::path::Path;

use regex::regex;
use walkdir::{DirEntry, WalkDir};

use super::{FOLDERS, File, is_git};
use common::limits;

/// The directory may be someone's home, and the installer reads none of this, so the look is a short one.
const MOST_DEPTH: usize = 4;
const MOST_ENTRIES: usize = 10_000;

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
        let walk = WalkDir::new(root).min_depth(1).max_depth(MOST_DEPTH);
        let entries = walk.sort_by_file_name().into_iter().filter_entry(is_wanted);
        let mut outside = Self::default();
        let mut room = limits::FILE_BYTES;
        for entry in entries.flatten().take(MOST_ENTRIES) {
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let path = path.to_string_lossy().into_owned();
            if let Some(bytes) = butane(entry.path()).filter(|bytes| bytes.len() <= room) {
                room -= bytes.len();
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
    let is_named_so = ending == "bu" || ending == "butane";
    let is_small = |it: std::fs::Metadata| it.is_file() && it.len() <= 2 * limits::MIB as u64;
    if !(is_named_so || ending == "yaml" || ending == "yml") || !path.metadata().is_ok_and(is_small)
    {
        return None;
    }
    let bytes = std::fs::read(path).ok()?;
    let variant = regex!(r#"(?m)^variant: *["']?(openshift|rhcos)"#);
    (is_named_so || variant.is_match(&mco::document::decode(&bytes))).then_some(bytes)
}

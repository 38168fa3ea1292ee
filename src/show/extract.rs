//! A config's files, written into a folder.
//!
//! Nothing can be written outside it: it starts empty, `..` is refused, and no link is ever made in it.

use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use gather::bundle;
use mco::disk;
use mco::entries::{Entries, Id};
use mco::view::{Body, EntryView};

#[derive(Default)]
pub struct Extracted {
    pub files: usize,
    /// Entries that cannot be a file in the folder, each with the reason.
    pub skipped: Vec<String>,
}

enum Action {
    /// It puts no file on a node.
    Nothing,
    Skip(String),
    Directory(String),
    File(String, Vec<u8>),
}

/// Stops at the first write that fails, and leaves no part of that file.
pub fn extract(entries: &Entries, folder: &Path) -> Result<Extracted> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    ensure!(
        fs::read_dir(folder)?.next().is_none(),
        "the folder is not empty"
    );
    let mut extracted = Extracted::default();
    // Directories come after files, so that a read-only one is filled first.
    let (directories, others): (Vec<_>, Vec<_>) =
        entries.ids().partition(|id| matches!(id, Id::Directory(_)));
    for id in others.into_iter().chain(directories.into_iter().rev()) {
        let view = EntryView::of(id, entries.get(id));
        // The config is not trusted, so set-user-ID bits are dropped.
        let mode = Permissions::from_mode(view.mode().unwrap_or(0o644) & 0o777);
        let written = match action_for(id, view) {
            Action::Nothing => continue,
            Action::Skip(reason) => {
                extracted.skipped.push(format!("{id}: {reason}"));
                continue;
            }
            Action::Directory(path) => write_directory(&folder.join(path), mode),
            Action::File(path, bytes) => {
                extracted.files += 1;
                write_file(&folder.join(path), &bytes, mode)
            }
        };
        written.with_context(|| format!("writing {id}"))?;
    }
    Ok(extracted)
}

fn action_for(id: &Id, view: EntryView) -> Action {
    let path = match id {
        Id::Link(_) => {
            let target = view.attributes.get("target").map_or("", String::as_str);
            return Action::Skip(format!("it is a link, to {target}"));
        }
        Id::Unit(_) if view.bytes().is_some_and(<[u8]>::is_empty) => return Action::Nothing,
        Id::Directory(path) => Some(path.clone()),
        _ => disk::path_of(id),
    };
    let Some(path) = path else {
        return Action::Nothing;
    };
    let inside = bundle::confined(&path);
    if inside.is_empty() || path.split('/').any(|part| part == "..") {
        return Action::Skip("its path leads out of the folder".into());
    }
    match (id, view.body) {
        (Id::Directory(_), _) => Action::Directory(inside),
        (_, Body::Unknown(reason)) => Action::Skip(reason),
        (_, Body::Bytes(bytes)) => Action::File(inside, bytes),
    }
}

fn write_directory(target: &Path, mode: Permissions) -> std::io::Result<()> {
    fs::create_dir_all(target)?;
    fs::set_permissions(target, mode)
}

fn write_file(target: &Path, bytes: &[u8], mode: Permissions) -> std::io::Result<()> {
    if let Some(parent) = target.parent() {
        fs::create_dir_all(parent)?;
    }
    // A unit replaces a file at its path, as it does on a node.
    if target.is_file() {
        fs::remove_file(target)?;
    }
    let mut file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(target)?;
    // Some file systems report a full disk only when they sync.
    if let Err(error) = file.write_all(bytes).and_then(|()| file.sync_data()) {
        // Report the write error, not an error from the cleanup.
        let _ = fs::remove_file(target);
        return Err(error);
    }
    file.set_permissions(mode)
}

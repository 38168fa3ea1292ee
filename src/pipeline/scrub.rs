//! `redact --in-place`: every file of a folder, for a collector's output that has to be shared whole.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::intake::{self, Packing};
use crate::mco::data_url;
use crate::redact::Redactor;

const REMOVED: &[u8] =
    b"REDACTED: bootdrift could not search this file for secrets, and emptied it.\n";

/// Gives how many files were changed. Links are left alone, so nothing outside `folder` is touched.
pub fn scrub(folder: &Path) -> Result<usize> {
    let mut files: Vec<PathBuf> = Vec::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry.with_context(|| format!("reading {}", folder.display()))?;
        files.extend(entry.file_type().is_file().then(|| entry.path().to_owned()));
    }
    // What cannot be read now fails below.
    let redactor =
        Redactor::trained(|redactor| files.iter().for_each(|path| drop(redacted(redactor, path))))?;
    let mut changed = 0;
    for path in &files {
        let rewrite = || {
            let Some(bytes) = redacted(&redactor, path)? else {
                return Ok(0);
            };
            // The file may be read-only, or have another name elsewhere.
            let permissions = path.metadata()?.permissions();
            super::new_file::NewFile::create(path, true)?
                .finish(|out| Ok(out.write_all(&bytes)?))?;
            fs::set_permissions(path, permissions)?;
            anyhow::Ok(1)
        };
        changed += rewrite().with_context(|| format!("redacting {}", path.display()))?;
    }
    Ok(changed)
}

/// The file's new contents, if it needs any.
fn redacted(redactor: &Redactor, path: &Path) -> Result<Option<Vec<u8>>> {
    let Some((clear, packing)) = intake::read_searchable(fs::File::open(path)?)? else {
        return Ok(Some(REMOVED.into()));
    };
    let name = path.to_string_lossy();
    let redacted = Some(redactor.file(name.trim_end_matches(".gz"), &clear))
        .filter(|redacted| *redacted != clear);
    Ok(redacted.map(|bytes| {
        if packing == Packing::Gzip {
            data_url::deflate(&bytes)
        } else {
            bytes
        }
    }))
}

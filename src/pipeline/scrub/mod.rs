//! `redact --in-place`: every file of a collector's output that has to be shared whole.

mod layers;

use std::fs::{self, File, FileTimes, Metadata};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::limits;
use crate::redact::{Redactor, Secrecy};
pub use layers::is_plain;
use layers::{Copier, Outcome};

#[derive(Default)]
pub struct Scrubbed {
    pub changed: usize,
    /// Files that were cut short, of which all that could be read is kept.
    pub cut_short: Vec<PathBuf>,
    /// Why each of the files that are left as they were could not be finished.
    pub failures: Vec<String>,
}

struct Target {
    path: PathBuf,
    /// From the input on, so that the input's own place does not count.
    name: String,
    /// As it was before anything read it.
    metadata: Metadata,
}

/// Redacts files and folders under one key. Links inside a folder are left alone, so nothing outside it is touched.
pub fn scrub(inputs: &[PathBuf], secrecy: Secrecy) -> Result<Scrubbed> {
    let mut scrubbed = Scrubbed::default();
    let mut targets = Vec::new();
    for input in inputs {
        targets.extend(list(input, &mut scrubbed.failures)?);
    }
    let (folders, files): (Vec<_>, Vec<_>) = targets
        .into_iter()
        .partition(|target| target.metadata.is_dir());
    let mut surveyed = Vec::new();
    let redactor = Redactor::surveying(secrecy, |redactor| {
        surveyed = each(&files, |_, file| {
            file.read(redactor, None)
                .is_ok_and(|outcome| outcome.changed)
        });
    })?;
    let results = each(&files, |index, file| {
        file.rewrite(&redactor, surveyed[index])
    });
    for (file, result) in files.iter().zip(results) {
        match result {
            Ok(outcome) => {
                scrubbed.changed += usize::from(outcome.changed);
                scrubbed
                    .cut_short
                    .extend(outcome.cut_short.then(|| file.path.clone()));
            }
            Err(error) => scrubbed
                .failures
                .push(format!("{}: {error:#}", file.path.display())),
        }
    }
    for folder in folders {
        // Only a folder's owner may set its times, and nothing is lost without them.
        let _ = File::open(&folder.path).and_then(|opened| opened.set_times(folder.times()?));
    }
    Ok(scrubbed)
}

/// A gathered file that is compressed or an archive, without its secrets. Nothing if it has none.
pub fn packed(
    redactor: &Redactor,
    name: &str,
    mut bytes: &[u8],
) -> std::io::Result<Option<Vec<u8>>> {
    let (scratch, mut copy) = (std::env::temp_dir(), Vec::new());
    let out = (!redactor.is_surveying()).then_some(&mut copy as &mut dyn Write);
    let changed = Copier::new(redactor, &scratch).copy(name, &mut bytes, out, 0)?;
    Ok(changed.then_some(copy))
}

fn list(input: &Path, failures: &mut Vec<String>) -> Result<Vec<Target>> {
    let reading = || format!("reading {}", input.display());
    let root = if input.is_symlink() {
        input.canonicalize().with_context(reading)?
    } else {
        input.to_owned()
    };
    let kind = root.metadata().with_context(reading)?.file_type();
    ensure!(
        kind.is_dir() || kind.is_file(),
        "{} is neither a file nor a folder",
        input.display()
    );
    let base = if kind.is_dir() {
        Some(root.as_path())
    } else {
        root.parent()
    };
    let mut targets = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let found = entry.map_err(anyhow::Error::from).and_then(|entry| {
            let metadata = entry.path().symlink_metadata();
            Ok((
                metadata.with_context(|| entry.path().display().to_string())?,
                entry.into_path(),
            ))
        });
        match found {
            Ok((metadata, path)) if metadata.is_file() || metadata.is_dir() => {
                let name = base
                    .and_then(|base| path.strip_prefix(base).ok())
                    .unwrap_or(&path);
                targets.push(Target {
                    name: format!("/{}", name.display()),
                    path,
                    metadata,
                });
            }
            Ok(_) => {}
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    Ok(targets)
}

/// Small plain files on all cores, and the others one by one, so that memory stays bounded.
fn each<T: Send>(files: &[Target], work: impl Fn(usize, &Target) -> T + Sync) -> Vec<T> {
    let small = |(index, file): (usize, &Target)| file.is_small().then(|| work(index, file));
    let done: Vec<_> = files.par_iter().enumerate().map(small).collect();
    let rest =
        |(index, result): (usize, Option<T>)| result.unwrap_or_else(|| work(index, &files[index]));
    done.into_iter().enumerate().map(rest).collect()
}

impl Target {
    fn is_small(&self) -> bool {
        self.metadata.len() <= limits::PARALLEL_BYTES as u64
            && File::open(&self.path).is_ok_and(layers::is_plain)
    }

    fn folder(&self) -> &Path {
        let parent = self
            .path
            .parent()
            .filter(|parent| !parent.as_os_str().is_empty());
        parent.unwrap_or(Path::new("."))
    }

    fn times(&self) -> std::io::Result<FileTimes> {
        Ok(FileTimes::new()
            .set_accessed(self.metadata.accessed()?)
            .set_modified(self.metadata.modified()?))
    }

    fn read(&self, redactor: &Redactor, out: Option<&mut dyn Write>) -> Result<Outcome> {
        let copier = Copier::new(redactor, self.folder());
        let changed = copier.copy(&self.name, &mut File::open(&self.path)?, out, 0)?;
        Ok(copier.outcome(changed))
    }

    /// The file is replaced only by a complete copy, and only if it holds a secret.
    fn rewrite(&self, redactor: &Redactor, has_secret: bool) -> Result<Outcome> {
        if !has_secret {
            let outcome = self.read(redactor, None)?;
            if !outcome.changed {
                return Ok(outcome);
            }
        }
        let copy = tempfile::Builder::new()
            .prefix(".bootdrift-")
            .tempfile_in(self.folder())
            .context("creating its redacted copy")?;
        let mut out = BufWriter::new(copy.as_file());
        let outcome = self.read(redactor, Some(&mut out))?;
        out.flush().context("writing its redacted copy")?;
        drop(out);
        if outcome.changed {
            self.give_attributes(copy.as_file())?;
            fs::rename(copy.path(), &self.path).context("replacing it")?;
        }
        Ok(outcome)
    }

    fn give_attributes(&self, copy: &File) -> Result<()> {
        let (owner, now) = ((self.metadata.uid(), self.metadata.gid()), copy.metadata()?);
        if (now.uid(), now.gid()) != owner {
            fchown(copy, Some(owner.0), Some(owner.1)).context("keeping its owner")?;
        }
        copy.set_permissions(self.metadata.permissions())
            .context("keeping its mode")?;
        copy.set_times(self.times()?).context("keeping its times")?;
        copy.sync_all().context("writing its redacted copy")
    }
}

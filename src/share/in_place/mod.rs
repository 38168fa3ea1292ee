//! `redact --in-place`: redacts every file of a folder or an archive that must be shared complete.

mod input_file;
mod layers;
mod writers;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::redact::{Purpose, Redactor, Secrecy};
use gather::Stop;
pub use input_file::Writer;
use input_file::{InputFile, Rewritten};
use layers::Copier;
pub use layers::is_plain;

/// Only a signal stops the work.
const NO_TIME_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);

#[derive(Default)]
pub struct Scrubbed {
    pub changed: usize,
    /// Truncated files. All that could be read of them is kept.
    pub cut_short: Vec<PathBuf>,
    /// Files that another program is writing.
    pub in_use: Vec<(PathBuf, Writer)>,
    /// Files and members of archives that are not text, and so may still hold secrets.
    pub unread: Vec<String>,
    /// For each file that could not be redacted and is unchanged: why.
    pub failures: Vec<String>,
    /// Why the work ended early, and how many files were not finished.
    pub stopped: Option<(&'static str, usize)>,
}

impl Scrubbed {
    fn add(&mut self, path: &Path, Rewritten { report, writer }: Rewritten) {
        self.changed += usize::from(report.changed);
        self.cut_short
            .extend(report.cut_short.then(|| path.to_owned()));
        self.in_use
            .extend(writer.map(|writer| (path.to_owned(), writer)));
        for members in report.unread {
            let file = [path.display().to_string()];
            self.unread.push(file.iter().chain(&members).join(": "));
        }
    }
}

/// Redacts files and folders under one key. Links inside a folder are left alone, so nothing outside it is touched.
pub fn scrub(inputs: &[PathBuf], secrecy: Secrecy) -> Result<Scrubbed> {
    let stop = Stop::after(NO_TIME_LIMIT).or_on(&[SIGINT, SIGTERM, SIGHUP])?;
    let mut scrubbed = Scrubbed::default();
    let mut files = Vec::new();
    for input in inputs {
        files.extend(list(input, &stop, &mut scrubbed.failures)?);
    }
    let (folders, files): (Vec<_>, Vec<_>) = files
        .into_iter()
        // Inputs may overlap, and a file that was just replaced would seem to be in use.
        .unique_by(|file| file.path.canonicalize().unwrap_or(file.path.clone()))
        .partition(|file| file.metadata.is_dir());
    let mut surveyed = Vec::new();
    let redactor = Redactor::surveying(secrecy, |redactor| {
        surveyed = each(&files, |_, file| {
            file.survey(redactor).is_ok_and(|report| report.changed)
        });
    })?;
    let results = each(&files, |index, file| {
        let result = file.rewrite(&redactor, surveyed[index]);
        result.map_err(|error| (error, stop.reason()))
    });
    for (file, result) in files.iter().zip(results) {
        match result {
            Ok(rewritten) => scrubbed.add(&file.path, rewritten),
            Err((_, Some(reason))) => scrubbed.stopped.get_or_insert((reason, 0)).1 += 1,
            Err((error, None)) => scrubbed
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

/// A gathered file that is compressed or an archive, without its secrets. None if it has none.
pub fn packed(
    redactor: &Redactor,
    name: &str,
    mut bytes: &[u8],
) -> std::io::Result<Option<Vec<u8>>> {
    let (scratch, mut copy) = (std::env::temp_dir(), Vec::new());
    let out = (!redactor.is_surveying()).then_some(&mut copy as &mut dyn Write);
    let changed =
        Copier::new(redactor, &scratch, Purpose::Bundle).copy(name, &mut bytes, out, 0)?;
    Ok(changed.then_some(copy))
}

fn list(input: &Path, stop: &Stop, failures: &mut Vec<String>) -> Result<Vec<InputFile>> {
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
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        if let Some(reason) = stop.reason() {
            bail!("{reason}; nothing was redacted");
        }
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
                files.push(InputFile {
                    name: format!("/{}", name.display()),
                    path,
                    metadata,
                    stop: stop.clone(),
                });
            }
            Ok(_) => {}
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    Ok(files)
}

/// Small plain files on all cores, and the others one by one, so that memory stays bounded.
fn each<T: Send>(files: &[InputFile], work: impl Fn(usize, &InputFile) -> T + Sync) -> Vec<T> {
    let small = |(index, file): (usize, &InputFile)| file.is_small().then(|| work(index, file));
    let done: Vec<_> = files.par_iter().enumerate().map(small).collect();
    let rest =
        |(index, result): (usize, Option<T>)| result.unwrap_or_else(|| work(index, &files[index]));
    done.into_iter().enumerate().map(rest).collect()
}

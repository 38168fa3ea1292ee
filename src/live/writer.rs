//! Writes the bundle as soon as there is something to save, and replaces it when there is more.
//! If its path cannot be written, another is used, because what was gathered may be gone from the hosts by now.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use signal_hook::consts::SIGXFSZ;

use super::Warn;
use crate::diagnose;
use crate::evidence::{Config, Evidence, Origin};
use crate::intake;
use crate::new_file::NewFile;
use crate::recovery;
use crate::redact::{Redacted, Secrecy};
use crate::share;
use gather::Stop;
use gather::bundle::Bundle;

pub struct Destination {
    /// By default the file is named after the time.
    pub path: Option<PathBuf>,
    /// Whether a file that is there already may be replaced.
    pub force: bool,
    /// Applies to the file. What is printed is redacted even if the file is not.
    pub secrecy: Secrecy,
}

pub struct BundleWriter {
    /// Where the user wants it.
    path: PathBuf,
    force: bool,
    /// For the first write.
    reserved: Option<NewFile>,
    secrecy: Secrecy,
    /// Its name in a fallback folder.
    fallback_name: String,
    /// Where it was last written.
    written: Option<PathBuf>,
}

/// A redacted bundle and its evidence.
pub struct RedactedBundle {
    pub bundle: Bundle,
    pub evidence: Redacted,
    /// Where it was written, if it was.
    pub path: Option<PathBuf>,
}

/// The folders to try if the path of a bundle cannot be written, in order.
pub fn fallback_folders() -> Vec<PathBuf> {
    let folders = [
        std::env::current_dir().ok(),
        std::env::home_dir(),
        Some(std::env::temp_dir()),
        Some("/var/tmp".into()),
    ];
    let folders = folders.into_iter().flatten();
    folders.filter(|folder| folder.is_dir()).unique().collect()
}

impl BundleWriter {
    /// Fails now, before any work is done, if the file could not be written later.
    pub fn reserve(destination: Destination) -> Result<Self> {
        // A limit on file sizes must fail the write, and not end the process.
        signal_hook::flag::register(SIGXFSZ, Arc::default()).context("listening for signals")?;
        let by_time = Bundle::empty().name();
        let path = destination
            .path
            .unwrap_or_else(|| format!("{by_time}.tar.gz").into());
        Ok(Self {
            reserved: Some(NewFile::create(&path, destination.force)?),
            path,
            force: destination.force,
            secrecy: destination.secrecy,
            fallback_name: format!("{by_time}-{}.tar.gz", std::process::id()),
            written: None,
        })
    }

    /// Redacts a copy of `clear`, and writes nothing.
    pub fn redact_only(&self, clear: &Bundle) -> Result<RedactedBundle> {
        self.redact_with(clear, read(clear, &self.path)?)
    }

    fn redact_with(&self, clear: &Bundle, evidence: Evidence) -> Result<RedactedBundle> {
        let secrecy = match self.secrecy {
            Secrecy::Waived => Secrecy::Usual,
            other => other,
        };
        let mut bundle = clear.clone();
        let evidence = share::redact_bundle(&mut bundle, evidence, secrecy)?;
        Ok(RedactedBundle {
            bundle,
            evidence,
            path: None,
        })
    }

    /// Redacts a copy of `clear` and writes it, without searching for lost configs. If every write fails, it has no path.
    pub fn save(&mut self, clear: &Bundle, warn: Warn) -> Result<RedactedBundle> {
        self.save_with(clear, &|_| (), warn)
    }

    fn save_with(
        &mut self,
        clear: &Bundle,
        enrich: &dyn Fn(&mut Evidence),
        warn: Warn,
    ) -> Result<RedactedBundle> {
        for candidate in self.candidate_paths() {
            let file = match self.open(&candidate) {
                Ok(file) => file,
                Err(error) => {
                    warn(&format!("{error:#}"));
                    continue;
                }
            };
            // The report's commands name the file, so each path needs its own evidence.
            let mut evidence = read(clear, &candidate)?;
            enrich(&mut evidence);
            let mut redacted = self.redact_with(clear, evidence)?;
            let bundle = match self.secrecy {
                Secrecy::Waived => clear,
                _ => &redacted.bundle,
            };
            match file.finish(|out| bundle.write(out)) {
                Ok(path) => {
                    self.note_written(&path, warn);
                    redacted.path = Some(path);
                    return Ok(redacted);
                }
                Err(error) => warn(&format!("{error:#}")),
            }
        }
        self.redact_only(clear)
    }

    /// The user's path, and then paths that may be on another disk.
    fn candidate_paths(&self) -> Vec<PathBuf> {
        let folders = fallback_folders().into_iter();
        let fallbacks = folders.map(|folder| folder.join(&self.fallback_name));
        std::iter::once(self.path.clone())
            .chain(fallbacks)
            .collect()
    }

    fn open(&mut self, candidate: &Path) -> Result<NewFile> {
        let is_ours =
            self.written.as_deref() == Some(candidate) || (candidate == self.path && self.force);
        match self.reserved.take() {
            Some(file) => Ok(file),
            None => NewFile::create(candidate, is_ours),
        }
    }

    fn note_written(&mut self, path: &Path, warn: Warn) {
        if path == self.path {
            // The file is our own from here on.
            self.force = true;
        } else {
            let (path, wanted) = (path.display(), self.path.display());
            let stale = if self.path.is_file() {
                ". The file at that path is not this bundle"
            } else {
                ""
            };
            warn(&format!(
                "the bundle is in {path}, because it could not be written to {wanted}{stale}"
            ));
        }
        let before = self.written.replace(path.to_owned());
        if let Some(fallback) = before.filter(|before| before != path && *before != self.path) {
            // It is an older copy, and does no harm if it stays.
            let _ = std::fs::remove_file(fallback);
        }
    }

    /// Where the bundle was last written, if it is still there.
    pub fn last_written(&self) -> Option<&Path> {
        self.written.as_deref().filter(|path| path.is_file())
    }

    /// Searches for lost configs, which needs clear bytes and may take long, and writes the bundle again with the
    /// result. Whatever happens, the file that was `written` is not lost.
    pub fn add_recovered_configs(
        &mut self,
        clear: &Bundle,
        written: RedactedBundle,
        stop: &Stop,
        warn: Warn,
    ) -> Result<RedactedBundle> {
        let evidence = &written.evidence;
        let is_lost = |name: &String| !evidence.has_as_rendered(name);
        let Some(path) = written
            .path
            .clone()
            .filter(|_| !stop.is_due() && diagnose::needed_configs(evidence).iter().any(is_lost))
        else {
            return Ok(written);
        };
        // The evidence of a large cluster fits in memory only once.
        drop(written);
        match self.search(clear, &path, stop, warn) {
            Ok(redacted) => Ok(redacted),
            Err(error) => {
                warn(&format!(
                    "{error:#}; the bundle does not include the search for lost configs"
                ));
                let redacted = self.redact_with(clear, read(clear, &path)?)?;
                Ok(RedactedBundle {
                    path: Some(path),
                    ..redacted
                })
            }
        }
    }

    fn search(
        &mut self,
        clear: &Bundle,
        path: &Path,
        stop: &Stop,
        warn: Warn,
    ) -> Result<RedactedBundle> {
        let mut evidence = read(clear, path)?;
        recovery::for_lost_configs(&mut evidence, &|| stop.is_due())?;
        let is_found = |config: &Config| config.origin == Origin::Recovered;
        let found = evidence
            .configs
            .extract_if(.., |config| is_found(config))
            .collect_vec();
        let searches = std::mem::take(&mut evidence.searches);
        drop(evidence);
        let add_results = |evidence: &mut Evidence| {
            evidence.configs.extend_from_slice(&found);
            evidence.searches.clone_from(&searches);
        };
        let redacted = self.save_with(clear, &add_results, warn)?;
        if redacted.path.is_none() {
            bail!("the bundle could not be written again");
        }
        Ok(redacted)
    }
}

/// Commands in a report name their input, and that is the file.
fn read(clear: &Bundle, path: &Path) -> Result<Evidence> {
    let mut evidence = intake::read_bundle(clear)?;
    for input in &mut evidence.inputs {
        input.path = path.display().to_string();
    }
    Ok(evidence)
}

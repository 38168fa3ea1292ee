//! The bundle's file. It is written as soon as there is something to keep, and replaced whole when there is more.
//! If its place takes no file, another does: what was gathered may be gone from the hosts by now.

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
    /// Of the file. What is printed is redacted even where the file is not.
    pub secrecy: Secrecy,
}

pub struct Keeper {
    /// Where the user wants it.
    path: PathBuf,
    force: bool,
    /// For the first writing.
    reserved: Option<NewFile>,
    secrecy: Secrecy,
    /// Its name in any other place.
    spare_name: String,
    /// Where it was last written.
    written: Option<PathBuf>,
}

/// A redacted bundle and its evidence.
pub struct Sealed {
    pub bundle: Bundle,
    pub evidence: Redacted,
    /// Where it was written, if it was.
    pub path: Option<PathBuf>,
}

/// Where a bundle goes if its own place does not take it, in order.
pub fn spare_folders() -> Vec<PathBuf> {
    let folders = [
        std::env::current_dir().ok(),
        std::env::home_dir(),
        Some(std::env::temp_dir()),
        Some("/var/tmp".into()),
    ];
    let folders = folders.into_iter().flatten();
    folders.filter(|folder| folder.is_dir()).unique().collect()
}

impl Keeper {
    /// Fails now, before any work is done, if the file could not be written later.
    pub fn reserve(destination: Destination) -> Result<Self> {
        // A limit on the size of files is to fail the write, and not end the process.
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
            spare_name: format!("{by_time}-{}.tar.gz", std::process::id()),
            written: None,
        })
    }

    /// Redacts a copy of `clear`, and writes nothing.
    pub fn seal(&self, clear: &Bundle) -> Result<Sealed> {
        self.seal_with(clear, read(clear, &self.path)?)
    }

    fn seal_with(&self, clear: &Bundle, evidence: Evidence) -> Result<Sealed> {
        let secrecy = match self.secrecy {
            Secrecy::Waived => Secrecy::Usual,
            other => other,
        };
        let mut bundle = clear.clone();
        let evidence = share::redact_bundle(&mut bundle, evidence, secrecy)?;
        Ok(Sealed {
            bundle,
            evidence,
            path: None,
        })
    }

    /// Redacts a copy of `clear` and writes it, without searching for lost configs. It has no path if no place took it.
    pub fn save(&mut self, clear: &Bundle, warn: Warn) -> Result<Sealed> {
        self.save_with(clear, &|_| (), warn)
    }

    fn save_with(
        &mut self,
        clear: &Bundle,
        enrich: &dyn Fn(&mut Evidence),
        warn: Warn,
    ) -> Result<Sealed> {
        for place in self.places() {
            let file = match self.open(&place) {
                Ok(file) => file,
                Err(error) => {
                    warn(&format!("{error:#}"));
                    continue;
                }
            };
            // The report's commands name the file, so each place needs evidence of its own.
            let mut evidence = read(clear, &place)?;
            enrich(&mut evidence);
            let mut sealed = self.seal_with(clear, evidence)?;
            let bundle = match self.secrecy {
                Secrecy::Waived => clear,
                _ => &sealed.bundle,
            };
            match file.finish(|out| bundle.write(out)) {
                Ok(path) => {
                    self.note_written(&path, warn);
                    sealed.path = Some(path);
                    return Ok(sealed);
                }
                Err(error) => warn(&format!("{error:#}")),
            }
        }
        self.seal(clear)
    }

    /// The user's, and then those that may be on another disk.
    fn places(&self) -> Vec<PathBuf> {
        let folders = spare_folders().into_iter();
        let spares = folders.map(|folder| folder.join(&self.spare_name));
        std::iter::once(self.path.clone()).chain(spares).collect()
    }

    fn open(&mut self, place: &Path) -> Result<NewFile> {
        let is_ours = self.written.as_deref() == Some(place) || (place == self.path && self.force);
        match self.reserved.take() {
            Some(file) => Ok(file),
            None => NewFile::create(place, is_ours),
        }
    }

    fn note_written(&mut self, path: &Path, warn: Warn) {
        if path == self.path {
            // The file is our own from here on.
            self.force = true;
        } else {
            let (path, wanted) = (path.display(), self.path.display());
            let stale = if self.path.is_file() {
                ". The file that is there is not this bundle"
            } else {
                ""
            };
            warn(&format!(
                "the bundle is in {path}, because it could not be written to {wanted}{stale}"
            ));
        }
        let before = self.written.replace(path.to_owned());
        if let Some(spare) = before.filter(|before| before != path && *before != self.path) {
            // It is an older copy, and does no harm if it stays.
            let _ = std::fs::remove_file(spare);
        }
    }

    /// Where the bundle was last written, if it is still there.
    pub fn last_written(&self) -> Option<&Path> {
        self.written.as_deref().filter(|path| path.is_file())
    }

    /// Searches for lost configs, which needs clear bytes and may take long, and writes the bundle again with the
    /// result. Whatever happens, the file that was `written` is not lost.
    pub fn improve(
        &mut self,
        clear: &Bundle,
        written: Sealed,
        stop: &Stop,
        warn: Warn,
    ) -> Result<Sealed> {
        let evidence = &written.evidence;
        let is_lost = |name: &String| !evidence.has_as_rendered(name);
        let Some(path) = written
            .path
            .clone()
            .filter(|_| !stop.is_due() && diagnose::lacking(evidence).iter().any(is_lost))
        else {
            return Ok(written);
        };
        // There is room for the evidence of a large cluster only once.
        drop(written);
        match self.search(clear, &path, stop, warn) {
            Ok(sealed) => Ok(sealed),
            Err(error) => {
                warn(&format!(
                    "{error:#}; the bundle lacks the search for lost configs"
                ));
                let sealed = self.seal_with(clear, read(clear, &path)?)?;
                Ok(Sealed {
                    path: Some(path),
                    ..sealed
                })
            }
        }
    }

    fn search(&mut self, clear: &Bundle, path: &Path, stop: &Stop, warn: Warn) -> Result<Sealed> {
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
        let sealed = self.save_with(clear, &add_results, warn)?;
        if sealed.path.is_none() {
            bail!("no place took the bundle again");
        }
        Ok(sealed)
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

//! The bundle's file. It is written as soon as there is something to keep, and replaced whole when there is more.

use std::path::PathBuf;

use anyhow::Result;

use super::Warn;
use crate::bundle::Bundle;
use crate::evidence::Evidence;
use crate::gather::Stop;
use crate::pipeline::new_file::NewFile;
use crate::pipeline::seal;
use crate::redact::{Redacted, Secrecy};
use crate::{diagnose, intake};

pub struct Destination {
    /// By default the file is named after the time.
    pub path: Option<PathBuf>,
    /// Whether a file that is there already may be replaced.
    pub force: bool,
    /// Of the file. What is printed is redacted even where the file is not.
    pub secrecy: Secrecy,
}

pub struct Keeper {
    path: PathBuf,
    force: bool,
    /// For the first writing.
    reserved: Option<NewFile>,
    secrecy: Secrecy,
}

/// A redacted bundle and its evidence.
pub struct Sealed {
    pub bundle: Bundle,
    pub evidence: Redacted,
    /// Where it was written, if it was.
    pub path: Option<PathBuf>,
}

impl Keeper {
    /// Fails now, before any work is done, if the file could not be written later.
    pub fn reserve(destination: Destination) -> Result<Self> {
        let by_time = || format!("{}.tar.gz", crate::gather::nothing().name()).into();
        let path = destination.path.unwrap_or_else(by_time);
        Ok(Self {
            reserved: Some(NewFile::create(&path, destination.force)?),
            path,
            force: destination.force,
            secrecy: destination.secrecy,
        })
    }

    /// Redacts a copy of `clear`, without searching for lost configs.
    pub fn seal(&self, clear: &Bundle) -> Result<Sealed> {
        self.seal_with(clear, self.read(clear)?)
    }

    /// Commands in a report name their input, and that is the file.
    fn read(&self, clear: &Bundle) -> Result<Evidence> {
        let mut evidence = intake::read_bundle(clear)?;
        for input in &mut evidence.inputs {
            input.path = self.path.display().to_string();
        }
        Ok(evidence)
    }

    fn seal_with(&self, clear: &Bundle, evidence: Evidence) -> Result<Sealed> {
        let secrecy = match self.secrecy {
            Secrecy::Waived => Secrecy::Usual,
            other => other,
        };
        let mut bundle = clear.clone();
        let evidence = seal::redact_bundle(&mut bundle, evidence, secrecy)?;
        Ok(Sealed {
            bundle,
            evidence,
            path: None,
        })
    }

    pub fn write(&mut self, clear: &Bundle, sealed: &mut Sealed) -> Result<()> {
        let bundle = match self.secrecy {
            Secrecy::Waived => clear,
            _ => &sealed.bundle,
        };
        let file = match self.reserved.take() {
            Some(file) => file,
            None => NewFile::create(&self.path, self.force)?,
        };
        sealed.path = Some(file.finish(|out| bundle.write(out))?);
        // The file is our own from here on.
        self.force = true;
        Ok(())
    }

    /// Searches for lost configs, which needs clear bytes and may take long, and writes the bundle again if that
    /// settled more. Whatever happens, the bundle that was `written` is not lost.
    pub fn improve(&mut self, clear: &Bundle, written: Sealed, stop: &Stop, warn: Warn) -> Sealed {
        if stop.is_due() || diagnose::lacking(&written.evidence).is_empty() {
            return written;
        }
        match self.search(clear, stop) {
            Ok(better) => better.unwrap_or(written),
            Err(error) => {
                warn(&format!(
                    "{error:#}; the bundle lacks the search for lost configs"
                ));
                written
            }
        }
    }

    fn search(&mut self, clear: &Bundle, stop: &Stop) -> Result<Option<Sealed>> {
        let mut evidence = self.read(clear)?;
        diagnose::recover(&mut evidence, &|| stop.is_due());
        if evidence.searches.is_empty() {
            return Ok(None);
        }
        let mut sealed = self.seal_with(clear, evidence)?;
        self.write(clear, &mut sealed)?;
        Ok(Some(sealed))
    }
}

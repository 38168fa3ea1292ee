//! One file of `redact --in-place`: reads it, and replaces it with its redacted copy.

use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::layers::{self, Copier, CopyReport};
use super::writers::{Overwriter, has_writer};
use crate::redact::{Purpose, Redactor};
use common::limits;
use gather::Stop;

/// How long a writer that opened a file just as it was replaced may take to close it.
const LATE_WRITER: Duration = Duration::from_secs(2);

pub struct InputFile {
    pub path: PathBuf,
    /// Relative to the input, so that the input's own path does not affect redaction.
    pub name: String,
    /// As it was before anything read it.
    pub metadata: Metadata,
    pub stop: Stop,
}

pub struct Rewritten {
    pub report: CopyReport,
    pub writer: Option<Writer>,
}

/// Another program that has the file open.
#[derive(Clone, Copy)]
pub enum Writer {
    /// It was noticed in time, so the secrets were overwritten in place.
    Undisturbed,
    /// It opened the file just as that was replaced, and still writes to the old one.
    CutOff,
}

/// Fails once the work has to stop, so that a half-written copy is dropped like any other that failed.
struct UntilStop<'a, R> {
    inner: R,
    stop: &'a Stop,
}

impl<R: Read> Read for UntilStop<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stop.reason() {
            Some(reason) => Err(io::Error::other(reason)),
            None => self.inner.read(buffer),
        }
    }
}

impl InputFile {
    pub fn is_small(&self) -> bool {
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

    pub fn times(&self) -> io::Result<FileTimes> {
        Ok(FileTimes::new()
            .set_accessed(self.metadata.accessed()?)
            .set_modified(self.metadata.modified()?))
    }

    /// Reads the file, and changes nothing.
    pub fn survey(&self, redactor: &Redactor) -> Result<CopyReport> {
        self.read(
            &File::open(&self.path)?,
            redactor,
            Purpose::Replacement,
            None,
        )
    }

    /// Reads `file` up to where it ends now, since a log may grow faster than it is read.
    fn read(
        &self,
        mut file: &File,
        redactor: &Redactor,
        purpose: Purpose,
        out: Option<&mut dyn Write>,
    ) -> Result<CopyReport> {
        file.rewind()?;
        let mut reader = UntilStop {
            inner: file.take(file.metadata()?.len()),
            stop: &self.stop,
        };
        let copier = Copier::new(redactor, self.folder(), purpose);
        let changed = copier.copy(&self.name, &mut reader, out, 0)?;
        Ok(copier.report(changed))
    }

    /// The file is touched only if it holds a secret. `has_secret` says that the survey has seen one.
    pub fn rewrite(&self, redactor: &Redactor, has_secret: bool) -> Result<Rewritten> {
        let file = File::open(&self.path)?;
        if !has_secret {
            let report = self.read(&file, redactor, Purpose::Replacement, None)?;
            if !report.changed {
                return Ok(Rewritten {
                    report,
                    writer: None,
                });
            }
        }
        if let Some(report) = self.replace(&file, redactor)? {
            let is_cut_off = report.changed && has_writer(&file);
            let writer = is_cut_off.then_some(Writer::CutOff);
            return Ok(Rewritten { report, writer });
        }
        let overwritten = self.overwrite(redactor);
        Ok(Rewritten {
            report: overwritten.context("another program is writing it")?,
            writer: Some(Writer::Undisturbed),
        })
    }

    fn is_in_use(&self, file: &File) -> io::Result<bool> {
        let state = |of: &Metadata| (of.ino(), of.len(), of.mtime(), of.mtime_nsec());
        Ok(has_writer(file) || state(&self.path.metadata()?) != state(&self.metadata))
    }

    /// Replaces the file with a complete copy. None if the file is in use, as its writer would keep writing the old one.
    fn replace(&self, file: &File, redactor: &Redactor) -> Result<Option<CopyReport>> {
        if self.is_in_use(file)? {
            return Ok(None);
        }
        let copy = tempfile::Builder::new()
            .prefix(".bootdrift-")
            .tempfile_in(self.folder())
            .context("creating its redacted copy")?;
        let mut out = BufWriter::new(copy.as_file());
        let report = self.read(file, redactor, Purpose::Replacement, Some(&mut out))?;
        out.flush().context("writing its redacted copy")?;
        drop(out);
        if !report.changed {
            return Ok(Some(report));
        }
        self.give_attributes(copy.as_file())?;
        if self.is_in_use(file)? {
            return Ok(None);
        }
        fs::rename(copy.path(), &self.path).context("replacing it")?;
        self.carry_over(file, redactor)?;
        Ok(Some(report))
    }

    /// Appends what a writer added to the `old` file between the last check and the replacement.
    fn carry_over(&self, mut old: &File, redactor: &Redactor) -> Result<()> {
        let wait = self.stop.within(LATE_WRITER);
        while has_writer(old) && !wait.is_due() {
            wait.sleep(Duration::from_millis(1));
        }
        if old.metadata()?.len() > self.metadata.len() {
            old.seek(SeekFrom::Start(self.metadata.len()))?;
            let mut new = File::options().append(true).open(&self.path)?;
            redactor.stream(&self.name, &mut old, &mut new, Purpose::Replacement)?;
        }
        Ok(())
    }

    /// No byte moves and the file stays the same file, so whoever writes it loses nothing.
    fn overwrite(&self, redactor: &Redactor) -> Result<CopyReport> {
        let file = File::options().read(true).write(true).open(&self.path)?;
        let mut out = Overwriter::new(&file);
        let report = self.read(&file, redactor, Purpose::Overwrite, Some(&mut out))?;
        out.flush()?;
        Ok(report)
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

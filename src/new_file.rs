//! Files that are written completely or not at all.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::NamedTempFile;

/// A file of mode 0600 that gets its name only when it is complete.
pub struct NewFile {
    temporary: NamedTempFile,
    path: PathBuf,
    overwrite: bool,
}

impl NewFile {
    /// Fails now, before any work is done, if the file could not be written later.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        ensure!(
            overwrite || path.symlink_metadata().is_err(),
            "{} exists; pass --force to replace it",
            path.display()
        );
        // Renaming over a device such as /dev/stdout would replace the device.
        ensure!(
            path.metadata()
                .ok()
                .is_none_or(|existing| existing.is_file()),
            "{} is not a regular file",
            path.display()
        );
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let temporary = tempfile::Builder::new()
            .prefix(".bootdrift-")
            .tempfile_in(folder)
            .with_context(|| format!("creating {}", path.display()))?;
        Ok(Self {
            temporary,
            path: path.to_owned(),
            overwrite,
        })
    }

    /// Returns the file's path.
    pub fn finish(mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<PathBuf> {
        let written =
            write(&mut self.temporary).and_then(|()| Ok(self.temporary.as_file().sync_all()?));
        written.with_context(|| format!("writing {}", self.path.display()))?;
        let persisted = if self.overwrite {
            self.temporary.persist(&self.path)
        } else {
            self.temporary.persist_noclobber(&self.path)
        };
        persisted
            .map(|_| self.path.clone())
            .map_err(|failure| match failure.file.keep() {
                Ok((_, kept)) => anyhow!(
                    "renaming to {}: {}; the file was kept as {}",
                    self.path.display(),
                    failure.error,
                    kept.display()
                ),
                Err(_) => anyhow!("renaming to {}: {}", self.path.display(), failure.error),
            })
    }
}

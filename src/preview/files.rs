//! What `--apply` names: files, folders at any depth, and standard input. No file is skipped.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::request::{Contents, Manifest, OtherFile, Request};
use common::bounded::{self, ReadError};
use common::limits::MIB;
use mco::document::{self, Allowance, manifest};
use mco::draft::{draft, quote};
use mco::reach;

/// What `oc apply` reads of a folder.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// The limits on all that `--apply` names together. A preview holds several copies of each object.
const MOST_FILES: usize = 20_000;
const MOST_BYTES: usize = 32 * MIB;
const MOST_MEMORY: usize = 64 * MIB;
/// A larger file that is not a manifest is not opened.
const OTHER_FILE_BYTES: usize = MIB;

enum ListedFile {
    StandardInput,
    /// A file that the user named. It must hold manifests.
    Named(PathBuf),
    /// A file in a folder that `oc apply` would read.
    Manifest {
        path: PathBuf,
        /// Its name or folder says that it holds a tool's settings.
        is_unrelated: bool,
    },
    /// One that it would skip.
    Other(PathBuf),
    /// One whose contents do not matter.
    Unread(PathBuf, Contents),
}

/// A request with the files under `paths`, and no deletions.
pub fn read_files(paths: &[PathBuf]) -> Result<Request> {
    let lists: Vec<_> = paths.iter().map(|path| list(path)).collect::<Result<_>>()?;
    check_totals(lists.iter().flatten())?;
    let mut reader = Reader {
        request: Request::default(),
        bytes_left: MOST_BYTES,
        memory: Allowance::new(MOST_MEMORY),
    };
    for (path, entries) in paths.iter().zip(lists) {
        let before = reader.found();
        for entry in entries {
            let name = entry.name();
            let action = || format!("reading {}", name.as_deref().unwrap_or("standard input"));
            reader.read(entry).with_context(action)?;
        }
        ensure!(
            reader.found() > before,
            "`--apply {}` contains no object",
            path.display()
        );
    }
    Ok(reader.request)
}

fn list(path: &Path) -> Result<Vec<ListedFile>> {
    if path.as_os_str() == "-" {
        return Ok(vec![ListedFile::StandardInput]);
    }
    if !path.is_dir() {
        return Ok(vec![ListedFile::Named(path.to_owned())]);
    }
    let mut entries = Vec::new();
    let mut walk = WalkDir::new(path)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    while let Some(found) = walk.next() {
        let found = found.with_context(|| format!("reading {}", path.display()))?;
        if !found.file_type().is_dir() {
            entries.push(ListedFile::in_folder(found, path));
        } else if [".git", ".hg", ".svn"]
            .iter()
            .any(|name| found.file_name() == *name)
        {
            walk.skip_current_dir();
            entries.push(ListedFile::Unread(found.into_path(), Contents::Unrelated));
        }
        if entries.len() > MOST_FILES {
            break;
        }
    }
    Ok(entries)
}

/// Refuses too large a change before any of it is parsed.
fn check_totals<'a>(entries: impl Iterator<Item = &'a ListedFile> + Clone) -> Result<()> {
    ensure!(
        entries.clone().count() <= MOST_FILES,
        "`--apply` names more than the limit of {MOST_FILES} files"
    );
    let size = |entry: &ListedFile| match entry {
        ListedFile::Named(path) | ListedFile::Manifest { path, .. } | ListedFile::Other(path) => {
            size_of(path)
        }
        ListedFile::StandardInput | ListedFile::Unread(..) => 0,
    };
    let mut total: usize = 0;
    for entry in entries {
        total = total.saturating_add(size(entry));
        if total > MOST_BYTES {
            bail!(
                "reading {}: {}",
                entry.name().unwrap_or_default(),
                too_many_bytes()
            );
        }
    }
    Ok(())
}

fn size_of(path: &Path) -> usize {
    path.metadata().map_or(0, |it| it.len() as usize)
}

fn too_many_bytes() -> String {
    format!(
        "the files of `--apply` are larger than the limit of {} MiB in total; give only those that change",
        MOST_BYTES / MIB
    )
}

impl ListedFile {
    fn in_folder(found: DirEntry, folder: &Path) -> Self {
        let path = found.into_path();
        let extension = path.extension().unwrap_or_default();
        let is_manifest = EXTENSIONS.iter().any(|known| extension == *known);
        let is_unrelated = reach::is_unrelated_path(path.strip_prefix(folder).unwrap_or(&path));
        let unread =
            |path, reason: &'static str| Self::Unread(path, Contents::Unread(reason.into()));
        match path.metadata() {
            Ok(it) if it.is_dir() => unread(
                path,
                "is a link to a folder, which `oc apply` does not follow",
            ),
            Ok(it) if !it.is_file() => unread(path, "is not a regular file"),
            _ if is_manifest => Self::Manifest { path, is_unrelated },
            _ if is_unrelated => Self::Unread(path, Contents::Unrelated),
            _ if size_of(&path) > OTHER_FILE_BYTES => {
                unread(path, "is not a manifest, and is too large to search")
            }
            _ => Self::Other(path),
        }
    }

    fn name(&self) -> Option<String> {
        match self {
            Self::StandardInput => None,
            Self::Named(path)
            | Self::Manifest { path, .. }
            | Self::Other(path)
            | Self::Unread(path, _) => Some(path.display().to_string()),
        }
    }
}

struct Reader {
    request: Request,
    bytes_left: usize,
    memory: Arc<Allowance>,
}

impl Reader {
    /// How many objects it has, and files that may hold some.
    fn found(&self) -> usize {
        let others = self.request.other_files.iter();
        let others = others.filter(|file| !matches!(file.contents, Contents::Unrelated));
        self.request.apply.len() + others.count()
    }

    fn read(&mut self, entry: ListedFile) -> Result<()> {
        let name = entry.name();
        let (path, contents) = match entry {
            ListedFile::StandardInput => {
                let bytes = self.bytes(std::io::stdin().lock())?;
                return self.parse(&bytes, None).map(drop);
            }
            ListedFile::Named(path) => {
                let bytes = self.bytes(File::open(path)?)?;
                return self.parse(&bytes, name.as_deref()).map(drop);
            }
            ListedFile::Manifest { path, is_unrelated } => {
                let bytes = self.bytes(File::open(&path)?)?;
                match self.parse(&bytes, name.as_deref()) {
                    Ok(0) => (path, Contents::Unrelated),
                    Ok(_) => return Ok(()),
                    Err(error) if self.memory.is_exceeded() => return Err(error),
                    Err(_) if is_unrelated => (path, Contents::Unrelated),
                    Err(_) if reach::is_for_another_tool(&path, &bytes) => {
                        (path, Contents::Read(bytes))
                    }
                    Err(error) => return Err(error),
                }
            }
            ListedFile::Other(path) => match File::open(&path) {
                Ok(file) => (path, Contents::Read(self.bytes(file)?)),
                Err(error) => (
                    path,
                    Contents::Unread(draft!("cannot be opened: {}", quote(error.to_string()))),
                ),
            },
            ListedFile::Unread(path, contents) => (path, contents),
        };
        self.request.other_files.push(OtherFile { path, contents });
        Ok(())
    }

    /// A pipe has no size until it is read.
    fn bytes(&mut self, source: impl Read) -> Result<Vec<u8>> {
        let bytes = bounded::read(source, self.bytes_left).map_err(|error| match error {
            ReadError::TooLarge { .. } => anyhow!(too_many_bytes()),
            ReadError::Io(error) => error.into(),
        })?;
        self.bytes_left -= bytes.len();
        Ok(bytes)
    }

    /// Returns how many objects it added.
    fn parse(&mut self, bytes: &[u8], file: Option<&str>) -> Result<usize> {
        let parsed = self.memory.lend(|| manifest::as_oc_reads(bytes));
        let memory_size = parsed.iter().flatten().map(document::memory_size).sum();
        ensure!(
            !self.memory.is_exceeded() && self.memory.take(memory_size),
            "the objects of `--apply` take more than the limit of {} MiB of memory; give only those that change",
            MOST_MEMORY / MIB
        );
        let documents = parsed.map_err(|refusal| anyhow!("{refusal}. {}", refusal.remedy()))?;
        let manifests = Manifest::all_of(documents, file)?;
        let count = manifests.len();
        self.request.apply.extend(manifests);
        Ok(count)
    }
}

//! What a folder holds: kustomizations, charts, and the files that belong to neither.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::budget::{MOST_BYTES, MOST_FILES, too_many_bytes};
use super::file::Contents;
use super::helm::CHART_FILE;
use super::kustomization::{Kustomization, Kustomizations, real};
use super::{Options, butane};
use common::limits::MIB;
use mco::reach;

/// What `oc apply` reads of a folder.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// A larger file that is not a manifest is not opened.
const OTHER_FILE_BYTES: usize = MIB;

#[derive(Default)]
pub struct Listing {
    pub kustomizations: Vec<Rc<Kustomization>>,
    /// Their folders.
    pub charts: Vec<PathBuf>,
    pub files: Vec<(PathBuf, Role)>,
}

pub enum Role {
    /// `oc apply` would read it. With `is_unrelated`, its name or folder says that it holds a tool's settings.
    Manifest {
        is_unrelated: bool,
    },
    Butane,
    /// It is beside a kustomization that does not name it.
    Unlisted,
    /// `oc apply` would skip it.
    Other,
    /// Its contents do not matter, or cannot be read.
    Unread(Contents),
}

impl Listing {
    pub fn of(folder: &Path, options: &Options, known: &mut Kustomizations) -> Result<Self> {
        let mut listing = Self::default();
        let mut files = Vec::new();
        // If the folder is a kustomization itself, that says what else counts.
        let depth = if known.get(folder).is_some() {
            1
        } else {
            usize::MAX
        };
        // The depth of the outermost kustomization that the walk is in.
        let mut kustomized: Option<usize> = None;
        let mut walk = WalkDir::new(folder)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.with_context(|| format!("reading {}", folder.display()))?;
            let (path, level) = (entry.path(), entry.depth());
            kustomized = kustomized.filter(|above| *above < level);
            if level > 0 && !entry.file_type().is_dir() {
                let parent = path.parent().unwrap_or(folder);
                if kustomized.is_none() {
                    files.push((path.to_owned(), Role::of(path, folder)));
                } else if has_manifest_extension(path) && known.get(parent).is_some() {
                    files.push((path.to_owned(), Role::Unlisted));
                }
            } else if level == depth {
                continue;
            } else if [".git", ".hg", ".svn"]
                .iter()
                .any(|name| entry.file_name() == *name)
            {
                files.push((path.to_owned(), Role::Unread(Contents::Unrelated)));
                walk.skip_current_dir();
            } else if let Some(kustomization) = known.get(path) {
                listing.kustomizations.push(kustomization);
                kustomized.get_or_insert(level);
            } else if path.join(CHART_FILE).is_file() {
                listing
                    .charts
                    .extend(kustomized.is_none().then(|| path.to_owned()));
                walk.skip_current_dir();
            }
            ensure!(
                files.len() + listing.kustomizations.len() + listing.charts.len() <= MOST_FILES,
                "{} has more than the limit of {MOST_FILES} files",
                folder.display()
            );
        }
        listing.files = files;
        listing.drop_what_builds_read(options);
        listing.check_size()?;
        Ok(listing)
    }

    fn drop_what_builds_read(&mut self, options: &Options) {
        let mut read: HashSet<PathBuf> = options.values.iter().map(|file| real(file)).collect();
        for kustomization in &self.kustomizations {
            read.insert(real(&kustomization.file));
            read.extend(kustomization.mentions());
            let home = kustomization.document.pointer("/helmGlobals/chartHome");
            if let Some(home) = home.and_then(|home| home.as_str()) {
                let home = real(&kustomization.path(home));
                self.charts
                    .retain(|chart| real(chart).parent() != Some(&home));
            }
        }
        if !read.is_empty() {
            self.files.retain(|(path, _)| !read.contains(&real(path)));
        }
    }

    /// Refuses too large a folder before any of it is parsed.
    fn check_size(&self) -> Result<()> {
        let mut total: usize = 0;
        for (path, _) in self
            .files
            .iter()
            .filter(|(_, role)| !matches!(role, Role::Unread(_)))
        {
            total = total.saturating_add(size_of(path));
            if total > MOST_BYTES {
                return Err(too_many_bytes().context(format!("reading {}", path.display())));
            }
        }
        Ok(())
    }
}

impl Role {
    fn of(path: &Path, folder: &Path) -> Self {
        let is_unrelated = reach::is_unrelated_path(path.strip_prefix(folder).unwrap_or(path));
        let unread = |reason: &'static str| Self::Unread(Contents::Unread(reason.into()));
        match path.metadata() {
            Ok(it) if it.is_dir() => {
                unread("is a link to a folder, which `oc apply` does not follow")
            }
            Ok(it) if !it.is_file() => unread("is not a regular file"),
            _ if has_manifest_extension(path) => Self::Manifest { is_unrelated },
            _ if butane::has_its_extension(path) => Self::Butane,
            _ if is_unrelated => Self::Unread(Contents::Unrelated),
            _ if size_of(path) > OTHER_FILE_BYTES => {
                unread("is not a manifest, and is too large to search")
            }
            _ => Self::Other,
        }
    }
}

fn has_manifest_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension == *known)
}

fn size_of(path: &Path) -> usize {
    path.metadata().map_or(0, |it| it.len() as usize)
}

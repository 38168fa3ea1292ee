//! One streaming pass over an input. Members are chosen by name, and nothing is unpacked to disk.

mod archives;
mod location;
mod queue;

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::layouts::{self, Role};
use super::unpack::{self, StreamFormat};
use super::{kinds, mentions};
use crate::evidence::STANDARD_INPUT;
use common::{bounded, limits};
use gather::bundle::{self, Bundle, Content};
use location::Location;
use mco::document;
use queue::failure;

pub use location::Member;
pub use queue::{Job, Queue};

pub struct Walker {
    queue: Queue,
    disk_budget: usize,
}

impl Walker {
    pub fn new(queue: Queue) -> Self {
        Self {
            queue,
            disk_budget: limits::DISK_BYTES,
        }
    }

    pub fn input(&mut self, input: &Path) -> Result<()> {
        if input.as_os_str() == "-" {
            let location = Location {
                path: "/stdin".into(),
                shown: STANDARD_INPUT.into(),
                named: true,
                ..Location::default()
            };
            self.file(&location, |walker| {
                walker.stream(&location, &mut io::stdin().lock())
            });
            return Ok(());
        }
        let reading = || format!("reading {}", input.display());
        let metadata = input.metadata().with_context(reading)?;
        let absolute = input
            .canonicalize()
            .or_else(|_| std::path::absolute(input))
            .with_context(reading)?;
        let is_etc = layouts::is_etc(&absolute);
        let path = layouts::identifying_part(&absolute.to_string_lossy(), is_etc);
        let location = Location {
            path,
            shown: input.display().to_string(),
            named: true,
            ..Location::default()
        };
        if metadata.is_dir() {
            self.folder(&location, input);
        } else {
            let file = File::open(input).with_context(reading)?;
            let location = Location {
                size: metadata.is_file().then_some(metadata.len()),
                ..location
            };
            self.file(&location, |walker| walker.opened(&location, file));
        }
        Ok(())
    }

    pub fn bundle(&mut self, bundle: &Bundle) -> Result<()> {
        let root = Location {
            path: format!("/{}", bundle.name()),
            shown: bundle.name(),
            ..Location::default()
        };
        let manifest = Content::of_bytes(serde_json::to_vec(&bundle.manifest())?);
        let items = bundle
            .items
            .iter()
            .map(|item| (item.path.as_str(), &item.content));
        for (path, content) in items.chain([(bundle::MANIFEST, &manifest)]) {
            if let Some((bytes, mode)) = content.file() {
                let location = root.child(path, mode, Some(bytes.len() as u64));
                self.file(&location, |walker| walker.stream(&location, &mut &*bytes));
            }
        }
        Ok(())
    }

    fn send(&self, location: &Location, content: Content) {
        self.queue.send(Job::Read(location.member(content)));
    }

    /// Reads a file if its name says that it matters. A failure affects only that file.
    fn file(&mut self, location: &Location, read: impl FnOnce(&mut Self) -> io::Result<()>) {
        if location.claim().role == Role::Skip {
            return;
        }
        if let Err(error) = read(self) {
            self.send(location, failure(&error));
        }
    }

    fn link(&self, location: &Location, target: &Path) {
        if layouts::is_disk_path(&location.path) {
            self.send(
                location,
                Content::Link(target.to_string_lossy().into_owned()),
            );
        }
    }

    fn folder(&mut self, root: &Location, folder: &Path) {
        let relative = |path: &Path| {
            path.strip_prefix(folder)
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned()
        };
        let walk = walkdir::WalkDir::new(folder)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        let wanted = walk.filter_entry(|entry| {
            !entry.file_type().is_dir()
                || !layouts::skips_folder(&format!("{}/{}/", root.path, relative(entry.path())))
        });
        for entry in wanted {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let location = match error.path().map(relative) {
                        Some(path) if !path.is_empty() => root.child(&path, None, None),
                        _ => root.clone(),
                    };
                    self.send(&location, Content::Failed(error.to_string()));
                    continue;
                }
            };
            let location = root.child(&relative(entry.path()), None, None);
            let on_disk = layouts::is_disk_path(&location.path);
            if entry.file_type().is_symlink() && on_disk && location.claim().role.is_disk_only() {
                self.link(&location, &entry.path().read_link().unwrap_or_default());
            } else if !entry.file_type().is_dir() {
                self.file(&location, |walker| match entry.path().metadata() {
                    Ok(metadata) if metadata.is_file() => {
                        let location = root.child(
                            &relative(entry.path()),
                            Some(metadata.permissions().mode()),
                            Some(metadata.len()),
                        );
                        walker.opened(&location, File::open(entry.path())?)
                    }
                    // A link whose file is gone.
                    Err(error) if layouts::names_its_format(&location.path) => Err(error),
                    _ => Ok(()),
                });
            }
        }
    }

    /// A file on disk. A zip is read in place.
    fn opened(&mut self, location: &Location, mut file: File) -> io::Result<()> {
        if location.size.is_none() {
            return self.stream(location, &mut file);
        }
        let (format, _) = unpack::sniff(&file)?;
        file.rewind()?;
        match format {
            StreamFormat::Zip => self.zip(location, io::BufReader::new(file)),
            StreamFormat::Text if location.claim().role == Role::Log => {
                self.queue.send(Job::Log(location.clone(), file));
                Ok(())
            }
            _ => self.stream(location, &mut file),
        }
    }

    fn stream(&mut self, location: &Location, reader: &mut dyn Read) -> io::Result<()> {
        let role = location.claim().role;
        if matches!(role, Role::Disk | Role::Template) {
            let read = bounded::read_sized(
                reader,
                location.size,
                limits::DISK_FILE_BYTES.min(self.disk_budget),
            );
            self.disk_budget -= read.as_ref().map_or(0, Vec::len);
            let unread = |error: bounded::ReadError| Content::NotThere(error.to_string());
            self.send(
                location,
                read.map_or_else(unread, |bytes| location.file(bytes)),
            );
            return Ok(());
        }
        let (format, mut reader) = unpack::sniff(reader)?;
        let inner = Location {
            size: None,
            depth: location.depth + 1,
            ..location.clone()
        };
        let is_expected = role.is_expected()
            || (role == Role::Unknown && layouts::names_its_format(&location.path));
        let bytes = match format {
            StreamFormat::Text if role == Role::Log => mentions::excerpts(&mut reader)?,
            StreamFormat::Text if location.named => named_text(&mut reader, location.size)?,
            StreamFormat::Text => {
                bounded::read_sized(&mut reader, location.size, limits::FILE_BYTES)?
            }
            StreamFormat::Binary if location.named || is_expected => {
                return Err(io::Error::other(
                    "neither text nor an archive that bootdrift reads",
                ));
            }
            StreamFormat::Binary => return Ok(()),
            _ if inner.depth > limits::ARCHIVE_DEPTH => {
                return Err(io::Error::other(format!(
                    "past the limit of {} layers of archives and compression",
                    limits::ARCHIVE_DEPTH
                )));
            }
            StreamFormat::Tar => return self.tar(&inner, &mut reader),
            StreamFormat::Zip => {
                let bytes = bounded::read_sized(reader, location.size, limits::NESTED_ZIP_BYTES)?;
                return self.zip(&inner, Cursor::new(bytes));
            }
            StreamFormat::Gzip | StreamFormat::Xz | StreamFormat::Zstd => {
                return self.stream(&inner, &mut unpack::decompress(format, &mut reader)?);
            }
        };
        self.send(location, location.file(bytes));
        Ok(())
    }
}

/// All of a text that the user named, or only its messages if it is long and its start shows no objects.
fn named_text(reader: &mut dyn Read, size: Option<u64>) -> io::Result<Vec<u8>> {
    const START: usize = limits::MIB;
    let mut start = Vec::new();
    reader.take(START as u64).read_to_end(&mut start)?;
    if start.len() < START {
        return Ok(start);
    }
    let is_log = !kinds::opens_with_objects(&document::decode(&start));
    let mut text = start.as_slice().chain(reader);
    if is_log {
        mentions::excerpts(&mut text)
    } else {
        Ok(bounded::read_sized(text, size, limits::FILE_BYTES)?)
    }
}

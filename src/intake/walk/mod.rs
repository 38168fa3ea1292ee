//! One streaming pass over an input. Members are chosen by name, and nothing is unpacked to disk.

mod archives;
mod job;
mod place;

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::layouts::{self, Role};
use super::room::Door;
use super::unpack::{self, Format};
use super::{kinds, mentions};
use crate::evidence::STANDARD_INPUT;
use common::{bounded, limits};
use gather::bundle::{self, Bundle, Content};
use job::{Log, failure};
use mco::document;
use place::Place;

pub use job::Job;
pub use place::Member;

pub struct Walker {
    members: Door,
    disk_budget: usize,
}

impl Walker {
    pub fn new(members: Door) -> Self {
        Self {
            members,
            disk_budget: limits::DISK_BYTES,
        }
    }

    pub fn input(&mut self, input: &Path) -> Result<()> {
        if input.as_os_str() == "-" {
            let place = Place {
                path: "/stdin".into(),
                shown: STANDARD_INPUT.into(),
                named: true,
                ..Place::default()
            };
            self.file(&place, |walker| {
                walker.stream(&place, &mut io::stdin().lock())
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
        let path = layouts::telling_part(&absolute.to_string_lossy(), is_etc);
        let place = Place {
            path,
            shown: input.display().to_string(),
            named: true,
            ..Place::default()
        };
        if metadata.is_dir() {
            self.folder(&place, input);
        } else {
            let file = File::open(input).with_context(reading)?;
            let place = Place {
                size: metadata.is_file().then_some(metadata.len()),
                ..place
            };
            self.file(&place, |walker| walker.opened(&place, file));
        }
        Ok(())
    }

    pub fn bundle(&mut self, bundle: &Bundle) -> Result<()> {
        let root = Place {
            path: format!("/{}", bundle.name()),
            shown: bundle.name(),
            ..Place::default()
        };
        let manifest = Content::File {
            bytes: serde_json::to_vec(&bundle.manifest())?,
            mode: None,
        };
        let items = bundle
            .items
            .iter()
            .map(|item| (item.path.as_str(), &item.content));
        for (path, content) in items.chain([(bundle::MANIFEST, &manifest)]) {
            if let Some((bytes, mode)) = content.file() {
                let place = root.child(path, mode, Some(bytes.len() as u64));
                self.file(&place, |walker| walker.stream(&place, &mut &*bytes));
            }
        }
        Ok(())
    }

    fn send(&self, place: &Place, content: Content) {
        self.members.send(Job::Read(place.member(content)));
    }

    /// Reads a file if its name says that it matters. A failure costs that file only.
    fn file(&mut self, place: &Place, read: impl FnOnce(&mut Self) -> io::Result<()>) {
        if place.claim().role == Role::Skip {
            return;
        }
        if let Err(error) = read(self) {
            self.send(place, failure(&error));
        }
    }

    fn link(&self, place: &Place, target: &Path) {
        if layouts::is_disk_path(&place.path) {
            self.send(place, Content::Link(target.to_string_lossy().into_owned()));
        }
    }

    fn folder(&mut self, root: &Place, folder: &Path) {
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
                    let place = match error.path().map(relative) {
                        Some(path) if !path.is_empty() => root.child(&path, None, None),
                        _ => root.clone(),
                    };
                    self.send(&place, Content::Failed(error.to_string()));
                    continue;
                }
            };
            let place = root.child(&relative(entry.path()), None, None);
            let on_disk = layouts::is_disk_path(&place.path);
            if entry.file_type().is_symlink() && on_disk && place.claim().role.is_disk_only() {
                self.link(&place, &entry.path().read_link().unwrap_or_default());
            } else if !entry.file_type().is_dir() {
                self.file(&place, |walker| match entry.path().metadata() {
                    Ok(metadata) if metadata.is_file() => {
                        let place = root.child(
                            &relative(entry.path()),
                            Some(metadata.permissions().mode()),
                            Some(metadata.len()),
                        );
                        walker.opened(&place, File::open(entry.path())?)
                    }
                    // A link whose file is gone.
                    Err(error) if layouts::tells_its_format(&place.path) => Err(error),
                    _ => Ok(()),
                });
            }
        }
    }

    /// A file on disk. A zip is read in place.
    fn opened(&mut self, place: &Place, mut file: File) -> io::Result<()> {
        if place.size.is_none() {
            return self.stream(place, &mut file);
        }
        let (format, _) = unpack::sniff(&file)?;
        file.rewind()?;
        match format {
            Format::Zip => self.zip(place, io::BufReader::new(file)),
            Format::Text if place.claim().role == Role::Log => {
                let place = place.clone();
                self.members.send(Job::Log(Log { place, file }));
                Ok(())
            }
            _ => self.stream(place, &mut file),
        }
    }

    fn stream(&mut self, place: &Place, reader: &mut dyn Read) -> io::Result<()> {
        let role = place.claim().role;
        if role == Role::Disk {
            let read = bounded::read_sized(
                reader,
                place.size,
                limits::DISK_FILE_BYTES.min(self.disk_budget),
            );
            self.disk_budget -= read.as_ref().map_or(0, Vec::len);
            let unread = |error: bounded::ReadError| Content::NotThere(error.to_string());
            self.send(
                place,
                read.map_or_else(unread, |bytes| Content::File {
                    bytes,
                    mode: place.mode,
                }),
            );
            return Ok(());
        }
        let (format, mut reader) = unpack::sniff(reader)?;
        let inner = Place {
            size: None,
            depth: place.depth + 1,
            ..place.clone()
        };
        let is_promised =
            role.is_expected() || (role == Role::Unknown && layouts::tells_its_format(&place.path));
        let bytes = match format {
            Format::Text if role == Role::Log => mentions::excerpts(&mut reader)?,
            Format::Text if place.named => named_text(&mut reader, place.size)?,
            Format::Text => bounded::read_sized(&mut reader, place.size, limits::FILE_BYTES)?,
            Format::Binary if place.named || is_promised => {
                return Err(io::Error::other(
                    "neither text nor an archive that bootdrift reads",
                ));
            }
            Format::Binary => return Ok(()),
            _ if inner.depth > limits::ARCHIVE_DEPTH => {
                return Err(io::Error::other(format!(
                    "past the limit of {} layers of archives and compression",
                    limits::ARCHIVE_DEPTH
                )));
            }
            Format::Tar => return self.tar(&inner, &mut reader),
            Format::Zip => {
                return self.zip(
                    &inner,
                    Cursor::new(bounded::read_sized(
                        &mut reader,
                        place.size,
                        limits::NESTED_ZIP_BYTES,
                    )?),
                );
            }
            Format::Gzip | Format::Xz | Format::Zstd => {
                return self.stream(&inner, &mut unpack::decompress(format, &mut reader)?);
            }
        };
        self.send(
            place,
            Content::File {
                bytes,
                mode: place.mode,
            },
        );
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
    let mut whole = start.as_slice().chain(reader);
    if is_log {
        mentions::excerpts(&mut whole)
    } else {
        Ok(bounded::read_sized(whole, size, limits::FILE_BYTES)?)
    }
}

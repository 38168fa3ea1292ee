//! The members of tar and zip archives, as far as those can be read.

use std::cell::Cell;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::{Place, Walker};
use crate::intake::layouts::Role;
use crate::intake::unpack::Metered;
use common::{bounded, limits};
use gather::bundle::Content;

impl Walker {
    pub(super) fn tar(&mut self, root: &Place, reader: &mut dyn Read) -> io::Result<()> {
        let allowance = Cell::new(limits::MIB);
        let mut archive = tar::Archive::new(Metered {
            inner: reader,
            allowance: &allowance,
        });
        let mut scratch = vec![0; 64 << 10];
        for entry in archive.entries()? {
            let mut entry = entry?;
            allowance.set(usize::MAX);
            let size = entry.size();
            let place = root.child(
                &String::from_utf8_lossy(&entry.path_bytes()),
                entry.header().mode().ok(),
                Some(size),
            );
            match entry.header().entry_type() {
                tar::EntryType::Symlink => {
                    self.link(&place, &entry.link_name()?.unwrap_or_default())
                }
                tar::EntryType::Link if place.claim().role == Role::Disk => {
                    self.send(&place, Content::NotThere("a hard link".into()))
                }
                kind if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() => {
                    self.file(&place, |walker| {
                        walker.stream(
                            &place,
                            &mut Whole {
                                inner: &mut entry,
                                left: size,
                            },
                        )
                    });
                }
                _ => {}
            }
            // The holes of a sparse file are not in the archive, and may be endless.
            let stored = entry
                .header()
                .entry_size()
                .ok()
                .filter(|_| entry.header().entry_type().is_gnu_sparse());
            while stored.is_none() && entry.read(&mut scratch)? > 0 {}
            allowance.set(limits::MIB.saturating_add(stored.unwrap_or(0) as usize));
        }
        // Reading to the end checks the compression's own checksum. A whole tar ends in two empty blocks.
        match io::copy(archive.into_inner().inner, &mut io::sink())? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    pub(super) fn zip(&mut self, root: &Place, mut reader: impl Read + Seek) -> io::Result<()> {
        let Ok(mut archive) = zip::ZipArchive::new(&mut reader) else {
            // The index at its end is gone, but each member has a header of its own.
            reader.rewind()?;
            while let Ok(Some(mut member)) = zip::read::read_zipfile_from_stream(&mut reader) {
                self.zip_member(root, &mut member);
            }
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        for index in 0..archive.len() {
            match archive.by_index(index) {
                Ok(mut member) => self.zip_member(root, &mut member),
                Err(error) => self.send(
                    root,
                    Content::Failed(format!("member {}: {error}", index + 1)),
                ),
            }
        }
        Ok(())
    }

    fn zip_member(&mut self, root: &Place, member: &mut zip::read::ZipFile<impl Read>) {
        let name = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
        let place = root.child(&name, member.unix_mode(), Some(member.size()));
        if member.is_symlink() {
            let target = bounded::read(member, limits::MIB).unwrap_or_default();
            self.link(&place, Path::new(&*String::from_utf8_lossy(&target)));
        } else if !member.is_dir() {
            self.file(&place, |walker| walker.stream(&place, member));
        }
    }
}

/// A tar member that fails, rather than ends, when the archive stops in its middle.
struct Whole<'a> {
    inner: &'a mut dyn Read,
    left: u64,
}

impl Read for Whole<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.left = self.left.saturating_sub(read as u64);
        if read == 0 && self.left > 0 && !buffer.is_empty() {
            Err(io::ErrorKind::UnexpectedEof.into())
        } else {
            Ok(read)
        }
    }
}

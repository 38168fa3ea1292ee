//! The members of tar and zip archives, as far as those can be read.

use std::cell::Cell;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::{Location, Walker};
use crate::intake::layouts::Role;
use crate::intake::unpack::Metered;
use common::{bounded, limits};
use gather::bundle::Content;

impl Walker {
    pub(super) fn tar(&mut self, root: &Location, reader: &mut dyn Read) -> io::Result<()> {
        let allowance = Cell::new(limits::MIB);
        let mut members = MustContinue(reader);
        let mut archive = tar::Archive::new(Metered {
            inner: &mut members,
            allowance: &allowance,
        });
        for entry in archive.entries()? {
            let mut entry = entry?;
            allowance.set(usize::MAX);
            let location = root.child(
                &String::from_utf8_lossy(&entry.path_bytes()),
                entry.header().mode().ok(),
                Some(entry.size()),
            );
            match entry.header().entry_type() {
                tar::EntryType::Symlink => {
                    self.link(&location, &entry.link_name()?.unwrap_or_default())
                }
                tar::EntryType::Link if location.claim().role == Role::Disk => {
                    self.send(&location, Content::NotThere("a hard link".into()))
                }
                kind if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() => {
                    self.file(&location, |walker| walker.stream(&location, &mut entry));
                }
                _ => {}
            }
            // The holes of a sparse file are not in the archive, and may be endless.
            let stored = entry
                .header()
                .entry_size()
                .ok()
                .filter(|_| entry.header().entry_type().is_gnu_sparse());
            if stored.is_none() {
                io::copy(&mut entry, &mut io::sink())?;
            }
            allowance.set(limits::MIB.saturating_add(stored.unwrap_or(0) as usize));
        }
        // Reading to the end checks the compression's own checksum. A complete tar ends in two empty blocks.
        match io::copy(reader, &mut io::sink())? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    pub(super) fn zip(&mut self, root: &Location, mut reader: impl Read + Seek) -> io::Result<()> {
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

    fn zip_member(&mut self, root: &Location, member: &mut zip::read::ZipFile<impl Read>) {
        let name = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
        let location = root.child(&name, member.unix_mode(), Some(member.size()));
        if member.is_symlink() {
            let target = bounded::read(member, limits::MIB).unwrap_or_default();
            self.link(&location, Path::new(&*String::from_utf8_lossy(&target)));
        } else if !member.is_dir() {
            self.file(&location, |walker| walker.stream(&location, member));
        }
    }
}

/// A stream that must not end yet. A tar reader stops at the first empty block, so an end before that is an error.
struct MustContinue<'a>(&'a mut dyn Read);

impl Read for MustContinue<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            read => Ok(read),
        }
    }
}

//! Copies a file through its layers of compression and archives, and packs it again as it was.

use std::cell::{Cell, RefCell};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use crate::intake::unpack::{self, Metered, StreamFormat};
use crate::redact::{Purpose, Redactor};
use common::limits;

/// Formats that are not opened, so a secret in them would be missed.
const UNOPENED: [(&[u8], &str); 4] = [
    (b"BZh", "bzip2"),
    (b"7z\xbc\xaf", "7-Zip"),
    (b"\x04\x22\x4d\x18", "LZ4"),
    (b"Rar!\x1a", "RAR"),
];

/// Without it the file is only read, which is much quicker than packing it again.
type Out<'a> = Option<&'a mut dyn Write>;

pub struct CopyReport {
    pub changed: bool,
    pub cut_short: bool,
    /// Each file that is not text, as the names of the archive members that lead to it. Empty for the file itself.
    pub unread: Vec<Vec<String>>,
}

pub struct Copier<'a> {
    redactor: &'a Redactor,
    /// Where a large member waits until its size is known.
    scratch: &'a Path,
    purpose: Purpose,
    cut_short: Cell<bool>,
    /// The members that are being read, from the outermost archive on.
    members: RefCell<Vec<String>>,
    unread: RefCell<Vec<Vec<String>>>,
}

pub fn is_plain(file: impl Read) -> bool {
    matches!(
        unpack::sniff(file),
        Ok((StreamFormat::Text | StreamFormat::Binary, _))
    )
}

impl<'a> Copier<'a> {
    pub fn new(redactor: &'a Redactor, scratch: &'a Path, purpose: Purpose) -> Self {
        Self {
            redactor,
            scratch,
            purpose,
            cut_short: Cell::new(false),
            members: RefCell::default(),
            unread: RefCell::default(),
        }
    }

    pub fn report(self, changed: bool) -> CopyReport {
        CopyReport {
            changed,
            cut_short: self.cut_short.get(),
            unread: self.unread.into_inner(),
        }
    }

    /// Runs `copy`, and names `member` in whatever it has to report.
    fn inside(&self, member: &str, copy: impl FnOnce() -> io::Result<bool>) -> io::Result<bool> {
        self.members.borrow_mut().push(member.to_owned());
        let copied = copy();
        self.members.borrow_mut().pop();
        copied.map_err(|error| io::Error::other(format!("{member}: {error}")))
    }

    /// Returns whether the file had a secret.
    pub fn copy(
        &self,
        name: &str,
        reader: &mut dyn Read,
        out: Out,
        depth: usize,
    ) -> io::Result<bool> {
        let (format, mut reader) = unpack::sniff(reader)?;
        match format {
            StreamFormat::Text | StreamFormat::Binary => self.plain(name, &mut reader, out),
            _ if self.purpose == Purpose::Overwrite => {
                Err(io::Error::other("it is compressed or an archive"))
            }
            _ if depth >= limits::ARCHIVE_DEPTH => Err(io::Error::other(format!(
                "more than the limit of {} layers of archives and compression",
                limits::ARCHIVE_DEPTH
            ))),
            StreamFormat::Tar => self.tar(&mut reader, out, depth + 1),
            StreamFormat::Zip => self.zip(&mut reader, out, depth + 1),
            StreamFormat::Gzip | StreamFormat::Xz | StreamFormat::Zstd => {
                self.compressed(name, format, &mut reader, out, depth + 1)
            }
        }
    }

    fn plain(&self, name: &str, reader: &mut dyn Read, out: Out) -> io::Result<bool> {
        let mut head = Vec::new();
        reader.take(64).read_to_end(&mut head)?;
        if let Some((_, format)) = UNOPENED
            .iter()
            .find(|(magic, _)| head.starts_with(magic) && !head.is_ascii())
        {
            return Err(io::Error::other(format!(
                "bootdrift does not open {format}"
            )));
        }
        let mut whole = head.as_slice().chain(reader);
        let copied = match out {
            Some(out) => self.redactor.stream(name, &mut whole, out, self.purpose),
            None => (self.redactor).stream(name, &mut whole, &mut io::sink(), self.purpose),
        }?;
        if copied.has_unread {
            self.unread.borrow_mut().push(self.members.borrow().clone());
        }
        Ok(copied.changed)
    }

    fn compressed(
        &self,
        name: &str,
        format: StreamFormat,
        reader: &mut dyn Read,
        out: Out,
        depth: usize,
    ) -> io::Result<bool> {
        let name = [".gz", ".xz", ".zst"]
            .iter()
            .find_map(|ending| name.strip_suffix(ending))
            .unwrap_or(name);
        let mut plain = UntilCut {
            inner: unpack::decompress(format, reader)?,
            cut_short: &self.cut_short,
            has_ended: false,
        };
        let Some(out) = out else {
            return self.copy(name, &mut plain, None, depth);
        };
        let changed;
        match format {
            StreamFormat::Xz => {
                let mut packed =
                    lzma_rust2::XzWriter::new(out, lzma_rust2::XzOptions::with_preset(1))?;
                changed = self.copy(name, &mut plain, Some(&mut packed), depth)?;
                packed.finish()?;
            }
            StreamFormat::Zstd => {
                let mut packed = zstd::Encoder::new(out, 0)?;
                changed = self.copy(name, &mut plain, Some(&mut packed), depth)?;
                packed.finish()?;
            }
            _ => {
                let mut packed = flate2::write::GzEncoder::new(out, flate2::Compression::default());
                changed = self.copy(name, &mut plain, Some(&mut packed), depth)?;
                packed.finish()?;
            }
        }
        Ok(changed)
    }

    fn spool(&self) -> SpooledTempFile {
        tempfile::spooled_tempfile_in(4 * limits::MIB, self.scratch)
    }

    fn tar(&self, reader: &mut dyn Read, out: Out, depth: usize) -> io::Result<bool> {
        let allowance = Cell::new(limits::MIB);
        let at_end = Cell::new(false);
        let mut watched = WatchEnd {
            inner: reader,
            at_end: &at_end,
        };
        let mut archive = tar::Archive::new(Metered {
            inner: &mut watched,
            allowance: &allowance,
        });
        // Archives may have been joined end to end.
        archive.set_ignore_zeros(true);
        let mut builder = out.map(tar::Builder::new);
        let mut changed = false;
        for entry in archive.entries()? {
            let mut entry = match entry {
                Err(error) if at_end.get() || error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.cut_short.set(true);
                    break;
                }
                entry => entry?,
            };
            allowance.set(usize::MAX);
            let name = format!("/{}", String::from_utf8_lossy(&entry.path_bytes()));
            changed |= self.inside(&name[1..], || {
                self.tar_member(&name, &mut entry, builder.as_mut(), depth)
            })?;
            allowance.set(limits::MIB);
        }
        builder.map(tar::Builder::into_inner).transpose()?;
        Ok(changed)
    }

    fn tar_member(
        &self,
        name: &str,
        entry: &mut tar::Entry<impl Read>,
        builder: Option<&mut tar::Builder<impl Write>>,
        depth: usize,
    ) -> io::Result<bool> {
        let mut header = entry.header().clone();
        if header.entry_type().is_gnu_sparse() {
            return Err(io::Error::other("a sparse member cannot be packed again"));
        }
        let target = entry
            .link_name_bytes()
            .map(|target| String::from_utf8_lossy(&target).into_owned());
        let new_target = target
            .as_ref()
            .filter(|_| header.entry_type().is_symlink())
            .map(|target| self.redactor.text(target));
        let new_target = new_target.filter(|new| Some(new) != target.as_ref());
        let Some(builder) = builder else {
            return Ok(self.copy(name, entry, None, depth)? || new_target.is_some());
        };
        let mut contents = self.spool();
        let mut records = pax_records(entry)?;
        let changed = self.copy(name, entry, Some(&mut contents), depth)? || new_target.is_some();
        // The header is copied as it is, and a record holds what does not fit into it.
        if entry.path_bytes() != header.path_bytes() {
            records.push(("path".into(), entry.path_bytes().into_owned()));
        }
        if let Some(target) = new_target {
            header.as_old_mut().linkname = [0; 100];
            header.set_link_name_literal("-")?;
            records.push(("linkpath".into(), target.into_bytes()));
        } else if let Some(target) = entry
            .link_name_bytes()
            .filter(|target| Some(target) != header.link_name_bytes().as_ref())
        {
            records.push(("linkpath".into(), target.into_owned()));
        }
        builder.append_pax_extensions(
            records
                .iter()
                .map(|(key, value)| (key.as_str(), value.as_slice())),
        )?;
        header.set_size(contents.stream_position()?);
        header.set_cksum();
        contents.rewind()?;
        builder.append(&header, contents)?;
        Ok(changed)
    }

    fn zip(&self, reader: &mut dyn Read, out: Out, depth: usize) -> io::Result<bool> {
        // A zip's index is at its end.
        let mut packed = self.spool();
        io::copy(reader, &mut packed)?;
        let mut archive = zip::ZipArchive::new(BufReader::new(packed))?;
        let mut writer = out
            .is_some()
            .then(|| zip::ZipWriter::new(self.spool()).set_auto_large_file());
        let mut changed = false;
        for index in 0..archive.len() {
            let mut member = archive.by_index(index)?;
            let name = String::from_utf8_lossy(member.name_raw()).into_owned();
            if let Some(writer) = &mut writer {
                writer.start_file(&name, member.options())?;
            }
            let out = writer.as_mut().map(|writer| writer as &mut dyn Write);
            changed |= self.inside(&name, || {
                self.copy(&format!("/{name}"), &mut member, out, depth)
            })?;
        }
        if let (Some(mut writer), Some(out)) = (writer, out) {
            writer.set_raw_comment(archive.comment().into())?;
            let mut packed = writer.finish()?;
            packed.rewind()?;
            io::copy(&mut packed, out)?;
        }
        Ok(changed)
    }
}

/// A member's extended times, owners and attributes.
fn pax_records(entry: &mut tar::Entry<impl Read>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut records = Vec::new();
    if entry.header().entry_type().is_pax_global_extensions() {
        return Ok(records);
    }
    for record in entry.pax_extensions()?.into_iter().flatten() {
        let record = record?;
        let key = String::from_utf8_lossy(record.key_bytes()).into_owned();
        if !["size", "path", "linkpath"].contains(&key.as_str()) {
            records.push((key, record.value_bytes().to_vec()));
        }
    }
    Ok(records)
}

/// Records that a stream has ended. The errors of `tar` have no kind that says so.
struct WatchEnd<'a, R> {
    inner: R,
    at_end: &'a Cell<bool>,
}

impl<R: Read> Read for WatchEnd<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.at_end.set(read == 0 && !buffer.is_empty());
        Ok(read)
    }
}

/// A decoder that ends without an error if its input is truncated.
struct UntilCut<'a, R> {
    inner: R,
    cut_short: &'a Cell<bool>,
    has_ended: bool,
}

impl<R: Read> Read for UntilCut<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        match self.inner.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.has_ended = true;
                self.cut_short.set(true);
                Ok(0)
            }
            result => result,
        }
    }
}

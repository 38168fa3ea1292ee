//! Reads text of any length, piece by piece, in bounded memory and linear time.

use std::io::{self, Read};

use serde_json::Value;

use super::boots::BootFinder;
use super::command::OcCommand;
use super::kept::{self, SavedLine};
use super::objects::{self, PastedObjects};
use super::{Listing, Paste, cells, listing, outline, tables, tidy};
use crate::messages::records::{self, Record, RecordKind};
use crate::messages::{Finder, in_object, may_matter};
use mco::api::Resource;
use mco::kind::Kind;

/// A text up to this size is read in full. In a longer one, log entries are filtered first.
const SHORT: usize = 64 << 10;
/// What is left after filtering is read in batches of about this size.
const BATCH: usize = 1 << 20;
/// A line longer than a batch is cut, and this much of it is read twice.
const OVERLAP: usize = 4 << 10;
/// The most config names that are kept from one text.
const MOST_LISTED: usize = 10_000;

#[derive(Default)]
pub struct PasteReader {
    /// Bytes that are not filtered yet.
    unread: Vec<u8>,
    is_long: bool,
    batch: Vec<u8>,
    finder: Finder,
    boots: BootFinder,
    objects: PastedObjects,
    listings: Vec<Listing>,
    listed: usize,
}

impl PasteReader {
    /// The best size for a piece.
    pub const PIECE: usize = 256 << 10;

    pub fn read_all(text: &mut dyn Read) -> io::Result<Paste> {
        let mut reader = Self::default();
        loop {
            let mut piece = text.take(Self::PIECE as u64);
            match piece.read_to_end(&mut reader.unread)? {
                0 => return Ok(reader.finish()),
                length => reader.take_in(length),
            }
        }
    }

    /// Handles a new piece of this length.
    fn take_in(&mut self, length: usize) {
        self.is_long |= self.unread.len() > SHORT;
        if self.unread.len() < Self::PIECE {
            return;
        }
        let fresh = self.unread.len() - length;
        match memchr::memrchr(b'\n', &self.unread[fresh..]) {
            Some(at) => self.filter(fresh + at + 1, 0),
            None if self.unread.len() > BATCH => self.filter(self.unread.len(), OVERLAP),
            None => {}
        }
    }

    fn finish(mut self) -> Paste {
        if self.is_long {
            self.filter(self.unread.len(), 0);
        } else {
            self.batch = std::mem::take(&mut self.unread);
            self.boots.read(&self.batch);
        }
        self.read_batch(self.batch.len());
        let mut objects = self.objects.into_values();
        for found in objects.iter().flat_map(in_object) {
            self.finder.add(found);
        }
        let messages = self.finder.finish();
        objects::unmark_failing_pools(&mut objects, &messages);
        Paste {
            objects,
            listings: self.listings,
            messages,
            boot_lines: self.boots.finish(),
        }
    }

    /// Moves `length` unread bytes to the batch, except for log entries that cannot matter.
    fn filter(&mut self, length: usize, overlap: usize) {
        let bytes = &self.unread[..length];
        self.boots.read(bytes);
        if may_matter(bytes) {
            let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').peekable();
            while let Some(line) = lines.next() {
                let is_one_entry = records::is_logged(line)
                    && lines.peek().is_none_or(|next| records::is_logged(next));
                if !is_one_entry || may_matter(line) {
                    self.batch.extend_from_slice(line);
                }
            }
        }
        self.unread.drain(..length - overlap);
        if self.batch.len() >= BATCH {
            // A blank line ends a table and a description.
            let blank = memchr::memmem::rfind(&self.batch, b"\n\n").filter(|at| *at > BATCH / 2);
            self.read_batch(blank.unwrap_or(self.batch.len()));
        }
    }

    fn read_batch(&mut self, length: usize) {
        let bytes: Vec<u8> = self.batch.drain(..length).collect();
        let mut text = String::new();
        for line in String::from_utf8_lossy(&bytes).split_inclusive('\n') {
            match kept::read(line) {
                Some(SavedLine::Object(object)) => self.objects.add(object),
                Some(SavedLine::Listing(listing)) => self.add_listing(listing),
                Some(SavedLine::Message(found)) => self.finder.add(found),
                Some(SavedLine::Boot(line)) => self.boots.add(line),
                None => text += line,
            }
        }
        let text = tidy::tidy(&text);
        let records = records::split(&text);
        for block in records.chunk_by(|_, next| !matches!(next.kind, RecordKind::Command(_))) {
            self.read_block(&text, block);
        }
    }

    /// Reads a command and what follows it, or what precedes the first command.
    fn read_block(&mut self, text: &str, block: &[Record]) {
        let (Some(first), Some(last)) = (block.first(), block.last()) else {
            return;
        };
        let (command, output) = match first.kind {
            RecordKind::Command(arguments) => (OcCommand::parse(arguments), first.end()),
            _ => (None, first.start),
        };
        let output_text = &text[output..last.end()];
        let words = cells::words(output_text);
        for listing in listing::find(&words, command.as_ref()) {
            self.add_listing(listing);
        }
        let rows = tables::find(output_text, &words, command.as_ref());
        let mut shown: Vec<(usize, Value)> = rows
            .into_iter()
            .map(|(at, row)| (output + at, row))
            .collect();

        // An object's messages are read from the object, which shows whose they are and whether they still apply.
        let mut rest = text.as_bytes()[first.start..last.end()].to_vec();
        for outlined in outline::find(block, command.as_ref()) {
            for range in outlined.messages {
                rest[range.start - first.start..range.end - first.start].fill(b' ');
            }
            shown.push((outlined.start, outlined.object));
        }
        shown.sort_by_key(|(at, _)| *at);

        let pools = shown
            .iter()
            .filter(|(_, object)| Kind::of(object) == Some(Kind::POOL));
        let health: Vec<bool> = pools
            .map(|(_, pool)| objects::is_healthy_pool(pool))
            .collect();
        // Every cluster has two pools.
        let all_healthy = health.len() >= 2 && !health.contains(&false);
        let mut read = 0;
        for (at, object) in shown {
            if objects::is_healthy_pool(&object) {
                self.finder
                    .read(&String::from_utf8_lossy(&rest[read..at - first.start]));
                if all_healthy {
                    self.finder.all_recovered();
                } else {
                    self.finder.pool_recovered(object.name());
                }
                read = at - first.start;
            }
            self.objects.add(object);
        }
        self.finder.read(&String::from_utf8_lossy(&rest[read..]));
    }

    fn add_listing(&mut self, listing: Listing) {
        if self.listed + listing.configs.len() <= MOST_LISTED && !self.listings.contains(&listing) {
            self.listed += listing.configs.len();
            self.listings.push(listing);
        }
    }
}

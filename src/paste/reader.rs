//! Reads text of any length, piece by piece, in bounded memory and linear time.

use std::io::{self, Read};

use serde_json::Value;

use super::command::Command;
use super::kept::{self, Fact};
use super::objects::{self, Objects};
use super::{Listing, Paste, cells, listing, outline, tables, tidy};
use crate::messages::records::{self, Record, Shape};
use crate::messages::{self, Finder};
use mco::api::Resource;
use mco::kind::Kind;

/// A text up to this size is read with all care. In a longer one, a log's entries are sifted first.
const SHORT: usize = 64 << 10;
/// What is left after sifting is read in batches of about this size.
const BATCH: usize = 1 << 20;
/// A line longer than a batch is cut, and this much of it is read twice.
const OVERLAP: usize = 4 << 10;
/// Names of configs kept of one text.
const MOST_LISTED: usize = 10_000;

#[derive(Default)]
pub struct Reader {
    /// What has been fed and not yet sifted.
    unread: Vec<u8>,
    is_long: bool,
    batch: Vec<u8>,
    finder: Finder,
    objects: Objects,
    listings: Vec<Listing>,
    listed: usize,
}

impl Reader {
    /// The best size for a piece.
    pub const PIECE: usize = 256 << 10;

    pub fn read_all(text: &mut dyn Read) -> io::Result<Paste> {
        let mut reader = Self::default();
        reader.unread.reserve(Self::PIECE + OVERLAP);
        loop {
            match text
                .take(Self::PIECE as u64)
                .read_to_end(&mut reader.unread)?
            {
                0 => return Ok(reader.finish()),
                length => reader.take_in(length),
            }
        }
    }

    pub fn feed(&mut self, piece: &[u8]) {
        self.unread.extend_from_slice(piece);
        self.take_in(piece.len());
    }

    /// Deals with the piece of this length that has just arrived.
    fn take_in(&mut self, length: usize) {
        self.is_long |= self.unread.len() > SHORT;
        if self.unread.len() < Self::PIECE {
            return;
        }
        let fresh = self.unread.len() - length;
        match memchr::memrchr(b'\n', &self.unread[fresh..]) {
            Some(at) => self.sift(fresh + at + 1, 0),
            None if self.unread.len() > BATCH => self.sift(self.unread.len(), OVERLAP),
            None => {}
        }
    }

    pub fn finish(mut self) -> Paste {
        if self.is_long {
            self.sift(self.unread.len(), 0);
        } else {
            self.batch = std::mem::take(&mut self.unread);
        }
        self.read_batch(self.batch.len());
        let mut objects = self.objects.into_values();
        for said in objects.iter().flat_map(messages::in_object) {
            self.finder.add(said);
        }
        let said = self.finder.finish();
        objects::doubt_health(&mut objects, &said);
        Paste {
            objects,
            listings: self.listings,
            said,
        }
    }

    /// Moves so many unread bytes to the batch, but for a log's entries that cannot matter.
    fn sift(&mut self, length: usize, overlap: usize) {
        let bytes = &self.unread[..length];
        if messages::may_matter(bytes) {
            let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').peekable();
            while let Some(line) = lines.next() {
                let is_whole_entry = records::is_logged(line)
                    && lines.peek().is_none_or(|next| records::is_logged(next));
                if !is_whole_entry || messages::may_matter(line) {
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
                Some(Fact::Object(object)) => self.objects.add(object),
                Some(Fact::Listing(listing)) => self.add_listing(listing),
                Some(Fact::Said(said)) => self.finder.add(said),
                None => text += line,
            }
        }
        let text = tidy::tidy(&text);
        let records = records::split(&text);
        for block in records.chunk_by(|_, next| !matches!(next.shape, Shape::Command(_))) {
            self.read_block(&text, block);
        }
    }

    /// Reads a command and what follows it, or what precedes the first command.
    fn read_block(&mut self, text: &str, block: &[Record]) {
        let (Some(first), Some(last)) = (block.first(), block.last()) else {
            return;
        };
        let (command, output) = match first.shape {
            Shape::Command(arguments) => (Command::parse(arguments), first.end()),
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

        // An object's messages are read from the object, which knows whose they are and whether they still hold.
        let mut rest = text.as_bytes()[first.start..last.end()].to_vec();
        for outlined in outline::find(block, command.as_ref()) {
            for place in outlined.messages {
                rest[place.start - first.start..place.end - first.start].fill(b' ');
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

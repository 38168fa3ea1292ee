//! Text as people paste it: tables, descriptions and logs, however they were mangled on the way. No I/O.

mod cells;
mod command;
mod kept;
mod listing;
mod objects;
mod outline;
mod reader;
mod tables;
#[cfg(test)]
mod tests;
mod tidy;

use serde_json::Value;

pub use cells::is_name;
pub use listing::{Listing, Reach};
pub use objects::is_healthy_pool;
pub use reader::Reader;

use crate::messages::FoundMessage;

/// What a text shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paste {
    /// Nodes, pools and the ClusterOperator, shaped as the API would show them, one for each kind and name. A field
    /// that is absent was not shown. `metadata.age` holds a table's AGE, in seconds.
    pub objects: Vec<Value>,
    pub listings: Vec<Listing>,
    pub said: Vec<FoundMessage>,
}

impl Paste {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.listings.is_empty() && self.said.is_empty()
    }
}

pub fn read(text: &str) -> Paste {
    let mut reader = Reader::default();
    for piece in text.as_bytes().chunks(Reader::PIECE) {
        reader.feed(piece);
    }
    reader.finish()
}

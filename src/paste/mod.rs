//! Reads text as people paste it: tables, descriptions and logs, even if copying changed them. No I/O.

mod boots;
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

pub use boots::{BootFact, BootLine};
pub use cells::is_name;
pub use listing::Listing;
pub use objects::is_healthy_pool;
pub use reader::PasteReader;

use crate::messages::FoundMessage;

/// What a text shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paste {
    /// Nodes, pools and the ClusterOperator in the API's form, one for each kind and name. A field that is absent was
    /// not shown. `metadata.age` is a table's AGE, in seconds.
    pub objects: Vec<Value>,
    pub listings: Vec<Listing>,
    pub messages: Vec<FoundMessage>,
    pub boot_lines: Vec<BootLine>,
}

impl Paste {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
            && self.listings.is_empty()
            && self.messages.is_empty()
            && self.boot_lines.is_empty()
    }
}

pub fn read(text: &str) -> Paste {
    PasteReader::read_all(&mut text.as_bytes()).expect("reading from memory cannot fail")
}

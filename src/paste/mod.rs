//! Text as people paste it: tables, descriptions and logs, however they were mangled on the way. No I/O.

mod kept;
mod listing;

use serde_json::Value;

pub use listing::{Listed, Listing, Reach};

use crate::mco::messages::{self, Said};

/// What a text shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paste {
    /// Nodes, pools and the ClusterOperator, shaped as the API would show them, one for each kind and name. A field
    /// that is absent was not shown. `metadata.age` holds a table's AGE, in seconds.
    pub objects: Vec<Value>,
    pub listings: Vec<Listing>,
    pub said: Vec<Said>,
}

impl Paste {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.listings.is_empty() && self.said.is_empty()
    }
}

pub fn read(text: &str) -> Paste {
    if let Some(paste) = kept::read(text) {
        return paste;
    }
    Paste {
        said: messages::in_text(text),
        ..Paste::default()
    }
}

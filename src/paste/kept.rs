//! What a bundle keeps of a log or a paste: its facts, a line each, and none of the text around them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Listing, Paste};
use crate::messages::FoundMessage;

/// Starts each line. It is a comment, so that nothing takes the file for objects saved from a cluster.
const MARK: &str = "# machine-config fact: ";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    Object(Value),
    Listing(Listing),
    Said(FoundMessage),
}

impl Paste {
    /// Text in which `read` finds the same again.
    pub fn to_text(&self) -> String {
        let objects = self.objects.iter().cloned().map(Fact::Object);
        let listings = self.listings.iter().cloned().map(Fact::Listing);
        let said = self.said.iter().cloned().map(Fact::Said);
        let mut text = String::new();
        for fact in objects.chain(listings).chain(said) {
            let json = serde_json::to_string(&fact).expect("every key is a string");
            text += &format!("{MARK}{json}\n");
        }
        text
    }
}

/// The fact in a line that `to_text` wrote.
pub fn read(line: &str) -> Option<Fact> {
    serde_json::from_str(line.strip_prefix(MARK)?).ok()
}

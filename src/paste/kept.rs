//! What a bundle keeps of a log or a paste: one line for each fact, and none of the text around them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BootLine, Listing, Paste};
use crate::messages::FoundMessage;

/// Starts each line. It is a comment, so that the file is not mistaken for objects saved from a cluster.
const MARK: &str = "# machine-config fact: ";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SavedLine {
    Object(Value),
    Listing(Listing),
    #[serde(rename = "said")]
    Message(FoundMessage),
    Boot(BootLine),
}

impl Paste {
    /// Text from which `read` gets the same facts again.
    pub fn to_text(&self) -> String {
        let objects = self.objects.iter().cloned().map(SavedLine::Object);
        let listings = self.listings.iter().cloned().map(SavedLine::Listing);
        let found = self.messages.iter().cloned().map(SavedLine::Message);
        let boots = self.boot_lines.iter().cloned().map(SavedLine::Boot);
        let mut text = String::new();
        for fact in objects.chain(listings).chain(found).chain(boots) {
            let json = serde_json::to_string(&fact).expect("every key is a string");
            text += &format!("{MARK}{json}\n");
        }
        text
    }
}

/// The fact in a line that `to_text` wrote.
pub fn read(line: &str) -> Option<SavedLine> {
    serde_json::from_str(line.strip_prefix(MARK)?).ok()
}

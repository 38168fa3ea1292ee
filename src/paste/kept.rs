//! What a bundle keeps of a log or a paste: its facts, a line each, and none of the text around them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Listing, Paste};
use crate::mco::messages::Said;

const HEADING: &str = "# What bootdrift read in this file\n";
/// Starts each line, so that nothing takes the file for objects saved from a cluster.
const MARK: &str = "# ";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line {
    Object(Value),
    Listing(Listing),
    Said(Said),
}

impl Paste {
    /// Text in which `read` finds the same again.
    pub fn to_text(&self) -> String {
        let objects = self.objects.iter().cloned().map(Line::Object);
        let listings = self.listings.iter().cloned().map(Line::Listing);
        let said = self.said.iter().cloned().map(Line::Said);
        let mut text = String::new();
        for line in objects.chain(listings).chain(said) {
            let json = serde_json::to_string(&line).expect("every key is a string");
            text += &format!("{MARK}{json}\n");
        }
        if !text.is_empty() {
            text.insert_str(0, HEADING);
        }
        text
    }
}

/// None if `to_text` did not write this text.
pub fn read(text: &str) -> Option<Paste> {
    let mut paste = Paste::default();
    for line in text.strip_prefix(HEADING)?.lines() {
        match serde_json::from_str(line.strip_prefix(MARK)?).ok()? {
            Line::Object(object) => paste.objects.push(object),
            Line::Listing(listing) => paste.listings.push(listing),
            Line::Said(said) => paste.said.push(said),
        }
    }
    Some(paste)
}

//! One voice in a record: the operator quotes the pool, which quotes each of its nodes.

use super::phrases::{Cue, Hit};
use super::records::Record;
use super::squeezed::Squeezed;
use super::{Fault, LONGEST_TEXT, details, unwrap};

pub struct Passage<'a> {
    pub node: Option<&'a str>,
    pub pool: Option<&'a str>,
    /// The fault that it is, at the least, if it was introduced as a reason.
    pub reason: Option<Fault>,
    /// Its offsets in the whole text.
    pub start: usize,
    pub end: usize,
    pub hits: Vec<Hit>,
}

/// The passages of a record, given the phrases that start in it.
pub fn split<'a>(record: &Record, hits: &[Hit], squeezed: &'a Squeezed) -> Vec<Passage<'a>> {
    let starting_at = |start: usize| Passage {
        node: None,
        pool: None,
        reason: None,
        start: start.min(record.end()),
        end: record.end(),
        hits: Vec::new(),
    };
    let mut passages = Vec::new();
    let mut open = starting_at(record.end() - record.body().len());
    for hit in hits {
        let mut next = starting_at(squeezed.origin(hit.end - 1) + 1);
        let mut border = hit.start;
        match hit.cue {
            Cue::ReasonOf(opener) => {
                let named = squeezed.since(opener, hit.start);
                let Some((start, node)) = named.filter(|(_, node)| !node.contains([',', ':']))
                else {
                    continue;
                };
                (border, next.node, next.reason) = (start, Some(node), Some(Fault::Unknown));
            }
            // The annotation's entry in `managedFields`.
            Cue::Reason(_) if squeezed.text[hit.end..].starts_with("{}") => {}
            Cue::Reason(fault) => next.reason = Some(fault),
            Cue::RenderFailed => {
                next.pool = squeezed.until(hit.end, ":");
                next.reason = Some(Fault::Render);
                next.start = squeezed.origin(hit.start);
            }
            Cue::End => {}
            Cue::Past => break,
            _ => {
                open.hits.push(*hit);
                continue;
            }
        }
        open.end = squeezed.origin(border).max(open.start);
        passages.push(std::mem::replace(&mut open, next));
    }
    passages.push(open);
    passages
}

impl Passage<'_> {
    /// The failure that it reports, with its words.
    pub fn failure(&self, text: &str, squeezed: &Squeezed) -> Option<(Fault, String)> {
        if self.hits.iter().any(|hit| hit.cue == Cue::Harmless) {
            return None;
        }
        let shown = self.hits.iter().filter_map(|hit| match hit.cue {
            Cue::Shows(fault) | Cue::PoolIs(fault) => Some(fault),
            Cue::InReason(fault) => self.reason.map(|_| fault),
            _ => None,
        });
        let mut fault = shown.chain(self.reason).min()?;
        if fault == Fault::PoolDegraded && self.hits.iter().any(|hit| hit.cue == Cue::Retrying) {
            fault = Fault::PoolNotReady;
        }
        let mut start = self.start;
        if self.reason.is_none() {
            // A field's key can be the start of the message.
            start = start.min(squeezed.origin(self.hits[0].start));
        }
        let words = unwrap::quoted(&text[start..self.end], LONGEST_TEXT);
        if fault == Fault::ContentMismatch {
            return Some((fault, details::without_contents(&words).to_owned()));
        }
        if fault == Fault::Unknown && words.contains("machineconfig") && words.contains("not found")
        {
            fault = Fault::MissingConfig;
        }
        // An annotation that was cleared.
        let is_empty = !words.contains(char::is_alphabetic);
        (!is_empty).then_some((fault, words))
    }
}

//! The part of a record that comes from one component: the operator quotes the pool, which quotes each of its nodes.

use std::ops::Range;

use super::phrases::{Hit, PhraseKind};
use super::quotes::Quotes;
use super::records::Record;
use super::squeezed::Squeezed;
use super::{Fault, LONGEST_TEXT, details, names, unwrap};

pub struct Passage<'a> {
    pub node: Option<&'a str>,
    pub pool: Option<&'a str>,
    /// If it was introduced as a reason: its class, unless a phrase shows a more specific one.
    pub reason: Option<Fault>,
    /// Its offsets in the full text.
    pub start: usize,
    pub end: usize,
    /// The text between the message of a structured log and its error, which belongs to neither.
    other_fields: Option<Range<usize>>,
    pub hits: Vec<Hit>,
}

/// The passages of a record, given the phrases that start in it.
pub fn split<'a>(
    record: &Record,
    hits: &[Hit],
    text: &str,
    squeezed: &'a Squeezed,
) -> Vec<Passage<'a>> {
    let quotes = Quotes::of(record);
    let starting_at = |start: usize| Passage {
        node: None,
        pool: None,
        reason: None,
        start: start.min(record.end()),
        end: record.end(),
        other_fields: None,
        hits: Vec::new(),
    };
    let mut passages = Vec::new();
    let mut open = starting_at(record.end() - record.body().len());
    for hit in hits.iter().filter(|hit| hit.kind != PhraseKind::Bootkube) {
        if squeezed.origin(hit.start) >= open.end {
            let rest = starting_at(open.end);
            passages.push(std::mem::replace(&mut open, rest));
        }
        let mut next = starting_at(squeezed.origin(hit.end - 1) + 1);
        let mut border = hit.start;
        match hit.kind {
            PhraseKind::ReasonOf(opener) => {
                let named = squeezed.since(opener, hit.start);
                let Some((start, node)) = named.filter(|(_, node)| !node.contains([',', ':']))
                else {
                    continue;
                };
                (border, next.node, next.reason) = (start, Some(node), Some(Fault::Unknown));
            }
            // The annotation's entry in `managedFields`.
            PhraseKind::Reason(_) if squeezed.text[hit.end..].starts_with("{}") => {}
            PhraseKind::Reason(fault) => next.reason = Some(fault),
            PhraseKind::RenderFailed => {
                next.pool = squeezed.until(hit.end, ":");
                next.reason = Some(Fault::Render);
                next.start = squeezed.origin(hit.start);
            }
            PhraseKind::End => {}
            PhraseKind::Past => break,
            _ => {
                open.hits.push(*hit);
                continue;
            }
        }
        if next.reason.is_some() {
            next.end_the_reason(&quotes, text);
        }
        open.end = squeezed.origin(border).clamp(open.start, open.end);
        passages.push(std::mem::replace(&mut open, next));
    }
    passages.push(open);
    for passage in &mut passages {
        passage.keep_within_quotes(&quotes, text, squeezed);
    }
    passages
}

impl Passage<'_> {
    /// A reason is a quoted string itself, or ends with the string that contains it.
    fn end_the_reason(&mut self, quotes: &Quotes, text: &str) {
        // A single word in quotes is a name with which the reason starts.
        let own = quotes.opening_at(self.start, text);
        if let Some(own) = own.filter(|it| text[it.clone()].contains(char::is_whitespace)) {
            self.end = own.end;
        } else if let Some(enclosing) = quotes.around(self.start..self.start) {
            self.end_with(enclosing.end, quotes.error_after(enclosing.end, text));
        }
    }

    /// Leaves out the other fields of a structured log, and the prose around a message that somebody quotes.
    fn keep_within_quotes(&mut self, quotes: &Quotes, text: &str, squeezed: &Squeezed) {
        let (None, Some(first), Some(last)) = (self.reason, self.hits.first(), self.hits.last())
        else {
            return;
        };
        let range = |hit: &Hit| squeezed.origin(hit.start)..squeezed.origin(hit.end - 1);
        let Some(string) = quotes.around(range(first)) else {
            return;
        };
        let error = quotes.error_after(string.end, text);
        let end = error.as_ref().unwrap_or(&string).end;
        if range(last).end <= end && end <= self.end && self.start <= string.end {
            self.start = self.start.max(string.start);
            self.end_with(string.end, error);
        }
    }

    fn end_with(&mut self, closing_quote: usize, error: Option<Range<usize>>) {
        self.end = error.as_ref().map_or(closing_quote, |error| error.end);
        self.other_fields = error.map(|error| closing_quote..error.start);
    }

    /// The failure that it reports, with its words.
    pub fn failure(&self, text: &str, squeezed: &Squeezed) -> Option<(Fault, String)> {
        if self.hits.iter().any(|hit| hit.kind == PhraseKind::Harmless) {
            return None;
        }
        let is_of_an_os_update = self
            .hits
            .iter()
            .any(|hit| hit.kind == PhraseKind::Shows(Fault::OsUpdate));
        let shown = self.hits.iter().filter_map(|hit| match hit.kind {
            PhraseKind::Shows(fault) | PhraseKind::PoolIs(fault) => Some(fault),
            PhraseKind::InReason(fault) if self.reason.is_some() => Some(fault),
            PhraseKind::InReason(fault) if is_of_an_os_update && fault.stops_an_os_update() => {
                Some(fault)
            }
            _ => None,
        });
        let mut fault = shown.chain(self.reason).min()?;
        if fault == Fault::PoolDegraded
            && self.hits.iter().any(|hit| hit.kind == PhraseKind::Retrying)
        {
            fault = Fault::PoolNotReady;
        }
        let mut start = self.start;
        if self.reason.is_none() {
            // A field's key can be the start of the message.
            start = start.min(squeezed.origin(self.hits[0].start));
        }
        let words = match self.other_fields.as_ref().filter(|it| it.end <= self.end) {
            Some(between) => {
                let (message, error) = (&text[start..between.start], &text[between.end..self.end]);
                unwrap::quoted(&format!("{message}: {error}"), LONGEST_TEXT)
            }
            None => unwrap::quoted(&text[start..self.end], LONGEST_TEXT),
        };
        if fault == Fault::BootstrapRender {
            return Some((fault, details::without_manifest(&words).to_owned()));
        }
        if fault == Fault::ContentMismatch {
            return Some((fault, details::without_contents(&words).to_owned()));
        }
        fault = what_is_not_found(fault, &words).unwrap_or(fault);
        // An annotation that was cleared.
        let is_empty = !words.contains(char::is_alphabetic);
        (!is_empty).then_some((fault, words))
    }
}

/// Separates a missing rendered config whose name cannot be read from any other missing object.
fn what_is_not_found(fault: Fault, words: &str) -> Option<Fault> {
    if !matches!(fault, Fault::Unknown | Fault::Render) {
        return None;
    }
    let squeezed = Squeezed::new(words).text;
    let (before, _) = squeezed.split_once("notfound")?;
    let needs_the_controller_config =
        before.ends_with("machine-config-controller") && before.contains("controllerconfig");
    let is_a_config = before
        .rsplit_once(names::PREFIX)
        .is_some_and(|(kind, name)| !name.contains(':') && !names::names_another_object(kind));
    match fault {
        _ if needs_the_controller_config => Some(Fault::MissingObject),
        Fault::Render => None,
        _ if is_a_config => Some(Fault::MissingConfig),
        _ => details::missing_object(words).map(|_| Fault::MissingObject),
    }
}

//! The documents of a manifest, as Kubernetes' YAML readers see them.
//!
//! This is as strict as the programs that install. Unlike the rest of bootdrift, it refuses UTF-16 and a shell prompt
//! above the text.

use serde_json::Value;

use super::findings::Issue;
use super::location::Location;
use mco::document::manifest::{self, ParseError, ParseErrorKind, Stream};
use mco::draft::{Draft, draft, quote};

#[derive(Clone)]
pub struct Documents {
    /// As the bootstrap render reads them. Empty ones too, as null.
    pub all: Vec<Value>,
    /// The line on which each of them starts, if it is known.
    pub lines: Vec<usize>,
    /// Why the text cannot be read beyond `all`.
    pub unreadable: Option<Unreadable>,
    /// The first document, as cluster-bootstrap reads it: it parses the complete file as YAML.
    pub loaded: Result<Value, Unreadable>,
    /// It starts with a brace and is YAML but not JSON.
    pub is_loose_json: bool,
    /// A document has `kind` twice, as when two files are joined without `---`.
    pub is_run_together: bool,
}

#[derive(Clone)]
pub struct Unreadable {
    /// A clause.
    pub why: Draft,
    pub remedy: &'static str,
    /// The limit is bootdrift's. The real readers may accept the file.
    pub is_past_our_limit: bool,
}

impl Unreadable {
    pub fn issue(&self, reader: &'static str, location: &Location) -> Issue {
        let summary = draft!("{} cannot read the file: {}.", reader, self.why);
        Issue::new("unreadable-manifest", location, summary, self.remedy)
    }
}

impl From<ParseError> for Unreadable {
    fn from(refusal: ParseError) -> Self {
        Self {
            // The parser's message has a line number, and no text of the file.
            why: quote(refusal.to_string()),
            remedy: refusal.remedy(),
            is_past_our_limit: refusal.cause == ParseErrorKind::OurLimit,
        }
    }
}

impl Documents {
    pub fn of(bytes: &[u8]) -> Self {
        let Ok(text) = std::str::from_utf8(bytes) else {
            return Self::unreadable(Unreadable {
                why: "it is not UTF-8".into(),
                remedy: "Save it as UTF-8.",
                is_past_our_limit: false,
            });
        };
        let mut stream = Stream::of(text);
        let loaded = match &stream.refusal {
            Some(refusal)
                if refusal.cause == ParseErrorKind::OurLimit && stream.documents.is_empty() =>
            {
                Err(refusal.clone())
            }
            _ => manifest::first_as_yaml(text),
        };
        // Comments above the first `---` are a document only to the reader that cuts the text.
        let has_preamble = stream.documents.first().is_some_and(Value::is_null)
            && !loaded.as_ref().is_ok_and(Value::is_null);
        if has_preamble {
            stream.documents.remove(0);
            stream.lines.remove(0);
        }
        Self {
            all: stream.documents,
            lines: stream.lines,
            unreadable: stream.refusal.map(Unreadable::from),
            loaded: loaded.map_err(Unreadable::from),
            is_loose_json: stream.is_loose_json,
            is_run_together: stream.is_run_together,
        }
    }

    /// The documents of a file into which a program has written `object`.
    pub fn written(object: Value, line: Option<usize>) -> Self {
        Self {
            all: vec![object.clone()],
            lines: Vec::from_iter(line),
            unreadable: None,
            loaded: Ok(object),
            is_loose_json: false,
            is_run_together: false,
        }
    }

    fn unreadable(why: Unreadable) -> Self {
        Self {
            all: Vec::new(),
            unreadable: Some(why.clone()),
            loaded: Err(why),
            ..Self::written(Value::Null, None)
        }
    }

    /// Why bootdrift has not read all of the file, although the real readers may.
    pub fn past_our_limit(&self) -> Option<&Unreadable> {
        let unreadable = self.unreadable.as_ref().or(self.loaded.as_ref().err());
        unreadable.filter(|unreadable| unreadable.is_past_our_limit)
    }

    /// The documents that are not empty, with their numbers.
    pub fn objects(&self) -> impl Iterator<Item = (usize, &Value)> {
        self.all
            .iter()
            .enumerate()
            .filter(|(_, object)| !object.is_null())
    }
}

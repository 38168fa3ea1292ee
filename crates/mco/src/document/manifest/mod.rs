//! Manifests, read as Kubernetes' own programs read them: go-yaml v2 behind `sigs.k8s.io/yaml`, and the decoder that
//! cuts a file into documents. What they refuse is refused here. Evidence has the forgiving reader, `document::parse`.

mod adapted;
mod scalar;
mod yaml;

use std::fmt;

use serde_json::Value;

use super::allowance;
use super::counted::Counted;

/// Why a text cannot be read. It never quotes the text, which may be secret.
#[derive(Clone, Debug, PartialEq)]
pub struct ParseError {
    pub cause: ParseErrorKind,
    /// Counted from 1.
    line: usize,
    detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParseErrorKind {
    Yaml,
    Json,
    Tab,
    ControlCharacter,
    Separator,
    /// The limit is bootdrift's. The real programs may accept the text.
    OurLimit,
}

impl ParseError {
    fn new(cause: ParseErrorKind, line: usize, detail: impl ToString) -> Self {
        Self {
            cause,
            line,
            detail: detail.to_string(),
        }
    }

    fn below(mut self, lines: usize) -> Self {
        self.line += lines;
        self
    }

    pub fn remedy(&self) -> &'static str {
        match self.cause {
            ParseErrorKind::Yaml | ParseErrorKind::Json => {
                "Fix the syntax. The file must contain the manifest and nothing else."
            }
            ParseErrorKind::Tab => {
                "Replace the tab with spaces, even on a blank line or before a comment."
            }
            ParseErrorKind::ControlCharacter => "Delete the character. `cat -v` shows it.",
            ParseErrorKind::Separator => {
                "Leave `---` alone on its line, or indent the line if it is part of a value."
            }
            ParseErrorKind::OurLimit => {
                "Make the file smaller, or write that line in a simpler way."
            }
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lead = match self.cause {
            ParseErrorKind::Json => "not valid JSON",
            ParseErrorKind::OurLimit => "past a limit of bootdrift",
            _ => "not valid YAML for Kubernetes",
        };
        write!(f, "{lead}: line {}: {}", self.line, self.detail)
    }
}

impl std::error::Error for ParseError {}

/// How `oc` and the bootstrap render read a text.
#[derive(Default)]
pub struct Stream {
    /// Empty ones too, as null.
    pub documents: Vec<Value>,
    /// The line of each document's first key or value, counted from 1.
    pub lines: Vec<usize>,
    /// Why it cannot be read beyond `documents`.
    pub refusal: Option<ParseError>,
    /// It starts with a brace and is not all JSON. Older programs refuse that.
    pub is_loose_json: bool,
    /// A document has `kind` twice, as when two files are joined without `---`.
    pub is_run_together: bool,
}

/// The documents that `oc apply -f` reads in a file, without the empty ones.
pub fn as_oc_reads(bytes: &[u8]) -> Result<Vec<Value>, ParseError> {
    let mut stream = Stream::of(&super::decode(bytes));
    stream.documents.retain(|document| !document.is_null());
    stream.refusal.map_or(Ok(stream.documents), Err)
}

/// Reads a file as cluster-bootstrap does, which passes all of it to go-yaml. The result is the first document, read as
/// YAML even if it is JSON, and with no line break added at the end.
pub fn first_as_yaml(text: &str) -> Result<Value, ParseError> {
    allowance::start_file();
    Ok(yaml::first_document(text)?.value)
}

impl Stream {
    pub fn of(text: &str) -> Self {
        allowance::start_file();
        let mut stream = Self::default();
        let read = match text.trim_start().starts_with('{') {
            true => stream.read_json(text),
            false => stream.read_yaml(text, 0),
        };
        stream.refusal = read.err();
        stream
    }

    /// If the first or second document is not JSON, Kubernetes tries the rest as YAML.
    fn read_json(&mut self, text: &str) -> Result<(), ParseError> {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Counted>();
        let (mut end, mut spent) = (0, 0);
        let mut line = 1;
        let error = loop {
            match values.next() {
                None => return Ok(()),
                Some(Err(error)) => break error,
                Some(Ok(value)) => self.documents.push(value.into()),
            }
            let read = &text[end..values.byte_offset()];
            let blank = &read[..read.len() - read.trim_start().len()];
            self.lines.push(line + blank.matches('\n').count());
            line += read.matches('\n').count();
            (end, spent) = (values.byte_offset(), allowance::spent());
        };
        let message = error.to_string();
        let detail = message.split(" at line ").next().unwrap_or_default();
        if error.is_data() {
            return Err(ParseError::new(
                ParseErrorKind::OurLimit,
                error.line(),
                detail,
            ));
        }
        let as_json = ParseError::new(ParseErrorKind::Json, error.line(), detail);
        let read_as_json = self.documents.len();
        // It also gives up if fewer bytes are left than one character may have.
        if read_as_json > 1 || text.len() - end < 4 {
            return Err(as_json);
        }
        allowance::go_back_to(spent);
        self.is_loose_json = true;
        let rest = text[end..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        let rest = rest.strip_prefix('\n').unwrap_or(rest);
        let above = text[..text.len() - rest.len()].matches('\n').count();
        self.read_yaml(rest, above).map_err(|as_yaml| {
            let is_no_yaml = as_yaml.cause == ParseErrorKind::Yaml && self.documents.is_empty();
            if is_no_yaml { as_json } else { as_yaml }
        })
    }

    /// Kubernetes cuts the text at every line that starts with `---`, ends each line with a line feed, and parses each
    /// piece by itself. `above` counts the file's lines before `text`.
    fn read_yaml(&mut self, text: &str, mut above: usize) -> Result<(), ParseError> {
        let mut piece = String::new();
        for (line, number) in text.lines().zip(above + 1..) {
            if let Some(rest) = line.strip_prefix("---").map(str::trim) {
                if !rest.is_empty() && !rest.starts_with('#') {
                    let detail = "there is more text after `---`";
                    return Err(ParseError::new(ParseErrorKind::Separator, number, detail));
                }
                if !piece.is_empty() {
                    self.read_piece(&std::mem::take(&mut piece), above)?;
                    above = number;
                    continue;
                }
            }
            piece.extend([line, "\n"]);
        }
        if !piece.is_empty() {
            self.read_piece(&piece, above)?;
        }
        Ok(())
    }

    fn read_piece(&mut self, piece: &str, above: usize) -> Result<(), ParseError> {
        let document = yaml::first_document(piece).map_err(|refusal| refusal.below(above))?;
        self.is_run_together |= document.has_kind_twice;
        self.documents.push(document.value);
        self.lines.push(above + document.line);
        Ok(())
    }
}

#[cfg(test)]
mod tests;

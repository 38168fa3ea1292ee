//! One YAML document, built from libyaml's events by go-yaml v2's rules for aliases, merges and keys.

use std::collections::HashMap;
use std::io::BufReader;

use libyaml_safer::{
    ErrorKind, Event, EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle,
};
use regex::regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::adapted::Adapted;
use super::scalar::{MERGE_TAG, Scalar};
use super::{ParseError, ParseErrorKind};
use crate::document::allowance::{self, LIST_ITEM};
use crate::document::counted::Counted;
use common::limits;

/// go-yaml looks this far ahead, so it does not see a control character long after the document's end.
const READ_AHEAD: usize = 512;

#[derive(Default)]
pub struct Document {
    pub value: Value,
    /// Where the value starts, counted from 1. It is 0 if there is no document.
    pub line: usize,
    pub has_kind_twice: bool,
}

/// Whatever follows the first document is ignored, as in Go.
pub fn first_document(text: &str) -> Result<Document, ParseError> {
    let no_free_characters = || {
        ParseError::new(
            ParseErrorKind::OurLimit,
            1,
            "too many private-use characters",
        )
    };
    let adapted = Adapted::of(text).ok_or_else(no_free_characters)?;
    let mut parser = Parser::new();
    parser.set_encoding(libyaml_safer::Encoding::Utf8);
    parser.set_input(BufReader::with_capacity(
        READ_AHEAD,
        adapted.text.as_bytes(),
    ));
    let builder = DocumentBuilder {
        adapted: &adapted,
        parser,
        line: 1,
        anchors: HashMap::new(),
        nodes: 0,
        aliased_nodes: 0,
        has_kind_twice: false,
    };
    builder.document()
}

#[derive(Clone)]
enum YamlNode {
    Scalar(Scalar),
    Collection(Value),
}

enum Anchor {
    /// Its node, which starts at this byte, has not ended yet.
    Open(u64),
    Closed(Anchored),
}

struct Anchored {
    node: YamlNode,
    nodes: usize,
    depth: usize,
    bytes: usize,
}

/// How a node is nested.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    brackets: bool,
}

impl Nesting {
    fn deeper(self, brackets: bool) -> Self {
        Self {
            depth: self.depth + 1,
            brackets: self.brackets || brackets,
        }
    }
}

struct DocumentBuilder<'a> {
    adapted: &'a Adapted<'a>,
    parser: Parser<BufReader<&'a [u8]>>,
    /// The line of the last event.
    line: usize,
    anchors: HashMap<String, Anchor>,
    /// Each alias counts as the nodes that it refers to.
    nodes: usize,
    aliased_nodes: usize,
    has_kind_twice: bool,
}

impl DocumentBuilder<'_> {
    fn document(mut self) -> Result<Document, ParseError> {
        let spent = allowance::spent();
        let _stream_start = self.next()?;
        match self.next()?.data {
            EventData::StreamEnd => return Ok(Document::default()),
            EventData::DocumentStart {
                version_directive: Some(version),
                ..
            } if version.minor != 1 => return Err(self.invalid("only `%YAML 1.1` is read")),
            _ => {}
        }
        let first = self.next()?;
        let line = self.line;
        let value = self.value(first, Nesting::default())?;
        let _document_end = self.next()?;
        // Objects and configs have the same limits as in any other document.
        self.anchors.clear();
        allowance::go_back_to(spent);
        let counted = Counted::deserialize(value).map_err(|error| self.past_limit(error))?;
        Ok(Document {
            value: counted.into(),
            line,
            has_kind_twice: self.has_kind_twice,
        })
    }

    fn next(&mut self) -> Result<Event, ParseError> {
        let event = self.parser.parse();
        let event = event.map_err(|error| refusal(&error, &self.adapted.text))?;
        self.line = event.start_mark.line as usize + 1;
        Ok(event)
    }

    fn value(&mut self, event: Event, nesting: Nesting) -> Result<Value, ParseError> {
        match self.node(event, nesting)? {
            YamlNode::Scalar(scalar) => scalar.into_value().map_err(|why| self.invalid(why)),
            YamlNode::Collection(value) => Ok(value),
        }
    }

    fn node(&mut self, mut event: Event, nesting: Nesting) -> Result<YamlNode, ParseError> {
        let anchor = match &mut event.data {
            EventData::Alias { anchor } => return self.alias(anchor, nesting),
            EventData::Scalar { anchor, .. }
            | EventData::SequenceStart { anchor, .. }
            | EventData::MappingStart { anchor, .. } => anchor.take(),
            _ => None,
        };
        let Some(name) = anchor else {
            return self.content(event, nesting);
        };
        let (start, nodes, spent) = (event.start_mark.index, self.nodes, allowance::spent());
        self.anchors.insert(name.clone(), Anchor::Open(start));
        let node = self.content(event, nesting)?;
        // An anchor of the same name inside the node comes later, and wins.
        if matches!(self.anchors.get(&name), Some(Anchor::Open(at)) if *at == start) {
            let bytes = allowance::spent() - spent;
            self.spend(bytes + size_of::<Anchor>() + allowance::of_text(&name))?;
            let anchored = Anchored {
                depth: match &node {
                    YamlNode::Scalar(_) => 0,
                    YamlNode::Collection(value) => depth(value),
                },
                node: node.clone(),
                nodes: self.nodes - nodes,
                bytes,
            };
            self.anchors.insert(name, Anchor::Closed(anchored));
        }
        Ok(node)
    }

    fn alias(&mut self, name: &str, nesting: Nesting) -> Result<YamlNode, ParseError> {
        let anchored = match self.anchors.get(name) {
            Some(Anchor::Closed(anchored)) => anchored,
            Some(Anchor::Open(_)) => return Err(self.invalid("an anchor's value contains itself")),
            None => {
                return Err(
                    self.invalid("`*` does not refer to an anchor: put the value in quotes")
                );
            }
        };
        self.nodes += anchored.nodes + 1;
        self.aliased_nodes += anchored.nodes;
        if self.aliased_nodes > limits::ALIAS_EVENTS {
            return Err(self.past_limit("aliases repeat too many values"));
        }
        if self.nodes > 1000 && self.aliased_nodes * 100 > self.nodes * 99 {
            return Err(self.invalid("aliases are past Go's limit of 99% of all values"));
        }
        self.check_depth(nesting.depth + anchored.depth)?;
        self.spend(anchored.bytes)?;
        Ok(anchored.node.clone())
    }

    fn content(&mut self, event: Event, nesting: Nesting) -> Result<YamlNode, ParseError> {
        self.nodes += 1;
        if self.nodes > limits::YAML_NODES {
            return Err(self.past_limit("too many values"));
        }
        self.check_depth(nesting.depth)?;
        self.spend(LIST_ITEM)?;
        match event.data {
            EventData::Scalar {
                tag, value, style, ..
            } => {
                let span = event.start_mark.index as usize..event.end_mark.index as usize;
                let text = self.adapted.restore(value, style, span, nesting.brackets);
                let text = text.map_err(|(cause, why)| ParseError::new(cause, self.line, why))?;
                self.spend(allowance::of_text(&text))?;
                let scalar = Scalar::of(text, tag.as_deref(), style == ScalarStyle::Plain);
                scalar
                    .map(YamlNode::Scalar)
                    .map_err(|why| self.invalid(why))
            }
            EventData::SequenceStart { style, .. } => {
                let list = self.list(nesting.deeper(style == SequenceStyle::Flow))?;
                Ok(YamlNode::Collection(list.into()))
            }
            EventData::MappingStart { style, .. } => {
                let map = self.map(nesting.deeper(style == MappingStyle::Flow))?;
                Ok(YamlNode::Collection(map.into()))
            }
            _ => Err(self.invalid("a value is missing")),
        }
    }

    fn list(&mut self, nesting: Nesting) -> Result<Vec<Value>, ParseError> {
        let mut list = Vec::new();
        loop {
            let event = self.next()?;
            if event.data == EventData::SequenceEnd {
                list.shrink_to_fit();
                return Ok(list);
            }
            list.push(self.value(event, nesting)?);
        }
    }

    /// If two keys are equal the later wins, whether it is written out or merged in.
    fn map(&mut self, nesting: Nesting) -> Result<Map<String, Value>, ParseError> {
        let mut map = Map::new();
        loop {
            let event = self.next()?;
            if event.data == EventData::MappingEnd {
                return Ok(map);
            }
            let is_merge = is_merge_key(&event);
            let key = match self.node(event, nesting)? {
                YamlNode::Scalar(scalar) => scalar.into_key(),
                YamlNode::Collection(_) => {
                    Err("a key is a map or a list, as in an unfilled `{{ }}`")
                }
            };
            let key = key.map_err(|why| self.invalid(why))?;
            let event = self.next()?;
            if is_merge {
                map.extend(self.merged(event, nesting)?);
            } else {
                self.has_kind_twice |=
                    nesting.depth == 1 && key == "kind" && map.contains_key(&key);
                self.spend(allowance::of_member("", map.len()))?;
                map.insert(key, self.value(event, nesting)?);
            }
        }
    }

    /// The members that `<<` adds. In a list of maps, the first wins.
    fn merged(&mut self, event: Event, nesting: Nesting) -> Result<Map<String, Value>, ParseError> {
        let is_alias = matches!(event.data, EventData::Alias { .. });
        let maps = match self.value(event, nesting)? {
            Value::Array(maps) if !is_alias => maps,
            one => vec![one],
        };
        let mut members = Map::new();
        for map in maps.into_iter().rev() {
            let Value::Object(map) = map else {
                return Err(self.invalid("`<<` takes a map or a list of maps"));
            };
            members.extend(map);
        }
        Ok(members)
    }

    fn check_depth(&self, depth: usize) -> Result<(), ParseError> {
        match depth > limits::DOCUMENT_DEPTH {
            true => Err(self.past_limit("maps and lists are nested too deeply")),
            false => Ok(()),
        }
    }

    fn spend(&self, bytes: usize) -> Result<(), ParseError> {
        allowance::spend(bytes).map_err(|why| self.past_limit(why))
    }

    fn invalid(&self, why: &str) -> ParseError {
        ParseError::new(ParseErrorKind::Yaml, self.line, why)
    }

    fn past_limit(&self, why: impl ToString) -> ParseError {
        ParseError::new(ParseErrorKind::OurLimit, self.line, why)
    }
}

fn is_merge_key(event: &Event) -> bool {
    matches!(
        &event.data,
        EventData::Scalar { value, plain_implicit, tag, .. }
            if value == "<<" && (*plain_implicit || tag.as_deref() == Some(MERGE_TAG))
    )
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// libyaml's messages are fixed texts. Tabs and control characters are invisible in an editor, so they get their own.
fn refusal(error: &libyaml_safer::Error, text: &str) -> ParseError {
    let Some(mark) = error.problem_mark() else {
        let control = regex!(r"[\p{Cc}\u{fffe}\u{ffff}--\t\n\r\u{85}]").find(text);
        let above = &text[..control.map_or(0, |control| control.start())];
        let line = above.matches('\n').count() + 1;
        return ParseError::new(
            ParseErrorKind::ControlCharacter,
            line,
            "it has a control character",
        );
    };
    let line = mark.line as usize + 1;
    let rest = text.get(mark.index as usize..).unwrap_or_default();
    if error.kind() == ErrorKind::Scanner && rest.starts_with('\t') {
        return ParseError::new(
            ParseErrorKind::Tab,
            line,
            "it has a tab where only spaces are allowed",
        );
    }
    let detail = match error.context().zip(error.context_mark()) {
        Some((context, start)) if start.line != mark.line => {
            let start = start.line + 1;
            format!("{} {context} that starts on line {start}", error.problem())
        }
        _ => error.problem().to_owned(),
    };
    ParseError::new(ParseErrorKind::Yaml, line, detail)
}

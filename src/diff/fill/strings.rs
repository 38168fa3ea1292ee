//! The strings of an object, each with its path and the bytes that it encodes.

use regex::bytes::regex;
use serde_json::Value;

use common::json::{Json, join_path};
use mco::api::Resource;
use mco::data_url::{self, DataUrl};
use mco::kind::Kind;
use mco::masks;

/// How many nested encodings are searched for a marker.
const DEPTH: usize = 8;

#[derive(Clone)]
pub struct Leaf<'a> {
    /// The same in every config that has the entry: `spec.config.storage.files[/etc/motd].contents.source`.
    pub path: String,
    pub raw: &'a str,
    /// It is one of a Secret's values.
    is_base64: bool,
}

pub fn leaves(object: &Value) -> Vec<Leaf<'_>> {
    let mut found = Vec::new();
    collect(String::new(), object, &mut found);
    if object.kind_name() == Kind::SECRET.name {
        for leaf in &mut found {
            leaf.is_base64 = leaf.path.starts_with("data.");
        }
    }
    found
}

fn collect<'a>(path: String, value: &'a Value, found: &mut Vec<Leaf<'a>>) {
    match value {
        Value::String(raw) => found.push(Leaf {
            path,
            raw,
            is_base64: false,
        }),
        Value::Array(items) => {
            for item in items {
                let key = item["path"].as_str().unwrap_or(item.text("name"));
                collect(format!("{path}[{key}]"), item, found);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                collect(join_path(&path, key), member, found);
            }
        }
        _ => {}
    }
}

/// Replaces each string for which `replacement` has another.
pub fn replace<'a>(value: &mut Value, replacement: &impl Fn(&str) -> Option<&'a str>) {
    match value {
        Value::String(raw) => {
            if let Some(other) = replacement(raw) {
                *raw = other.to_owned();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, replacement)),
        Value::Object(members) => members
            .values_mut()
            .for_each(|member| replace(member, replacement)),
        _ => {}
    }
}

impl Leaf<'_> {
    /// The bytes that it encodes, or else its own.
    pub fn text(&self) -> Vec<u8> {
        let decoded = match DataUrl::parse(self.raw) {
            _ if self.is_base64 => data_url::from_base64(self.raw.as_bytes()),
            Some(url) => url.bytes().ok().map(inflated),
            None => None,
        };
        decoded.unwrap_or_else(|| self.raw.into())
    }

    /// Other bytes in this string's encoding.
    pub fn with(&self, text: &[u8]) -> Option<String> {
        match DataUrl::parse(self.raw) {
            _ if self.is_base64 => Some(data_url::to_base64(text)),
            Some(url) if data_url::is_gzip(&url.bytes().ok()?) => {
                Some(url.with(&data_url::deflate(text)))
            }
            Some(url) => Some(url.with(text)),
            None => String::from_utf8(text.to_vec()).ok(),
        }
    }

    pub fn is_redacted(&self) -> bool {
        masks::has_marker(self.raw) || contains_marker(&self.text(), DEPTH)
    }

    /// Whether replacing its markers with their secrets gives exactly the original string.
    /// It does not if redaction encoded it differently, or changed an inner encoding.
    pub fn can_be_rebuilt(&self) -> bool {
        let was_encoded_again = DataUrl::parse(self.raw)
            .is_some_and(|url| masks::has_marker(url.header) || url.bytes().is_err());
        !was_encoded_again && !encodes_marker(&self.text(), DEPTH)
    }

    /// Its entry's path or name, or else its path in the object.
    pub fn shown(&self) -> &str {
        let key = self.path.split(['[', ']']).nth(1);
        key.filter(|key| !key.is_empty()).unwrap_or(&self.path)
    }
}

fn inflated(bytes: Vec<u8>) -> Vec<u8> {
    if !data_url::is_gzip(&bytes) {
        return bytes;
    }
    data_url::inflate(&bytes).unwrap_or(bytes)
}

fn contains_marker(text: &[u8], depth: usize) -> bool {
    masks::markers(text).next().is_some() || encodes_marker(text, depth)
}

/// Whether base64 in the middle of `text` contains a marker, which takes 43 symbols.
fn encodes_marker(text: &[u8], depth: usize) -> bool {
    let mut runs = regex!(r"(?-u)[A-Za-z0-9+/]{43,}").find_iter(text);
    depth > 0
        && runs.any(|run| {
            data_url::from_base64(run.as_bytes())
                .is_some_and(|inner| contains_marker(&inflated(inner), depth - 1))
        })
}

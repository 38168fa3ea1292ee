//! What a node gets from one entry, independent of the Ignition spec and the encoding.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use serde_json::Value;

use super::data_url::{self, DataUrl};
use super::entries::Id;
use super::masks;
use common::json::{Json, is_blank, leaves, plain};

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Bytes(Vec<u8>),
    /// The contents cannot be read, for this reason.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct EntryView {
    /// Mode, owner, switches and fields that we do not know. Defaults are spelled out or left out, never both.
    pub attributes: BTreeMap<String, String>,
    /// A file's or unit's contents; for a user, the keys; for a list, one line for each item.
    pub body: Body,
}

impl EntryView {
    /// `copies` are the raw entries of `id`, of which a later one overrides or extends an earlier one.
    pub fn of(id: &Id, copies: &[impl Borrow<Value>]) -> Self {
        let mut view = Self {
            attributes: BTreeMap::new(),
            body: Body::Bytes(Vec::new()),
        };
        for (at, raw) in copies.iter().map(Borrow::borrow).enumerate() {
            match id {
                Id::File(_) => view.file(raw, at == 0),
                Id::Directory(_) => view.node(raw, Some(0o755)),
                Id::Link(_) => view.node(raw, None),
                Id::Unit(_) | Id::Dropin(..) => view.unit(raw),
                Id::User(_) => {
                    view.lines(raw.list("sshAuthorizedKeys"));
                    view.others(raw, &["name", "sshAuthorizedKeys"]);
                }
                Id::Field(name) if name == "kernelType" && raw == "default" => {}
                Id::Field(name) if name == "extensions" && raw.is_array() => {
                    let mut sorted = raw.list("").to_vec();
                    sorted.sort_by_key(plain);
                    view.lines(&sorted);
                }
                _ if is_blank(raw) => {}
                _ => view.lines(
                    raw.as_array()
                        .map_or(std::slice::from_ref(raw), Vec::as_slice),
                ),
            }
        }
        view
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.body {
            Body::Bytes(bytes) => Some(bytes),
            Body::Unknown(_) => None,
        }
    }

    pub fn mode(&self) -> Option<u32> {
        u32::from_str_radix(self.attributes.get("mode")?, 8).ok()
    }

    /// The attributes, a line each.
    pub fn attribute_text(&self) -> String {
        self.attributes
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"))
            .collect()
    }

    /// The attributes and then the contents, as one text to search.
    pub fn text(&self) -> String {
        self.attribute_text() + &String::from_utf8_lossy(self.bytes().unwrap_or_default())
    }

    fn extend(&mut self, more: Body) {
        match (&mut self.body, more) {
            (Body::Bytes(bytes), Body::Bytes(more)) => bytes.extend(more),
            (Body::Bytes(_), unknown) => self.body = unknown,
            (Body::Unknown(_), _) => {}
        }
    }

    fn lines(&mut self, items: &[Value]) {
        for item in items {
            let text = if item.is_object() {
                format!("{item:#}")
            } else {
                plain(item)
            };
            self.extend(Body::Bytes(format!("{text}\n").into_bytes()));
        }
    }

    fn others(&mut self, raw: &Value, handled: &[&str]) {
        for (key, value) in raw
            .members("")
            .filter(|(key, _)| !handled.contains(&key.as_str()))
        {
            let set = leaves(key, value)
                .into_iter()
                .filter(|(_, leaf)| !is_blank(leaf) || key == "shouldExist");
            self.attributes
                .extend(set.map(|(path, leaf)| (path, plain(leaf))));
        }
    }

    fn node(&mut self, raw: &Value, default_mode: Option<u64>) {
        self.others(raw, &["path", "contents", "append", "overwrite"]);
        if let Some(mode) = raw["mode"]
            .as_u64()
            .or(default_mode.filter(|_| raw["mode"].is_null()))
        {
            self.attributes.insert("mode".into(), format!("{mode:04o}"));
        }
        self.attributes.retain(|key, value| {
            !matches!(
                (key.as_str(), value.as_str()),
                ("user.id" | "group.id", "0") | ("filesystem" | "user.name" | "group.name", "root")
            )
        });
    }

    fn file(&mut self, raw: &Value, first: bool) {
        let appends =
            raw["append"] == true || (is_blank(&raw["contents"]) && !raw.list("append").is_empty());
        if !appends {
            *self = Self {
                attributes: BTreeMap::new(),
                body: Body::Bytes(Vec::new()),
            };
        } else if first {
            self.attributes
                .insert("appended to the existing file".into(), "true".into());
        }
        self.node(raw, Some(0o644));
        for resource in std::iter::once(&raw["contents"]).chain(raw.list("append")) {
            let known = [
                "source",
                "compression",
                "verification",
                masks::SANITIZED,
                "length",
            ];
            let remote = !resource.text("source").is_empty()
                && !resource.text("source").starts_with("data:");
            self.others(resource, if remote { &[] } else { &known });
            self.extend(if remote {
                Body::Bytes(Vec::new())
            } else {
                contents(resource)
            });
        }
    }

    fn unit(&mut self, raw: &Value) {
        self.others(raw, &["name", "contents", "enabled", "enable"]);
        if let Some(enabled) = raw["enabled"]
            .as_bool()
            .or((raw["enable"] == true).then_some(true))
        {
            self.attributes
                .insert("enabled".into(), enabled.to_string());
        }
        match &raw["contents"] {
            blank if is_blank(blank) => {}
            sanitized if sanitized.get(masks::SANITIZED).is_some() => {
                self.body = contents(sanitized)
            }
            text => self.body = Body::Bytes(plain(text).into_bytes()),
        }
    }
}

/// The bytes of an Ignition resource: `{source, compression}`.
pub fn contents(resource: &Value) -> Body {
    if resource.get(masks::SANITIZED).is_some() {
        return Body::Unknown("its contents were removed by a sanitizer".into());
    }
    let decoded = match (
        resource.text("source"),
        DataUrl::parse(resource.text("source")),
    ) {
        ("", _) => Ok(Vec::new()),
        (_, None) => Err("its source is not a data URL".into()),
        (_, Some(url)) if url.is_base64() && masks::spoils_base64(url.payload) => {
            Err("its encoded contents were partly overwritten".into())
        }
        (_, Some(url)) if resource["compression"] == "gzip" => {
            url.bytes().and_then(|bytes| data_url::inflate(&bytes))
        }
        (_, Some(url)) => url.bytes(),
    };
    decoded.map_or_else(Body::Unknown, Body::Bytes)
}

/// Whether Ignition's `files` hold more than `limit` bytes in their compressed contents.
pub fn inflate_past(files: &[Value], limit: usize) -> bool {
    /// The highest compression ratio of deflate.
    const RATIO: usize = 1032;
    let resources = files
        .iter()
        .flat_map(|file| std::iter::once(&file["contents"]).chain(file.list("append")));
    let compressed = resources.filter(|resource| resource["compression"] == "gzip");
    let sources: Vec<_> = compressed.map(|resource| resource.text("source")).collect();
    if sources.iter().map(|source| source.len()).sum::<usize>() <= limit / RATIO {
        return false;
    }
    let mut total = 0;
    sources
        .into_iter()
        .filter_map(|source| DataUrl::parse(source)?.bytes().ok())
        .any(|gzip| {
            total += data_url::inflated_size(&gzip);
            total > limit
        })
}

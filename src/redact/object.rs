//! Secrets in Kubernetes objects and Ignition configs, where the structure says what a string is.

use std::borrow::Cow;

use regex::bytes::regex as bytes_regex;
use serde_json::Value;

use super::{Redactor, rules};
use crate::document;
use crate::json::{Json, leaves, plain};
use crate::mco::data_url::{self, DataUrl};
use crate::mco::masks;

/// Keys of a HyperShift token Secret that describe a render and grant nothing.
const RENDER_FACTS: [&str; 7] = [
    "release",
    "release-version",
    "pull-secret-hash",
    "hc-configuration-hash",
    "additional-trust-bundle-hash",
    "cloud-config-hash",
    "os-stream",
];

impl Redactor {
    /// Redacts a document in place.
    pub fn value(&self, value: &mut Value) {
        match value {
            _ if self.secrecy == super::Secrecy::Waived => {}
            Value::String(text) => {
                *text = self.string(text, 0).unwrap_or_else(|| std::mem::take(text))
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(_) => self.object(value),
            _ => {}
        }
    }

    fn object(&self, object: &mut Value) {
        if object["kind"] == "SecretList" {
            let items = object
                .get_mut("items")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            items
                .filter(|item| item.is_object())
                .for_each(|item| item["kind"] = "Secret".into());
        }
        let is_secret = object["kind"] == "Secret";
        let is_token = is_secret && object.text("metadata.name").starts_with("token-");
        // A variable or an HTTP header: `{name, value}`.
        let secret_pair =
            object.get("value").is_some() && rules::is_secret_key(object.text("name"));
        let file = object["path"].as_str().map(|path| {
            (
                path.to_owned(),
                object["mode"].as_u64().map(|mode| mode as u32),
            )
        });
        for (key, value) in object.as_object_mut().into_iter().flatten() {
            match (key.as_str(), &file) {
                ("data" | "stringData", _) if is_secret => {
                    self.secret_data(value, key == "data", is_token)
                }
                ("contents" | "append", Some((path, mode))) => {
                    self.resources(value, &format!("{path} {mode:?}"), &|bytes| {
                        self.contents(path, *mode, bytes)
                    })
                }
                ("keyFile", _) if value.is_object() => {
                    self.resources(value, key, &|bytes| self.stand_in(bytes).into_bytes())
                }
                ("value", _) if secret_pair => self.named(value),
                _ if !value.is_object() && !value.is_array() && rules::is_secret_key(key) => {
                    self.named(value)
                }
                _ => self.value(value),
            }
        }
    }

    /// The value of something that is named like a secret.
    fn named(&self, value: &mut Value) {
        match value {
            Value::String(text) if rules::is_harmless_value(text.as_bytes()) => self.value(value),
            Value::String(_) | Value::Number(_) => {
                *value = self.stand_in(plain(value).as_bytes()).into()
            }
            _ => self.value(value),
        }
    }

    /// One Ignition resource, `{source, verification}`, or a list of them.
    fn resources(&self, value: &mut Value, place: &str, redact: &dyn Fn(&[u8]) -> Vec<u8>) {
        if let Value::Array(items) = value {
            return items
                .iter_mut()
                .for_each(|item| self.resources(item, place, redact));
        }
        let source = value.text("source");
        let Some(url) = DataUrl::parse(source) else {
            return self.value(value);
        };
        if let Some(redacted) =
            self.remembered(place, source, || self.data_url(source, &url, redact))
        {
            value["source"] = redacted.into();
            // A plain hash of the contents would let anyone test guesses at the secret.
            if let Some(Value::String(hash)) = value.pointer_mut("/verification/hash") {
                *hash = self.stand_in(hash.as_bytes());
            }
        }
    }

    fn secret_data(&self, data: &mut Value, encoded: bool, is_token: bool) {
        let Value::Object(data) = data else {
            return self.named(data);
        };
        for (key, value) in data.iter_mut().filter(|(_, value)| !value.is_null()) {
            let stored = plain(value);
            let decoded = if encoded {
                data_url::from_base64(stored.as_bytes())
            } else {
                None
            };
            let clear = decoded.as_deref().unwrap_or(stored.as_bytes());
            let redacted = match key.as_str() {
                _ if masks::is_placeholder(&stored) => continue,
                "disableTemplating" if clear.len() < 8 => continue,
                key if is_token && RENDER_FACTS.contains(&key) => continue,
                "config" | "payload" if is_token => self.packed_documents(clear),
                "userData" | "value" => self.document_with("ignition", clear),
                ".dockerconfigjson" => self.document_with("auths", clear),
                _ => None,
            };
            let redacted = redacted.unwrap_or_else(|| self.secret_value(key, clear));
            *value = if encoded {
                data_url::to_base64(&redacted)
            } else {
                String::from_utf8_lossy(&redacted).into_owned()
            }
            .into();
        }
    }

    fn secret_value(&self, key: &str, clear: &[u8]) -> Vec<u8> {
        // The value may be a file, whose own passwords are worth knowing.
        self.bytes(clear, 1);
        // Short values under other names are regions, user names and the like, which stand elsewhere for good reason.
        let kept = String::from_utf8_lossy(clear);
        match clear.len() >= 20
            || rules::is_secret_key(key)
            || clear.is_empty()
            || masks::is_placeholder(&kept)
        {
            true => self.stand_in(clear).into_bytes(),
            false => self.digest(clear).into_bytes(),
        }
    }

    /// JSON with the top-level key `key`, redacted inside.
    fn document_with(&self, key: &str, clear: &[u8]) -> Option<Vec<u8>> {
        let mut document = serde_json::from_slice::<Value>(clear)
            .ok()
            .filter(|document| document.get(key).is_some())?;
        if key == "auths" {
            // As text, so that it stays byte for byte the file that the operator makes of it.
            return Some(self.bytes(clear, 1));
        }
        self.value(&mut document);
        Some(document.to_string().into_bytes())
    }

    /// HyperShift's packing: gzip, perhaps in base64 once more.
    fn packed_documents(&self, packed: &[u8]) -> Option<Vec<u8>> {
        let redacted = data_url::deflate(&self.file("", &data_url::unpack(packed).ok()?));
        Some(if data_url::is_gzip(packed) {
            redacted
        } else {
            data_url::to_base64(&redacted).into_bytes()
        })
    }

    /// Text that is itself a manifest or an Ignition config, as in the last-applied annotation. What the structure
    /// shows to be secret is replaced where it stands. If it is spelled otherwise there, the whole text goes.
    pub(super) fn embedded_documents<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let marker = bytes_regex!(
            r#"(?m-u)(^|[{,])[\x20\t-]*("?kind"?:\x20*["']?(Secret|SecretList|MachineConfig)\b|"?ignition"?:)"#
        );
        let Some(source) = std::str::from_utf8(text)
            .ok()
            .filter(|_| marker.is_match(text))
        else {
            return text.into();
        };
        let Ok(documents) = document::parse(source) else {
            return self.secrets_in_broken_text(text);
        };
        let mut result = source.to_owned();
        for clear in documents.iter().filter(|document| !document.is_string()) {
            let mut redacted = clear.clone();
            self.value(&mut redacted);
            let after: std::collections::HashMap<_, _> =
                leaves("", &redacted).into_iter().collect();
            for (path, before) in leaves("", clear) {
                let Some(after) = after.get(&path).filter(|after| **after != before) else {
                    continue;
                };
                let spellings = [
                    (plain(before), plain(after)),
                    (before.to_string(), after.to_string()),
                ];
                match spellings.iter().find(|(before, _)| source.contains(before)) {
                    Some((before, after)) => result = result.replace(before, after),
                    None => return self.digest(text).into_bytes().into(),
                }
            }
        }
        result.into_bytes().into()
    }

    /// A Secret in a log line, a script or a file that is cut short: whatever stands under `data` goes.
    fn secrets_in_broken_text<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        if !bytes_regex!(r#"(?-u)kind"?:\x20*["']?Secret"#).is_match(text) {
            return text.into();
        }
        let data = bytes_regex!(
            r#"(?-u)(\b(?:data|stringData)"?:\x20*)(\{[^}]*\}?|(?:\r?\n[\x20\t]+[^\r\n]*)+)"#
        );
        data.replace_all(text, |found: &regex::bytes::Captures| {
            [&found[1], b" ", self.digest(&found[2]).as_bytes()].concat()
        })
    }
}

//! A Secret's values are hidden completely, except for the few parts that a diagnosis needs.

use serde_json::Value;

use super::find::{Author, names};
use super::object::ObjectWalk;
use common::json::plain;
use mco::api::Resource;
use mco::{data_url, masks};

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

impl ObjectWalk<'_> {
    pub fn secret(&mut self, secret: &mut Value) {
        let is_token = secret.name().starts_with("token-");
        let Value::Object(members) = secret else {
            return self.value(None, secret);
        };
        for (section, value) in members.iter_mut() {
            match (section.as_str(), value.as_object_mut()) {
                ("data" | "stringData", Some(data)) => {
                    for (key, value) in data.iter_mut().filter(|(_, value)| !value.is_null()) {
                        self.secret_member(key, value, section == "data", is_token);
                    }
                    self.keys(data);
                }
                ("data" | "stringData", None) => self.named("password", Some(section), value),
                _ => self.named(section, Some(section), value),
            }
        }
        self.keys(members);
    }

    fn secret_member(&mut self, key: &str, value: &mut Value, is_encoded: bool, is_token: bool) {
        let stored = plain(value);
        if masks::is_placeholder(&stored) {
            return;
        }
        let decoded = is_encoded
            .then(|| data_url::from_base64(stored.as_bytes()))
            .flatten();
        let clear = decoded.as_deref().unwrap_or(stored.as_bytes());
        let holds = |part: &str| {
            serde_json::from_slice::<Value>(clear).is_ok_and(|json| json.get(part).is_some())
        };
        let redacted = match key {
            "disableTemplating" if clear.len() < 8 => None,
            _ if is_token && RENDER_FACTS.contains(&key) => None,
            "config" | "payload" if is_token => self.packed_documents(key, clear),
            "userData" | "value" if holds("ignition") => {
                self.redactor.bytes(clear, Author::Machine, self.depth + 1)
            }
            // As text, so that it stays byte for byte the file that the operator makes of it.
            ".dockerconfigjson" if holds("auths") => {
                self.redactor.bytes(clear, Author::Machine, self.depth + 1)
            }
            _ => Some(self.whole(key, clear)),
        };
        let redacted = redacted.filter(|redacted| redacted != clear);
        let encode = |bytes: Vec<u8>| {
            if is_encoded {
                data_url::to_base64(&bytes).into_bytes()
            } else {
                bytes
            }
        };
        self.replace(Some(key), value, redacted.map(encode));
    }

    fn whole(&self, key: &str, clear: &[u8]) -> Vec<u8> {
        if self.redactor.is_surveying() {
            // The value may be a file, whose own passwords are worth knowing.
            self.redactor.bytes(clear, Author::Machine, self.depth + 1);
            // Short values under other names are regions, user names and the like, which must stay visible elsewhere.
            let is_one_line = !clear.trim_ascii().contains(&b'\n');
            if is_one_line && (clear.len() >= 20 || names::hint_of_key(key).is_some()) {
                self.redactor.learn(clear);
            }
        }
        self.redactor.marker(clear)
    }

    /// HyperShift's packing: gzip, perhaps in base64 once more.
    fn packed_documents(&self, key: &str, packed: &[u8]) -> Option<Vec<u8>> {
        let Ok(unpacked) = data_url::unpack(packed) else {
            return Some(self.whole(key, packed));
        };
        let redacted = data_url::deflate(&self.redactor.saved_text(&unpacked, self.depth + 1)?);
        Some(if data_url::is_gzip(packed) {
            redacted
        } else {
            data_url::to_base64(&redacted).into_bytes()
        })
    }
}

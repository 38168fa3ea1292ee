//! Every string and every key of Kubernetes objects and Ignition configs. The structure says what a string is.

use serde_json::{Map, Value};

use super::find::names::{self, NameHint};
use super::find::{self, Author};
use super::node_file::FileTraits;
use super::text::into_text;
use super::{Redactor, Secrecy};
use common::json::plain;
use mco::api::{MachineConfig, Resource};
use mco::name;

/// A string that was replaced, with its key if it was in a map.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Replaced {
    pub key: Option<String>,
    pub before: String,
    pub after: String,
}

pub struct ObjectWalk<'a> {
    pub redactor: &'a Redactor,
    pub depth: usize,
    /// In a survey these are only counted, and the value stays as it is.
    pub changes: usize,
    /// The changes themselves, if they are wanted.
    pub replaced: Option<Vec<Replaced>>,
    /// The walk is inside a MachineConfig that a user wrote.
    pub in_user_config: bool,
}

impl Redactor {
    /// Redacts any object, spec or Ignition config in place.
    pub fn value(&self, value: &mut Value) {
        if self.secrecy != Secrecy::Waived {
            ObjectWalk::new(self, 0).value(None, value);
        }
    }
}

/// Whether a MachineConfig was written by a user, and not made by the operator.
fn is_user_config(config: &Value) -> bool {
    let name = config.name();
    let is_template = name.starts_with("00-") && name.matches('-').count() == 1
        || name.starts_with("01-")
            && (name.ends_with("-kubelet") || name.ends_with("-container-runtime"));
    let is_generated = MachineConfig(config).is_generated()
        || !config.owners().is_empty()
        || name.contains("-generated-");
    !(name.is_empty() || is_template || is_generated || name::pool_of(name).is_some())
}

/// The name that an object gives to its value, as a variable or an HTTP header does: `{name, value}`.
fn name_of_value(members: &Map<String, Value>) -> Option<String> {
    if members.len() > 8
        || !members
            .keys()
            .any(|key| find::is_value_label(key.as_bytes()))
    {
        return None;
    }
    let labelled = members
        .iter()
        .filter(|(key, _)| find::is_name_label(key.as_bytes()));
    let names = labelled.filter_map(|(_, name)| name.as_str());
    names
        .max_by_key(|name| names::hint_of_key(name).is_some())
        .map(str::to_owned)
}

impl<'a> ObjectWalk<'a> {
    pub fn new(redactor: &'a Redactor, depth: usize) -> Self {
        Self {
            redactor,
            depth,
            changes: 0,
            replaced: None,
            in_user_config: false,
        }
    }

    pub fn replace(&mut self, key: Option<&str>, value: &mut Value, after: Option<Vec<u8>>) {
        let Some(after) = after.map(into_text) else {
            return;
        };
        if value.as_str() != Some(&after) {
            self.note(|| Replaced {
                key: key.map(str::to_owned),
                before: plain(value),
                after: after.clone(),
            });
            if !self.redactor.is_surveying() {
                *value = after.into();
            }
        }
    }

    fn note(&mut self, change: impl FnOnce() -> Replaced) {
        self.changes += 1;
        if let Some(replaced) = &mut self.replaced {
            replaced.push(change());
        }
    }

    pub fn value(&mut self, key: Option<&str>, value: &mut Value) {
        match value {
            Value::String(_) => self.string(key, value, Author::Machine),
            Value::Array(items) => self.list(items),
            Value::Object(_) => self.object(value),
            _ => {}
        }
    }

    fn string(&mut self, key: Option<&str>, value: &mut Value, author: Author) {
        let redacted = value
            .as_str()
            .and_then(|text| self.redactor.string(text, author, self.depth));
        self.replace(key, value, redacted.map(String::into_bytes));
    }

    /// A list may be a command line, with a secret after its flag.
    fn list(&mut self, items: &mut [Value]) {
        let mut flag: Option<String> = None;
        let has_user = items.len() <= 64 && items.iter().any(|item| item == "-u" || item == "-U");
        // A header as a list of two.
        if let [Value::String(name), value] = items
            && name.eq_ignore_ascii_case("authorization")
        {
            return self.named(name, None, value);
        }
        for item in items {
            let text = item.as_str().unwrap_or_default();
            let is_flag = text.starts_with('-');
            let next_flag = (is_flag && !text.contains('=')).then(|| text.to_owned());
            match flag {
                Some(flag)
                    if has_user
                        && flag.eq_ignore_ascii_case("-p")
                        && find::values::is_password_like(text.as_bytes()) =>
                {
                    self.hide(None, item)
                }
                Some(flag) if !is_flag => self.named(&flag, None, item),
                _ => self.value(None, item),
            }
            flag = next_flag;
        }
    }

    fn object(&mut self, object: &mut Value) {
        let outer = self.in_user_config;
        let kind = object.kind_name();
        let (is_secret, is_secret_list) = (kind == "Secret", kind == "SecretList");
        if kind == "MachineConfig" {
            self.in_user_config = is_user_config(object);
        }
        if is_secret {
            self.secret(object);
        } else if let Value::Object(members) = object {
            self.members(members, is_secret_list);
        }
        self.in_user_config = outer;
    }

    fn members(&mut self, members: &mut Map<String, Value>, is_secret_list: bool) {
        let text = |key: &str| members.get(key).and_then(Value::as_str).map(str::to_owned);
        let holds_file = ["contents", "append", "target"]
            .iter()
            .any(|key| members.contains_key(*key));
        let path = holds_file.then(|| text("path")).flatten();
        let mode = members
            .get("mode")
            .and_then(Value::as_u64)
            .map(|mode| mode as u32);
        let pair = name_of_value(members);
        for (key, value) in members.iter_mut() {
            match (key.as_str(), &path, &pair) {
                ("contents" | "append", Some(path), _) => {
                    let traits = FileTraits::new(path, mode, self.in_user_config);
                    self.resources(key, value, traits);
                }
                ("target", Some(_), _) if value.is_string() => {
                    self.string(Some(key), value, Author::User)
                }
                ("keyFile" | "key_file", ..) if value.is_object() => {
                    self.resources(key, value, FileTraits::new("/luks.key", None, false))
                }
                ("units", ..) if value.is_array() => self.units("/etc/systemd/system", value),
                ("kernelArguments", ..) if value.is_array() => self.kernel_arguments(value),
                ("items", ..) if is_secret_list => {
                    for item in value.as_array_mut().into_iter().flatten() {
                        self.secret(item);
                    }
                }
                (_, _, Some(name)) if find::is_value_label(key.as_bytes()) => {
                    self.named(name, Some(key), value)
                }
                _ => self.named(key, Some(key), value),
            }
        }
        self.keys(members);
    }

    pub fn keys(&mut self, members: &mut Map<String, Value>) {
        let is_plain =
            |key: &str| key.len() < 16 && key.bytes().all(|byte| byte.is_ascii_alphabetic());
        let renamed: Vec<_> = members
            .keys()
            .filter(|key| !is_plain(key))
            .filter_map(|key| {
                Some((
                    key.clone(),
                    self.redactor.string(key, Author::Machine, self.depth)?,
                ))
            })
            .collect();
        for (before, after) in renamed {
            if !self.redactor.is_surveying()
                && let Some(value) = members.remove(&before)
            {
                members.insert(after.clone(), value);
            }
            self.note(|| Replaced {
                key: None,
                before,
                after,
            });
        }
    }

    /// Redacts a value that has this `name`.
    pub fn named(&mut self, name: &str, key: Option<&str>, value: &mut Value) {
        let is_sure = || names::hint_of_key(name) == Some(NameHint::Sure);
        match value {
            Value::String(text) if names::is_secret_member(name, text) => self.hide(key, value),
            Value::String(text) if find::is_unexplained_hex(name.as_bytes(), text.as_bytes()) => {
                self.hide(key, value)
            }
            Value::String(text) => {
                let mut redacted = self
                    .redactor
                    .string(text, Author::Machine, self.depth)
                    .map(String::into_bytes);
                if redacted.is_some()
                    && text.len() <= 128
                    && find::is_identifier_name(name.as_bytes())
                {
                    redacted = self
                        .redactor
                        .string_after(&format!("{name}: "), text, self.depth);
                }
                self.replace(key, value, redacted)
            }
            Value::Number(number) if number.to_string().len() > 3 && is_sure() => {
                self.hide(key, value)
            }
            Value::Array(items) if items.first().is_some_and(Value::is_string) && is_sure() => {
                items
                    .iter_mut()
                    .for_each(|item| self.named(name, None, item))
            }
            Value::Object(members) if members.len() == 1 && members.contains_key("value") => {
                self.named(name, Some("value"), &mut value["value"])
            }
            _ => self.value(key, value),
        }
    }

    fn hide(&mut self, key: Option<&str>, value: &mut Value) {
        let clear = plain(value);
        let (scheme, secret) = clear
            .as_bytes()
            .split_at(find::values::after_scheme(clear.as_bytes()));
        self.redactor.learn(secret);
        self.replace(
            key,
            value,
            Some([scheme, &self.redactor.marker(secret)].concat()),
        );
    }
}

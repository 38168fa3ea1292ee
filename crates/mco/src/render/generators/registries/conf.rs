//! registries.conf: its entries, and its text. Follows `EditRegistriesConfig` of openshift/runtime-utils.

use std::collections::HashMap;

use serde_json::Value;

use super::super::go::toml::Writer;
use super::super::source::{self, unknown_template};
use super::mirrors::{MirrorSet, Pull};
use super::scope;
use crate::release::fact;
use crate::render::generator::{Context, Failure};
use common::json::Json;

pub const PATH: &str = "/etc/containers/registries.conf";
const SEARCH: &str = "unqualified-search-registries";
const SHORT_NAMES: &str = "short-name-mode";

#[derive(Clone)]
pub struct Mirror {
    pub location: String,
    pub pull: Pull,
    insecure: bool,
}

#[derive(Default)]
pub struct Registry<'a> {
    pub scope: &'a str,
    pub mirrors: Vec<Mirror>,
    insecure: bool,
    blocked: bool,
}

/// The entries, in the order of their first mention.
#[derive(Default)]
pub struct Registries<'a> {
    pub entries: Vec<Registry<'a>>,
    indexes: HashMap<&'a str, usize>,
}

impl<'a> Registries<'a> {
    pub fn new(
        context: &Context,
        sets: &[MirrorSet<'a>],
        insecure: &[&'a str],
        blocked: &[&'a str],
    ) -> Result<Self, Failure> {
        let mut all = Self::default();
        for set in sets {
            let entry = all.entry(set.source);
            entry.blocked |= set.never_contact_source;
            let mirror = |location: &&str| Mirror {
                location: location.to_string(),
                pull: set.pull,
                insecure: false,
            };
            entry.mirrors.extend(set.mirrors.iter().map(mirror));
        }
        let first_mentions = if context.has(fact::BLOCKED_REGISTRIES_FIRST) {
            [blocked, insecure]
        } else {
            [insecure, blocked]
        };
        for scope in first_mentions.concat() {
            all.entry(scope);
        }
        let is_among = |inner: &str, scopes: &[&str]| {
            scopes.iter().any(|outer| scope::is_within(inner, outer))
        };
        for entry in &mut all.entries {
            entry.insecure = is_among(entry.scope, insecure);
            entry.blocked |= is_among(entry.scope, blocked);
            for mirror in &mut entry.mirrors {
                mirror.insecure = is_among(&mirror.location, insecure);
            }
        }
        if context.has(fact::NESTED_SCOPES_INHERIT_MIRRORS) {
            sets.iter().try_for_each(|set| all.pass_on_mirrors(set))?;
        }
        Ok(all)
    }

    fn entry(&mut self, scope: &'a str) -> &mut Registry<'a> {
        let at = *self.indexes.entry(scope).or_insert(self.entries.len());
        if at == self.entries.len() {
            self.entries.push(Registry {
                scope,
                ..Registry::default()
            });
        }
        &mut self.entries[at]
    }

    /// Only the narrowest entry counts for an image, so one within a mirrored source gets that source's mirrors.
    fn pass_on_mirrors(&mut self, set: &MirrorSet<'a>) -> Result<(), Failure> {
        let mirrors = self.entry(set.source).mirrors.clone();
        let inherits = |entry: &&mut Registry| {
            entry.mirrors.is_empty() && scope::is_within(entry.scope, set.source)
        };
        for entry in self.entries.iter_mut().filter(inherits) {
            let Some(rest) = entry.scope.strip_prefix(set.source) else {
                let why = format!(
                    "the mirrors of {} cannot be applied to {}",
                    set.source, entry.scope
                );
                return Err(Failure::Refused(set.object.clone(), why));
            };
            entry.mirrors = mirrors.clone();
            entry
                .mirrors
                .iter_mut()
                .for_each(|mirror| mirror.location.push_str(rest));
        }
        Ok(())
    }

    /// The narrowest entry that matches a repository, and the rest of the name after its scope.
    pub fn entry_for<'r>(&self, repository: &'r str) -> Option<(&Registry<'a>, &'r str)> {
        let matching = self
            .entries
            .iter()
            .filter_map(|entry| Some((entry, scope::rest_after(repository, entry.scope)?)));
        matching.max_by_key(|(entry, _)| entry.scope.len())
    }

    /// A repository's names at its mirrors.
    pub fn mirrors_of(&self, repository: &str) -> Vec<(String, Pull)> {
        let Some((entry, rest)) = self.entry_for(repository) else {
            return Vec::new();
        };
        entry
            .mirrors
            .iter()
            .map(|mirror| (format!("{}{rest}", mirror.location), mirror.pull))
            .collect()
    }

    /// The template's file with these entries.
    pub fn text(&self, context: &Context) -> Result<String, Failure> {
        let template: Value = toml::from_str(&source::template(context, PATH)?)
            .map_err(|_| unknown_template(PATH))?;
        if template
            .members("")
            .any(|(key, _)| key != SEARCH && key != SHORT_NAMES)
        {
            return Err(unknown_template(PATH));
        }
        let mut writer = head(context, &template[SEARCH], template.text(SHORT_NAMES));
        // From 4.13 each mirror says what it is for, and before that its registry does.
        let has_pull_mode = context.has(fact::MIRROR_SETS);
        for entry in &self.entries {
            let is_wildcard = context.has(fact::WILDCARD_REGISTRIES)
                && scope::wildcard_domain(entry.scope).is_some();
            let (prefix, location) = if is_wildcard {
                (entry.scope, "")
            } else {
                ("", entry.scope)
            };
            writer.item("registry");
            writer.set("prefix", prefix);
            writer.set_unless_empty("location", location);
            writer.set_unless_empty("insecure", entry.insecure);
            writer.set_unless_empty("blocked", entry.blocked);
            writer.set_unless_empty(
                "mirror-by-digest-only",
                !has_pull_mode && !entry.mirrors.is_empty(),
            );
            for mirror in &entry.mirrors {
                writer.item("registry.mirror");
                writer.set_unless_empty("location", mirror.location.as_str());
                writer.set_unless_empty("insecure", mirror.insecure);
                if has_pull_mode {
                    writer.set(
                        "pull-from-mirror",
                        if mirror.pull == Pull::ByTag {
                            "tag-only"
                        } else {
                            "digest-only"
                        },
                    );
                }
            }
        }
        Ok(writer.finish())
    }
}

/// The settings above the entries. The drop-in for search registries has only these.
pub fn head(context: &Context, search: &Value, short_names: &str) -> Writer {
    let mut writer = Writer::default();
    if search.is_array() {
        writer.set(SEARCH, search.clone());
    }
    if context.has(fact::SHORT_NAME_MODE) {
        writer.set(SHORT_NAMES, short_names);
    }
    if context.has(fact::LAYER_STORE_AUTH_HELPER) {
        writer.set("additional-layer-store-auth-helper", "");
    }
    writer
}

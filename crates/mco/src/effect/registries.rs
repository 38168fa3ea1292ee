//! Whether a change of `registries.conf` needs a drain: it does if a running pod's image might now come from another place.
//!
//! Follows `isSafeContainerRegistryConfChanges` in `pkg/daemon/drain.go` upstream.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::changed::ParsedSpec;
use crate::entries::Id;
use crate::masks;
use crate::release::{Release, fact};
use crate::view::Body;

pub const REGISTRIES_CONF: &str = "/etc/containers/registries.conf";

pub enum DrainCheck {
    Safe,
    /// It needs a drain, for this reason.
    Unsafe(String),
    Hidden,
    Invalid,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct RegistriesConf {
    unqualified_search_registries: Vec<String>,
    registry: Vec<RegistryEntry>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "kebab-case")]
struct RegistryEntry {
    prefix: String,
    location: String,
    insecure: bool,
    blocked: bool,
    mirror_by_digest_only: bool,
    mirror: Vec<MirrorEntry>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "kebab-case")]
struct MirrorEntry {
    location: String,
    insecure: bool,
    pull_from_mirror: String,
}

impl MirrorEntry {
    fn is_digest_only(&self) -> bool {
        self.pull_from_mirror == "digest-only"
    }
}

impl RegistryEntry {
    fn find(&self, mirror: &MirrorEntry) -> Option<&MirrorEntry> {
        self.mirror.iter().find(|it| it.location == mirror.location)
    }
}

pub fn check(specs: [&ParsedSpec; 2], release: Release) -> DrainCheck {
    if !release.has(fact::MIRRORS_WITHOUT_DRAIN) {
        return DrainCheck::Unsafe(format!(
            "every change of this file needs a drain in {release}"
        ));
    }
    match specs.map(read) {
        [Ok(old), Ok(new)] => match drain_reason(&old, &new, release) {
            Some(why) => DrainCheck::Unsafe(why),
            None => DrainCheck::Safe,
        },
        [Err(verdict), _] | [_, Err(verdict)] => verdict,
    }
}

fn read(spec: &ParsedSpec) -> Result<RegistriesConf, DrainCheck> {
    let Body::Bytes(bytes) = spec.body(&Id::File(REGISTRIES_CONF.to_owned())) else {
        return Err(DrainCheck::Hidden);
    };
    let text = String::from_utf8_lossy(&bytes);
    toml::from_str(&text).map_err(|_| {
        let is_masked = masks::has_marker(&text)
            || masks::has_foreign_mask(&text)
            || masks::is_placeholder(&text);
        if is_masked {
            DrainCheck::Hidden
        } else {
            DrainCheck::Invalid
        }
    })
}

fn drain_reason(old: &RegistriesConf, new: &RegistriesConf, release: Release) -> Option<String> {
    let searched = &old.unqualified_search_registries;
    if !new.unqualified_search_registries.starts_with(searched) {
        return Some("search registries are removed or reordered".to_owned());
    }
    let [before, after] = [old, new].map(|conf| by_scope(conf, release));
    if let Some(scope) = before.keys().find(|scope| !after.contains_key(*scope)) {
        return Some(format!("the entry for {scope} is removed"));
    }
    after.iter().find_map(|(scope, registry)| {
        let why = match before.get(scope) {
            Some(was) if was != registry => reason_for_edit(was, registry, release),
            // Until 4.10 an entry that stays is judged as if it were new.
            Some(_) if release.has(fact::DRAIN_CHECK_SKIPS_UNCHANGED) => None,
            _ => reason_for_new(registry, release),
        }?;
        Some(format!("{scope} {why}"))
    })
}

fn by_scope(conf: &RegistriesConf, release: Release) -> BTreeMap<&str, &RegistryEntry> {
    let mut scopes = BTreeMap::new();
    for registry in &conf.registry {
        let scope = if registry.prefix.is_empty() || !release.has(fact::DRAIN_CHECK_READS_PREFIX) {
            &registry.location
        } else {
            &registry.prefix
        };
        scopes.insert(scope.as_str(), registry);
    }
    scopes
}

fn reason_for_new(registry: &RegistryEntry, release: Release) -> Option<&'static str> {
    let is_digest_only = if !release.has(fact::MIRROR_SETS) || registry.mirror.is_empty() {
        registry.mirror_by_digest_only
    } else {
        registry.mirror.iter().all(MirrorEntry::is_digest_only)
    };
    if is_digest_only {
        None
    } else if !registry.mirror.is_empty() {
        Some("has a mirror that also serves tags")
    } else if registry.blocked {
        Some("is blocked")
    } else {
        Some("has an entry that is not a digest-only mirror")
    }
}

fn reason_for_edit(
    old: &RegistryEntry,
    new: &RegistryEntry,
    release: Release,
) -> Option<&'static str> {
    if old.prefix != new.prefix || old.location != new.location {
        return Some("gets another prefix or location");
    }
    if old.blocked != new.blocked {
        return Some("is blocked or unblocked");
    }
    if old.insecure != new.insecure {
        return Some("becomes insecure or secure");
    }
    if !release.has(fact::MIRROR_SETS) && old.mirror_by_digest_only != new.mirror_by_digest_only {
        return Some("switches mirror-by-digest-only");
    }
    if old.mirror.iter().any(|mirror| new.find(mirror).is_none()) {
        return Some("loses a mirror");
    }
    let newly_serves_tags = |mirror: &MirrorEntry| match old.find(mirror) {
        _ if release.has(fact::MIRROR_SETS) && mirror.is_digest_only() => false,
        Some(was) => was.pull_from_mirror != mirror.pull_from_mirror,
        None => !new.mirror_by_digest_only,
    };
    let gains = new.mirror.iter().any(newly_serves_tags);
    gains.then_some("gets a mirror that also serves tags")
}

//! The updates that a running node cannot apply. From 4.16 the controller refuses them. Before, each daemon does.
//!
//! Follows `pkg/controller/common/reconcile.go` upstream, and `reconcilable` in `pkg/daemon/update.go` before it.

use serde_json::Value;

use super::changed::ParsedSpec;
use crate::entries::Id;
use crate::release::{Release, fact};
use common::json::{Json, is_blank};

const FORCE_FILE: &str = "/run/machine-config-daemon-force";

/// The entry for which the update is refused, and the reason.
pub fn refusal(
    old: &ParsedSpec,
    new: &ParsedSpec,
    release: Release,
    configuration: Option<&Value>,
) -> Option<(Id, String)> {
    let (id, why) = users(old, new, release)
        .or_else(|| sections(old, new, release, configuration))
        .or_else(|| files(new, release))
        .or_else(|| fips(old, new))?;
    let outcome = if release.has(fact::CONTROLLER_CHECKS_UPDATES) {
        "the controller refuses the update (RenderDegraded)"
    } else {
        "the daemon refuses the update (Unreconcilable)"
    };
    let reason = format!("{outcome} for {id}: {why}");
    Some((id, reason))
}

type RefusedEntry = Option<(Id, &'static str)>;

fn users(old: &ParsedSpec, new: &ParsedSpec, release: Release) -> RefusedEntry {
    let [before, after] = [old, new].map(|side| side.config.list("passwd.users"));
    if before == after || old.withholds("passwd.users") || new.withholds("passwd.users") {
        return None;
    }
    if !release.has(fact::CHECKS_FIRST_USER) && before.is_empty() {
        return None;
    }
    let core = Id::User("core".to_owned());
    let Some(last) = after.last() else {
        let must_stay = release.has(fact::REFUSES_REMOVING_CORE);
        return must_stay.then_some((core, "the user core cannot be removed"));
    };
    if let Some(other) = after.iter().find(|user| user["name"] != "core") {
        let id = Id::User(other.text("name").to_owned());
        return Some((id, "only the user core can be configured on a running node"));
    }
    let (allowed, why): (&[&str], _) = if release.has(fact::ALLOWS_PASSWORD_HASH) {
        let why = "core needs an SSH key or a password hash, and can have nothing else";
        (&["sshAuthorizedKeys", "passwordHash"], why)
    } else {
        let why = "core needs an SSH key, and can have nothing else";
        (&["sshAuthorizedKeys"], why)
    };
    let mut fields = last.members("").filter(|(key, _)| *key != "name");
    let has_login = allowed.iter().any(|key| last.get(key).is_some());
    let is_valid = has_login && fields.all(|(key, _)| allowed.contains(&key.as_str()));
    (!is_valid).then_some((core, why))
}

/// The parts of an Ignition config that only a first boot applies.
fn sections(
    old: &ParsedSpec,
    new: &ParsedSpec,
    release: Release,
    configuration: Option<&Value>,
) -> RefusedEntry {
    let overrides = configuration.map_or(&[][..], |it| {
        it.list("spec.irreconcilableValidationOverrides.storage")
    });
    let is_checked = |name: &str| !overrides.iter().any(|it| it == name);
    let sections = [
        (
            "ignition.version",
            release.has(fact::REFUSES_OTHER_IGNITION_VERSION),
        ),
        ("networkd", release.has(fact::REFUSES_NETWORKD)),
        ("passwd.groups", true),
        (
            "kernelArguments",
            release.has(fact::REFUSES_IGNITION_KERNEL_ARGUMENTS),
        ),
        ("storage.disks", is_checked("Disks")),
        ("storage.filesystems", is_checked("FileSystems")),
        ("storage.raid", is_checked("Raid")),
        ("storage.directories", true),
        // Removing all links at once is allowed.
        (
            "storage.links",
            !new.config.list("storage.links").is_empty(),
        ),
    ];
    let (path, _) = sections
        .into_iter()
        .find(|(path, checked)| *checked && old.config.at(path) != new.config.at(path))?;
    let [before, after] = [old, new].map(|side| side.config.list(path));
    let added = after.iter().find(|item| !before.contains(item));
    let item = added.or_else(|| before.iter().find(|item| !after.contains(item)));
    let id = match (path, item) {
        ("storage.directories", Some(item)) => Id::Directory(item.text("path").to_owned()),
        ("storage.links", Some(item)) => Id::Link(item.text("path").to_owned()),
        _ => Id::Ignition(path.to_owned()),
    };
    Some((id, "only a node's first boot applies this part of a config"))
}

/// These are refused even where the old config had them too.
fn files(new: &ParsedSpec, release: Release) -> RefusedEntry {
    new.config.list("storage.files").iter().find_map(|file| {
        let path = file.text("path");
        let why = if !is_blank(&file["append"]) {
            "the daemon cannot append to a file"
        } else if path == FORCE_FILE && release.has(fact::REFUSES_FORCE_FILE) {
            "a config cannot create the daemon's force file"
        } else {
            return None;
        };
        Some((Id::File(path.to_owned()), why))
    })
}

fn fips(old: &ParsedSpec, new: &ParsedSpec) -> RefusedEntry {
    let [before, after] = [old, new].map(|side| side.spec["fips"] == true);
    let why = "FIPS mode cannot change after the install";
    (before != after).then(|| (Id::Field("fips".to_owned()), why))
}

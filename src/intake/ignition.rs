//! A bare Ignition config: a pointer config, `bootstrap.ign` or the state file's copy, or what the config server sends.

use serde_json::Value;

use super::layouts::{self, Role};
use super::walk::Member;
use common::json::Json;
use gather::bundle::Content;
use gather::install_dir::{File, ON_BOOTSTRAP, state};
use mco::view::{self, Body};

pub fn is_config(document: &Value) -> bool {
    document.at("ignition.version").is_string()
}

pub fn is_pointer(config: &Value) -> bool {
    ["merge", "append"]
        .iter()
        .any(|list| !config["ignition"]["config"].list(list).is_empty())
}

pub fn is_bootstrap(config: &Value) -> bool {
    config
        .list("storage.files")
        .iter()
        .any(|file| file.text("path").starts_with("/opt/openshift/manifests/"))
}

/// The manifests and node files inside `config`, as if it were an archive.
pub fn members(config: &Value, outer: &Member) -> Vec<Member> {
    let member = |file: &Value| {
        let content = || match view::contents(&file["contents"]) {
            Body::Bytes(bytes) => Content::of_bytes(bytes),
            Body::Unknown(reason) => Content::Failed(reason),
        };
        inside(outer, file.text("path"), content)
    };
    let files = config.list("storage.files");
    files.iter().filter_map(member).collect()
}

/// The manifests that the installer has consumed into its state file.
pub fn members_of_state(state: &Value, outer: &Member) -> Vec<Member> {
    if let Some(config) = state::bootstrap_config(state) {
        return members(config, outer);
    }
    let member = |File { path, bytes }| {
        let content = || Content::of_bytes(bytes);
        inside(outer, &format!("{ON_BOOTSTRAP}{path}"), content)
    };
    let files = state::extra_manifests(state);
    files.into_iter().filter_map(member).collect()
}

/// The file at `path` inside `outer`, if it is one that matters.
fn inside(outer: &Member, path: &str, content: impl FnOnce() -> Content) -> Option<Member> {
    let inside = gather::bundle::confined(path);
    let path = format!("{}/{inside}", outer.path);
    let claim = layouts::claim(&path, false);
    matches!(claim.role, Role::Objects { .. } | Role::Host { .. }).then(|| Member {
        path,
        shown: format!("{}/{inside}", outer.shown),
        claim,
        named: false,
        content: content(),
    })
}

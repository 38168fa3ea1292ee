//! A bare Ignition config: a pointer config, `bootstrap.ign`, or what the config server sends.

use serde_json::Value;

use super::layouts::{self, Role};
use super::walk::Member;
use crate::bundle::Content;
use crate::json::Json;
use crate::mco::view::{self, Body};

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
        let inside = crate::bundle::confined(file.text("path"));
        let path = format!("{}/{inside}", outer.path);
        let claim = layouts::claim(&path, false);
        if !matches!(claim.role, Role::Objects { .. } | Role::Host { .. }) {
            return None;
        }
        let content = match view::contents(&file["contents"]) {
            Body::Bytes(bytes) => Content::File { bytes, mode: None },
            Body::Unknown(reason) => Content::Failed(reason),
        };
        Some(Member {
            path,
            shown: format!("{}/{inside}", outer.shown),
            claim,
            named: false,
            content,
        })
    };
    config
        .list("storage.files")
        .iter()
        .filter_map(member)
        .collect()
}

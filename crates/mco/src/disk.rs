//! What the machine-config daemon expects to find on a node's disk.

use serde_json::Value;

use super::entries::{Entries, Id};
use super::template::Templates;
use super::view::{Body, EntryView};

/// Files that the daemon rewrites by itself and therefore does not validate.
const IGNORED: [&str; 3] = [
    "/etc/kubernetes/kubelet-ca.crt",
    "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem",
    "/etc/mco/internal-registry-pull-secret.json",
];

/// With this file the daemon skips its validation, and drains and reboots the node.
pub const FORCE_FILE: &str = "/run/machine-config-daemon-force";

/// Whether a degraded node's reason says that a file, a mode or a unit is not as in its config.
pub fn reports_a_change(reason: &str) -> bool {
    let phrases = [
        "mismatch for file",
        "could not stat file",
        "state validation: ",
        "expected enabled=",
    ];
    phrases.iter().any(|phrase| reason.contains(phrase))
}

#[derive(Clone)]
pub enum Expected {
    File {
        body: Body,
        mode: u32,
        may_be_absent: bool,
    },
    /// A masked unit: a link to `/dev/null`.
    Masked,
}

/// Whether a path is in a folder where configs put files. Only those folders are read from a copied disk.
pub fn is_usual_place(path: &str) -> bool {
    let places = [
        "/etc/",
        "/usr/local/",
        "/var/usrlocal/",
        "/opt/",
        "/var/lib/kubelet/config",
        "/var/lib/mco/",
        "/home/core/",
        "/root/.",
    ];
    places.iter().any(|place| path.contains(place))
}

/// For a file in a copy of the operator's templates: their folder, and the file's path in it.
pub fn split_at_templates(path: &str) -> Option<(&str, &str)> {
    let end = path.rfind(&format!("{}/", Templates::FOLDER))? + Templates::FOLDER.len();
    Some((&path[..end], &path[end + 1..]))
}

/// The path of an entry on disk, if it is a file, a unit or a drop-in.
pub fn path_of(id: &Id) -> Option<String> {
    match id {
        Id::File(path) => Some(path.clone()),
        Id::Unit(name) => Some(format!("/etc/systemd/system/{name}")),
        Id::Dropin(unit, name) => Some(format!("/etc/systemd/system/{unit}.d/{name}")),
        _ => None,
    }
}

/// Every path that the daemon validates under `spec`.
pub fn expected(spec: &Value) -> Vec<(String, Expected)> {
    let entries = Entries::of(spec);
    let all = validated(&entries).into_iter();
    all.map(|(_, path, expected)| (path, expected)).collect()
}

/// The same, each with its entry.
pub fn validated<'a>(entries: &'a Entries) -> Vec<(&'a Id, String, Expected)> {
    let expect = |id: &'a Id| {
        let path = path_of(id).filter(|path| !IGNORED.contains(&path.as_str()))?;
        let view = EntryView::of(id, entries.get(id));
        let empty = view.bytes().is_some_and(<[u8]>::is_empty);
        let has = |attribute: &str| view.attributes.keys().any(|key| key.starts_with(attribute));
        let expected = match id {
            Id::Unit(_) if empty => return None,
            Id::Unit(_) if has("mask") => Expected::Masked,
            Id::File(_) if has("appended") || has("source") => return None,
            _ => Expected::File {
                mode: view.mode().unwrap_or(0o644),
                may_be_absent: empty && matches!(id, Id::Dropin(..)),
                body: view.body,
            },
        };
        Some((id, path, expected))
    };
    entries.ids().filter_map(expect).collect()
}

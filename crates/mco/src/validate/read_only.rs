//! The paths that neither Ignition nor the daemon can write on RHCOS.

use std::path::{Component, Path};

use serde_json::Value;

use super::Problem;
use crate::draft::{draft, quote};
use common::json::Json;

/// The top-level folders that can be written. Most are links into `/var`. The root folder itself is immutable.
const WRITABLE: [&str; 11] = [
    "etc", "var", "home", "root", "opt", "srv", "mnt", "media", "tmp", "run", "dev",
];

fn is_read_only(path: &str) -> bool {
    let mut names = Vec::new();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(name) => names.push(name.to_str().unwrap_or_default()),
            Component::ParentDir => drop(names.pop()),
            _ => {}
        }
    }
    match names[..] {
        ["usr", "local" | "tmp", _, ..] => false,
        [top, _, ..] => !WRITABLE.contains(&top),
        _ => true,
    }
}

/// The files of a MachineConfig's spec that a node cannot write. The render accepts them.
pub fn read_only_files(spec: &Value) -> Vec<Problem> {
    let paths = spec.list("config.storage.files").iter();
    let paths = paths.map(|file| file.text("path")).enumerate();
    paths
        .filter(|(_, path)| path.starts_with('/') && is_read_only(path))
        .map(|(at, path)| {
            Problem::new(
                &format!("spec.config.storage.files[{at}].path"),
                draft!(
                    "is {}, which is on a read-only file system of the node",
                    quote(path)
                ),
                "Put the file under /etc, /var, /opt or /usr/local.",
            )
        })
        .collect()
}

//! A profile as a plain shell script, for a host to which no binary can be copied.

use std::path::Path;

use itertools::Itertools;

use super::host::{exclude_flags, path_word, quoted};
use super::profile::Profile;

/// This tarball is not redacted, so files that contain only a key or a credential are left out.
const KEY_FILES: [&str; 7] = [
    "*.key",
    "*kubeconfig*",
    "*/id_*",
    "*ssh_host_*_key",
    "*pull-secret*",
    "*secret*.y*ml",
    "*.p12",
];

pub fn script(profile: &Profile, root: &Path) -> String {
    let hosts = [&profile.bootstrap, &profile.node];
    let files = hosts
        .iter()
        .flat_map(|host| &host.files)
        .unique()
        .map(|path| path_word(path))
        .join(" \\\n  ");
    let own = hosts
        .iter()
        .flat_map(|host| &host.exclude)
        .map(String::as_str);
    let excludes = exclude_flags(KEY_FILES.into_iter().chain(own).unique());
    let commands = hosts
        .iter()
        .flat_map(|host| &host.commands)
        .filter(|_| root == Path::new("/"));
    let commands = commands.map(|(name, command)| {
        format!(
            "save {} sh -c {}\n",
            quoted(&format!("commands/{name}")),
            quoted(command)
        )
    });
    let objects = profile
        .cluster
        .objects
        .iter()
        .filter(|objects| objects.plural != "secrets" && objects.labels.is_none());
    let objects = objects.map(|objects| {
        format!(
            "  get {} {}\n",
            quoted(&objects.file()),
            objects.urls().iter().map(|url| quoted(url)).join(" ")
        )
    });
    format!(
        include_str!("script.sh.in"),
        files = files,
        excludes = excludes,
        root = quoted(&root.to_string_lossy()),
        commands = commands.collect::<String>(),
        objects = objects.collect::<String>(),
    )
}

//! All or part of a host's disk: the bootstrap host's, a node's, a sosreport, must-gather's `machine_config_ondisk`.

use std::path::Path;

use regex::regex;

use super::{LayoutClaim, Role, after, claimed, file_name};
use crate::evidence::{Provenance, Side};
use gather::bundle;

#[derive(Clone, Debug, PartialEq)]
pub enum HostFile {
    /// The complete config as served at first boot.
    Served,
    Current,
    /// The served config with its Ignition part emptied.
    Encapsulated,
    Annotations,
    Force,
    Cmdline,
    Hostname,
    OsStatus,
    Survey,
    /// Shows that the disk was copied by sosreport.
    Sos,
    /// One of the bootstrap host's own files, by its path there.
    Bootstrap(String),
}

/// Each file's name, and its folders on a disk, in a bundle or in the installer's log bundle.
#[rustfmt::skip]
const NODE_FILES: [(&str, &[&str], HostFile); 12] = [
    ("mcs-machine-config-content.json", &["/etc", "/mcs"], HostFile::Served),
    ("currentconfig", &["/etc/machine-config-daemon", "/var/machine-config-daemon"], HostFile::Current),
    ("mcd-currentconfig.json", &["/etc"], HostFile::Current),
    ("ignition-machine-config-encapsulated.json", &["/etc"], HostFile::Encapsulated),
    ("ignition-machine-config-encapsulated.json.bak", &["/etc"], HostFile::Encapsulated),
    ("node-annotations.json", &["/etc/machine-config-daemon"], HostFile::Annotations),
    ("node-annotation.json.bak", &["/etc/machine-config-daemon"], HostFile::Annotations),
    ("machine-config-daemon-force", &["/run"], HostFile::Force),
    ("cmdline", &["/proc", "/commands"], HostFile::Cmdline),
    ("hostname", &["/commands"], HostFile::Hostname),
    ("rpm-ostree-status.json", &["/commands"], HostFile::OsStatus),
    (bundle::SURVEY, &[], HostFile::Survey),
];

pub fn claim(path: &str) -> Option<LayoutClaim> {
    let bootstrap =
        |provenance| claimed("bootstrap host", Role::objects(Side::Bootstrap, provenance));
    let host = |layout, root: &str, file| {
        let root = root.to_owned();
        claimed(layout, Role::Host { root, file })
    };
    if mco::disk::split_at_templates(path).is_some() {
        return claimed("templates", Role::Template);
    }
    if let Some(name) = after(path, "/etc/mcc/bootstrap/") {
        // The render skips subfolders.
        return if name.contains('/') {
            claimed("bootstrap host", Role::Skip)
        } else {
            bootstrap(Provenance::Read)
        };
    }
    if path.contains("/etc/mcs/bootstrap/") {
        return bootstrap(Provenance::Written);
    }
    if let Some(root) = path.strip_suffix("/etc/ssl/mcs/tls.crt") {
        return host(
            "bootstrap host",
            root,
            HostFile::Bootstrap(path[root.len()..].to_owned()),
        );
    }
    if let Some(root) = ["/sos_reports/manifest.json", "/sos_reports/sos.json"]
        .iter()
        .find_map(|marker| path.strip_suffix(marker))
    {
        return host("sosreport", root, HostFile::Sos);
    }
    let (name, folders, file) = NODE_FILES
        .iter()
        .find(|(name, ..)| *name == file_name(path))?;
    let folder = path.strip_suffix(name)?.trim_end_matches('/');
    let root = folders.iter().find_map(|usual| folder.strip_suffix(usual));
    // These two names are too common to mean anything elsewhere.
    let root = if matches!(file, HostFile::Cmdline | HostFile::Hostname) {
        root?
    } else {
        root.unwrap_or(folder)
    };
    host("node files", root, file.clone())
}

/// Whether configs put files under this path. Such a file is kept until its disk is known.
pub fn is_disk_path(path: &str) -> bool {
    // `gather` fetches a changed file wherever it is.
    let is_gathered = || {
        path.contains("/nodes/")
            && regex!(r"bootdrift-\w+/nodes/[^/]+/(var|home|root|srv)/").is_match(path)
            && !path.contains("/var/log/")
    };
    (mco::disk::is_usual_place(path) || is_gathered()) && !skips_folder(path)
}

/// Whether a folder is a copy of a host's `/etc`, by what is in it.
pub fn is_etc(folder: &Path) -> bool {
    let own = [
        "mcc/bootstrap",
        "mcc/templates",
        "mcs/bootstrap",
        "machine-config-daemon/node-annotations.json",
        "machine-config-daemon/node-annotation.json.bak",
        "machine-config-daemon/currentconfig",
    ];
    own.iter().any(|path| folder.join(path).exists())
}

pub fn skips_folder(path: &str) -> bool {
    let bulk = [
        "/var/lib/containers/",
        "/var/lib/kubelet/pods/",
        "/var/lib/etcd/",
        "/sysroot/ostree/",
        "/usr/share/",
        "/usr/lib/",
        "/usr/lib64/",
        "/usr/etc/",
        "/etc/selinux/targeted/",
        "/sys/devices/",
        "/sys/kernel/",
    ];
    bulk.iter().any(|folder| path.contains(folder))
}

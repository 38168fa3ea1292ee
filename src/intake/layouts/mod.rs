//! What a file is, told from the last components of its path, because roots move. One file per producer.

mod ci;
mod host;
mod insights;
mod installer;
mod loose;
mod must_gather;

pub use host::{HostFile, is_disk_path};

use crate::evidence::{Side, Standing};
use crate::mco::kind::Kind;

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Skip,
    /// Objects of one side. `kind` is for those that do not state their own.
    Objects {
        side: Side,
        standing: Standing,
        kind: Option<Kind>,
    },
    /// Objects, an Ignition config, a bundle's own records or pasted text: the contents will tell.
    Unknown,
    Log,
    /// A file that says something about the host whose folder is `root`.
    Host {
        root: String,
        file: HostFile,
    },
    /// Perhaps a file that a config put on a node's disk.
    Disk,
    /// When the collector ran.
    Timestamp,
    /// A file that a sanitizer replaced altogether.
    Withheld,
    /// Its presence tells that addresses and domains were replaced.
    Watermark,
}

impl Role {
    const CLUSTER: Role = Role::Objects {
        side: Side::Cluster,
        standing: Standing::Read,
        kind: None,
    };

    /// Whether the name alone promises something readable.
    pub fn is_expected(&self) -> bool {
        matches!(self, Role::Objects { .. } | Role::Host { .. })
    }

    pub fn is_disk_only(&self) -> bool {
        matches!(self, Role::Disk | Role::Skip)
    }
}

#[derive(Clone, Debug)]
pub struct Claim {
    /// The producer whose layout the path fits.
    pub layout: Option<&'static str>,
    pub role: Role,
}

fn claimed(layout: &'static str, role: Role) -> Option<Claim> {
    Some(Claim {
        layout: Some(layout),
        role,
    })
}

/// The first layout that claims a path has it.
const LAYOUTS: [fn(&str) -> Option<Claim>; 5] = [
    host::claim,
    must_gather::claim,
    installer::claim,
    insights::claim,
    ci::claim,
];

/// `path` starts with a slash. A file that the user `named` is never skipped.
pub fn claim(path: &str, named: bool) -> Claim {
    let uncompressed = [".gz", ".xz", ".zst"]
        .iter()
        .find_map(|suffix| path.strip_suffix(suffix))
        .unwrap_or(path);
    let claim = match uncompressed.strip_suffix(".redacted") {
        _ if file_name(path).starts_with("._") || path.contains("/__MACOSX/") => Claim {
            layout: None,
            role: Role::Skip,
        },
        Some(original) if claim(original, named).role != Role::Skip => Claim {
            layout: None,
            role: Role::Withheld,
        },
        _ => LAYOUTS
            .iter()
            .find_map(|layout| layout(uncompressed))
            .unwrap_or_else(|| loose::claim(path, uncompressed)),
    };
    match claim.role {
        Role::Skip | Role::Disk if named && !uncompressed.ends_with(".log") => Claim {
            layout: None,
            role: Role::Unknown,
        },
        Role::Skip | Role::Disk if named => Claim {
            layout: None,
            role: Role::Log,
        },
        _ => claim,
    }
}

/// Whether nothing under a folder can matter. `path` starts and ends with a slash.
pub fn skips_folder(path: &str) -> bool {
    must_gather::skips_folder(path) || host::skips_folder(path) || path.ends_with("/.git/")
}

/// The end of an input's own path that helps to recognise what is in it. Users' folders have any name, so
/// this is only the last component, unless the input lies inside a layout.
pub fn telling_part(absolute: &str) -> String {
    let anchors = [
        "/etc/mcc/",
        "/etc/mcs/",
        "/etc/machine-config-daemon/",
        "/machine_config_ondisk/",
        "/rendered-assets/",
        "/cluster-scoped-resources/",
    ];
    let inside = format!("{absolute}/");
    let anchor = anchors
        .iter()
        .filter_map(|anchor| inside.rfind(anchor))
        .max();
    let end = anchor
        .or_else(|| absolute.ends_with("/etc").then(|| absolute.len() - 4))
        .unwrap_or(absolute.len());
    let end = absolute
        .strip_suffix(crate::mco::SERVED_CONFIG)
        .map_or(end, str::len);
    absolute[absolute[..end].rfind('/').unwrap_or(0)..]
        .trim_end_matches('/')
        .to_owned()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What follows the last `marker` in `path`.
fn after<'a>(path: &'a str, marker: &str) -> Option<&'a str> {
    path.rfind(marker).map(|at| &path[at + marker.len()..])
}

pub fn is_manifest_name(path: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| path.ends_with(extension))
}

//! Recognises a file by the end of its path, because the root folder can have any name. One file for each tool.

mod ci;
mod host;
mod insights;
mod installer;
mod loose;
mod must_gather;

pub use host::{HostFile, is_disk_path, is_etc};
pub use must_gather::LAYOUT as MUST_GATHER;

use crate::evidence::{Provenance, Side};
use mco::kind::Kind;

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Skip,
    /// Objects of one side. `kind` is for those that do not state their own.
    Objects {
        side: Side,
        provenance: Provenance,
        kind: Option<Kind>,
    },
    /// Objects, an Ignition config, a bundle's own records or pasted text. The contents decide.
    Unknown,
    Log,
    /// A file that says something about the host whose folder is `root`.
    Host {
        root: String,
        file: HostFile,
    },
    /// Perhaps a file that a config put on a node's disk.
    Disk,
    /// One of the operator's templates.
    Template,
    /// When the collector ran.
    Timestamp,
    /// A file that a sanitizer replaced completely.
    Withheld,
    /// If it exists, addresses and domains were replaced.
    Watermark,
}

impl Role {
    const CLUSTER: Role = Role::objects(Side::Cluster, Provenance::Read);

    const fn objects(side: Side, provenance: Provenance) -> Self {
        let kind = None;
        Role::Objects {
            side,
            provenance,
            kind,
        }
    }

    /// Whether a file with this name should be readable.
    pub fn is_expected(&self) -> bool {
        matches!(
            self,
            Role::Objects { .. } | Role::Host { .. } | Role::Template
        )
    }

    pub fn is_disk_only(&self) -> bool {
        matches!(self, Role::Disk | Role::Skip)
    }
}

#[derive(Clone, Debug)]
pub struct LayoutClaim {
    /// The tool whose layout the path matches.
    pub layout: Option<&'static str>,
    pub role: Role,
}

fn claimed(layout: &'static str, role: Role) -> Option<LayoutClaim> {
    Some(LayoutClaim {
        layout: Some(layout),
        role,
    })
}

/// The first layout that matches a path wins.
const LAYOUTS: [fn(&str) -> Option<LayoutClaim>; 5] = [
    host::claim,
    must_gather::claim,
    installer::claim,
    insights::claim,
    ci::claim,
];

/// `path` starts with a slash. A file that the user `named` is recognised by its contents, unless it is a host's file.
pub fn claim(path: &str, named: bool) -> LayoutClaim {
    let claim = by_path(path);
    let is_placed = match claim.role {
        Role::Host { .. } => true,
        Role::Objects { side, kind, .. } => side == Side::Bootstrap || kind.is_some(),
        _ => false,
    };
    if named && !is_placed {
        return unclaimed(Role::Unknown);
    }
    claim
}

fn by_path(path: &str) -> LayoutClaim {
    if file_name(path).starts_with("._") || path.contains("/__MACOSX/") {
        return unclaimed(Role::Skip);
    }
    let uncompressed = without_compression(path);
    if let Some(original) = uncompressed.strip_suffix(".redacted")
        && by_path(original).role != Role::Skip
    {
        return unclaimed(Role::Withheld);
    }
    LAYOUTS
        .iter()
        .find_map(|layout| layout(uncompressed))
        .unwrap_or_else(|| loose::claim(path, uncompressed))
}

fn without_compression(path: &str) -> &str {
    let mut suffixes = [".gz", ".xz", ".zst"].iter();
    suffixes
        .find_map(|it| path.strip_suffix(it))
        .unwrap_or(path)
}

fn unclaimed(role: Role) -> LayoutClaim {
    LayoutClaim { layout: None, role }
}

/// Whether nothing under a folder can matter. `path` starts and ends with a slash.
pub fn skips_folder(path: &str) -> bool {
    must_gather::skips_folder(path) || host::skips_folder(path) || path.ends_with("/.git/")
}

/// Put before the name of an input, so that no layout mistakes that name for one of its folders.
const GIVEN: char = '@';

/// The end of an input's own path that helps to recognise its contents. That is only its name, unless the input is
/// inside a layout. `is_etc` says that the input is a copy of a host's `/etc`.
pub fn identifying_part(absolute: &str, is_etc: bool) -> String {
    let anchors = [
        "/etc/mcc/",
        "/etc/mcs/",
        "/etc/machine-config-daemon/",
        "/etc/mcs-machine-config-content.json/",
        "/machine_config_ondisk/",
        "/rendered-assets/",
        "/cluster-scoped-resources/",
    ];
    let inside = format!("{}/", absolute.trim_end_matches('/'));
    let anchor = anchors.iter().filter_map(|anchor| inside.rfind(anchor));
    let (above, layout) = match anchor.max() {
        Some(at) => inside.split_at(at),
        None if is_etc => (absolute.strip_suffix("/etc").unwrap_or(absolute), "/etc"),
        None => (absolute, ""),
    };
    let name = above.rsplit('/').next().unwrap_or_default();
    format!("/{GIVEN}{name}{}", layout.trim_end_matches('/'))
}

pub fn file_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.strip_prefix(GIVEN).unwrap_or(name)
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The kind whose plural a file or its folder is named after. If two kinds share a plural, the group in the path
/// decides.
pub fn kind_named_by(path: &str) -> Option<Kind> {
    let names = [stem(path), file_name(folder_of(path))];
    super::kinds::all()
        .filter(|kind| names.contains(&kind.plural))
        .min_by_key(|kind| match kind.group {
            "" => 1,
            group if path.contains(group) => 0,
            _ => 2,
        })
}

/// What follows the last `marker` in `path`.
fn after<'a>(path: &'a str, marker: &str) -> Option<&'a str> {
    path.rfind(marker).map(|at| &path[at + marker.len()..])
}

/// The installer's state file, or an Ignition config. Either is one JSON object.
pub fn is_installers_json(path: &str) -> bool {
    file_name(path) == gather::install_dir::state::NAME || path.ends_with(".ign")
}

pub fn is_archive_name(path: &str) -> bool {
    let extensions = [
        ".tar", ".tgz", ".txz", ".tzst", ".zip", ".tar.gz", ".tar.xz", ".tar.zst",
    ];
    extensions.iter().any(|extension| path.ends_with(extension))
}

/// Whether the name states the format. If the file then contains something else, it is damaged.
pub fn names_its_format(path: &str) -> bool {
    let inner = without_compression(path);
    is_archive_name(path) || is_manifest_name(inner) || is_installers_json(inner)
}

pub fn is_manifest_name(path: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| path.ends_with(extension))
}

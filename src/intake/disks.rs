//! Finds the disk that each host file belongs to. That is known only after the complete input has been read.

use std::collections::{BTreeMap, BTreeSet};

use super::damage::DamagedPaths;
use super::facts::{FileFact, NodeFact, ParsedFile};
use super::layouts::{self, HostFile, Role};
use crate::evidence::{Config, Disk, DiskFile, Evidence, Input};
use gather::bundle::Content;

const HOSTNAME: &str = "/etc/hostname";

type ByRoot = BTreeMap<String, Disk>;

/// Adds the input's disks to `evidence`. Returns the paths of the members that were used.
///
/// It also records which members are damaged, because an error in an unrelated file on a host does not count.
pub fn collect(
    parsed: &mut [ParsedFile],
    damaged: &mut DamagedPaths,
    input: &mut Input,
    evidence: &mut Evidence,
) -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    let mut disks = node_disks(parsed);
    let bootstrap_roots = bootstrap_roots(parsed);
    let is_host = |root: &str| bootstrap_roots.contains(root);
    let node_roots: BTreeSet<String> = disks.keys().cloned().collect();

    for parsed in parsed.iter_mut() {
        let member = &parsed.member;
        let on_host = split_at_host(&member.path, |root| {
            is_host(root) || node_roots.contains(root)
        });
        let on_bootstrap_host = match (&member.claim.role, on_host) {
            (
                Role::Host {
                    file: HostFile::Bootstrap(path),
                    ..
                },
                _,
            ) => Some(path.as_str()),
            (_, Some((root, path))) if is_host(root) && is_static_pod_file(path) => Some(path),
            _ => None,
        };
        if let Some(path) = on_bootstrap_host
            && let Some(bytes) = member.content.bytes()
        {
            evidence.bootstrap_files.insert(path.into(), bytes.into());
            used.insert(member.path.clone());
        }
        if let Some((root, path)) = on_host {
            if let Some(disk) = disks.get_mut(root) {
                for name in BTreeSet::from([usual_path(path), path.to_owned()]) {
                    disk.files.insert(name, file_of(&member.content));
                }
            }
            // A manifest that only happens to be on a host belongs to neither side.
            let is_saved_there = path.starts_with("/home/") || path.ends_with("/image-references");
            if member.claim.role == Role::Unknown && !is_saved_there {
                parsed.facts.clear();
                parsed.warning = None;
            }
        }
        if parsed.warning.is_some() {
            damaged.add(&member.path, &member.shown);
        }
    }

    let may_miss_pods = |path: &String| {
        let folder = layouts::folder_of(path);
        let pods = path.rfind("/manifests/").map_or(folder, |at| &path[..at]);
        damaged.affect(pods)
    };
    evidence.bootstrap_files_damaged |= used.iter().any(may_miss_pods);

    let mut finished = Vec::new();
    for (root, mut disk) in disks {
        disk.name = name_of(&disk, &root);
        disk.unread = damaged.below(&root);
        if !disk.files.is_empty()
            && let Some(config) = config_of(&disk, parsed, evidence)
        {
            let expected = mco::disk::expected(config.spec());
            let named: BTreeSet<_> = expected.iter().map(|(path, _)| path.as_str()).collect();
            disk.files
                .retain(|path, _| named.contains(path.as_str()) || path == HOSTNAME);
            used.extend(disk.files.keys().map(|path| format!("{root}{path}")));
        }
        *input.found.entry("node disk".into()).or_default() += 1;
        finished.push(disk);
    }
    evidence.disks.extend(finished);
    used
}

/// The folders that contain a daemon's files, each with what those files say.
fn node_disks(parsed: &[ParsedFile]) -> ByRoot {
    let mut disks = ByRoot::new();
    for ParsedFile { member, facts, .. } in parsed {
        if let Role::Host { root, file } = &member.claim.role {
            let disk = disks.entry(root.clone()).or_default();
            disk.has_daemon_folder |= *file == HostFile::Annotations
                && member.path.contains("/etc/machine-config-daemon/");
            facts.iter().for_each(|fact| note(disk, fact));
        }
    }
    disks.retain(|_, disk| disk.config().is_some() || disk.forced);
    disks
}

fn bootstrap_roots(parsed: &[ParsedFile]) -> BTreeSet<String> {
    let root_of = |parsed: &ParsedFile| {
        let markers = ["/etc/mcc/bootstrap/", "/etc/mcs/bootstrap/"];
        let (root, _) = markers
            .iter()
            .find_map(|marker| parsed.member.path.rsplit_once(marker))?;
        Some(root.to_owned())
    };
    parsed.iter().filter_map(root_of).collect()
}

/// Splits a member's path into the folder of a host and the path on that host.
fn split_at_host(path: &str, is_host: impl Fn(&str) -> bool) -> Option<(&str, &str)> {
    if !layouts::is_disk_path(path) {
        return None;
    }
    let tops = [
        "/etc/", "/usr/", "/var/", "/opt/", "/home/", "/root/", "/srv/",
    ];
    path.rmatch_indices('/')
        .map(|(at, _)| path.split_at(at))
        .find(|(root, rest)| tops.iter().any(|top| rest.starts_with(top)) && is_host(root))
}

fn is_static_pod_file(path: &str) -> bool {
    [
        "/etc/kubernetes/manifests",
        "/etc/kubernetes/static-pod-resources/keepalived",
        "/etc/kubernetes/static-pod-resources/coredns",
    ]
    .contains(&layouts::folder_of(path))
}

/// On CoreOS some folders are links into `/var`. Configs usually name their files through the link.
fn usual_path(path: &str) -> String {
    let links = [
        ("/var/usrlocal/", "/usr/local/"),
        ("/var/opt/", "/opt/"),
        ("/var/home/", "/home/"),
    ];
    for (real, usual) in links {
        if let Some(rest) = path.strip_prefix(real) {
            return format!("{usual}{rest}");
        }
    }
    path.to_owned()
}

fn file_of(content: &Content) -> DiskFile {
    match content {
        Content::File { bytes, mode } => DiskFile::File {
            bytes: bytes.clone(),
            mode: *mode,
        },
        Content::Link(target) => DiskFile::Link(target.clone()),
        Content::Compressed(_) | Content::NotThere(_) | Content::Failed(_) => DiskFile::Unread,
    }
}

/// Its hostname, or else the name of its folder.
fn name_of(disk: &Disk, root: &str) -> String {
    if let Some(DiskFile::File { bytes, .. }) = disk.files.get(HOSTNAME) {
        let hostname = String::from_utf8_lossy(bytes).trim().to_owned();
        if !hostname.is_empty() && !hostname.starts_with("localhost") {
            return hostname;
        }
    }
    layouts::file_name(root)
        .trim_end_matches(".gz")
        .trim_end_matches(".xz")
        .trim_end_matches(".tar")
        .to_owned()
}

/// The config that a disk should match, from this input or an earlier one.
fn config_of<'a>(
    disk: &Disk,
    parsed: &'a [ParsedFile],
    evidence: &'a Evidence,
) -> Option<&'a Config> {
    let name = disk.config()?;
    let mut facts = parsed.iter().flat_map(|parsed| &parsed.facts);
    let here = facts.find_map(|fact| match fact {
        FileFact::Config(config) if config.name == name => Some(config),
        _ => None,
    });
    here.or_else(|| evidence.config(name))
}

fn note(disk: &mut Disk, fact: &FileFact) {
    match fact {
        FileFact::Node(NodeFact::FirstConfig(name)) => disk.first_config = Some(name.clone()),
        // The path that newer releases use sorts first.
        FileFact::Node(NodeFact::Current(name, complete)) => {
            disk.current.get_or_insert((name.clone(), *complete));
        }
        FileFact::Node(NodeFact::Hostname(name)) => disk.hostname = Some(name.clone()),
        FileFact::Node(NodeFact::Forced) => disk.forced = true,
        FileFact::Node(NodeFact::Cmdline(line)) => disk.cmdline = Some(line.clone()),
        FileFact::Node(NodeFact::OsImage(image)) => {
            disk.os_image = Some(image.clone()).filter(|image| !image.is_empty())
        }
        FileFact::Node(NodeFact::Survey(survey)) => disk.survey = Some(survey.clone()),
        FileFact::Node(NodeFact::Selective) => disk.selective = true,
        _ => {}
    }
}

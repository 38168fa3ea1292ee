//! Tells whose disk each host file is on. That is known only once the whole input has been seen.

use std::collections::{BTreeMap, BTreeSet};

use super::damage::Wounds;
use super::facts::{Fact, NodeFact, Parsed};
use super::layouts::{self, HostFile, Role};
use crate::evidence::{Config, Disk, DiskFile, Evidence, Input};
use gather::bundle::Content;

const HOSTNAME: &str = "/etc/hostname";

type ByRoot = BTreeMap<String, Disk>;

/// Adds the input's disks to `evidence`. Gives the paths of the members that were used.
///
/// It also adds the members' wounds, because a fault in a file that merely lies on a host is none.
pub fn collect(
    parsed: &mut [Parsed],
    wounds: &mut Wounds,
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
        let place = split_at_host(&member.path, |root| {
            is_host(root) || node_roots.contains(root)
        });
        let on_bootstrap_host = match (&member.claim.role, place) {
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
        if let Some((root, path)) = place {
            if let Some(disk) = disks.get_mut(root) {
                disk.files
                    .insert(usual_path(path), file_of(&member.content));
            }
            // A manifest that merely lies on a host is neither side's object.
            let is_saved_there = path.starts_with("/home/") || path.ends_with("/image-references");
            if member.claim.role == Role::Unknown && !is_saved_there {
                parsed.facts.clear();
                parsed.warning = None;
            }
        }
        if parsed.warning.is_some() {
            wounds.add(&member.path, &member.shown);
        }
    }

    let may_lack_pods = |path: &String| {
        let folder = layouts::folder_of(path);
        let pods = path.rfind("/manifests/").map_or(folder, |at| &path[..at]);
        wounds.touch(pods)
    };
    evidence.bootstrap_files_damaged |= used.iter().any(may_lack_pods);

    let mut finished = Vec::new();
    for (root, mut disk) in disks {
        disk.name = name_of(&disk, &root);
        disk.unread = wounds.below(&root);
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

/// The folders that hold a daemon's files, each with what those files say.
fn node_disks(parsed: &[Parsed]) -> ByRoot {
    let mut disks = ByRoot::new();
    for Parsed { member, facts, .. } in parsed {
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

fn bootstrap_roots(parsed: &[Parsed]) -> BTreeSet<String> {
    let root_of = |parsed: &Parsed| {
        let markers = ["/etc/mcc/bootstrap/", "/etc/mcs/bootstrap/"];
        let (root, _) = markers
            .iter()
            .find_map(|marker| parsed.member.path.rsplit_once(marker))?;
        Some(root.to_owned())
    };
    parsed.iter().filter_map(root_of).collect()
}

/// A member's path as the folder of a host and the path on that host.
fn split_at_host(path: &str, is_host: impl Fn(&str) -> bool) -> Option<(&str, &str)> {
    if !layouts::is_disk_path(path) {
        return None;
    }
    let tops = ["/etc/", "/usr/", "/var/", "/opt/", "/home/", "/root/"];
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

/// On CoreOS some folders are links into `/var`. Configs name their files through the link.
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
fn config_of<'a>(disk: &Disk, parsed: &'a [Parsed], evidence: &'a Evidence) -> Option<&'a Config> {
    let name = disk.config()?;
    let mut facts = parsed.iter().flat_map(|parsed| &parsed.facts);
    let here = facts.find_map(|fact| match fact {
        Fact::Config(config) if config.name == name => Some(config),
        _ => None,
    });
    here.or_else(|| evidence.config(name))
}

fn note(disk: &mut Disk, fact: &Fact) {
    match fact {
        Fact::Node(NodeFact::Born(name)) => disk.born = Some(name.clone()),
        // The newest convention's path sorts first.
        Fact::Node(NodeFact::Current(name, whole)) => {
            disk.current.get_or_insert((name.clone(), *whole));
        }
        Fact::Node(NodeFact::Hostname(name)) => disk.hostname = Some(name.clone()),
        Fact::Node(NodeFact::Forced) => disk.forced = true,
        Fact::Node(NodeFact::Cmdline(line)) => disk.cmdline = Some(line.clone()),
        Fact::Node(NodeFact::OsImage(image)) => {
            disk.os_image = Some(image.clone()).filter(|image| !image.is_empty())
        }
        Fact::Node(NodeFact::Survey(survey)) => disk.survey = Some(survey.clone()),
        Fact::Node(NodeFact::Selective) => disk.selective = true,
        _ => {}
    }
}

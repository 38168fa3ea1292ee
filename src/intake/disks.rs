//! Tells whose disk each host file is on. That is known only once the whole input has been seen.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;

use super::layouts::{self, HostFile, Role};
use super::parse::{Fact, NodeFact, Parsed};
use crate::bundle::Content;
use crate::evidence::{Disk, DiskFile, Evidence, Input};

/// Adds the input's disks to `evidence`. Gives the paths of the members that were used.
pub fn collect(
    parsed: &mut [Parsed],
    input: &mut Input,
    evidence: &mut Evidence,
) -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    let mut disks: BTreeMap<String, Disk> = BTreeMap::new();
    let mut bootstrap_roots = BTreeSet::new();
    for Parsed { member, facts, .. } in parsed.iter() {
        bootstrap_roots.extend(
            ["/etc/mcc/bootstrap/", "/etc/mcs/bootstrap/"]
                .iter()
                .find_map(|marker| Some(member.path[..member.path.rfind(marker)?].to_owned())),
        );
        match (&member.claim.role, &member.content) {
            (
                Role::Host {
                    file: HostFile::Bootstrap(path),
                    ..
                },
                Content::File { bytes, .. },
            ) => {
                evidence.bootstrap_files.insert(path.clone(), bytes.clone());
                used.insert(member.path.clone());
            }
            (Role::Host { root, file }, _) => {
                let disk = disks.entry(root.clone()).or_default();
                disk.has_daemon_folder |= *file == HostFile::Annotations
                    && member.path.contains("/etc/machine-config-daemon/");
                facts.iter().for_each(|fact| note(disk, fact));
            }
            _ => {}
        }
    }
    disks.retain(|_, disk| disk.config().is_some() || disk.forced);

    for Parsed {
        member,
        facts,
        warning,
        ..
    } in parsed
        .iter_mut()
        .filter(|parsed| layouts::is_disk_path(&parsed.member.path))
    {
        let mut roots = member
            .path
            .rmatch_indices('/')
            .map(|(at, _)| member.path.split_at(at));
        let on_host = |(root, path): &(&str, &str)| {
            let system = ["/etc/", "/usr/", "/var/", "/opt/", "/home/", "/root/"]
                .iter()
                .any(|top| path.starts_with(top));
            system && (disks.contains_key(*root) || bootstrap_roots.contains(*root))
        };
        let Some((root, path)) = roots.find(on_host) else {
            continue;
        };
        // A manifest that merely lies on a host is neither side's object.
        if member.claim.role == Role::Unknown
            && !path.starts_with("/home/")
            && !path.ends_with("/image-references")
        {
            (*facts, *warning) = (Vec::new(), None);
        }
        let static_pod = regex!(
            r"\A/etc/kubernetes/(manifests/[^/]+|static-pod-resources/(keepalived|coredns)/[^/]+)\z"
        )
        .is_match(path);
        if let (true, Content::File { bytes, .. }) = (
            static_pod && bootstrap_roots.contains(root),
            &member.content,
        ) {
            evidence
                .bootstrap_files
                .insert(path.to_owned(), bytes.clone());
            used.insert(member.path.clone());
        }
        if let Some(disk) = disks.get_mut(root) {
            let file = match &member.content {
                Content::File { bytes, mode } => DiskFile::File {
                    bytes: bytes.clone(),
                    mode: *mode,
                },
                Content::Link(target) => DiskFile::Link(target.clone()),
                Content::NotThere(_) | Content::Failed(_) => DiskFile::Unread,
            };
            // On CoreOS these are links into /var.
            let moved = [
                ("/var/usrlocal/", "/usr/local/"),
                ("/var/opt/", "/opt/"),
                ("/var/home/", "/home/"),
            ];
            let usual = moved
                .iter()
                .find_map(|(real, usual)| Some(format!("{usual}{}", path.strip_prefix(real)?)));
            disk.files
                .insert(usual.unwrap_or_else(|| path.to_owned()), file);
        }
    }

    let configs = parsed
        .iter()
        .flat_map(|parsed| &parsed.facts)
        .filter_map(|fact| {
            if let Fact::Config(config) = fact {
                Some(config)
            } else {
                None
            }
        });
    let configs: BTreeMap<_, _> = configs
        .chain(&evidence.configs)
        .map(|config| (config.name.as_str(), config))
        .collect();
    let mut finished = Vec::new();
    for (root, mut disk) in disks {
        let hostname = match disk.files.get("/etc/hostname") {
            Some(DiskFile::File { bytes, .. }) => String::from_utf8_lossy(bytes).trim().to_owned(),
            _ => String::new(),
        };
        let folder = layouts::file_name(&root)
            .trim_end_matches(".gz")
            .trim_end_matches(".xz")
            .trim_end_matches(".tar");
        disk.name = if hostname.is_empty() || hostname.starts_with("localhost") {
            folder.to_owned()
        } else {
            hostname
        };
        if let Some(config) = disk
            .config()
            .and_then(|name| configs.get(name))
            .filter(|_| !disk.files.is_empty())
        {
            let named = crate::mco::disk::expected(config.spec())
                .into_iter()
                .map(|(path, _)| path)
                .chain(["/etc/hostname".to_owned()]);
            let named: BTreeSet<_> = named.collect();
            disk.files.retain(|path, _| named.contains(path));
            used.extend(disk.files.keys().map(|path| format!("{root}{path}")));
        }
        *input.found.entry("node disk".into()).or_default() += 1;
        finished.push(disk);
    }
    evidence.disks.extend(finished);
    used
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

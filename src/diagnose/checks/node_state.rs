//! Each node's own story: what it was born with, what its annotations say, and what it runs.

use std::collections::BTreeMap;

use super::pods::same_image;
use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnose::pools::NodeFacts;
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Config, Disk, Evidence};
use common::json::Json;
use common::words::some_of;
use mco::api::Annotation;
use mco::masks;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    needs(
        pools.iter().any(|pool| !pool.nodes.is_empty()),
        "no Node and no node's files are at hand",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        findings.extend(births(pool));
        for node in &pool.nodes {
            findings.extend(annotations(node));
            findings.extend(forced(node));
            findings.extend(booted(evidence, node));
        }
    }
    Ok(findings)
}

fn births(pool: &PoolFacts) -> Option<Finding> {
    let mut by_config: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for node in &pool.nodes {
        if let Some(born) = node.disk.and_then(|disk| disk.born.as_deref()) {
            by_config.entry(born).or_default().push(node.name);
        }
    }
    let groups: Vec<_> = by_config
        .iter()
        .map(|(config, nodes)| format!("{} from {config}", some_of(nodes, 3)))
        .collect();
    // Nodes join at any time and get the config of the day, which the cluster then has.
    let all_known = by_config.keys().all(|config| pool.exists.contains(config));
    let severity = if pool.is_control_plane() && !(all_known && pool.completed().is_some()) {
        Severity::Warning
    } else {
        Severity::Note
    };
    let summary = format!(
        "Its nodes were born from different configs: {}.",
        groups.join("; ")
    );
    let remedy = "Nothing, if some joined later. Otherwise two config servers answered during the install: reprovision the odd nodes.";
    (groups.len() > 1).then(|| finding(severity, format!("pool {}", pool.name), summary, remedy))
}

fn annotations(node: &NodeFacts) -> Option<Finding> {
    let summary = format!(
        "Its currentConfig annotation says {}, but its disk says {}. The annotation was rewritten.",
        node.annotation(Annotation::CurrentConfig)?,
        node.contradicted_by?
    );
    Some(finding(
        Severity::Error,
        node.name,
        summary,
        "Change the annotations no further: the disk stays as it was. Create the config that the disk names with `bootdrift restore`.",
    ))
}

fn forced(node: &NodeFacts) -> Option<Finding> {
    let summary =
        "/run/machine-config-daemon-force exists, so the daemon does not validate the disk.";
    let remedy = "Remove the file, unless you mean to force an update, one node at a time. It does not help while a config is missing. \
                  Once the config exists, every node that has the file drains and reboots at the same time.";
    let found = || finding(Severity::Warning, node.name, summary, remedy);
    node.disk?.forced.then(found)
}

/// The OS image and the kernel arguments that it runs, against its config's.
fn booted(evidence: &Evidence, node: &NodeFacts) -> Vec<Finding> {
    let Some(disk) = node.disk.filter(|_| !node.is_updating()) else {
        return Vec::new();
    };
    let Some(config) = disk.config().and_then(|name| evidence.config(name)) else {
        return Vec::new();
    };
    let faults = [
        ("os-image", other_image(node, disk, config)),
        ("kernel-arguments", absent_arguments(disk, config)),
    ];
    let remedy = "Look for a change made with rpm-ostree, or a failed update in `journalctl -u ostree-finalize-staged -b -1`.";
    let report = |(class, summary): (&'static str, Option<String>)| {
        Some(Finding {
            class,
            ..finding(Severity::Error, node.name, summary?, remedy)
        })
    };
    faults.into_iter().filter_map(report).collect()
}

/// With on-cluster layering a node runs an image built on its config's, and only its annotations name that.
fn other_image(node: &NodeFacts, disk: &Disk, config: &Config) -> Option<String> {
    let booted = disk.os_image.as_deref()?;
    let of_config = Some(config.spec().text("osImageURL")).filter(|image| !image.is_empty());
    let (current, desired) = (
        node.annotation(Annotation::CurrentImage),
        node.annotation(Annotation::DesiredImage),
    );
    // Between the reboot and the daemon's next word, it runs the image that it is going to.
    let allowed = [current.or(of_config), desired.or(of_config)];
    if allowed
        .iter()
        .flatten()
        .any(|image| same_image(booted, image))
    {
        return None;
    }
    if let Some(current) = current {
        return Some(format!(
            "It runs the OS image {booted}, but its currentImage annotation says {current}."
        ));
    }
    let wanted = of_config?;
    // A layered image is pushed to a repository of its own. Without the Node, nothing says whether this is one.
    if node.object.is_none() && repository(booted) != repository(wanted) {
        return None;
    }
    // A node runs an image that was named by its tag under whichever digest the tag had.
    if !wanted.contains('@') && repository(booted) == repository(wanted) && booted.contains('@') {
        return None;
    }
    Some(format!(
        "It runs the OS image {booted}, but {} has {wanted}.",
        config.name
    ))
}

/// An image's name without its tag and digest.
fn repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => name,
    }
}

fn absent_arguments(disk: &Disk, config: &Config) -> Option<String> {
    let cmdline = disk.cmdline.as_ref()?.replace('"', "");
    let is_present = |argument: &str| {
        let mut words = cmdline.split_whitespace();
        words.any(|word| word == argument || masks::may_be_equal(word, argument, true))
    };
    let arguments = config.spec().list("kernelArguments").iter();
    let absent: Vec<_> = arguments
        .flat_map(|argument| argument.text("").split_whitespace())
        .filter(|argument| !is_present(&argument.replace('"', "")))
        .collect();
    if absent.is_empty() {
        return None;
    }
    Some(format!(
        "It booted without these kernel arguments of {}: {}.",
        config.name,
        some_of(&absent, 8)
    ))
}

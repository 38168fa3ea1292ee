//! Compares each node's first-boot config, its annotations, and what it really runs.

use std::collections::BTreeMap;

use super::pods::same_image;
use super::{CheckResult, PoolFacts, needs};
use crate::diagnose::pools::NodeFacts;
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Config, Disk, Evidence};
use common::json::Json;
use common::words::some_of;
use mco::api::{Annotation, ConfigSpec};
use mco::masks;

pub const ID: &str = "node-state";

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    needs(
        pools.iter().any(|pool| !pool.nodes.is_empty()),
        "the input has no Node and no files from a node",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        let mut own = Vec::from_iter(first_boot_configs(pool));
        for node in &pool.nodes {
            let of_node = annotations(node).into_iter().chain(forced(node));
            own.extend(
                of_node
                    .chain(booted(evidence, node))
                    .map(|it| it.with_nodes([node.name])),
            );
        }
        findings.extend(own.into_iter().map(|it| it.with_pools([&pool.name])));
    }
    Ok(findings)
}

fn first_boot_configs(pool: &PoolFacts) -> Option<Finding> {
    let mut by_config: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for node in &pool.nodes {
        if let Some(config) = node.first_boot_config() {
            by_config.entry(config).or_default().push(node.name);
        }
    }
    let groups: Vec<_> = by_config
        .iter()
        .map(|(config, nodes)| format!("{} from {config}", some_of(nodes, 3)))
        .collect();
    // A node that joins later gets the pool's config of that time, which the cluster has.
    let all_known = by_config.keys().all(|config| pool.exists.contains(config));
    let severity = if pool.is_control_plane() && !(all_known && pool.completed().is_some()) {
        Severity::Warning
    } else {
        Severity::Note
    };
    let summary = format!(
        "The pool's nodes first booted from different configs: {}.",
        groups.join("; ")
    );
    let remedy = "If some nodes joined later, no action is needed. Otherwise two config servers answered during the install. Then reprovision the nodes that differ.";
    (groups.len() > 1).then(|| Finding::new(severity, ID, pool.title(), summary, remedy))
}

fn annotations(node: &NodeFacts) -> Option<Finding> {
    let summary = format!(
        "The node's currentConfig annotation says {}, but its disk says {}. The annotation was edited.",
        node.current()?,
        node.contradicted_by?
    );
    let remedy = "Do not edit the annotations again: that does not change the disk. Use `bootdrift restore` to create the config that the disk names.";
    Some(Finding::new(
        Severity::Error,
        ID,
        node.name,
        summary,
        remedy,
    ))
}

fn forced(node: &NodeFacts) -> Option<Finding> {
    let summary =
        "/run/machine-config-daemon-force exists, so the daemon does not validate the disk.";
    let remedy = "Remove the file, unless you want to force an update on one node at a time. It does not help while a config is missing. \
                  When the config exists, every node that has the file drains and reboots at the same time.";
    let found = || Finding::new(Severity::Warning, ID, node.name, summary, remedy);
    node.disk?.forced.then(found)
}

/// Compares the OS image and the kernel arguments that the node runs with those of its config.
fn booted(evidence: &Evidence, node: &NodeFacts) -> Vec<Finding> {
    let Some(disk) = node.disk.filter(|_| !node.is_updating()) else {
        return Vec::new();
    };
    let Some(config) = disk.config().and_then(|name| evidence.config(name)) else {
        return Vec::new();
    };
    let problems = [
        ("os-image", other_image(node, disk, config)),
        ("kernel-arguments", missing_arguments(disk, config)),
    ];
    let remedy = "Look for a change made with rpm-ostree, or a failed update in `journalctl -u ostree-finalize-staged -b -1`.";
    let report = |(class, summary): (&'static str, Option<String>)| {
        Some(Finding::new(Severity::Error, ID, node.name, summary?, remedy).with_class(class))
    };
    problems.into_iter().filter_map(report).collect()
}

/// With on-cluster layering a node runs an image that is built on its config's image. Only its annotations name it.
fn other_image(node: &NodeFacts, disk: &Disk, config: &Config) -> Option<String> {
    let booted = disk.os_image.as_deref()?;
    let of_config = Some(ConfigSpec(config.spec()).os_image()).filter(|image| !image.is_empty());
    let (current, desired) = (
        node.annotation(Annotation::CurrentImage),
        node.annotation(Annotation::DesiredImage),
    );
    // After the reboot, it runs the desired image before the daemon updates the annotations.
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
            "The node runs the OS image {booted}, but its currentImage annotation says {current}."
        ));
    }
    let wanted = of_config?;
    // A layered image has its own repository. Only the Node shows whether this is a layered image.
    if node.object.is_none() && repository(booted) != repository(wanted) {
        return None;
    }
    // If the config names the image by tag, the node shows the digest that the tag had.
    if !wanted.contains('@') && repository(booted) == repository(wanted) && booted.contains('@') {
        return None;
    }
    Some(format!(
        "The node runs the OS image {booted}, but {} has {wanted}.",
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

fn missing_arguments(disk: &Disk, config: &Config) -> Option<String> {
    let cmdline = disk.cmdline.as_ref()?.replace('"', "");
    let is_present = |argument: &str| {
        let mut words = cmdline.split_whitespace();
        words.any(|word| word == argument || masks::may_be_equal(word, argument, true))
    };
    let arguments = ConfigSpec(config.spec()).kernel_arguments().iter();
    let absent: Vec<_> = arguments
        .flat_map(|argument| argument.text("").split_whitespace())
        .filter(|argument| !is_present(&argument.replace('"', "")))
        .collect();
    if absent.is_empty() {
        return None;
    }
    Some(format!(
        "The node booted without these kernel arguments of {}: {}.",
        config.name,
        some_of(&absent, 8)
    ))
}

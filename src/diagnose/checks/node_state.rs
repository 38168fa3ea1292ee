//! Each node's own story: what it was born with, what its annotations say, and what it runs.

use std::collections::BTreeMap;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnose::pools::NodeFacts;
use crate::diagnosis::{Finding, Severity};
use crate::evidence::Evidence;
use crate::json::Json;
use crate::mco::masks;
use crate::words::{brief, some_of};

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    needs(
        pools.iter().any(|pool| !pool.nodes.is_empty()),
        "no Node and no node's files are at hand",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        findings.extend(births(pool));
        for node in &pool.nodes {
            findings.extend(
                [annotations(node), forced(node), degraded(node)]
                    .into_iter()
                    .flatten(),
            );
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
        node.annotation("currentConfig")?,
        node.contradicted_by?
    );
    Some(finding(
        Severity::Error,
        node.name,
        summary,
        "Set the annotations back to what the disk says, and create that config with `bootdrift restore`.",
    ))
}

fn forced(node: &NodeFacts) -> Option<Finding> {
    let summary =
        "/run/machine-config-daemon-force exists, so the daemon does not validate the disk.";
    node.disk?.forced.then(|| finding(Severity::Warning, node.name, summary, "Remove the file unless you mean to force one update. It does not help while a config is missing."))
}

/// Degraded for another reason than a missing config.
fn degraded(node: &NodeFacts) -> Option<Finding> {
    let state = node
        .annotation("state")
        .filter(|state| matches!(*state, "Degraded" | "Unreconcilable") && node.awaits.is_none())?;
    let reason = node.annotation("reason").unwrap_or("no reason given");
    // With its disk at hand, the on-disk check says the same in full.
    let covered = reason.contains("on-disk state")
        && node
            .disk
            .is_some_and(|disk| disk.files.len() > 1 || disk.survey.is_some());
    let summary = format!("Its daemon is {state}: {}", brief(reason, 300));
    let remedy = "Read its daemon's log. `bootdrift gather --profile node-disk` lists every file that differs from its config.";
    Some(finding(
        if covered {
            Severity::Note
        } else {
            Severity::Warning
        },
        node.name,
        summary,
        remedy,
    ))
}

/// The OS image and the kernel arguments that it runs, against its config's.
fn booted(evidence: &Evidence, node: &NodeFacts) -> Vec<Finding> {
    let Some((disk, config)) = node
        .disk
        .filter(|_| !node.is_updating())
        .and_then(|disk| Some((disk, evidence.config(disk.config()?)?)))
    else {
        return Vec::new();
    };
    let remedy = "Look for a change made with rpm-ostree, or a failed update in `journalctl -u ostree-finalize-staged -b -1`.";
    let mut findings = Vec::new();
    let wanted = config.spec().text("osImageURL");
    if let Some(image) = disk
        .os_image
        .as_deref()
        .filter(|image| !wanted.is_empty() && !super::pods::same_image(image, wanted))
    {
        findings.push(finding(
            Severity::Error,
            node.name,
            format!(
                "It runs the OS image {image}, but {} has {wanted}.",
                config.name
            ),
            remedy,
        ));
    }
    if let Some(cmdline) = disk.cmdline.as_ref().map(|line| line.replace('"', "")) {
        let arguments = config
            .spec()
            .list("kernelArguments")
            .iter()
            .flat_map(|argument| argument.text("").split_whitespace());
        let present = |argument: &str| {
            cmdline
                .split_whitespace()
                .any(|word| word == argument || masks::may_be_equal(word, argument, true))
        };
        let absent: Vec<_> = arguments
            .filter(|argument| !present(&argument.replace('"', "")))
            .collect();
        if !absent.is_empty() {
            findings.push(finding(
                Severity::Error,
                node.name,
                format!(
                    "It booted without these kernel arguments of {}: {}.",
                    config.name,
                    some_of(&absent, 8)
                ),
                remedy,
            ));
        }
    }
    findings
}

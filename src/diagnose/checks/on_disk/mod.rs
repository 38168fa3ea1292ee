//! Compares every file, unit and drop-in on a node with its config, by the daemon's rules.
//! The daemon itself reports only the first difference.
//!
//! That one is a finding of `degraded`, to which `explain` adds the diff and the repair. The others are findings here.

mod mismatch;
mod rewrite;

use std::collections::BTreeMap;

use super::{CheckResult, PoolFacts, needs};
use crate::diagnose::pools::NodeFacts;
use crate::diagnosis::{Checksum, Command, Finding, Repair, Severity};
use crate::diff::Line;
use crate::evidence::{Config, Evidence};
use crate::messages::details;
use common::words::{shell_word, some_of};
use mco::api::Annotation;
use mco::disk::Expected;
use mismatch::{Comparison, Mismatch};

pub const ID: &str = "on-disk";
const NO_MARKERS: &str = "Do not copy it from a report or a redacted bundle: they have redaction markers in place of secrets.";
const USE_REWRITE: &str =
    "Find out what made the change, and stop it. Then use the repair `rewrite`.";

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let mut findings = Vec::new();
    let mut has_run = false;
    let mut explained: BTreeMap<String, Vec<Line>> = BTreeMap::new();
    for pool in pools {
        let (mut of_pool, mut unnoticed) = (Vec::new(), Vec::new());
        for node in &pool.nodes {
            let Some(Comparison { config, mismatches }) = Comparison::of(evidence, node) else {
                continue;
            };
            has_run = true;
            if !mismatches.is_empty() && node.is_done() {
                unnoticed.push(node);
            }
            let has_repair = reason(node).is_some() && rewrite::is_possible(pool, node);
            for mismatch in mismatches {
                // `explain` shows one diff of a file, so a node with another edit of it needs its own finding.
                if reported_path(node) == Some(&mismatch.path) {
                    let shown = explained.entry(mismatch.path.clone());
                    if *shown.or_insert_with(|| mismatch.lines.clone()) == mismatch.lines {
                        continue;
                    }
                }
                let finding = report(pool, node, config, &mismatch);
                of_pool.push(match has_repair {
                    true => covered_by_rewrite(finding),
                    false => with_manual_remedy(finding, evidence, pool, config, &mismatch),
                });
            }
        }
        offer_before_degrading(&mut of_pool, evidence, pool, &unnoticed);
        findings.extend(of_pool);
    }
    needs(
        has_run,
        "the input has no node's disk together with its config; gather with --profile node-disk",
    )?;
    Ok(findings)
}

/// Adds what the disks show, and the repair, to a finding about nodes that report a changed file, mode or unit.
pub fn explain(evidence: &Evidence, pools: &[PoolFacts], mut finding: Finding) -> Finding {
    let is_named = |node: &&NodeFacts| finding.nodes.iter().any(|name| name == node.name);
    let mut repairs = Vec::new();
    for pool in pools
        .iter()
        .filter(|pool| pool.nodes.iter().any(|it| is_named(&it)))
    {
        // One paste heals the pool. A node with a pending update may have another cause, so it must be named.
        let is_covered = |node: &&NodeFacts| {
            reason(node).is_some() && (is_named(node) || node.current() == node.desired())
        };
        let nodes: Vec<_> = pool.nodes.iter().filter(is_covered).collect();
        repairs.extend(rewrite::repair(evidence, pool, &nodes));
    }
    let mut nodes = pools.iter().flat_map(|pool| &pool.nodes).filter(is_named);
    if let Some((sentences, lines)) = nodes.find_map(|node| as_read(evidence, node)) {
        finding.summary = format!(
            "{} {sentences}",
            finding.summary.trim_end_matches('.').to_owned() + "."
        );
        finding.lines = lines;
    }
    if !repairs.is_empty() {
        finding = with_rewrite(finding, repairs);
    }
    finding
}

/// The node's reason, if it is degraded by a changed file, mode or unit.
fn reason<'a>(node: &NodeFacts<'a>) -> Option<&'a str> {
    let reason = node.annotation(Annotation::Reason)?;
    (node.is_degraded() && mco::disk::reports_a_change(reason)).then_some(reason)
}

fn reported_path<'a>(node: &NodeFacts<'a>) -> Option<&'a str> {
    details::path(reason(node)?)
}

/// What the node's disk shows of the file that it reports: in words, and as a diff.
fn as_read(evidence: &Evidence, node: &NodeFacts) -> Option<(String, Vec<Line>)> {
    let path = reported_path(node)?;
    let Comparison { config, mismatches } = Comparison::of(evidence, node)?;
    let (reported, others): (Vec<_>, Vec<_>) =
        mismatches.into_iter().partition(|it| it.path == path);
    let reported = reported.into_iter().next()?;
    let mut sentences = format!(
        "On {}, the file does not match {}: {}.",
        node.name,
        config.name,
        reported.problems.join("; ")
    );
    if !others.is_empty() {
        let others: Vec<_> = others.iter().map(|it| &it.path).collect();
        sentences += &format!(" Also changed: {}.", some_of(&others, 3));
    }
    Some((sentences, reported.lines))
}

/// The daemon has not noticed these nodes' changes, so they have no finding of `degraded` that could have the repair.
fn offer_before_degrading(
    findings: &mut [Finding],
    evidence: &Evidence,
    pool: &PoolFacts,
    nodes: &[&NodeFacts],
) {
    let Some(repair) = rewrite::repair(evidence, pool, nodes) else {
        return;
    };
    let mut repair = Some(repair);
    let is_covered = |finding: &&mut Finding| {
        let mut covered = nodes.iter().filter(|node| rewrite::is_possible(pool, node));
        covered.any(|node| finding.nodes == [node.name])
    };
    for finding in findings.iter_mut().filter(is_covered) {
        *finding = match repair.take() {
            Some(repair) => with_rewrite(finding.clone(), vec![repair]),
            None => covered_by_rewrite(finding.clone()),
        };
    }
}

fn with_rewrite(mut finding: Finding, repairs: Vec<Repair>) -> Finding {
    finding.remedy = USE_REWRITE.into();
    finding.commands.clear();
    finding.repairs.extend(repairs);
    finding
}

fn covered_by_rewrite(mut finding: Finding) -> Finding {
    finding.remedy = "The repair `rewrite` puts this file back too.".into();
    finding.commands.clear();
    finding
}

/// It has no remedy yet.
fn report(pool: &PoolFacts, node: &NodeFacts, config: &Config, mismatch: &Mismatch) -> Finding {
    let (name, path) = (node.name, &mismatch.path);
    let problems = mismatch.problems.join("; ");
    let summary = format!("The file does not match {}: {problems}.", config.name);
    let change = match mismatch.class {
        "missing-file" => "is missing",
        "mode-mismatch" => "has the wrong mode",
        "not-masked" => "is not masked",
        _ => "differs from the node's config",
    };
    Finding::new(Severity::Error, ID, format!("{name}:{path}"), summary, "")
        .with_class(mismatch.class)
        .with_headline(format!("On {name}, {path} {change}."))
        .with_pools([&pool.name])
        .with_nodes([name])
        .with_diff(mismatch.lines.clone())
}

fn with_manual_remedy(
    mut finding: Finding,
    evidence: &Evidence,
    pool: &PoolFacts,
    config: &Config,
    mismatch: &Mismatch,
) -> Finding {
    let path = &mismatch.path;
    let fix = match (
        &mismatch.expected,
        unredacted_source(evidence, pool, config),
    ) {
        (Expected::Masked, _) => "Mask the unit again on the node, with `systemctl mask`.".into(),
        (Expected::File { mode, .. }, _) if mismatch.class == "mode-mismatch" => {
            format!("Run `chmod {mode:04o}` on the node's file.")
        }
        (Expected::File { mode, .. }, Some(source)) => {
            let copy = format!("wanted-{}", path.rsplit('/').next().unwrap_or_default());
            let save = format!(
                "(umask 077; {source} --config {} --file {} --show-secrets >{})",
                shell_word(&config.name),
                shell_word(path),
                shell_word(&copy)
            );
            finding
                .commands
                .push(Command::new("Save the config's version", save));
            format!(
                "The command saves the config's version as {copy}. Put that file on the node, with mode {mode:04o}. {NO_MARKERS}"
            )
        }
        (Expected::File { .. }, None) => {
            format!("Restore the file from the cluster's copy of the config. {NO_MARKERS}")
        }
    };
    finding.remedy = format!("{fix} To keep the change, make it with a MachineConfig afterwards.");
    finding
}

/// The start of a `show` command that reads the config with its real secrets.
fn unredacted_source(evidence: &Evidence, pool: &PoolFacts, config: &Config) -> Option<String> {
    if pool.exists.contains(config.name.as_str()) {
        let name = shell_word(&config.name);
        return Some(format!(
            "oc get machineconfig {name} -o json | bootdrift show -"
        ));
    }
    let is_unredacted = !config.redacted && config.checksum == Checksum::Ok;
    let inputs = evidence.arguments().filter(|_| is_unredacted)?;
    Some(format!("bootdrift show {inputs}"))
}

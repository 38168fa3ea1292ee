//! Everything besides drift that makes a node boot with the wrong config. One file a check.

mod checksum;
mod degraded;
mod deleted_config;
mod held_back;
mod image_references;
mod mixed_inputs;
mod node_state;
mod on_disk;
mod pods;
mod pointer_config;
mod repair;
mod static_pods;

use itertools::Itertools;

pub use held_back::failed_for;
pub use mixed_inputs::mixes_clusters;

use super::pools::PoolFacts;
use crate::diagnosis::{CheckRun, Finding, Severity};
use crate::evidence::Evidence;

/// A check's findings, or why it could not run.
type Outcome = Result<Vec<Finding>, &'static str>;
type Check = fn(&Evidence, &[PoolFacts]) -> Outcome;

const MIXED_INPUTS: &str = "mixed-inputs";

const CHECKS: [(&str, Check); 11] = [
    (MIXED_INPUTS, mixed_inputs::check),
    ("checksum", checksum::check),
    ("deleted-config", deleted_config::check),
    ("repair", repair::check),
    ("degraded", degraded::check),
    ("held-back", held_back::check),
    ("node-state", node_state::check),
    ("on-disk", on_disk::check),
    ("pointer-config", pointer_config::check),
    ("image-references", image_references::check),
    ("static-pods", static_pods::check),
];

pub fn run(evidence: &Evidence, pools: &[PoolFacts]) -> (Vec<Finding>, Vec<CheckRun>) {
    collect(|_, run| run(evidence, pools))
}

/// The nodes of a pool whose daemons would not validate their disks.
pub fn nodes_with_wrong_disks(evidence: &Evidence, pool: &PoolFacts) -> Vec<String> {
    let pools = std::slice::from_ref(pool);
    [node_state::check, on_disk::check]
        .into_iter()
        .flat_map(|check: Check| check(evidence, pools).unwrap_or_default())
        .filter(|finding| finding.severity == Severity::Error)
        .filter_map(|finding| {
            let mut names = pool.nodes.iter().map(|node| node.name);
            // The subject is a node, or `node:/path`.
            names.find(|name| finding.subject.split(":/").next() == Some(name))
        })
        .unique()
        .map(str::to_owned)
        .collect()
}

/// Runs only the check that tells clusters apart.
pub fn run_on_mixed(evidence: &Evidence) -> (Vec<Finding>, Vec<CheckRun>) {
    collect(|check, run| {
        needs(
            check == MIXED_INPUTS,
            "the inputs come from different clusters",
        )?;
        run(evidence, &[])
    })
}

fn collect(outcome_of: impl Fn(&str, Check) -> Outcome) -> (Vec<Finding>, Vec<CheckRun>) {
    let (mut findings, mut runs) = (Vec::new(), Vec::new());
    for (check, run) in CHECKS {
        let outcome = outcome_of(check, run);
        runs.push(CheckRun {
            check,
            skipped: outcome.as_ref().err().map(|reason| reason.to_string()),
        });
        findings.extend(
            outcome
                .into_iter()
                .flatten()
                .map(|finding| Finding { check, ..finding }),
        );
    }
    findings.sort_by_key(|finding| finding.severity);
    (findings, runs)
}

/// A finding of the check that is running.
fn finding(
    severity: Severity,
    subject: impl Into<String>,
    summary: impl Into<String>,
    remedy: impl Into<String>,
) -> Finding {
    Finding {
        severity,
        subject: subject.into(),
        summary: summary.into(),
        remedy: remedy.into(),
        ..Finding::default()
    }
}

fn needs(at_hand: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if at_hand { Ok(()) } else { Err(otherwise) }
}

//! The checks for problems other than drift. Each is one file, with its `ID` and its `check` function.

mod checksum;
mod contested;
mod degraded;
mod deleted_config;
mod drain;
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

pub use deleted_config::is_deleted;
pub use held_back::{failed_for, is_held_back};
pub use mixed_inputs::mixes_clusters;
pub use repair::is_recovering;

use super::pools::PoolFacts;
use crate::diagnosis::{CheckRun, Finding, Severity};
use crate::evidence::Evidence;

/// A check's findings, or why it could not run.
type CheckResult = Result<Vec<Finding>, &'static str>;
type Check = fn(&Evidence, &[PoolFacts]) -> CheckResult;

const CHECKS: [(&str, Check); 11] = [
    (mixed_inputs::ID, mixed_inputs::check),
    (checksum::ID, checksum::check),
    (deleted_config::ID, deleted_config::check),
    (repair::ID, repair::check),
    (degraded::ID, degraded::check),
    (held_back::ID, held_back::check),
    (node_state::ID, node_state::check),
    (on_disk::ID, on_disk::check),
    (pointer_config::ID, pointer_config::check),
    (image_references::ID, image_references::check),
    (static_pods::ID, static_pods::check),
];

pub fn run(evidence: &Evidence, pools: &[PoolFacts]) -> (Vec<Finding>, Vec<CheckRun>) {
    collect(|_, check| check(evidence, pools))
}

/// The nodes of a pool whose disks would fail the daemon's validation.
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

/// For inputs from several clusters: runs `mixed-inputs`, and skips the other checks.
pub fn run_on_mixed(evidence: &Evidence) -> (Vec<Finding>, Vec<CheckRun>) {
    collect(|id, check| match id {
        mixed_inputs::ID => check(evidence, &[]),
        _ => Err("the inputs come from different clusters"),
    })
}

fn collect(result_of: impl Fn(&str, Check) -> CheckResult) -> (Vec<Finding>, Vec<CheckRun>) {
    let (mut findings, mut runs) = (Vec::new(), Vec::new());
    for (id, check) in CHECKS {
        let result = result_of(id, check);
        let skipped = result.as_ref().err().map(|reason| reason.to_string());
        runs.push(CheckRun { check: id, skipped });
        findings.extend(result.unwrap_or_default());
    }
    findings.sort_by_key(|finding| finding.severity);
    (findings, runs)
}

/// Skips the check, with this reason, unless the input has what it needs.
fn needs(is_present: bool, reason: &'static str) -> Result<(), &'static str> {
    if is_present { Ok(()) } else { Err(reason) }
}

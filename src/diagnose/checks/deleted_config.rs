//! Nodes that wait for a rendered config that was deleted. They report the same error as after drift.

use super::{CheckResult, PoolFacts, needs};
use crate::diagnose::verdict::VerdictRow;
use crate::diagnosis::{Command, Finding, Severity};
use crate::evidence::Evidence;
use common::words::{shell_word, some_of};
use mco::CURRENT_CONFIG;

pub const ID: &str = "deleted-config";

const DELETED: &str = "deleted";

/// Whether the finding's subject is a config that was deleted, and that nodes need.
pub fn is_deleted(finding: &Finding) -> bool {
    finding.check == ID && finding.class == DELETED
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let is_known = |pool: &PoolFacts| {
        pool.object.is_some() || !pool.awaited.is_empty() || !pool.nodes.is_empty()
    };
    needs(
        pools.iter().any(is_known),
        "the input does not include the cluster's pools or Nodes",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        let own = match pool.row {
            VerdictRow::LaterConfigDeleted => {
                pool.awaited.iter().map(|name| needed(pool, name)).collect()
            }
            VerdictRow::NameExists | VerdictRow::Completed => {
                Vec::from_iter(pruned(evidence, pool))
            }
            _ => Vec::new(),
        };
        findings.extend(own.into_iter().map(|it| it.with_pools([&pool.name])));
    }
    Ok(findings)
}

fn needed(pool: &PoolFacts, name: &str) -> Finding {
    let waiting = pool.nodes.iter().filter(|node| node.awaits == Some(name));
    let nodes: Vec<_> = waiting.map(|node| node.name).collect();
    let who = if nodes.is_empty() {
        format!("the {} pool", pool.name)
    } else {
        some_of(&nodes, 5)
    };
    if pool.only_from_logs && !pool.has_degraded_nodes() {
        let summary = format!(
            "A message says that {who} could not find this config. The input does not show whether that is still true."
        );
        let remedy = "Check the pool. If it is degraded, run `diff` on the cluster's MachineConfigs, pools and Nodes.";
        let command = format!("oc get machineconfigpool {}", shell_word(&pool.name));
        return Finding::new(Severity::Warning, ID, name, summary, remedy)
            .with_class("reported")
            .with_commands(vec![Command::new("Check the pool", command)]);
    }
    let summary =
        format!("This config was deleted after the install, but is still needed by {who}.");
    let remedy = format!(
        "Copy {} from a node that runs this config. Then run `bootdrift restore` on that file.",
        CURRENT_CONFIG[0]
    );
    Finding::new(Severity::Error, ID, name, summary, remedy)
        .with_class(DELETED)
        .with_headline(format!(
            "{} cannot update: {name} was deleted.",
            match nodes.is_empty() {
                true => format!("The {} pool", pool.name),
                false => some_of(&nodes, 2),
            }
        ))
        .with_blocker("a deleted config")
        .with_nodes(nodes)
}

fn pruned(evidence: &Evidence, pool: &PoolFacts) -> Option<Finding> {
    let name = pool.bootstrap?;
    let summary = "Bootstrap rendered this config, and the cluster does not have it. No node needs it. It was probably pruned.";
    let finding = Finding::new(Severity::Note, ID, name, summary, "No action is needed.");
    pool.is_unlisted(evidence, name)
        .then_some(finding.with_class("pruned"))
}

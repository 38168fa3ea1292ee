//! Nodes that wait for a rendered config which the cluster once had. The error reads as drift's does.

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnose::verdict;
use crate::diagnosis::{Checksum, Severity};
use crate::evidence::Evidence;
use crate::mco::CURRENT_CONFIG;
use crate::words::some_of;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    needs(
        pools.iter().any(|pool| {
            !pool.exists.is_empty() && (pool.object.is_some() || !pool.nodes.is_empty())
        }),
        "the cluster's pools and Nodes are not at hand",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        for name in pool.awaited.iter().filter(|name| pool.was_deleted(name)) {
            let nodes: Vec<_> = pool
                .nodes
                .iter()
                .filter(|node| node.awaits == Some(name))
                .map(|node| node.name)
                .collect();
            let who = if nodes.is_empty() {
                format!("the {} pool", pool.name)
            } else {
                some_of(&nodes, 5)
            };
            let remedy = match evidence
                .config(name)
                .filter(|config| config.checksum == Checksum::Ok)
            {
                Some(_) => "Run `bootdrift restore` and `oc create -f` its manifest.".to_owned(),
                None => format!(
                    "Fetch {} from a node that ran it, run `bootdrift restore` with that file, and `oc create -f` its manifest.",
                    CURRENT_CONFIG[0]
                ),
            };
            findings.push(finding(
                Severity::Error,
                *name,
                format!("It was deleted after the install, and is still needed by {who}."),
                remedy,
            ));
        }
        if let Some(born) = pool.born.filter(|_| verdict::rule(evidence, pool).pruned) {
            findings.push(finding(Severity::Note, born, "Bootstrap rendered it and the cluster does not have it. No node needs it; it was probably pruned.", "Nothing."));
        }
    }
    Ok(findings)
}

//! Nodes that several custom pools select. The controller leaves them alone, and only its log says so.

use std::collections::BTreeMap;

use crate::evidence::{Evidence, Side};
use crate::finding::{Command, Finding, Severity};
use crate::messages::Fault;
use common::words::some_of;
use mco::api::{Pool, Resource};
use mco::kind::Kind;
use mco::placement::{Placement, place};
use mco::render::pools::is_built_in;
use mco::selector;

/// One finding for each set of pools. `check` is the id that they get.
pub fn findings(check: &'static str, evidence: &Evidence) -> Vec<Finding> {
    let pools = Vec::from_iter(evidence.all(Side::Cluster, Kind::POOL).map(|it| &it.value));
    let mut by_pools: BTreeMap<Vec<&str>, Vec<&str>> = BTreeMap::new();
    for node in evidence.all(Side::Cluster, Kind::NODE) {
        if place(&node.value, &pools) == Placement::Contested {
            let selecting = pools.iter().filter(|pool| {
                !is_built_in(pool.name())
                    && selector::matches(Pool(pool).node_selector(), node.labels())
            });
            let names = selecting.map(|pool| pool.name()).collect();
            by_pools.entry(names).or_default().push(node.name());
        }
    }
    let report = |(pools, nodes): (Vec<&str>, Vec<&str>)| {
        let both = pools.join(" and ");
        let summary = format!(
            "The pools {both} select the same node. A node can be in only one custom pool, so the controller does not update it."
        );
        let remedy = "Change the node's labels or the pools' node selectors so that only one custom pool selects it. \
                      The node then updates to that pool's config, and may reboot.";
        let selectors = "oc get machineconfigpools -o custom-columns=NAME:.metadata.name,NODES:.spec.nodeSelector";
        Finding::new(Severity::Error, check, some_of(&nodes, 3), summary, remedy)
            .with_class(Fault::PoolConflict.class())
            .with_headline(format!(
                "{} cannot update: the pools {both} select the same node.",
                some_of(&nodes, 2)
            ))
            .with_blocker(format!("the pools {both}"))
            .with_commands(vec![Command::new(
                "See the pools' node selectors",
                selectors,
            )])
            .with_pools(pools)
            .with_nodes(nodes)
    };
    by_pools.into_iter().map(report).collect()
}

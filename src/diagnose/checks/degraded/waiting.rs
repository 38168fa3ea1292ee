//! Pools and nodes that wait, but report no failure.

use itertools::Itertools;

use super::failures::{FIRST_MINUTES, ReportedFailure, age};
use super::{ID, PoolFacts, advice, commands, pool_of_node};
use crate::diagnose::pools::is_managed;
use crate::diagnose::verdict::Rollout;
use crate::diagnosis::{Finding, Severity, Verdict};
use crate::evidence::{Evidence, Object, Provenance, Side};
use crate::messages::Fault;
use common::words::some_of;
use mco::api::{Annotation, Node, Resource};
use mco::kind::Kind;

const NOT_READY: &str = "node-not-ready";

/// Nodes that have waited for a config longer than in a healthy install, when the verdict is inconclusive.
pub fn for_a_config(pool: &PoolFacts, failures: &[ReportedFailure]) -> Option<Finding> {
    let name = pool
        .awaited
        .first()
        .filter(|_| pool.row.verdict() == Verdict::Inconclusive)?;
    let age = pool.object.and_then(age);
    let operator_gave_up = failures
        .iter()
        .any(|it| it.fault == Fault::Operator && it.is_about_a_pool() && it.may_be_of(&pool.name));
    // A log shows that the daemon has run another config. If Nodes show that, `deleted-config` reports the error.
    let has_run = pool.only_from_logs && pool.facts.progress == Rollout::Likely;
    if !(operator_gave_up || has_run || age.is_some_and(|age| age >= FIRST_MINUTES)) {
        return None;
    }
    let summary = format!(
        "The pool's nodes wait for {name}, which the cluster does not have. This is not the normal wait at the start of \
         an install. The input does not show whether the cluster never rendered it, or someone deleted it."
    );
    let advice = advice::on(Fault::MissingConfig, None);
    let finding = Finding::new(Severity::Error, ID, pool.title(), summary, advice.remedy)
        .with_class(Fault::MissingConfig.class());
    Some(
        finding
            .with_pools([&pool.name])
            .with_commands(commands::for_the_verdict()),
    )
}

/// An update that is paused or in progress. `others` are the findings so far.
pub fn for_an_update(pool: &PoolFacts, others: &[Finding]) -> Option<Finding> {
    let object = pool.object.filter(|_| !pool.explains_not_found())?;
    let mut own = others
        .iter()
        .filter(|it| it.pools.is_empty() || it.pools.contains(&pool.name));
    let is_said = own.clone().any(|it| it.class == Fault::PoolPaused.class());
    let subject = pool.title();
    let is_behind = pool
        .completed()
        .zip(pool.target())
        .is_some_and(|(done, target)| done != target);
    if pool.is_paused() && is_behind && !is_said {
        let advice = advice::on(Fault::PoolPaused, None);
        let finding = Finding::new(
            Severity::Warning,
            ID,
            subject,
            advice.meaning,
            advice.remedy,
        )
        .with_class(Fault::PoolPaused.class())
        .with_headline(format!(
            "The {} pool is paused, and has an update waiting.",
            pool.name
        ))
        .with_pools([&pool.name]);
        return Some(finding.with_commands(vec![commands::describe_pool(&pool.name)]));
    }
    if !object.has_condition("Updating") || own.any(|it| it.class != NOT_READY) {
        return None;
    }
    let summary = "The pool is updating, and no node reports a failure.";
    let remedy = "Wait: nodes update one at a time. If no node finishes for an hour, read the controller's log. It says what blocks a drain.";
    let finding = Finding::new(Severity::Note, ID, subject, summary, remedy).with_class("updating");
    Some(
        finding
            .with_pools([&pool.name])
            .with_commands(commands::for_an_update()),
    )
}

/// Nodes that are cordoned and not ready, as after an update from which they did not come back.
pub fn for_nodes(evidence: &Evidence, pools: &[PoolFacts], others: &[Finding]) -> Option<Finding> {
    let is_down = |node: &&Object| {
        let ready = node.condition("Ready");
        Node(&node.value).is_cordoned() && ready.is_some_and(|ready| !ready.is_true())
    };
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let mut down: Vec<&str> = nodes.filter(is_down).map(Object::name).collect();
    down.retain(|name| {
        !others
            .iter()
            .any(|it| it.nodes.iter().any(|node| node == name))
    });
    let summary = "The node is cordoned and not ready, so an update of its pool waits for it.";
    let remedy = "This is normal for a few minutes during a reboot. If it lasts, read the node's console, and on the node run `journalctl -b -u kubelet -u crio`.";
    let finding = Finding::new(Severity::Warning, ID, some_of(&down, 3), summary, remedy)
        .with_class(NOT_READY)
        .with_headline(format!("Cordoned and not ready: {}.", some_of(&down, 2)))
        .with_blocker("it is not ready")
        .with_pools(
            down.iter()
                .filter_map(|node| pool_of_node(node, pools))
                .unique(),
        )
        .with_nodes(&down);
    Some(finding.with_commands(commands::for_a_node_that_is_down(down.first()?)))
}

/// Nodes on which the daemon has never run. When it starts, it first annotates its Node.
pub fn for_a_daemon(evidence: &Evidence, pools: &[PoolFacts]) -> Option<Finding> {
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let nodes: Vec<&Object> = nodes
        .filter(|node| is_managed(node) && has_no_annotations(node))
        .collect();
    let is_new = |node: &&Object| {
        let created = node.value.created().parse();
        let age = created.map(|created| evidence.gathered.1.duration_since(created).as_secs());
        age.is_ok_and(|age| age.unsigned_abs() < FIRST_MINUTES)
    };
    let severity = if nodes.iter().all(is_new) {
        Severity::Note
    } else {
        Severity::Warning
    };
    let names: Vec<&str> = nodes.into_iter().map(Object::name).collect();
    let summary = "The machine-config-daemon has never run on the node: the Node has no currentConfig annotation. \
                   Its pool cannot update it, and does not count it as updated.";
    let remedy = "This is normal in a new node's first minutes. If it lasts, find out why the daemon's pod does not start. \
                  The node may not be ready, or may not be able to pull the image. If the pod runs, read its log. \
                  Do not write the annotations by hand.";
    let finding = Finding::new(severity, ID, some_of(&names, 3), summary, remedy)
        .with_class("no-daemon")
        .with_blocker("its daemon has never run")
        .with_pools(
            names
                .iter()
                .filter_map(|node| pool_of_node(node, pools))
                .unique(),
        )
        .with_nodes(&names);
    Some(finding.with_commands(commands::for_a_node_without_a_daemon(names.first()?)))
}

fn has_no_annotations(node: &Object) -> bool {
    match node.provenance {
        // Pasted text gives an empty map only where it showed every annotation.
        Provenance::Pasted => *node.annotations() == serde_json::json!({}),
        _ => [Annotation::CurrentConfig, Annotation::State]
            .into_iter()
            .all(|key| node.annotation(key).is_empty()),
    }
}

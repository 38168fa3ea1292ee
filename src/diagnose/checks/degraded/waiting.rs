//! Pools that wait, with no failure of their own to show.

use super::complaints::{Complaint, FIRST_MINUTES};
use super::{PoolFacts, commands, finding};
use crate::diagnose::verdict::Progress;
use crate::diagnosis::{Finding, Severity, Verdict};
use crate::evidence::{Evidence, Object, Side};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::messages::Fault;
use crate::words::some_of;

/// Nodes that lack a config for longer than a healthy install's first minutes, where the verdict cannot say why.
pub fn for_a_config(pool: &PoolFacts, complaints: &[Complaint]) -> Option<Finding> {
    let name = pool
        .awaited
        .first()
        .filter(|_| pool.row.verdict() == Verdict::Inconclusive)?;
    let age = pool
        .object
        .and_then(|pool| pool.value["metadata"]["age"].as_u64());
    let operator_gave_up = complaints
        .iter()
        .any(|it| it.fault == Fault::Operator && it.is_about_a_pool() && it.may_be_of(&pool.name));
    // A log shows that the daemon has run another config. Where Nodes show it, `deleted-config` has the error.
    let has_run = pool.by_hearsay && pool.facts.progress == Progress::Signs;
    if !(operator_gave_up || has_run || age.is_some_and(|age| age >= FIRST_MINUTES)) {
        return None;
    }
    let summary = format!(
        "Its nodes wait for {name}, which the cluster lacks, and this is not the first minute of an install. \
         The evidence does not show whether the cluster never rendered it, or somebody deleted it."
    );
    let advice = super::advice::on(Fault::MissingConfig);
    Some(Finding {
        class: Fault::MissingConfig.class(),
        commands: commands::for_the_verdict(),
        ..finding(
            Severity::Error,
            format!("pool {}", pool.name),
            summary,
            advice.remedy,
        )
    })
}

/// An update that is held or under way, with nothing degraded.
pub fn for_an_update(pool: &PoolFacts) -> Option<Finding> {
    let object = pool.object.filter(|_| !pool.explains_not_found())?;
    let subject = format!("pool {}", pool.name);
    let is_behind = pool
        .completed()
        .zip(pool.target())
        .is_some_and(|(done, target)| done != target);
    if object.value.at("spec.paused") == true && is_behind {
        let advice = super::advice::on(Fault::PoolPaused);
        return Some(Finding {
            class: Fault::PoolPaused.class(),
            commands: vec![commands::describe_pool(&pool.name)],
            ..finding(Severity::Warning, subject, advice.meaning, advice.remedy)
        });
    }
    if status(object, "Updating") != Some("True") {
        return None;
    }
    let remedy = "Wait: nodes update one at a time. If the counts stand still for an hour, the controller's log says what holds up a drain.";
    Some(Finding {
        class: "updating",
        commands: commands::for_an_update(),
        ..finding(
            Severity::Note,
            subject,
            "It is updating, and no node reports a failure.",
            remedy,
        )
    })
}

/// Nodes that were cordoned, as they are for an update, and have not come back.
pub fn for_nodes(evidence: &Evidence) -> Option<Finding> {
    let is_down = |node: &&Object| {
        let is_cordoned = node.value.at("spec.unschedulable") == true;
        is_cordoned && status(node, "Ready").is_some_and(|ready| ready != "True")
    };
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let down: Vec<&str> = nodes.filter(is_down).map(Object::name).collect();
    let summary = "The node is cordoned and not ready, so an update of its pool waits for it.";
    let remedy = "A node is like this for some minutes while it reboots. If it stays so, read its console, and on the node `journalctl -b -u kubelet -u crio`.";
    Some(Finding {
        class: "node-not-ready",
        commands: commands::for_a_node_that_is_down(down.first()?),
        ..finding(Severity::Warning, some_of(&down, 3), summary, remedy)
    })
}

fn status<'a>(object: &'a Object, condition: &str) -> Option<&'a str> {
    let mut conditions = object.value.list("status.conditions").iter();
    conditions.find(|it| it["type"] == condition)?["status"].as_str()
}

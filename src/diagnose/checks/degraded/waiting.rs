//! Pools that wait, with no failure of their own to show.

use super::complaints::{Complaint, FIRST_MINUTES, age_of};
use super::{PoolFacts, commands, finding};
use crate::diagnose::pools::NODE_POOL_LABEL;
use crate::diagnose::verdict::Progress;
use crate::diagnosis::{Finding, Severity, Verdict};
use crate::evidence::{Evidence, Object, Provenance, Side};
use crate::messages::Fault;
use common::json::Json;
use common::words::some_of;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;

/// Nodes that lack a config for longer than a healthy install's first minutes, where the verdict cannot say why.
pub fn for_a_config(pool: &PoolFacts, complaints: &[Complaint]) -> Option<Finding> {
    let name = pool
        .awaited
        .first()
        .filter(|_| pool.row.verdict() == Verdict::Inconclusive)?;
    let age = age_of(pool);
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
    let advice = super::advice::on(Fault::MissingConfig, None);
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
        let advice = super::advice::on(Fault::PoolPaused, None);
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

/// Nodes on which the daemon has never run: the first thing that it does is to annotate its Node.
pub fn for_a_daemon(evidence: &Evidence) -> Option<Finding> {
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let nodes: Vec<&Object> = nodes.filter(|node| lacks_its_daemon(node)).collect();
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
    let remedy = "A new node is like this for its first minutes. If it stays so, find out why the daemon's pod does not start \
                  there: the node may be not ready, or unable to pull the image. If the pod runs, read its log. \
                  Do not write the annotations by hand.";
    Some(Finding {
        class: "no-daemon",
        commands: commands::for_a_node_without_a_daemon(names.first()?),
        ..finding(severity, some_of(&names, 3), summary, remedy)
    })
}

fn lacks_its_daemon(node: &Object) -> bool {
    let is_windows = node.labels()["kubernetes.io/os"] == "windows"
        || node.value.text("status.nodeInfo.operatingSystem") == "windows";
    let needs_one = !is_windows && node.labels().get(NODE_POOL_LABEL).is_none();
    let has_none = match node.provenance {
        // Pasted text gives an empty map only where it showed every annotation.
        Provenance::Pasted => node.value["metadata"]["annotations"] == serde_json::json!({}),
        _ => [Annotation::CurrentConfig, Annotation::State]
            .into_iter()
            .all(|key| node.annotation(key).is_empty()),
    };
    needs_one && has_none
}

fn status<'a>(object: &'a Object, condition: &str) -> Option<&'a str> {
    let mut conditions = object.value.list("status.conditions").iter();
    conditions.find(|it| it["type"] == condition)?["status"].as_str()
}

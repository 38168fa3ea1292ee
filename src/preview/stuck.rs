//! Pools in which a change would not arrive, because they are stuck already.

use serde_json::Value;

use super::pool::PoolForecast;
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Side};
use common::json::Json;
use common::words::{brief, count, some_of};
use mco::api::{Annotation, Resource};
use mco::kind::{Kind, ObjectRef};
use mco::placement::{Placement, place};

/// `evidence` is redacted, because a pool's message is quoted.
pub fn findings(evidence: &Evidence, pool: &PoolForecast) -> Vec<Finding> {
    let subject = ObjectRef::new(Kind::POOL, &pool.name);
    let mut findings = Vec::new();
    for failed in &pool.held_by {
        let summary = format!(
            "{} has failed, so the controller renders no new config for this pool: {}",
            failed.object, failed.message
        );
        let remedy = format!(
            "Fix or delete {}. All changes that wait then roll out together, so preview that first.",
            failed.object
        );
        findings.push(Finding::new(
            Severity::Warning,
            "held-back",
            &subject,
            summary,
            remedy,
        ));
    }
    if !pool.released_from.is_empty() {
        let summary = format!(
            "The controller renders this pool again once {} no longer fails. The preview includes all changes that waited.",
            some_of(&pool.released_from, 3)
        );
        findings.push(Finding::new(
            Severity::Note,
            "released",
            &subject,
            summary,
            "",
        ));
    }
    if let Some(state) = degraded(evidence, pool) {
        let summary =
            format!("The pool is already stuck, so a new config may not reach its nodes. {state}");
        let remedy = "Run `bootdrift diff` on the same cluster to see why, and fix that first.";
        findings.push(Finding::new(
            Severity::Warning,
            "stuck",
            &subject,
            summary,
            remedy,
        ));
    }
    findings
}

/// A sentence on how the pool is degraded.
fn degraded(evidence: &Evidence, pool: &PoolForecast) -> Option<String> {
    let status = &evidence.named(Side::Cluster, Kind::POOL, &pool.name)?.value["status"];
    let all_pools = Vec::from_iter(evidence.all(Side::Cluster, Kind::POOL).map(|it| &it.value));
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let nodes = nodes.filter(|node| {
        matches!(
            node.annotation(Annotation::State),
            "Degraded" | "Unreconcilable"
        ) && place(&node.value, &all_pools) == Placement::Pool(&pool.name)
    });
    let names = Vec::from_iter(nodes.map(|node| node.name()));
    if !names.is_empty() {
        return Some(format!(
            "It has {}: {}.",
            count(names.len(), "degraded node"),
            some_of(&names, 4)
        ));
    }
    let is_degraded = |it: &&Value| it.text("type").ends_with("Degraded") && it["status"] == "True";
    let conditions = status.list("conditions").iter().filter(is_degraded);
    // `Degraded` only repeats the others, and has no message.
    if let Some(condition) = conditions.max_by_key(|it| it.text("message").len()) {
        return Some(match condition.text("message") {
            "" => format!("It is {}.", condition.text("type")),
            message => format!("It is {}: {}", condition.text("type"), brief(message, 300)),
        });
    }
    let nodes = status["degradedMachineCount"]
        .as_u64()
        .filter(|nodes| *nodes > 0)?;
    Some(format!(
        "It has {}.",
        count(nodes as usize, "degraded node")
    ))
}

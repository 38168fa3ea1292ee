//! Pools that a change would not reach, because they are already stuck.

use super::forecast::PoolForecast;
use crate::evidence::Side;
use crate::finding::{Finding, Severity};
use crate::redact::Redacted;
use common::words::{brief, count, some_of};
use mco::api::{Node, Pool, Resource};
use mco::kind::{Kind, ObjectRef};
use mco::placement::{Placement, place};

pub fn findings(evidence: &Redacted, pool: &PoolForecast) -> Vec<Finding> {
    let subject = ObjectRef::new(Kind::POOL, &pool.name);
    let mut findings = Vec::new();
    let waiting = match pool.unrendered.as_slice() {
        [] => String::new(),
        names => format!(" Not rendered yet: {}.", some_of(names, 6)),
    };
    for failed in &pool.held_by {
        let summary = format!(
            "{} has failed, so the controller does not render a new config for this pool: {}",
            failed.object, failed.reason
        );
        let remedy = format!(
            "Fix or delete {}. All waiting changes then roll out together, so preview that first.{waiting}",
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
            "The controller renders this pool again when {} no longer fails. The preview includes all waiting changes.",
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
    let own_fault = pool.own_fault.as_ref().map(|fault| {
        format!(
            "The controller refuses {}: {}.{waiting}",
            fault.object, fault.reason
        )
    });
    if let Some(state) = own_fault.or_else(|| degraded(evidence, pool)) {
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
fn degraded(evidence: &Redacted, pool: &PoolForecast) -> Option<String> {
    let object = evidence.named(Side::Cluster, Kind::POOL, &pool.name)?;
    let all_pools = Vec::from_iter(evidence.all(Side::Cluster, Kind::POOL).map(|it| &it.value));
    let nodes = evidence
        .all(Side::Cluster, Kind::NODE)
        .map(|it| Node(&it.value));
    let nodes = nodes.filter(|node| {
        node.is_degraded() && place(node.0, &all_pools) == Placement::Pool(&pool.name)
    });
    let names = Vec::from_iter(nodes.map(Node::name));
    if !names.is_empty() {
        let nodes = count(names.len(), "degraded node");
        return Some(format!("It has {nodes}: {}.", some_of(&names, 4)));
    }
    let conditions = object
        .conditions()
        .filter(|it| it.kind().ends_with("Degraded") && it.is_true());
    // `Degraded` only repeats the others, and has no message.
    if let Some(condition) = conditions.max_by_key(|it| it.message().len()) {
        return Some(match condition.message() {
            "" => format!("It is {}.", condition.kind()),
            message => format!("It is {}: {}", condition.kind(), brief(message, 300)),
        });
    }
    let nodes = Pool(&object.value).degraded_machine_count()?;
    (nodes > 0).then(|| format!("It has {}.", count(nodes as usize, "degraded node")))
}

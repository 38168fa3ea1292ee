//! Pools and nodes that are stuck for a reason other than drift, each with a remedy and the next commands.
//!
//! `failures` finds the messages that still apply. `summary` says what they mean. `advice` and `commands` say what to
//! do. `waiting` covers pools that are stuck but report no failure.

mod advice;
mod commands;
mod failures;
mod summary;
mod waiting;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{CheckResult, PoolFacts, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Side};
use crate::messages::{Fault, bootkube, details};
use common::words::some_of;
use failures::ReportedFailure;
use mco::kind::Kind;
use mco::release::Release;

pub const ID: &str = "degraded";

/// The most findings for one fault. A log can repeat a fault in many variations.
const MAX_PER_FAULT: usize = 10;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let has = |kind: &Kind| evidence.all(Side::Cluster, *kind).next().is_some();
    needs(
        !evidence.messages.is_empty() || failures::REPORTERS.iter().any(has),
        "the input has no pool, Node or log",
    )?;
    let failures = failures::current(evidence, pools);
    let comes_later = |group: &[&ReportedFailure]| group.iter().all(|it| it.follows_a_failure);
    let mut groups = Vec::new();
    for (fault, of_fault) in group(&failures::most_specific(&failures, pools)) {
        let of_fault = of_fault.into_values().sorted_by_key(|it| comes_later(it));
        groups.extend(of_fault.take(MAX_PER_FAULT).map(|group| (fault, group)));
    }
    groups.sort_by_key(|(_, group)| comes_later(group));
    let release = evidence.release();
    let mut findings: Vec<_> = groups
        .iter()
        .map(|(fault, group)| report(*fault, group, pools, release))
        .collect();
    for pool in pools {
        findings.extend(waiting::for_a_config(pool, &failures));
    }
    if findings.is_empty() {
        findings.extend(waiting::for_nodes(evidence));
        findings.extend(pools.iter().filter_map(waiting::for_an_update));
    }
    findings.extend(waiting::for_a_daemon(evidence));
    Ok(findings)
}

type Groups<'a> = BTreeMap<String, Vec<&'a ReportedFailure<'a>>>;

/// Failures that share a remedy: by fault, and then by the file, unit or object that they are about.
fn group<'a>(failures: &[&'a ReportedFailure<'a>]) -> BTreeMap<Fault, Groups<'a>> {
    let mut faults: BTreeMap<Fault, Groups> = BTreeMap::new();
    for failure in failures {
        let text = &failure.text;
        let fault = cause_of(failure, failures).fault;
        let key = match (fault, failure.input()) {
            (_, Some(input)) => input.title(),
            (Fault::UnitState, _) => details::unit(text).unwrap_or_default().to_owned(),
            (Fault::Unknown, _) => text.clone(),
            (Fault::MissingObject, _) => details::missing_object(text)
                .unwrap_or_default()
                .1
                .to_owned(),
            // Those that wait for OpenShift share a finding, after the others: `~` sorts last.
            (Fault::Manifest, _) if bootkube::waits_for_openshift(text) => "~".to_owned(),
            (Fault::Manifest, _) => bootkube::manifest(text).unwrap_or_default().to_owned(),
            (Fault::Render | Fault::PoolDegraded | Fault::PoolPaused, _) => {
                failure.pool.clone().unwrap_or_default()
            }
            _ => details::path(text).unwrap_or_default().to_owned(),
        };
        let groups = faults.entry(fault).or_default();
        groups.entry(key).or_default().push(failure);
    }
    faults
}

/// For the message that ends a series of retries: the failure of the first try. Otherwise the failure itself.
fn cause_of<'a>(
    failure: &'a ReportedFailure<'a>,
    all: &[&'a ReportedFailure<'a>],
) -> &'a ReportedFailure<'a> {
    if !failure.hides_its_cause() {
        return failure;
    }
    let causes = all.iter().copied().filter(|other| {
        other.fault.stops_an_os_update() && !other.hides_its_cause() && other.may_overlap(failure)
    });
    causes
        .min_by_key(|it| it.follows_a_failure)
        .unwrap_or(failure)
}

fn report(
    fault: Fault,
    group: &[&ReportedFailure],
    pools: &[PoolFacts],
    release: Option<Release>,
) -> Finding {
    let nodes: Vec<&str> = group
        .iter()
        .filter_map(|it| it.node.as_deref())
        .unique()
        .collect();
    let in_pools: Vec<&str> = group
        .iter()
        .filter_map(|it| it.pool.as_deref())
        .unique()
        .collect();
    let of_pools = format!("pool {}", some_of(&in_pools, 3));
    let messages = summary::messages(group);
    let manifests: Vec<&str> = messages
        .iter()
        .filter_map(|text| bootkube::manifest(text))
        .unique()
        .collect();
    let subject = match group[0].input() {
        Some(input) => input.title(),
        None if fault.is_of_bootstrap() && !manifests.is_empty() => some_of(&manifests, 3),
        None if fault.is_of_bootstrap() => advice::default_subject(fault).to_owned(),
        None if !nodes.is_empty() && in_pools.is_empty() => some_of(&nodes, 3),
        None if !nodes.is_empty() => format!("{} ({of_pools})", some_of(&nodes, 3)),
        None if !in_pools.is_empty() => of_pools,
        None => advice::default_subject(fault).to_owned(),
    };
    let advice = advice::on(fault, release);
    let summary = summary::of(fault, advice.meaning, &messages);
    let is_lasting = group.iter().any(|it| !it.may_be_temporary(pools));
    let severity = if is_lasting {
        Severity::Error
    } else {
        Severity::Warning
    };
    let target = commands::Subject {
        node: nodes.first().copied(),
        pool: in_pools.first().copied(),
        object: group.iter().find_map(|it| it.reporter),
        text: messages.first().copied().unwrap_or_default(),
    };
    Finding::new(severity, ID, subject, summary, advice.remedy)
        .with_class(fault.class())
        .with_commands(commands::next(fault, &target))
}

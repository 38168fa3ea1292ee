//! Pools and nodes that are stuck for another reason than drift, each with a remedy and the next command.
//!
//! `complaints` says which messages still hold, `summary` what they mean, `advice` and `commands` what to do about each kind of fault, and
//! `waiting` covers the pools that are stuck without a failure of their own.

mod advice;
mod commands;
mod complaints;
mod summary;
mod waiting;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Side};
use crate::messages::{Fault, bootkube, details};
use common::words::some_of;
use complaints::Complaint;
use mco::kind::Kind;
use mco::release::Release;

/// Findings of one fault. A log can repeat it in endless variations.
const MOST_OF_A_FAULT: usize = 10;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let has = |kind: &Kind| evidence.all(Side::Cluster, *kind).next().is_some();
    needs(
        !evidence.said.is_empty() || complaints::SPEAKERS.iter().any(has),
        "the input has no pool, Node or log",
    )?;
    let complaints = complaints::current(evidence, pools);
    let comes_later = |group: &[&Complaint]| group.iter().all(|it| it.follows_a_failure);
    let mut groups = Vec::new();
    for (fault, of_fault) in group(&complaints::most_telling(&complaints, pools)) {
        let of_fault = of_fault.into_values().sorted_by_key(|it| comes_later(it));
        groups.extend(of_fault.take(MOST_OF_A_FAULT).map(|group| (fault, group)));
    }
    groups.sort_by_key(|(_, group)| comes_later(group));
    let release = evidence.release();
    let mut findings: Vec<_> = groups
        .iter()
        .map(|(fault, group)| report(*fault, group, pools, release))
        .collect();
    for pool in pools {
        findings.extend(waiting::for_a_config(pool, &complaints));
    }
    if findings.is_empty() {
        findings.extend(waiting::for_nodes(evidence));
        findings.extend(pools.iter().filter_map(waiting::for_an_update));
    }
    findings.extend(waiting::for_a_daemon(evidence));
    Ok(findings)
}

type Groups<'a> = BTreeMap<String, Vec<&'a Complaint<'a>>>;

/// Complaints that one remedy answers, by their fault and by what else tells them apart.
fn group<'a>(complaints: &[&'a Complaint<'a>]) -> BTreeMap<Fault, Groups<'a>> {
    let mut faults: BTreeMap<Fault, Groups> = BTreeMap::new();
    for complaint in complaints {
        let text = &complaint.text;
        let fault = cause_of(complaint, complaints).fault;
        let key = match (fault, complaint.input()) {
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
                complaint.pool.clone().unwrap_or_default()
            }
            _ => details::path(text).unwrap_or_default().to_owned(),
        };
        let groups = faults.entry(fault).or_default();
        groups.entry(key).or_default().push(complaint);
    }
    faults
}

/// The failure of the first try, for the end of a retry. Any other complaint is its own cause.
fn cause_of<'a>(complaint: &'a Complaint<'a>, all: &[&'a Complaint<'a>]) -> &'a Complaint<'a> {
    if !complaint.hides_its_cause() {
        return complaint;
    }
    let causes = all.iter().copied().filter(|other| {
        other.fault.stops_an_os_update() && !other.hides_its_cause() && other.may_overlap(complaint)
    });
    causes
        .min_by_key(|it| it.follows_a_failure)
        .unwrap_or(complaint)
}

fn report(
    fault: Fault,
    group: &[&Complaint],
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
        None if fault.is_of_bootstrap() => advice::speaker(fault).to_owned(),
        None if !nodes.is_empty() && in_pools.is_empty() => some_of(&nodes, 3),
        None if !nodes.is_empty() => format!("{} ({of_pools})", some_of(&nodes, 3)),
        None if !in_pools.is_empty() => of_pools,
        None => advice::speaker(fault).to_owned(),
    };
    let advice = advice::on(fault, release);
    let summary = summary::of(fault, advice.meaning, &messages);
    let is_sure = group.iter().any(|it| !it.may_pass(pools));
    let severity = if is_sure {
        Severity::Error
    } else {
        Severity::Warning
    };
    let target = commands::Target {
        node: nodes.first().copied(),
        pool: in_pools.first().copied(),
        object: group.iter().find_map(|it| it.speaker),
        text: messages.first().copied().unwrap_or_default(),
    };
    Finding {
        class: fault.class(),
        commands: commands::next(fault, &target),
        ..finding(severity, subject, summary, advice.remedy)
    }
}

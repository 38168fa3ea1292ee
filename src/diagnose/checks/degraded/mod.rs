//! Pools and nodes that are stuck for a reason other than drift, each with a remedy and the next commands.
//!
//! `failures` finds the messages that still apply, and `groups` those that share a finding. `headline` and `summary`
//! say what they mean. `advice` and `commands` say what to do. `waiting` covers pools that are stuck but report no
//! failure.

mod advice;
mod commands;
mod failures;
mod groups;
mod headline;
mod summary;
mod waiting;

use itertools::Itertools;

use super::{CheckResult, PoolFacts, contested, drain, needs, on_disk};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Side};
use crate::messages::{Fault, bootkube};
use common::json::Json;
use common::words::some_of;
use failures::ReportedFailure;
use groups::Group;
use mco::api::Pool;
use mco::kind::Kind;

pub const ID: &str = "degraded";

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let has = |kind: &Kind| evidence.all(Side::Cluster, *kind).next().is_some();
    needs(
        !evidence.messages.is_empty() || failures::REPORTERS.iter().any(has),
        "the input has no pool, Node or log",
    )?;
    let drains = drain::findings(ID, evidence, pools);
    let contested = contested::findings(ID, evidence);
    let failures = failures::current(evidence, pools);
    let mut reported = failures::most_specific(&failures, pools);
    // The objects show more about these than the messages do.
    reported.retain(|it| match it.fault {
        Fault::Drain => !drain::covers(&drains, it.node.as_deref()),
        Fault::PoolConflict => contested.is_empty(),
        _ => true,
    });
    let groups = groups::of(&reported);
    let mut findings = Vec::from_iter(groups.iter().map(|it| report(it, evidence, pools)));
    findings.extend(drains.into_iter().chain(contested));
    for pool in pools {
        findings.extend(waiting::for_a_config(pool, &failures));
    }
    findings.extend(waiting::for_nodes(evidence, pools, &findings));
    for pool in pools {
        findings.extend(waiting::for_an_update(pool, &findings));
    }
    findings.extend(waiting::for_a_daemon(evidence, pools));
    Ok(findings)
}

fn report(group: &Group, evidence: &Evidence, pools: &[PoolFacts]) -> Finding {
    let (fault, failures) = (group.fault, group.failures.as_slice());
    let nodes = failures.iter().filter_map(|it| it.node.as_deref());
    let nodes = nodes.unique().collect_vec();
    let named_pools = failures.iter().filter_map(|it| it.pool.as_deref());
    let named_pools = named_pools.unique().collect_vec();
    let messages = summary::messages(failures);
    let text = messages.first().copied().unwrap_or_default();

    let advice = advice::on(fault, evidence.release());
    let mut summary = summary::of(fault, advice.meaning, &messages);
    if group.is_mixed {
        summary += " The other nodes have other messages.";
    }
    let severity = match failures.iter().all(|it| it.may_be_temporary(pools)) {
        true => Severity::Warning,
        false => Severity::Error,
    };
    let target = commands::Subject {
        node: nodes.first().copied(),
        pool: named_pools.first().copied(),
        object: failures.iter().find_map(|it| it.reporter),
        text,
    };
    let subject = subject(group, &nodes, &named_pools, &messages);
    let mut finding = Finding::new(severity, ID, subject, summary, advice.remedy)
        .with_class(fault.class())
        .with_commands(commands::next(fault, &target))
        .with_pools(pools_of(failures, pools))
        .with_nodes(&nodes);
    if let Some(input) = failures[0].input() {
        finding.headline = format!("The controller refuses {}.", input.title());
    } else if let Some(blocker) = headline::blocker(fault, if group.is_mixed { "" } else { text }) {
        let who = headline::who(fault, &nodes, &named_pools);
        finding.headline = who
            .map(|who| format!("{who}: {blocker}."))
            .unwrap_or_default();
        finding.blocker = blocker;
    }
    match fault {
        Fault::OsImage | Fault::KernelArguments => finding,
        _ if fault.is_on_disk() => on_disk::explain(evidence, pools, finding),
        _ => finding,
    }
}

fn subject(group: &Group, nodes: &[&str], pools: &[&str], messages: &[&str]) -> String {
    let fault = group.fault;
    let of_pools = format!("pool {}", some_of(pools, 3));
    let manifests = messages.iter().filter_map(|text| bootkube::manifest(text));
    let manifests = manifests.unique().collect_vec();
    match group.failures[0].input() {
        Some(input) => input.title(),
        None if fault.is_of_bootstrap() && !manifests.is_empty() => some_of(&manifests, 3),
        None if fault.is_of_bootstrap() => advice::default_subject(fault).to_owned(),
        None if !nodes.is_empty() && pools.is_empty() => some_of(nodes, 3),
        None if !nodes.is_empty() => format!("{} ({of_pools})", some_of(nodes, 3)),
        None if !pools.is_empty() => of_pools,
        None => advice::default_subject(fault).to_owned(),
    }
}

/// The pools that the messages name, that have their nodes, or that the refused input selects.
fn pools_of<'a>(failures: &[&'a ReportedFailure], pools: &'a [PoolFacts]) -> Vec<&'a str> {
    let of_failure = |failure: &&'a ReportedFailure| {
        let selector = failure
            .input()
            .map(|it| it.value.at("spec.machineConfigPoolSelector"));
        let is_its = move |pool: &&PoolFacts| {
            let is_selected = selector.zip(pool.object);
            is_selected.is_some_and(|(selector, it)| Pool(&it.value).is_selected_by(selector))
        };
        let of_node = || pool_of_node(failure.node.as_deref()?, pools);
        let selected = pools.iter().filter(is_its).map(|pool| pool.name.as_str());
        failure
            .pool
            .as_deref()
            .or_else(of_node)
            .into_iter()
            .chain(selected)
    };
    failures.iter().flat_map(of_failure).unique().collect()
}

fn pool_of_node<'a>(node: &str, pools: &'a [PoolFacts]) -> Option<&'a str> {
    let has_it = |pool: &&PoolFacts| pool.nodes.iter().any(|it| it.name == node);
    Some(&pools.iter().find(has_it)?.name)
}

//! Pools and nodes that are stuck for another reason than drift, each with a remedy and the next command.
//!
//! `complaints` says which messages still hold, `advice` and `commands` what to do about each kind of fault, and
//! `waiting` covers the pools that are stuck without a failure of their own.

mod advice;
mod commands;
mod complaints;
mod waiting;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Side};
use crate::mco::kind::Kind;
use crate::mco::messages::{Fault, details};
use crate::words::{brief, some_of};
use complaints::Complaint;

/// Of a message in a summary, in characters.
const LONGEST_QUOTE: usize = 700;
/// Findings of one fault. A log can repeat it in endless variations.
const MOST_OF_A_FAULT: usize = 10;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let has = |kind: &Kind| evidence.all(Side::Cluster, *kind).next().is_some();
    needs(
        !evidence.said.is_empty() || complaints::SPEAKERS.iter().any(has),
        "no pool, Node or log is at hand",
    )?;
    let complaints = complaints::current(evidence, pools);
    let mut findings = Vec::new();
    for (fault, groups) in group(complaints::most_telling(&complaints, pools)) {
        let groups = groups.into_values().take(MOST_OF_A_FAULT);
        findings.extend(groups.map(|group| report(fault, &group, pools)));
    }
    for pool in pools {
        findings.extend(waiting::for_a_config(pool, &complaints));
    }
    if findings.is_empty() {
        findings.extend(waiting::for_nodes(evidence));
        findings.extend(pools.iter().filter_map(waiting::for_an_update));
    }
    Ok(findings)
}

type Groups<'a> = BTreeMap<String, Vec<&'a Complaint<'a>>>;

/// Complaints that one remedy answers, by their fault and by what else tells them apart.
fn group<'a>(complaints: Vec<&'a Complaint<'a>>) -> BTreeMap<Fault, Groups<'a>> {
    let mut faults: BTreeMap<Fault, Groups> = BTreeMap::new();
    for complaint in complaints {
        let text = &complaint.text;
        let key = match (complaint.fault, complaint.input()) {
            (_, Some(input)) => input.title(),
            (Fault::UnitState, _) => details::unit(text).unwrap_or_default().to_owned(),
            (Fault::Unknown, _) => text.clone(),
            (Fault::Render | Fault::PoolDegraded | Fault::PoolPaused, _) => {
                complaint.pool.clone().unwrap_or_default()
            }
            _ => details::path(text).unwrap_or_default().to_owned(),
        };
        let groups = faults.entry(complaint.fault).or_default();
        groups.entry(key).or_default().push(complaint);
    }
    faults
}

fn report(fault: Fault, group: &[&Complaint], pools: &[PoolFacts]) -> Finding {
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
    let subject = match group[0].input() {
        Some(input) => input.title(),
        None if !nodes.is_empty() && in_pools.is_empty() => some_of(&nodes, 3),
        None if !nodes.is_empty() => format!("{} ({of_pools})", some_of(&nodes, 3)),
        None if !in_pools.is_empty() => of_pools,
        None => advice::speaker(fault).to_owned(),
    };
    let advice = advice::on(fault);
    let texts = group
        .iter()
        .map(|it| it.text.as_str())
        .filter(|text| !text.is_empty());
    // The daemon says only that a drain failed. The controller's log says which pod held it up.
    let quote = texts.min_by_key(|text| details::pod(text).is_none());
    let summary = match quote {
        Some(text) => format!(
            "{} The message: {}",
            advice.meaning,
            brief(text, LONGEST_QUOTE)
        ),
        None => format!("{} No message at hand says why.", advice.meaning),
    };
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
        text: quote.unwrap_or_default(),
    };
    Finding {
        class: fault.class(),
        commands: commands::next(fault, &target),
        ..finding(severity, subject, summary, advice.remedy)
    }
}

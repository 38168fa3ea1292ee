//! Which failures share a finding: those with one fault, about one thing, in the same words.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use regex::regex;

use super::failures::ReportedFailure;
use crate::messages::{Fault, bootkube, details};

/// The most findings for one fault. A log can repeat a fault in many variations.
const MAX_PER_FAULT: usize = 10;

pub struct Group<'a> {
    pub fault: Fault,
    pub failures: Vec<&'a ReportedFailure<'a>>,
    /// It has the failures of all the groups that were too many.
    pub is_mixed: bool,
}

/// Groups that only follow another failure come last.
pub fn of<'a>(failures: &[&'a ReportedFailure<'a>]) -> Vec<Group<'a>> {
    let comes_later =
        |failures: &[&ReportedFailure]| failures.iter().all(|it| it.follows_a_failure);
    let mut groups = Vec::new();
    for (fault, of_fault) in by_fault(failures) {
        let split = of_fault.into_values().flat_map(by_wording);
        let mut sorted = split.sorted_by_key(|it| comes_later(it));
        let group = |failures, is_mixed| Group {
            fault,
            failures,
            is_mixed,
        };
        groups.extend(
            sorted
                .by_ref()
                .take(MAX_PER_FAULT)
                .map(|it| group(it, false)),
        );
        let rest = sorted
            .flatten()
            .filter(|it| it.node.is_some())
            .collect_vec();
        groups.extend((!rest.is_empty()).then(|| group(rest, true)));
    }
    groups.sort_by_key(|group| comes_later(&group.failures));
    groups
}

type ByTopic<'a> = BTreeMap<String, Vec<&'a ReportedFailure<'a>>>;

fn by_fault<'a>(failures: &[&'a ReportedFailure<'a>]) -> BTreeMap<Fault, ByTopic<'a>> {
    let mut faults: BTreeMap<Fault, ByTopic> = BTreeMap::new();
    for failure in failures {
        let fault = cause_of(failure, failures).fault;
        let topics = faults.entry(fault).or_default();
        topics
            .entry(topic(fault, failure))
            .or_default()
            .push(failure);
    }
    faults
}

/// The file, unit, object or pool that a failure is about.
fn topic(fault: Fault, failure: &ReportedFailure) -> String {
    let text = &failure.text;
    match (fault, failure.input()) {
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
        (Fault::InvalidConfig | Fault::Unreconcilable | Fault::Extensions, _)
            if failure.node.is_none() && failure.reporter.is_some() =>
        {
            failure.pool.clone().unwrap_or_default()
        }
        _ => details::path(text).unwrap_or_default().to_owned(),
    }
}

/// Nodes with different messages are kept apart. A node's first message counts for all of its messages, and those that
/// name no node go with the first group.
fn by_wording<'a>(failures: Vec<&'a ReportedFailure<'a>>) -> Vec<Vec<&'a ReportedFailure<'a>>> {
    let mut places_of_nodes = HashMap::new();
    let mut places_of_wordings = HashMap::new();
    let mut groups: Vec<Vec<_>> = vec![Vec::new()];
    for failure in failures {
        let mut place_of = |node| {
            let next = places_of_wordings.len();
            *places_of_wordings
                .entry(wording(failure, node))
                .or_insert(next)
        };
        let at = match failure.node.as_deref() {
            Some(node) => *places_of_nodes
                .entry(node)
                .or_insert_with(|| place_of(node)),
            None => 0,
        };
        if at == groups.len() {
            groups.push(Vec::new());
        }
        groups[at].push(failure);
    }
    groups
}

/// The message without what differs between nodes that have the same problem.
fn wording(failure: &ReportedFailure, node: &str) -> String {
    // The finding names the file or unit, and the rest of the message adds nothing.
    if failure.fault <= Fault::UnitState {
        return String::new();
    }
    let incidental = regex!(r"rendered-[-.\w]+|[0-9]{4,}");
    incidental
        .replace_all(&failure.text.replace(node, ""), "")
        .into_owned()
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

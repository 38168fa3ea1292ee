//! How far back each source of reboots reaches. An earlier reboot left no record in it.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::{Source, records};
use crate::evidence::{Evidence, LostContents, Side};
use common::words::{brief, count};
use mco::api::{Event, Resource};
use mco::kind::Kind;

#[derive(Serialize)]
pub struct Reach {
    pub source: Source,
    /// The input has at least a part of it.
    pub read: bool,
    /// It reaches back at least this far, for all the nodes that it covers. Null if that is not known.
    pub since: Option<Timestamp>,
    pub summary: String,
}

/// `nodes` are those that the report is about, as far as the input has them.
pub fn reach(evidence: &Evidence, nodes: &BTreeSet<&str>) -> Vec<Reach> {
    vec![
        of_events(evidence),
        of_logs(evidence, nodes),
        of_machine_config_nodes(evidence, nodes),
    ]
}

impl Reach {
    fn new(source: Source, found: Option<String>, failure: Option<String>) -> Self {
        let read = found.is_some();
        let summary = match (found, failure) {
            (Some(found), None) => found,
            (Some(found), Some(why)) => format!("{found} Some could not be read: {why}."),
            (None, Some(why)) => format!("They could not be read: {why}."),
            (None, None) => "Not in the input.".into(),
        };
        Self {
            source,
            read,
            since: None,
            summary,
        }
    }
}

fn of_events(evidence: &Evidence) -> Reach {
    let events = evidence.all(Side::Cluster, Kind::EVENT);
    // An event that repeats is kept from its last time on.
    let since = events.filter_map(|it| Event(&it.value).last_time()).min();
    let failure = failure_of(evidence, Kind::EVENT);
    let is_empty = evidence.has_complete_list(Side::Cluster, Kind::EVENT) && failure.is_none();
    let oldest = match since {
        Some(since) => Some(format!("Back to {since}, at least.")),
        None => is_empty.then(|| "None is about an update or a reboot.".to_owned()),
    };
    let found = oldest.map(|it| format!("{it} OpenShift keeps events for about three hours."));
    Reach {
        since,
        ..Reach::new(Source::Events, found, failure)
    }
}

fn of_logs(evidence: &Evidence, nodes: &BTreeSet<&str>) -> Reach {
    let lines = records::placed_lines(evidence).into_iter();
    let lines = lines.filter(|line| nodes.is_empty() || nodes.contains(line.node));
    let starts = lines.map(|it| (it.node, it.time)).into_grouping_map().min();
    let since = starts.values().max().copied();
    let found = since.map(|since| {
        let covered = share(starts.len(), nodes);
        format!("Back to {since}, for {covered}.")
    });
    let failure = failure(evidence, |path| {
        path.contains("/logs/") && !path.contains("machine-config-controller")
    });
    Reach {
        since,
        ..Reach::new(Source::DaemonLogs, found, failure)
    }
}

fn of_machine_config_nodes(evidence: &Evidence, nodes: &BTreeSet<&str>) -> Reach {
    let all = evidence.all(Side::Cluster, Kind::MACHINE_CONFIG_NODE);
    let covered = all
        .filter(|it| nodes.is_empty() || nodes.contains(it.name()))
        .count();
    let found = (covered > 0).then(|| {
        let covered = share(covered, nodes);
        format!("Only the last reboot for an update, for {covered}.")
    });
    let failure = failure_of(evidence, Kind::MACHINE_CONFIG_NODE);
    Reach::new(Source::MachineConfigNodes, found, failure)
}

fn share(covered: usize, nodes: &BTreeSet<&str>) -> String {
    if covered < nodes.len() {
        format!("{covered} of {}", count(nodes.len(), "node"))
    } else {
        count(covered, "node")
    }
}

fn failure_of(evidence: &Evidence, kind: Kind) -> Option<String> {
    let file = format!("/{}.json", kind.plural);
    failure(evidence, |path| path.ends_with(&file)).or_else(|| {
        let mut damage = evidence.damage.iter();
        let damage = damage.find(|it| it.contents == LostContents::ClusterObjects(kind))?;
        Some(format!("{} is damaged", damage.file))
    })
}

/// Why the first matching path was not collected.
fn failure(evidence: &Evidence, matches: impl Fn(&str) -> bool) -> Option<String> {
    let (_, why) = evidence
        .not_collected
        .iter()
        .find(|(path, _)| matches(path))?;
    Some(brief(why.trim_end_matches('.'), 200))
}

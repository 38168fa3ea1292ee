//! The reboots that really happened.
//!
//! `records` finds what events, logs and MachineConfigNodes tell. One reboot leaves several such records, which are
//! merged here. `reach` says how far back each source goes.

mod reach;
mod records;

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

pub use reach::{Reach, reach};

use crate::evidence::Evidence;
use records::{Record, Stage};

/// The daemon sends its event, writes to its log and runs the command at the same moment.
const SAME_MOMENT: SignedDuration = SignedDuration::from_secs(5);
/// The longest time from a request to a running kubelet. A large bare-metal host needs half an hour.
const LONGEST_REBOOT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    #[strum(to_string = "events")]
    Events,
    #[strum(to_string = "daemon logs")]
    DaemonLogs,
    #[strum(to_string = "MachineConfigNodes")]
    MachineConfigNodes,
}

#[derive(Clone, Serialize)]
pub struct Reboot {
    pub node: String,
    /// The time of its earliest record.
    pub time: Timestamp,
    /// Null unless its own time is lost. It was then between this and `time`.
    pub after: Option<Timestamp>,
    /// The config that the node rebooted into. Null if no record names one, as when the daemon did not cause it.
    pub config: Option<String>,
    pub sources: BTreeSet<Source>,
    /// The stages that its records tell of.
    #[serde(skip)]
    stages: BTreeSet<Stage>,
}

/// Oldest first.
pub fn all(evidence: &Evidence) -> Vec<Reboot> {
    let by_node = records::all(evidence)
        .into_iter()
        .into_group_map_by(|record| record.node.clone());
    let mut reboots: Vec<_> = by_node.into_values().flat_map(merge).collect();
    reboots.sort_by(|a, b| (a.time, &a.node).cmp(&(b.time, &b.node)));
    reboots
}

/// Merges one node's records. Each stage is done before the next, so that a record finds the reboot that it belongs to.
fn merge(mut records: Vec<Record>) -> Vec<Reboot> {
    records.sort_by_key(|record| (record.stage, record.after.is_some(), record.time));
    let mut reboots: Vec<Reboot> = Vec::new();
    for record in records {
        if record.stage == Stage::Failed {
            reboots.retain(|it| it.time.duration_until(record.time).abs() > SAME_MOMENT);
            continue;
        }
        match same_reboot(&reboots, &record) {
            Some(at) => reboots[at].add(record),
            None => {
                let at = reboots.partition_point(|it| it.time <= record.time);
                reboots.insert(at, Reboot::of(record));
            }
        }
    }
    reboots
}

/// The place of the reboot that a record tells of. `reboots` is sorted by time.
fn same_reboot(reboots: &[Reboot], record: &Record) -> Option<usize> {
    if let Some(after) = record.after {
        let is_uncounted = |it: &Reboot| {
            (after..record.time).contains(&it.time)
                && it.config == record.config
                && !it.sources.contains(&record.source)
        };
        return reboots.iter().position(is_uncounted);
    }
    // A reboot whose time is lost sorts with the last one of its event, and is not the one that a later record means.
    let gap = |it: &Reboot| it.time.duration_until(record.time);
    let is_before = |it: &Reboot| gap(it) >= -SAME_MOMENT && it.after.is_none();
    let at = reboots.iter().rposition(is_before)?;
    let last = &reboots[at];
    let is_same = match (&last.config, &record.config) {
        (Some(known), Some(told)) if known != told => false,
        _ if last.stages.contains(&record.stage) => gap(last) <= SAME_MOMENT,
        // An update can take any time to complete, for example if the node is degraded first.
        (Some(_), Some(_)) => true,
        _ => gap(last) <= LONGEST_REBOOT,
    };
    is_same.then_some(at)
}

impl Reboot {
    fn of(record: Record) -> Self {
        Self {
            node: record.node,
            time: record.time,
            after: record.after,
            config: record.config,
            sources: [record.source].into(),
            stages: [record.stage].into(),
        }
    }

    fn add(&mut self, record: Record) {
        self.config = self.config.take().or(record.config);
        self.sources.insert(record.source);
        self.stages.insert(record.stage);
    }
}

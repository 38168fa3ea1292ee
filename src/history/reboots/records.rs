//! Everything in the input that tells of a reboot.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Source;
use crate::evidence::{Evidence, Side};
use crate::paste::{BootFact, BootLine};
use common::json::Json;
use mco::api::{Event, EventKind, Pod, REBOOTED, Resource, rendered_config_in};
use mco::kind::Kind;

/// The daemon repeats a failed request within a minute. A reboot and the next update take longer than this.
const SHORTEST_CYCLE: SignedDuration = SignedDuration::from_mins(2);
/// The most reboots that one event can stand for.
const MOST_REPEATS: u32 = 1000;

/// The steps of a reboot, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Requested,
    Failed,
    Booted,
    /// By the kubelet.
    Noticed,
    /// The daemon has finished the update.
    Completed,
}

pub struct Record {
    pub node: String,
    pub stage: Stage,
    pub time: Timestamp,
    /// If its own time is lost: it was between this and `time`.
    pub after: Option<Timestamp>,
    pub config: Option<String>,
    pub source: Source,
}

impl Record {
    fn new(source: Source, node: &str, stage: Stage, time: Timestamp) -> Self {
        Self {
            node: node.to_owned(),
            stage,
            time,
            after: None,
            config: None,
            source,
        }
    }

    fn into_config(self, config: Option<&str>) -> Self {
        let config = config.map(str::to_owned);
        Self { config, ..self }
    }
}

pub fn all(evidence: &Evidence) -> Vec<Record> {
    let mut records = in_events(evidence);
    records.extend(in_logs(evidence));
    records.extend(in_machine_config_nodes(evidence));
    records
}

fn in_events(evidence: &Evidence) -> Vec<Record> {
    let events = evidence.all(Side::Cluster, Kind::EVENT);
    let events = events.map(|it| Event(&it.value));
    let mut events: Vec<_> = events.collect();
    events.sort_by_key(|event| event.first_time());
    let of_kind = |kind| events.iter().filter(move |it| it.kind() == Some(kind));
    // A kubelet repeats its event until it can update its Node. The message has the boot's ID.
    let boots = of_kind(EventKind::BootNoticed).unique_by(|it| (it.subject(), it.message()));
    let boots = boots.filter_map(|event| {
        let time = event.first_time()?;
        Some(Record::new(
            Source::Events,
            event.subject(),
            Stage::Noticed,
            time,
        ))
    });
    let requests = of_kind(EventKind::RebootRequested).flat_map(|event| requests(*event));
    requests.chain(boots).collect()
}

/// One record for each time that the event happened, unless those were the retries of one request.
fn requests(event: Event) -> Vec<Record> {
    let (Some(first), Some(last)) = (event.first_time(), event.last_time()) else {
        return Vec::new();
    };
    let at = |time| {
        Record::new(Source::Events, event.subject(), Stage::Requested, time)
            .into_config(event.config())
    };
    let repeats = u32::try_from(event.count() - 1).map_or(MOST_REPEATS, |it| it.min(MOST_REPEATS));
    if repeats == 0
        || first.duration_until(last).as_secs() < SHORTEST_CYCLE.as_secs() * i64::from(repeats)
    {
        return vec![at(last)];
    }
    let between = (1..repeats).map(|_| Record {
        after: Some(first),
        ..at(last)
    });
    between.chain([at(first), at(last)]).collect()
}

/// A line of a log, with its node and its time.
pub struct PlacedLine<'a> {
    pub node: &'a str,
    pub time: Timestamp,
    pub says: &'a BootFact,
}

/// The lines whose node is known.
pub fn placed_lines(evidence: &Evidence) -> Vec<PlacedLine<'_>> {
    let pods = evidence.all(Side::Cluster, Kind::POD);
    let pods = pods.filter(|pod| pod.namespace() == mco::OPERATOR_NAMESPACE);
    let of_pods: BTreeMap<_, _> = pods
        .map(|pod| (pod.name(), Pod(&pod.value).node()))
        .collect();
    let lines = evidence.boot_lines.iter();
    let place = |(file, line): &'_ (String, BootLine)| {
        let of_file = || file.split(['/', '_']).find_map(|part| of_pods.get(part));
        (of_file().copied(), line.time.resolve(evidence.gathered.1))
    };
    lines
        .filter_map(|entry| {
            let ((of_pod, time), line) = (place(entry), &entry.1);
            let named = || Some(node_named(evidence, line.node.as_deref()?));
            Some(PlacedLine {
                node: of_pod.or_else(named)?,
                time: time?,
                says: &line.says,
            })
        })
        .collect()
}

/// A journal may have a node's name without its domain, or with one.
fn node_named<'a>(evidence: &'a Evidence, host: &'a str) -> &'a str {
    if evidence.named(Side::Cluster, Kind::NODE, host).is_some() {
        return host;
    }
    let is_short_for = |short: &str, long: &str| long.split('.').next() == Some(short);
    let names = evidence.all(Side::Cluster, Kind::NODE).map(|it| it.name());
    let alike = names.filter(|name| is_short_for(host, name) || is_short_for(name, host));
    alike.exactly_one().unwrap_or(host)
}

fn in_logs(evidence: &Evidence) -> Vec<Record> {
    let by_node = placed_lines(evidence)
        .into_iter()
        .into_group_map_by(|line| line.node);
    let mut records = Vec::new();
    for (node, lines) in by_node {
        // The start of a journal is no reboot. Nor is the one that a new host does before it joins the cluster.
        let boots = lines.iter().filter(|line| *line.says == BootFact::Booted);
        let oldest = boots.map(|line| line.time).min();
        let joined = evidence.named(Side::Cluster, Kind::NODE, node);
        let joined = joined.and_then(|node| node.value.created().parse().ok());
        records.extend(lines.iter().filter_map(|line| {
            let record = |stage| Record::new(Source::DaemonLogs, node, stage, line.time);
            match line.says {
                BootFact::Requested(config) => {
                    Some(record(Stage::Requested).into_config(config.as_deref()))
                }
                BootFact::Failed => Some(record(Stage::Failed)),
                BootFact::Booted if Some(line.time) > oldest.max(joined) => {
                    Some(record(Stage::Booted))
                }
                BootFact::Booted | BootFact::Reaches => None,
            }
        }));
    }
    records
}

/// The condition is true from the reboot to the end of the update. Then it is false, and its message names the config.
fn in_machine_config_nodes(evidence: &Evidence) -> impl Iterator<Item = Record> {
    let all = evidence.all(Side::Cluster, Kind::MACHINE_CONFIG_NODE);
    all.filter_map(|node| {
        let rebooted = node.condition(REBOOTED)?;
        let config = if rebooted.is_true() {
            node.value.text("status.configVersion.desired")
        } else {
            rebooted
                .message()
                .strip_prefix("Action during update to ")?
        };
        let time = rebooted.since().parse().ok()?;
        let record = Record::new(
            Source::MachineConfigNodes,
            node.name(),
            Stage::Completed,
            time,
        );
        Some(record.into_config(rendered_config_in(config)))
    })
}

//! The configs that a pool has had as its target, in order.
//!
//! A name is a checksum, so undoing a change makes no new config. Such a rollback shows only in the pool, in events,
//! and in what its nodes rebooted into.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Reboot;
use crate::evidence::{Config, Evidence, Side};
use mco::api::{Event, EventKind, Pool, Resource};
use mco::kind::Kind;

/// The controller's view of a pool can be this old.
const CACHE_DELAY: SignedDuration = SignedDuration::from_secs(2);

/// A moment at which a config was the pool's target.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub config: &'a Config,
    pub time: Option<Timestamp>,
    pub known_from: Record,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record {
    /// The config was created then.
    Render,
    /// The pool's target was last written then.
    Pool,
    /// An event or a reboot, which comes some time after the pool got its target.
    Node,
}

/// The first known moment of each period. `configs` are the pool's, oldest first.
pub fn of<'a>(
    evidence: &Evidence,
    pool: Pool,
    configs: &[&'a Config],
    reboots: &[Reboot],
) -> Vec<Target<'a>> {
    let rendered = configs.iter().map(|config| Target {
        config,
        time: config.created().parse().ok(),
        known_from: Record::Render,
    });
    let mut targets = Targets(rendered.collect());
    let of_target = pool
        .0
        .writes()
        .filter(|it| it.owns("spec.configuration.name"));
    if let Some(time) = of_target.filter_map(|it| it.time().parse().ok()).max() {
        targets.add(pool.target_config(), time, Record::Pool);
    }
    let events = evidence
        .all(Side::Cluster, Kind::EVENT)
        .map(|it| Event(&it.value));
    for event in events.filter(|it| it.kind() == Some(EventKind::NodesTargeted)) {
        for time in [event.first_time(), event.last_time()]
            .into_iter()
            .flatten()
        {
            if !targets.changed_just_before(time) {
                targets.add(event.config().unwrap_or_default(), time, Record::Node);
            }
        }
    }
    targets.add_reboots(reboots);

    let mut targets = targets.0;
    let current = configs.iter().find(|it| it.name == pool.target_config());
    targets.extend(current.map(|config| Target {
        config,
        time: None,
        known_from: Record::Pool,
    }));
    targets.dedup_by_key(|target| target.config.name.clone());
    targets
}

/// Sorted by time.
struct Targets<'a>(Vec<Target<'a>>);

impl Targets<'_> {
    /// Ignores a config that the input does not show as rendered by then.
    fn add(&mut self, name: &str, time: Timestamp, known_from: Record) {
        let at = self.count_until(time);
        if let Some(earlier) = self.0[..at].iter().find(|it| it.config.name == name) {
            let target = Target {
                config: earlier.config,
                time: Some(time),
                known_from,
            };
            self.0.insert(at, target);
        }
    }

    fn count_until(&self, time: Timestamp) -> usize {
        self.0.partition_point(|it| it.time <= Some(time))
    }

    fn changed_just_before(&self, time: Timestamp) -> bool {
        let changes = self.0.iter().filter(|it| it.known_from != Record::Node);
        let mut gaps = changes.filter_map(|it| Some(it.time?.duration_until(time)));
        gaps.any(|gap| !gap.is_negative() && gap <= CACHE_DELAY)
    }

    /// A node gets its next config only after its last reboot. So that config was the target between two reboots.
    fn add_reboots(&mut self, reboots: &[Reboot]) {
        let dated = reboots
            .iter()
            .filter(|it| it.after.is_none() && it.config.is_some());
        let by_node = dated.into_group_map_by(|reboot| &reboot.node);
        let pairs = by_node.values().flat_map(|own| own.iter().tuple_windows());
        for (last, next) in pairs.sorted_by_key(|(_, next): &(_, &&Reboot)| next.time) {
            let name = next.config.as_deref().unwrap_or_default();
            let (from, to) = (self.count_until(last.time), self.count_until(next.time));
            let is_known = self.0[from.saturating_sub(1)..to]
                .iter()
                .any(|it| it.config.name == name);
            // The order of the rollback and of another change in that period is not known.
            let is_quiet = self.0[from..to]
                .iter()
                .all(|it| it.known_from == Record::Node);
            if last.config != next.config && !is_known && is_quiet {
                self.add(name, next.time, Record::Node);
            }
        }
    }
}

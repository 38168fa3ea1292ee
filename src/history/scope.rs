//! The part of the history that the user asked for: one pool, one node, or the time since some moment.

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::Reboot;
use crate::evidence::{Evidence, Side};
use crate::rollout;
use common::words::some_of;
use mco::api::{Node, Resource};
use mco::kind::Kind;
use mco::name::pool_of;

#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub pool: Option<&'a str>,
    pub node: Option<&'a str>,
    pub since: Option<Since>,
}

#[derive(Clone, Copy, Debug)]
pub enum Since {
    Time(Timestamp),
    /// Before the input was gathered.
    Ago(jiff::SignedDuration),
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_utc = || {
            TimeZone::UTC
                .to_timestamp(text.parse::<DateTime>().ok()?)
                .ok()
        };
        let ago = || {
            let span = text.parse::<Span>().ok()?;
            span.abs()
                .to_duration(SpanRelativeTo::days_are_24_hours())
                .ok()
        };
        let time = text.parse().ok().or_else(in_utc);
        time.map(Self::Time).or_else(|| ago().map(Self::Ago)).ok_or(
            "expected a duration such as 90m, 2h or 7d, a date such as 2026-01-15, or a time such as 2026-01-15T10:00:00Z",
        )
    }
}

impl Scope<'_> {
    pub fn start(self, evidence: &Evidence) -> Result<Option<Timestamp>> {
        let start = |since| match since {
            Since::Time(time) => Ok(time),
            Since::Ago(length) => {
                let start = evidence.gathered.1.checked_sub(length).ok();
                let start = start.and_then(|it| Timestamp::from_second(it.as_second()).ok());
                start.context("the duration of --since is too long")
            }
        };
        self.since.map(start).transpose()
    }

    /// The pools to report on. A node's are those of the configs that it has, wants, or has rebooted into.
    pub fn pools(self, evidence: &Evidence, reboots: &[Reboot]) -> Result<Vec<String>> {
        let mut names = rollout::pool_names(evidence);
        names.retain(|pool| !rollout::rendered(evidence, pool).is_empty());
        ensure!(
            !names.is_empty(),
            "the input does not include a rendered config from a cluster; give `--kubeconfig`, a must-gather or a bundle"
        );
        if let Some(only) = self.pool {
            ensure!(
                names.iter().any(|name| name == only),
                "no pool is named {only}; the inputs have: {}",
                some_of(&names, 20)
            );
            names.retain(|name| name == only);
        }
        if let Some(only) = self.node {
            let known = Vec::from_iter(Self::default().nodes(evidence, reboots));
            ensure!(
                known.contains(&only),
                "no node is named {only}; the inputs have: {}",
                if known.is_empty() {
                    "none".into()
                } else {
                    some_of(&known, 20)
                }
            );
            let own = reboots.iter().filter(|reboot| reboot.node == only);
            let mut pools: BTreeSet<_> = own
                .filter_map(|it| pool_of(it.config.as_deref()?))
                .collect();
            pools.extend(current_pools(evidence, only));
            names.retain(|name| pools.contains(name.as_str()));
            if let Some(pool) = self.pool {
                ensure!(
                    !names.is_empty(),
                    "the input does not show {only} in the pool {pool}"
                );
            }
        }
        Ok(names)
    }

    /// The nodes to report on, as far as the input names them.
    pub fn nodes<'e>(self, evidence: &'e Evidence, reboots: &'e [Reboot]) -> BTreeSet<&'e str> {
        let objects = evidence
            .all(Side::Cluster, Kind::NODE)
            .map(|node| node.name());
        let mut names: BTreeSet<_> = objects
            .filter(|node| self.has(evidence, node, None))
            .collect();
        let rebooted = reboots.iter().filter(|it| self.has_reboot(evidence, it));
        names.extend(rebooted.map(|reboot| reboot.node.as_str()));
        names
    }

    /// Whether it is of the pool and the node, at any time.
    pub fn has_reboot(self, evidence: &Evidence, reboot: &Reboot) -> bool {
        self.has(evidence, &reboot.node, reboot.config.as_deref())
    }

    fn has(self, evidence: &Evidence, node: &str, config: Option<&str>) -> bool {
        let is_in = |pool| match config {
            Some(config) => pool_of(config) == Some(pool),
            None => current_pools(evidence, node).any(|it| it == pool),
        };
        self.node.is_none_or(|only| only == node) && self.pool.is_none_or(is_in)
    }
}

/// Two while the node moves from one pool to another.
fn current_pools<'e>(
    evidence: &'e Evidence,
    node: &str,
) -> impl Iterator<Item = &'e str> + use<'e> {
    let node = evidence.named(Side::Cluster, Kind::NODE, node);
    let configs = node
        .map(|it| Node(&it.value))
        .map(|it| [it.current_config(), it.desired_config()]);
    configs.into_iter().flatten().filter_map(pool_of)
}

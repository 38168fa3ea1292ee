//! One step from a config to the next: what changed, which objects caused it, and what it needs of the nodes.

use serde::Serialize;
use serde_json::Value;

use super::pruning;
use super::targets::{Record, Target};
use super::versions::version_of;
use crate::diagnose::{self, cluster::daemon_of};
use crate::diagnosis::{Cause, Change, Checksum, Uncompared};
use crate::evidence::{Config, Evidence, Side};
use crate::redact::Redacted;
use crate::rollout;
use mco::api::{Annotation, Node, Pool, Resource};
use mco::effect::{Daemon, Effect, Impact};
use mco::entries::Entries;
use mco::kind::Kind;
use mco::release::Release;

/// How many earlier configs are searched for one that the pool went back to before a step.
const RETURN_DISTANCE: usize = 5;

#[derive(Serialize)]
pub struct Step {
    /// Null for the oldest config in the input.
    pub from: Option<String>,
    pub to: String,
    /// When the config was rendered. For a rollback, when the pool went back; null if nothing records that.
    pub time: Option<String>,
    /// The rollback was no later than `time`, which is that of an event or a reboot.
    pub time_is_latest: bool,
    /// What the step needs, by the daemon's rules. Nodes skip a step that is replaced before they get to it.
    #[serde(flatten)]
    pub impact: Impact,
    pub upgrade: Option<Upgrade>,
    /// The pool went back to a config that it had before.
    pub returned: bool,
    /// An earlier config that this one builds on. The pool may have gone back to it first, which leaves no trace.
    pub builds_on: Option<String>,
    /// Why configs seem to have been pruned before `to`. The step then covers several changes.
    pub holes: Vec<String>,
    /// The nodes that are on record as having rebooted into `to`.
    pub rebooted: Vec<String>,
    /// How many nodes run `to` now.
    pub nodes_now: usize,
    #[serde(serialize_with = "rollout::as_before_and_after")]
    pub changes: Vec<Change>,
    pub uncompared: Vec<Uncompared>,
    pub causes: Vec<Cause>,
    pub unexplained: Vec<String>,
}

/// A version is null where only the controller's build shows the upgrade.
#[derive(Serialize)]
pub struct Upgrade {
    pub from: Option<String>,
    pub to: Option<String>,
}

/// The step that leads to `targets[at]`.
pub fn at(evidence: &Redacted, pool: Pool, targets: &[Target], at: usize) -> Step {
    let (earlier, target, later) = (&targets[..at], targets[at], &targets[at + 1..]);
    let after = target.config;
    let mut step = match earlier.last() {
        None => Step {
            holes: pruning::before_first(evidence, pool, after),
            ..first_step(evidence, after)
        },
        Some(before) if target.known_from == Record::Render => {
            let mut step = between(evidence, before.config, after);
            let configs: Vec<_> = earlier.iter().map(|it| it.config).collect();
            step.builds_on = builds_on(&configs, after);
            if before.known_from == Record::Render {
                step.holes = pruning::between(evidence, before.config, after, &step.causes);
            }
            step
        }
        Some(before) => Step {
            time: target.time.map(|time| time.to_string()),
            time_is_latest: target.known_from == Record::Node,
            returned: true,
            upgrade: None,
            ..between(evidence, before.config, after)
        },
    };
    if later.iter().any(|it| it.config.name == after.name) {
        step.nodes_now = 0;
    }
    step
}

fn first_step(evidence: &Evidence, config: &Config) -> Step {
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    Step {
        from: None,
        to: config.name.clone(),
        time: Some(config.created().to_owned()).filter(|time| !time.is_empty()),
        time_is_latest: false,
        impact: Impact::without_entries(Effect::None, "this is the oldest config in the input"),
        upgrade: None,
        returned: false,
        builds_on: None,
        holes: Vec::new(),
        rebooted: Vec::new(),
        nodes_now: nodes
            .filter(|node| Node(&node.value).current_config() == config.name)
            .count(),
        changes: Vec::new(),
        uncompared: Vec::new(),
        causes: Vec::new(),
        unexplained: Vec::new(),
    }
}

fn between(evidence: &Redacted, before: &Config, after: &Config) -> Step {
    let explained = diagnose::step(evidence, before, after);
    let today = daemon_of(evidence);
    let release = version_of(evidence, after).and_then(Release::parse);
    // Policies do not apply to steps from before their object was created.
    let existed = |it: &&Value| it.created() <= after.created();
    let daemon = Daemon {
        release: release.or(today.release),
        configuration: today.configuration.filter(existed),
        foreign_masks: [before, after]
            .iter()
            .any(|config| config.checksum == Checksum::Mismatch),
        ..today
    };
    Step {
        from: Some(before.name.clone()),
        impact: daemon.assess(before.spec(), after.spec()),
        upgrade: upgrade(evidence, before, after),
        changes: explained.changes,
        uncompared: explained.uncompared,
        causes: explained.causes,
        unexplained: explained.unexplained,
        ..first_step(evidence, after)
    }
}

fn upgrade(evidence: &Evidence, before: &Config, after: &Config) -> Option<Upgrade> {
    let [from, to] = [before, after].map(|it| version_of(evidence, it).map(str::to_owned));
    let differs = |key| {
        let [old, new] = [before, after].map(|config| config.object.annotation(key));
        !old.is_empty() && !new.is_empty() && old != new
    };
    if !differs(Annotation::ControllerVersion) && !differs(Annotation::ReleaseVersion) {
        return None;
    }
    let from = from.filter(|from| Some(from) != to.as_ref());
    Some(Upgrade { from, to })
}

/// An older config that is closer to `after` than the last of `earlier` is: it has only some of the same differences.
fn builds_on(earlier: &[&Config], after: &Config) -> Option<String> {
    let entries = Entries::of(after.spec());
    let differing = |config: &Config| Entries::of(config.spec()).differing(&entries);
    let (last, older) = earlier.split_last()?;
    let from_last = differing(last);
    let is_closer = |config: &&&Config| {
        let places = differing(config);
        places.len() < from_last.len() && places.iter().all(|id| from_last.contains(id))
    };
    if from_last.len() < 2 {
        return None;
    }
    let closer = older.iter().rev().take(RETURN_DISTANCE).find(is_closer)?;
    Some(closer.name.clone())
}

//! Each pool's rendered configs over time: what changed, which object caused it, and the effect on the nodes.

mod pruning;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::diagnose::{self, cluster::daemon_of};
use crate::diagnosis::{
    Cause, Change, Checksum, Cluster, Diagnosis, Finding, Input, Severity, Uncompared,
};
use crate::evidence::{Config, Evidence, Side};
use crate::redact::Redacted;
use crate::rollout;
use common::json::{Json, is_blank};
use common::words::{count, some_of};
use mco::api::{Annotation, Node, Pool, Resource};
use mco::effect::{Daemon, Effect, Impact};
use mco::entries::Entries;
use mco::kind::{Kind, ObjectRef};
use mco::release::Release;

/// How many earlier configs are searched for one that the pool went back to before a step.
const RETURN_DISTANCE: usize = 5;

#[derive(Serialize)]
pub struct History {
    pub schema: u32,
    pub cluster: Cluster,
    pub summary: String,
    pub pools: Vec<PoolHistory>,
    pub findings: Vec<Finding>,
    pub inputs: Vec<Input>,
}

#[derive(Serialize)]
pub struct PoolHistory {
    pub name: String,
    /// Oldest first.
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    /// Null for the oldest config in the input.
    pub from: Option<String>,
    pub to: String,
    /// When the config was rendered. For a return, when the pool last began or ended an update.
    pub time: Option<String>,
    #[serde(flatten)]
    pub impact: Impact,
    pub upgrade: Option<Upgrade>,
    /// The pool went back to a config that it had before.
    pub returned: bool,
    /// An earlier config that this one builds on. The pool may have gone back to it first, which leaves no trace.
    pub builds_on: Option<String>,
    /// Why configs seem to have been pruned before `to`. The step then covers several changes.
    pub holes: Vec<String>,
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

pub fn history(evidence: &Redacted, only_pool: Option<&str>) -> Result<History> {
    let mut names = rollout::pool_names(evidence);
    names.retain(|pool| !rollout::rendered(evidence, pool).is_empty());
    ensure!(
        !names.is_empty(),
        "the input does not include a rendered config from a cluster; give `--kubeconfig`, a must-gather or a bundle"
    );
    if let Some(only) = only_pool {
        ensure!(
            names.iter().any(|name| name == only),
            "no pool is named {only}; the inputs have: {}",
            some_of(&names, 20)
        );
        names.retain(|name| name == only);
    }
    let pools: Vec<_> = names.into_iter().map(|it| of_pool(evidence, it)).collect();
    let mut findings: Vec<_> = pools
        .iter()
        .flat_map(|pool| pruning::missing_configs(evidence, &pool.name))
        .collect();
    findings.extend(todays_policies(evidence));
    Ok(History {
        schema: Diagnosis::SCHEMA,
        cluster: diagnose::cluster::describe(evidence),
        summary: summary(&pools),
        pools,
        findings,
        inputs: evidence.inputs.clone(),
    })
}

fn of_pool(evidence: &Redacted, name: String) -> PoolHistory {
    let configs = rollout::rendered(evidence, &name);
    let pool = evidence.named(Side::Cluster, Kind::POOL, &name);
    let pool = Pool(pool.map_or(&Value::Null, |it| &it.value));
    let mut steps = vec![Step {
        holes: pruning::before_first(evidence, pool, configs[0]),
        ..first_step(evidence, configs[0])
    }];
    steps.par_extend((1..configs.len()).into_par_iter().map(|at| {
        let (before, after) = (configs[at - 1], configs[at]);
        let step = between(evidence, before, after);
        Step {
            builds_on: builds_on(&configs[..at], after),
            holes: pruning::between(evidence, before, after, &step),
            ..step
        }
    }));

    // A name is a checksum, so undoing a change makes no new config.
    let target = pool.target_config();
    if let [earlier @ .., newest] = configs.as_slice()
        && let Some(returned_to) = earlier.iter().find(|config| config.name == target)
    {
        let last = steps.len();
        steps.push(Step {
            time: last_update(pool).filter(|time| time.as_str() >= newest.created()),
            returned: true,
            upgrade: None,
            ..between(evidence, newest, returned_to)
        });
        for step in steps[..last].iter_mut().filter(|step| step.to == target) {
            step.nodes_now = 0;
        }
    }
    PoolHistory { name, steps }
}

fn first_step(evidence: &Evidence, config: &Config) -> Step {
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    Step {
        from: None,
        to: config.name.clone(),
        time: Some(config.created().to_owned()).filter(|time| !time.is_empty()),
        impact: Impact::without_entries(Effect::None, "this is the oldest config in the input"),
        upgrade: None,
        returned: false,
        builds_on: None,
        holes: Vec::new(),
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

/// The release that rendered a config: from its annotation, or else the last release that the cluster had started to install.
fn version_of<'a>(evidence: &'a Evidence, config: &'a Config) -> Option<&'a str> {
    let stated = config.object.annotation(Annotation::ReleaseVersion);
    if !stated.is_empty() {
        return Some(stated);
    }
    let begun = |update: &&Value| update.text("startedTime") <= config.created();
    let update = updates(evidence).iter().find(begun)?;
    update["version"].as_str()
}

/// The cluster's install and upgrades, newest first.
fn updates(evidence: &Evidence) -> &[Value] {
    let version = evidence.either(Kind::CLUSTER_VERSION);
    version.map_or(&[], |it| it.value.list("status.history"))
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

fn last_update(pool: Pool) -> Option<String> {
    let time = pool.0.condition("Updating")?.since();
    (!time.is_empty()).then(|| time.to_owned())
}

fn todays_policies(evidence: &Evidence) -> Option<Finding> {
    let configuration = daemon_of(evidence).configuration?;
    (!is_blank(configuration.at("spec.nodeDisruptionPolicy"))).then(|| {
        Finding::new(
            Severity::Note,
            "policies",
            ObjectRef::to(Kind::MACHINE_CONFIGURATION, configuration),
            "The effects shown use today's node disruption policies. A change that is older than a policy caused more disruption than shown.",
            "",
        )
    })
}

fn summary(pools: &[PoolHistory]) -> String {
    let steps = pools
        .iter()
        .flat_map(|pool| pool.steps.iter().map(move |step| (pool, step)));
    let steps = steps.filter(|(_, step)| step.from.is_some());
    let changes = match steps.clone().count() {
        0 => return "No pool has more than one rendered config in the input.".to_owned(),
        changes => count(changes, "change"),
    };
    let reboots = steps.filter(|(_, step)| step.impact.effect == Effect::Reboot);
    let Some((pool, step)) = reboots.max_by_key(|(_, step)| &step.time) else {
        return format!("{changes} found. None is known to have rebooted nodes.");
    };
    let causes: Vec<_> = step.causes.iter().map(|it| it.object.to_string()).collect();
    let why = match &step.upgrade {
        Some(_) => ", caused by an upgrade".to_owned(),
        None if causes.is_empty() => String::new(),
        None => format!(", caused by {}", some_of(&causes, 3)),
    };
    let when = step.time.as_ref().map(|it| format!(" at {it}"));
    let (pool, when) = (&pool.name, when.unwrap_or_default());
    format!("{changes} found. The last one that rebooted nodes was in the {pool} pool{when}{why}.")
}

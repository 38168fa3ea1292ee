//! Signs that rendered configs were deleted. Nothing records a deletion, so each sign is something that must
//! have had a config of its own.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Step, updates, version_of};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Config, Evidence, Side};
use common::json::Json;
use mco::api::{Annotation, Resource};
use mco::kind::{Kind, ObjectRef};
use mco::name;

/// A running controller renders five seconds after a change.
const RENDER_DELAY: SignedDuration = SignedDuration::from_secs(15);

/// At an install, the pools are created some time before the controller starts.
const INSTALL_DELAY: SignedDuration = SignedDuration::from_hours(2);

fn elapsed(from: &str, to: &str) -> Option<SignedDuration> {
    let [from, to] = [from, to].map(|time| time.parse::<Timestamp>().ok());
    Some(to?.duration_since(from?))
}

pub fn before_first(evidence: &Evidence, pool: &Value, first: &Config) -> Vec<String> {
    let created = pool.created();
    if elapsed(created, first.created()) > Some(INSTALL_DELAY) {
        return vec![format!("the pool has existed since {created}")];
    }
    let mut served = evidence.configs.iter().filter(|config| {
        let is_in_cluster =
            |other: &Config| other.name == config.name && !other.created().is_empty();
        config.pool() == first.pool() && !evidence.configs.iter().any(is_in_cluster)
    });
    let has_completed = !pool.text("status.configuration.name").is_empty();
    let gone = served.next().filter(|_| has_completed);
    Vec::from_iter(gone.map(|config| format!("nodes were born with {}", config.name)))
}

pub fn between(evidence: &Evidence, before: &Config, after: &Config, step: &Step) -> Vec<String> {
    let mut holes = Vec::new();
    let ends = [before, after].map(|config| version_of(evidence, config));
    for update in updates(evidence).iter().rev() {
        let version = update.text("version");
        let is_between = update.text("startedTime") > before.created()
            && update.text("completionTime") < after.created();
        if update["state"] == "Completed" && is_between && !ends.contains(&Some(version)) {
            holes.push(format!(
                "the cluster was upgraded to {version} in between, and no config of that is at hand"
            ));
        }
    }
    // Causes that came at different times were rendered apart.
    for cause in step.causes.iter().filter(|_| step.causes.len() > 1) {
        let object = evidence.named(Side::Cluster, cause.object.kind, &cause.object.name);
        let created = object.map_or("", |it| it.value.created());
        if created > before.created() && elapsed(created, after.created()) > Some(RENDER_DELAY) {
            holes.push(format!(
                "{} was created at {created}, and no config of that time is at hand",
                cause.object
            ));
        }
    }
    holes
}

/// Configs that the pool or its nodes name, and that are not at hand.
pub fn named_but_gone(evidence: &Evidence, pool: &str) -> Vec<Finding> {
    let mut names = BTreeSet::new();
    if let Some(pool) = evidence.named(Side::Cluster, Kind::POOL, pool) {
        let places = ["spec.configuration.name", "status.configuration.name"];
        names.extend(places.map(|place| pool.value.text(place)));
    }
    for node in evidence.all(Side::Cluster, Kind::NODE) {
        names.extend(
            [Annotation::CurrentConfig, Annotation::DesiredConfig].map(|key| node.annotation(key)),
        );
    }
    let is_in_cluster = |name: &str| {
        let mut configs = evidence.configs.iter();
        configs.any(|config| config.name == name && !config.created().is_empty())
    };
    names.retain(|it| name::pool_of(it) == Some(pool) && !is_in_cluster(it));
    let report = |name| {
        Finding::new(
            Severity::Warning,
            "hole",
            ObjectRef::new(Kind::MACHINE_CONFIG, name),
            "The pool or a node names this config, and it is not among the cluster's at hand, so the history lacks it.",
            "Run `bootdrift diff` on the same inputs: a node degrades while its config is missing.",
        )
    };
    names.into_iter().map(report).collect()
}

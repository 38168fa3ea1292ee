//! Signs that rendered configs were deleted. Nothing records a deletion, so each sign is an event that must have
//! had its own config.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::versions::{updates, version_of};
use crate::diagnosis::{Cause, Finding, Severity};
use crate::evidence::{Config, Evidence, Side};
use common::json::Json;
use mco::api::{Node, Pool, Resource};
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

/// Whether the input has the cluster's own copy of a config. Only that copy has a creation time.
fn is_in_cluster(evidence: &Evidence, name: &str) -> bool {
    let mut configs = evidence.configs.iter();
    configs.any(|config| config.name == name && !config.created().is_empty())
}

pub fn before_first(evidence: &Evidence, pool: Pool, first: &Config) -> Vec<String> {
    let created = pool.0.created();
    if elapsed(created, first.created()) > Some(INSTALL_DELAY) {
        return vec![format!("the pool has existed since {created}")];
    }
    let mut of_pool = evidence
        .configs
        .iter()
        .filter(|it| it.pool() == first.pool());
    let gone = of_pool.find(|config| !is_in_cluster(evidence, &config.name));
    let gone = gone.filter(|_| !pool.completed_config().is_empty());
    Vec::from_iter(gone.map(|config| format!("nodes first booted with {}", config.name)))
}

pub fn between(
    evidence: &Evidence,
    before: &Config,
    after: &Config,
    causes: &[Cause],
) -> Vec<String> {
    let mut signs = Vec::new();
    let ends = [before, after].map(|config| version_of(evidence, config));
    for update in updates(evidence).iter().rev() {
        let version = update.text("version");
        let is_between = update.text("startedTime") > before.created()
            && update.text("completionTime") < after.created();
        if update["state"] == "Completed" && is_between && !ends.contains(&Some(version)) {
            signs.push(format!(
                "the cluster was upgraded to {version} in between, and the input has no config of that release"
            ));
        }
    }
    // Causes that came at different times were rendered separately.
    for cause in causes.iter().filter(|_| causes.len() > 1) {
        let object = evidence.named(Side::Cluster, cause.object.kind, &cause.object.name);
        let created = object.map_or("", |it| it.value.created());
        if created > before.created() && elapsed(created, after.created()) > Some(RENDER_DELAY) {
            signs.push(format!(
                "{} was created at {created}, and the input has no config from that time",
                cause.object
            ));
        }
    }
    signs
}

/// Configs that the pool or its nodes name, and that the cluster does not have.
pub fn missing_configs(evidence: &Evidence, pool: &str) -> Vec<Finding> {
    let mut names = BTreeSet::new();
    if let Some(pool) = evidence.named(Side::Cluster, Kind::POOL, pool) {
        let pool = Pool(&pool.value);
        names.extend([pool.target_config(), pool.completed_config()]);
    }
    for node in evidence.all(Side::Cluster, Kind::NODE) {
        let node = Node(&node.value);
        names.extend([node.current_config(), node.desired_config()]);
    }
    names.retain(|it| name::pool_of(it) == Some(pool) && !is_in_cluster(evidence, it));
    let report = |name| {
        Finding::new(
            Severity::Warning,
            "hole",
            ObjectRef::new(Kind::MACHINE_CONFIG, name),
            "The pool or a node names this config, but it is not among the cluster's configs in the input. So it is missing from the history.",
            "Run `bootdrift diff` on the same inputs. A node is degraded while its config is missing.",
        )
    };
    names.into_iter().map(report).collect()
}

//! After a repair: whether it has taken, is under way, or failed.
//!
//! A repair makes the cluster have bootstrap's name, by creating that config or by having it rendered. Either way
//! it is younger than the pool's first render.

use serde_json::Value;

use super::{Outcome, PoolFacts, checksum, finding, needs};
use crate::diagnose::verdict::{Progress, Row};
use crate::diagnosis::{Finding, Origin, Severity};
use crate::evidence::{Config, Evidence};
use common::words::{count, shell_word, some_of};
use mco::api::Resource;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    needs(
        pools.iter().any(|pool| !pool.exists.is_empty()),
        "nothing at hand shows what the cluster rendered",
    )?;
    let findings = pools.iter().filter_map(|pool| of_pool(evidence, pool));
    Ok(findings.collect())
}

fn of_pool(evidence: &Evidence, pool: &PoolFacts) -> Option<Finding> {
    if matches!(pool.row, Row::NodesWaitInVain | Row::NeverRendered) {
        return not_taken(pool);
    }
    let repaired = repaired_config(evidence, pool);
    let has_completed = pool.facts.progress == Progress::Completed;
    if let Some(config) = repaired.filter(|config| is_unsound(config) && !has_completed) {
        return Some(wrong_contents(config));
    }
    if let Some(name) = pool.arrived.first() {
        let is_current = !pool.by_hearsay || pool.has_degraded_nodes();
        if is_current {
            return Some(under_way(
                pool,
                name,
                "its nodes still say that it is not found",
            ));
        }
    }
    let name = &repaired?.name;
    if has_completed {
        let summary = format!(
            "The repair has taken: {name} came after the pool's first render, and the pool has completed a config."
        );
        return Some(Finding {
            class: "taken",
            ..finding(Severity::Note, subject(pool), summary, "Nothing.")
        });
    }
    if pool.has_degraded_nodes() {
        return Some(degraded_anew(pool, name));
    }
    let is_known = pool.facts.progress == Progress::Never;
    is_known.then(|| under_way(pool, name, "the pool has not yet completed a config"))
}

fn subject(pool: &PoolFacts) -> String {
    format!("pool {}", pool.name)
}

/// The cluster's copy of bootstrap's config, if a repair put it there.
fn repaired_config<'a>(evidence: &Evidence, pool: &PoolFacts<'a>) -> Option<&'a Config> {
    let first = pool.rendered.first()?;
    let has_owner = |config: &Config| !config.object.owners().is_empty();
    let is_repair = |config: &&Config| {
        let made_by_hand = has_owner(first) && !has_owner(config);
        let is_late = config.created() > first.created();
        let is_bootstraps = Some(config.name.as_str()) == pool.bootstrap;
        let is_restored = made_by_hand && (is_bootstraps || pool.bootstrap.is_none());
        let is_converged = is_late && is_bootstraps && predates_the_cluster(evidence, pool, config);
        is_restored || is_converged
    };
    let mut configs = pool.rendered.iter().copied();
    configs.find(is_repair).filter(|_| pool.is_control_plane())
}

/// Whether a name is surely bootstrap's. A node that joined later was born from one of the cluster's own renders.
fn predates_the_cluster(evidence: &Evidence, pool: &PoolFacts, config: &Config) -> bool {
    let of_host = |copy: &Config| copy.origin == Origin::BootstrapHost && copy.name == config.name;
    let created = |object: &Value| object.created().to_owned();
    let node_is_older = pool.nodes.iter().any(|node| {
        let born = node.disk.and_then(|disk| disk.born.as_ref());
        let joined = node.object.map(|object| created(&object.value));
        born == Some(&config.name) && joined.is_some_and(|time| time.as_str() < config.created())
    });
    pool.facts.progress == Progress::Never || node_is_older || evidence.configs.iter().any(of_host)
}

fn is_unsound(config: &Config) -> bool {
    checksum::was_edited(config) || (mco::is_stub(config.spec()) && !checksum::was_masked(config))
}

fn wrong_contents(config: &Config) -> Finding {
    let summary = format!(
        "The repair failed: the cluster's {} is not the config that bootstrap rendered, because its spec does not \
         hash to that name. It may have been made from a node's currentconfig, which is a stub.",
        config.name
    );
    let remedy = format!(
        "Replace it with the config that `bootdrift restore` writes from a node's {}.",
        mco::SERVED_CONFIG
    );
    Finding {
        class: "failed",
        ..finding(Severity::Error, &config.name, summary, remedy)
    }
}

fn under_way(pool: &PoolFacts, name: &str, because: &str) -> Finding {
    let summary = format!("Recovery is under way: the cluster has {name} now, but {because}.");
    let remedy = "Wait. The daemons try again every few minutes, and nodes that update reboot one at a time. Then gather and run `diff` again.";
    let wait = format!(
        "oc wait machineconfigpool {} --for=condition=Updated --timeout=60m",
        shell_word(&pool.name)
    );
    Finding {
        class: "under-way",
        commands: vec![wait],
        ..finding(Severity::Error, subject(pool), summary, remedy)
    }
}

fn degraded_anew(pool: &PoolFacts, name: &str) -> Finding {
    let degraded = pool.nodes.iter().filter(|node| node.is_degraded());
    let nodes: Vec<_> = degraded.map(|node| node.name).collect();
    let who = if nodes.is_empty() {
        "the pool".to_owned()
    } else {
        some_of(&nodes, 5)
    };
    let summary =
        format!("The repair failed: the cluster has {name} now, but another fault degrades {who}.");
    let remedy = "Leave that config in place, and mend the fault that the pool reports.";
    Finding {
        class: "failed",
        commands: vec![format!(
            "oc describe machineconfigpool {}",
            shell_word(&pool.name)
        )],
        ..finding(Severity::Error, subject(pool), summary, remedy)
    }
}

/// The inputs have changed since the drift, perhaps in an attempt to repair it.
fn not_taken(pool: &PoolFacts) -> Option<Finding> {
    let later = pool
        .exists
        .len()
        .checked_sub(1)
        .filter(|later| *later > 0)?;
    let summary = format!(
        "The cluster has rendered {} since its first, and none has bootstrap's name. If that was a repair, it has not taken.",
        count(later, "more config")
    );
    let remedy = "Follow a repair from this report, which takes the later changes into account.";
    Some(Finding {
        class: "not-taken",
        ..finding(Severity::Note, subject(pool), summary, remedy)
    })
}

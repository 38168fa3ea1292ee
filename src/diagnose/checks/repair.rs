//! After a repair: whether it worked, is in progress, or failed.
//!
//! A repair gives the cluster a config with bootstrap's name: it is created by hand, or the cluster renders it.
//! In both cases that config is newer than the pool's first rendered config.

use super::{CheckResult, PoolFacts, checksum, needs};
use crate::diagnose::verdict::{Rollout, VerdictRow};
use crate::diagnosis::{Command, Finding, Origin, Severity};
use crate::evidence::{Config, Evidence};
use common::words::{count, shell_word, some_of};
use mco::api::Resource;

pub const ID: &str = "repair";

const IN_PROGRESS: &str = "under-way";

/// Whether the finding says only that the nodes have not noticed their config yet.
pub fn is_recovering(finding: &Finding) -> bool {
    finding.check == ID && finding.class == IN_PROGRESS
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    needs(
        pools.iter().any(|pool| !pool.exists.is_empty()),
        "the input does not show what the cluster rendered",
    )?;
    let findings = pools
        .iter()
        .filter_map(|pool| Some(of_pool(evidence, pool)?.with_pools([&pool.name])));
    Ok(findings.collect())
}

fn of_pool(evidence: &Evidence, pool: &PoolFacts) -> Option<Finding> {
    if matches!(
        pool.row,
        VerdictRow::NodesStuckOnDrift | VerdictRow::NeverRendered
    ) {
        return did_not_work(pool);
    }
    let repaired = repaired_config(evidence, pool);
    let has_completed = pool.has_run();
    if let Some(config) = repaired.filter(|config| has_wrong_contents(config) && !has_completed) {
        return Some(wrong_contents(config));
    }
    if let Some(name) = pool.arrived.first()
        && (!pool.only_from_logs || pool.has_degraded_nodes())
    {
        let reason = "its nodes still report that it is not found";
        return Some(in_progress(pool, name, reason));
    }
    let name = &repaired?.name;
    if has_completed {
        let summary = format!(
            "The repair worked: {name} was created after the pool's first rendered config, and the pool has finished a rollout."
        );
        let remedy = "No action is needed.";
        let finding = Finding::new(Severity::Note, ID, pool.title(), summary, remedy);
        return Some(finding.with_class("taken"));
    }
    if pool.has_degraded_nodes() {
        return Some(degraded_again(pool, name));
    }
    let is_known = pool.facts.progress == Rollout::Never;
    is_known.then(|| in_progress(pool, name, "the pool has not finished a rollout yet"))
}

/// The cluster's copy of bootstrap's config, if a repair put it there.
fn repaired_config<'a>(evidence: &Evidence, pool: &PoolFacts<'a>) -> Option<&'a Config> {
    let first = pool.rendered.first()?;
    let has_owner = |config: &Config| !config.object.owners().is_empty();
    let is_repair = |config: &&Config| {
        let made_by_hand = has_owner(first) && !has_owner(config);
        let is_late = config.created() > first.created();
        let has_bootstrap_name = Some(config.name.as_str()) == pool.bootstrap;
        let is_restored = made_by_hand && (has_bootstrap_name || pool.bootstrap.is_none());
        let is_converged =
            is_late && has_bootstrap_name && predates_the_cluster(evidence, pool, config);
        is_restored || is_converged
    };
    let mut configs = pool.rendered.iter().copied();
    configs.find(is_repair).filter(|_| pool.is_control_plane())
}

/// Whether the name certainly comes from bootstrap. A node that joined later booted from a config that the cluster rendered.
fn predates_the_cluster(evidence: &Evidence, pool: &PoolFacts, config: &Config) -> bool {
    let of_host = |copy: &Config| copy.origin == Origin::BootstrapHost && copy.name == config.name;
    let node_is_older = pool.nodes.iter().any(|node| {
        node.first_boot_config() == Some(&config.name)
            && node
                .object
                .is_some_and(|it| it.created() < config.created())
    });
    pool.facts.progress == Rollout::Never || node_is_older || evidence.configs.iter().any(of_host)
}

fn has_wrong_contents(config: &Config) -> bool {
    checksum::was_edited(config) || (mco::is_stub(config.spec()) && !checksum::was_masked(config))
}

fn wrong_contents(config: &Config) -> Finding {
    let summary = format!(
        "The repair failed: the cluster's {} is not the config that bootstrap rendered. Its spec does not \
         hash to that name. It may have been made from a node's currentconfig, which is a stub.",
        config.name
    );
    let remedy = format!(
        "Replace it with the config that `bootdrift restore` writes from a node's {}.",
        mco::SERVED_CONFIG
    );
    Finding::new(Severity::Error, ID, &config.name, summary, remedy).with_class("failed")
}

fn in_progress(pool: &PoolFacts, name: &str, because: &str) -> Finding {
    let summary = format!("Recovery is in progress: the cluster has {name} now, but {because}.");
    let remedy = "Wait. The daemons try again every few minutes, and nodes that update reboot one at a time. Then gather and run `diff` again.";
    let wait = format!(
        "oc wait machineconfigpool {} --for=condition=Updated --timeout=60m",
        shell_word(&pool.name)
    );
    Finding::new(Severity::Error, ID, pool.title(), summary, remedy)
        .with_class(IN_PROGRESS)
        .with_commands(vec![Command::new("Wait for the pool", wait)])
}

fn degraded_again(pool: &PoolFacts, name: &str) -> Finding {
    let degraded = pool.nodes.iter().filter(|node| node.is_degraded());
    let nodes: Vec<_> = degraded.map(|node| node.name).collect();
    let who = if nodes.is_empty() {
        "the pool".to_owned()
    } else {
        some_of(&nodes, 5)
    };
    let summary = format!(
        "The repair failed: the cluster has {name} now, but another problem degrades {who}."
    );
    let remedy = "Keep that config. Fix the problem that the pool reports.";
    let describe = format!("oc describe machineconfigpool {}", shell_word(&pool.name));
    Finding::new(Severity::Error, ID, pool.title(), summary, remedy)
        .with_class("failed")
        .with_commands(vec![Command::new("See what the pool reports", describe)])
}

/// The cluster's objects changed after the drift, perhaps in an attempt to repair it.
fn did_not_work(pool: &PoolFacts) -> Option<Finding> {
    let later = pool.exists.len().saturating_sub(1);
    let summary = format!(
        "The cluster has rendered {} since its first one, and none has bootstrap's name. If that was a repair, it did not work.",
        count(later, "more config")
    );
    let remedy = "Use a repair from this report. It includes the later changes.";
    let finding = Finding::new(Severity::Note, ID, pool.title(), summary, remedy);
    (later > 0).then_some(finding.with_class("not-taken"))
}

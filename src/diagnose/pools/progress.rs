//! Whether a pool has ever finished a rollout. If it has, it is not stuck on drift.

use super::{NodeFacts, OldestRender, PoolFacts, renders};
use crate::diagnose::cluster;
use crate::diagnose::verdict::Rollout;
use crate::evidence::{Evidence, Provenance, Side};
use crate::messages::Message;
use common::json::Json;
use mco::api::Annotation;
use mco::kind::Kind;

/// The strongest evidence is tested first.
pub fn of(evidence: &Evidence, pool: &PoolFacts) -> Rollout {
    if says_completed(pool) {
        return if is_status_false(evidence, pool) {
            Rollout::Never
        } else {
            Rollout::Completed
        };
    }
    if pool
        .nodes
        .iter()
        .any(|node| waits_for_an_update(pool, node))
    {
        return Rollout::Likely;
    }
    if says_never(pool) {
        return Rollout::Never;
    }
    if all_nodes_are_done(evidence, pool) {
        return Rollout::Completed;
    }
    if shows_later_activity(evidence, pool) {
        return Rollout::Likely;
    }
    if pool.reported_never_completed() {
        return Rollout::Never;
    }
    // With several rendered configs and no name from bootstrap, a deleted config looks the same as drift.
    if pool.served.is_none() && pool.exists.len() > 1 && !renders::is_young(evidence) {
        return Rollout::Likely;
    }
    Rollout::Unknown
}

/// Whether the cluster once had `name`, even if it has been deleted since.
pub fn was_found(pool: &PoolFacts, name: &str, progress: Rollout) -> bool {
    // Users with a stuck install copy the served config over `currentconfig`, or patch the pool's status.
    if progress == Rollout::Never {
        return false;
    }
    let mut disks = pool.nodes.iter().filter_map(|node| node.disk);
    let is_needed = pool.awaited.contains(&name);
    let applied = !is_needed && disks.any(|disk| disk.applied() == Some(name));
    let logged = has_message(
        pool,
        |message| matches!(message, Message::Found(found) | Message::Completed(found) if found == name),
    );
    applied || logged || pool.completed() == Some(name)
}

fn has_message(pool: &PoolFacts, wanted: impl Fn(&Message) -> bool) -> bool {
    pool.log_messages
        .iter()
        .any(|logged| wanted(&logged.message))
}

fn says_completed(pool: &PoolFacts) -> bool {
    // A pool without nodes finishes every rollout immediately.
    if pool.is_control_plane() && pool.machine_count() == Some(0) {
        return false;
    }
    pool.completed().is_some()
        || has_message(pool, |message| matches!(message, Message::Completed(_)))
}

/// Whether the pool's status is false: the cluster never had bootstrap's config, and nodes still run that config.
fn is_status_false(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let Some(served) = pool.served.filter(|name| Some(*name) != pool.completed()) else {
        return false;
    };
    let never_left = |node: &NodeFacts| {
        let disk_has_no_config = node.disk.is_some_and(|disk| disk.applied().is_none());
        node.contradicted_by == Some(served) && disk_has_no_config
    };
    let all_wait = pool.nodes.iter().all(|node| node.awaits == Some(served));
    let nodes_contradict_it =
        pool.nodes.iter().any(never_left) || (all_wait && !pool.nodes.is_empty());
    nodes_contradict_it
        && pool.oldest == OldestRender::First
        && renders::is_unlisted(evidence, pool, served)
}

/// It runs a config that the cluster has, and waits for the next one.
fn waits_for_an_update(pool: &PoolFacts, node: &NodeFacts) -> bool {
    node.awaits.is_some() && node.awaits == node.desired() && runs_a_known_config(pool, node)
}

fn runs_a_known_config(pool: &PoolFacts, node: &NodeFacts) -> bool {
    let is_known = node
        .current()
        .is_some_and(|name| pool.exists.contains(name));
    is_known && node.contradicted_by.is_none()
}

fn says_never(pool: &PoolFacts) -> bool {
    match pool.object {
        None => false,
        // In pasted text, an empty name means "none" and an absent one means "not shown".
        Some(object) if object.provenance == Provenance::Pasted => {
            object.value.at("status.configuration.name") == ""
        }
        // A pool without a target was saved before the rendered configs in the input.
        Some(_) => pool.target().is_some() || pool.exists.is_empty(),
    }
}

/// What the pool would report, if it were in the input. A new node has no annotations yet, and does not count.
fn all_nodes_are_done(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let annotated: Vec<_> = pool
        .nodes
        .iter()
        .filter(|node| node.current().is_some())
        .collect();
    let is_healthy = |node: &&NodeFacts| node.is_done() && runs_a_known_config(pool, node);
    evidence.has_complete_list(Side::Cluster, Kind::NODE)
        && !annotated.is_empty()
        && annotated.iter().all(is_healthy)
}

fn shows_later_activity(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let has_progressed = |node: &NodeFacts| {
        let has_new_target = node.desired().is_some() && node.desired() != node.current();
        let has_applied = node.disk.is_some_and(|disk| disk.applied().is_some());
        let has_drained = node.annotation(Annotation::LastAppliedDrain).is_some();
        let is_healthy = !node.is_degraded() && runs_a_known_config(pool, node);
        has_new_target || has_applied || has_drained || is_healthy
    };
    pool.oldest == OldestRender::Later
        || pool.nodes.iter().any(has_progressed)
        || has_message(pool, |message| matches!(message, Message::Found(_)))
        || install_has_ended(evidence)
}

/// The operator reports a version, and the install completes, only after the master pool has finished a rollout.
fn install_has_ended(evidence: &Evidence) -> bool {
    let mut operators = evidence.all(Side::Cluster, Kind::CLUSTER_OPERATOR);
    operators.any(|operator| !operator.value.list("status.versions").is_empty())
        || cluster::has_completed_a_version(evidence)
}

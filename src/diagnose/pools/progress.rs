//! Whether a pool has ever completed a config. One that has cannot be stuck on drift.

use super::{NodeFacts, Oldest, PoolFacts, renders};
use crate::diagnose::verdict::Progress;
use crate::evidence::{Evidence, Provenance, Side};
use crate::messages::Message;
use common::json::Json;
use mco::api::Annotation;
use mco::kind::Kind;

/// The strongest word first.
pub fn of(evidence: &Evidence, pool: &PoolFacts) -> Progress {
    if says_completed(pool) {
        return if is_forged(evidence, pool) {
            Progress::Never
        } else {
            Progress::Completed
        };
    }
    if pool
        .nodes
        .iter()
        .any(|node| waits_for_an_update(pool, node))
    {
        return Progress::Signs;
    }
    if says_never(pool) {
        return Progress::Never;
    }
    if all_nodes_are_done(evidence, pool) {
        return Progress::Completed;
    }
    if shows_later_life(evidence, pool) {
        return Progress::Signs;
    }
    if pool.was_heard_incomplete() {
        return Progress::Never;
    }
    // Nodes that wait for an unknown name beside several renders look the same after a deletion as after drift.
    if pool.born.is_none() && pool.exists.len() > 1 && !renders::is_young(evidence) {
        return Progress::Signs;
    }
    Progress::Unknown
}

/// Whether the cluster once had `name`, even if it has been deleted since.
pub fn was_found(pool: &PoolFacts, name: &str, progress: Progress) -> bool {
    // People who are stuck copy the served config over `currentconfig`, and patch the pool's status.
    if progress == Progress::Never {
        return false;
    }
    let mut disks = pool.nodes.iter().filter_map(|node| node.disk);
    let is_needed = pool.awaited.contains(&name);
    let applied = !is_needed && disks.any(|disk| disk.applied() == Some(name));
    let said = heard(
        pool,
        |message| matches!(message, Message::Found(found) | Message::Completed(found) if found == name),
    );
    applied || said || pool.completed() == Some(name)
}

fn heard(pool: &PoolFacts, wanted: impl Fn(&Message) -> bool) -> bool {
    pool.hearsay.iter().any(|said| wanted(&said.message))
}

fn says_completed(pool: &PoolFacts) -> bool {
    // A pool without nodes completes whatever is rendered.
    if pool.is_control_plane() && pool.count("machineCount") == Some(0) {
        return false;
    }
    pool.completed().is_some() || heard(pool, |message| matches!(message, Message::Completed(_)))
}

/// Whether the pool completed only on paper: the cluster never had bootstrap's config, and nodes have not left it.
fn is_forged(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let Some(born) = pool.born.filter(|born| Some(*born) != pool.completed()) else {
        return false;
    };
    let never_left = |node: &NodeFacts| {
        let disk_has_no_config = node.disk.is_some_and(|disk| disk.applied().is_none());
        node.contradicted_by == Some(born) && disk_has_no_config
    };
    let all_wait = pool.nodes.iter().all(|node| node.awaits == Some(born));
    let nodes_deny_it = pool.nodes.iter().any(never_left) || (all_wait && !pool.nodes.is_empty());
    nodes_deny_it && pool.oldest == Oldest::First && renders::list_lacks(evidence, pool, born)
}

/// It runs a config that the cluster has, and what it misses is the next one.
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
        Some(object) if object.provenance == Provenance::Pasted => {
            object.value.at("status.configuration.name") == ""
        }
        // A pool without a target was saved before the renders that are at hand.
        Some(_) => pool.target().is_some() || pool.exists.is_empty(),
    }
}

/// What the pool would conclude, if it were at hand. A new node has no annotations yet, and no say.
fn all_nodes_are_done(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let annotated: Vec<_> = pool
        .nodes
        .iter()
        .filter(|node| node.current().is_some())
        .collect();
    let is_well = |node: &&NodeFacts| node.is_done() && runs_a_known_config(pool, node);
    evidence.is_whole(Side::Cluster, Kind::NODE)
        && !annotated.is_empty()
        && annotated.iter().all(is_well)
}

fn shows_later_life(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let has_got_further = |node: &NodeFacts| {
        let is_sent_on = node.desired().is_some() && node.desired() != node.current();
        let has_applied = node.disk.is_some_and(|disk| disk.applied().is_some());
        let has_drained = node.annotation(Annotation::LastAppliedDrain).is_some();
        let runs_well = !node.is_degraded() && runs_a_known_config(pool, node);
        is_sent_on || has_applied || has_drained || runs_well
    };
    pool.oldest == Oldest::Later
        || pool.nodes.iter().any(has_got_further)
        || heard(pool, |message| matches!(message, Message::Found(_)))
        || install_has_ended(evidence)
}

/// The operator reports a version, and the cluster completes one, only after the control plane's pool has completed.
fn install_has_ended(evidence: &Evidence) -> bool {
    let mut operators = evidence.all(Side::Cluster, Kind::CLUSTER_OPERATOR);
    let mut history = evidence
        .all(Side::Cluster, Kind::CLUSTER_VERSION)
        .flat_map(|version| version.value.list("status.history"));
    operators.any(|operator| !operator.value.list("status.versions").is_empty())
        || history.any(|entry| entry["state"] == "Completed")
}

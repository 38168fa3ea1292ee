//! Which nodes wait for which config. Nodes, the pool and logs all report "not found". The newest report counts.

use super::{NodeFacts, PoolFacts, by_frequency, renders};
use crate::evidence::{Evidence, Object, Provenance, Side};
use crate::messages::{FoundMessage, Message};
use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::name::pool_of;

/// Fills in `awaited`, `arrived`, `only_from_logs` and each node's `awaits`.
pub fn fill_in<'a>(evidence: &'a Evidence, pool: &mut PoolFacts<'a>) {
    let mut asked_for = Vec::new();
    let mut awaits = Vec::new();
    for node in &pool.nodes {
        let mut names = node_asks_for(pool, node);
        names.extend(needs_unlisted(evidence, pool, node));
        let mut wanted = names.iter().copied();
        awaits.push(wanted.find(|name| !pool.exists.contains(name)));
        asked_for.extend(names);
    }
    for (node, awaits) in pool.nodes.iter_mut().zip(awaits) {
        node.awaits = awaits;
    }
    asked_for.extend(pool_asks_for(pool));
    if asked_for.is_empty() {
        let logged = pool.log_messages.iter().copied();
        asked_for = not_found(
            pool,
            logged.filter(|logged| still_applies(evidence, pool, logged)),
        );
        pool.only_from_logs = !asked_for.is_empty();
    }
    (pool.arrived, pool.awaited) = by_frequency(asked_for)
        .into_iter()
        .partition(|name| pool.exists.contains(name));
}

fn not_found<'a>(
    pool: &PoolFacts,
    logged: impl IntoIterator<Item = &'a FoundMessage>,
) -> Vec<&'a str> {
    let names = logged
        .into_iter()
        .filter_map(|logged| match &logged.message {
            Message::NotFound(name) if !logged.outdated => Some(name.as_str()),
            _ => None,
        });
    names
        .filter(|name| pool_of(name) == Some(&pool.name))
        .collect()
}

fn is_newer(one: Option<&Object>, other: Option<&Object>) -> bool {
    let revisions = one.and_then(Object::revision);
    let revisions = revisions.zip(other.and_then(Object::revision));
    revisions.is_some_and(|(one, other)| one > other)
}

/// What a Node reports as not found, unless it has recovered, or a newer copy of the pool is healthy.
fn node_asks_for<'a>(pool: &PoolFacts<'a>, node: &NodeFacts<'a>) -> Vec<&'a str> {
    let pool_is_healthy = pool.completed().is_some() && pool.degraded_count() == Some(0);
    let has_recovered = node.is_done() || node.is_updating();
    match node.object {
        Some(_) if has_recovered || (pool_is_healthy && is_newer(pool.object, node.object)) => {
            Vec::new()
        }
        Some(object) => not_found(pool, &object.messages),
        None => Vec::new(),
    }
}

/// A config in a Node's annotations that is missing from a complete list, although it is older than that list.
fn needs_unlisted<'a>(
    evidence: &Evidence,
    pool: &PoolFacts<'a>,
    node: &NodeFacts<'a>,
) -> Option<&'a str> {
    let lists = evidence.complete_lists(Side::Cluster, Kind::MACHINE_CONFIG);
    let listed_at = lists.filter_map(|list| list.revision).max();
    let annotated_at = node.object?.revision();
    let list_is_newer = listed_at
        .zip(annotated_at)
        .is_some_and(|(list, node)| list > node);
    let is_older = |name: &str| {
        let has_listed_successor = Some(name) == node.current()
            && node
                .desired()
                .is_some_and(|next| pool.exists.contains(next));
        // The list has the pool's target, which is not older than the config of its last finished rollout.
        let precedes_target = Some(name) == pool.completed();
        list_is_newer || Some(name) == pool.served || has_listed_successor || precedes_target
    };
    // A copy of a Node from before the last finished rollout does not show what is needed now.
    if pool.completed().is_some()
        && pool.completed() == pool.target()
        && is_newer(pool.object, node.object)
    {
        return None;
    }
    [node.current(), node.desired()]
        .into_iter()
        .flatten()
        .filter(|name| pool_of(name) == Some(&pool.name))
        .find(|name| is_older(name) && renders::is_unlisted(evidence, pool, name))
}

/// What the pool reports for its nodes, unless they say it themselves, or the input has newer copies of all of them.
fn pool_asks_for<'a>(pool: &PoolFacts<'a>) -> Vec<&'a str> {
    if pool.nodes_give_every_reason() {
        return Vec::new();
    }
    let newer = pool.nodes.iter();
    let newer = newer.filter(|node| is_newer(node.object, pool.object) && !node.is_degraded());
    let machines = pool.machine_count().unwrap_or(u64::MAX);
    match pool.object {
        Some(object) if (newer.count() as u64) < machines => not_found(pool, &object.messages),
        _ => Vec::new(),
    }
}

/// Whether a message in a log or the ClusterOperator still applies: nothing newer contradicts it.
fn still_applies(evidence: &Evidence, pool: &PoolFacts, logged: &FoundMessage) -> bool {
    !nodes_say_otherwise(pool, logged)
        && !pool_says_otherwise(pool)
        && !operator_says_otherwise(evidence, pool)
}

fn nodes_say_otherwise(pool: &PoolFacts, logged: &FoundMessage) -> bool {
    let is_meant = |node: &&NodeFacts| logged.node.as_deref().is_none_or(|name| name == node.name);
    let nodes = pool.nodes.iter().filter(is_meant);
    let mut with_state = nodes
        .filter(|node| node.annotation(Annotation::State).is_some())
        .peekable();
    with_state.peek().is_some()
        && with_state
            .all(|node| !node.is_degraded() || node.annotation(Annotation::Reason).is_some())
}

fn pool_says_otherwise(pool: &PoolFacts) -> bool {
    let Some(object) = pool.object else {
        return false;
    };
    let gives_its_own_reason = object
        .condition("NodeDegraded")
        .is_some_and(|it| it.is_true() && !it.message().is_empty());
    // A description may be cut before the part of the message that names the config.
    let is_complete = object.provenance != Provenance::Pasted;
    pool.degraded_count() == Some(0) || (gives_its_own_reason && is_complete)
}

fn operator_says_otherwise(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let operators = evidence.all(Side::Cluster, Kind::CLUSTER_OPERATOR);
    operators
        .flat_map(|operator| &operator.messages)
        .any(|logged| {
            matches!(logged.message, Message::Completed(_))
                && logged.pool.as_ref() == Some(&pool.name)
        })
}

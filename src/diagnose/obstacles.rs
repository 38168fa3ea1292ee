//! The obstacles to the repairs that give a pool its missing config.

use super::checks;
use super::pools::{self, PoolFacts};
use super::safeguards::is_not_ready;
use crate::diagnosis::Effect;
use crate::evidence::Evidence;
use mco::api::{Node, Pool};

pub use super::safeguards::{
    ControlPlane, MastersMissing, Obstacle, is_disruptive, many_at_once, masters_missing,
};

/// What stops the pool from finishing a rollout, even after its nodes find their config.
pub(super) fn to_completing<'a>(evidence: &Evidence, pool: &PoolFacts<'a>) -> Vec<Obstacle> {
    let nodes = |test: fn(Node<'a>) -> bool| {
        let matching = pool
            .nodes
            .iter()
            .filter(|it| it.object.is_some_and(|it| test(Node(&it.value))));
        matching.map(|node| node.name.to_owned()).collect()
    };
    let unless_empty = |nodes: Vec<String>| (!nodes.is_empty()).then_some(nodes);
    let obstacles = [
        unless_empty(nodes(is_not_ready)).map(Obstacle::NotReady),
        unless_empty(nodes(Node::is_cordoned)).map(Obstacle::Cordoned),
        unless_empty(checks::nodes_with_wrong_disks(evidence, pool)).map(Obstacle::WrongDisk),
    ];
    obstacles.into_iter().flatten().collect()
}

/// The obstacles to creating a pool's missing config. Its nodes then update at once, with this effect.
pub(super) fn to_creating_config(
    evidence: &Evidence,
    pool: &PoolFacts,
    effect: Effect,
) -> Vec<Obstacle> {
    let mut obstacles = to_completing(evidence, pool);
    if pool.object.is_some_and(|it| Pool(&it.value).is_paused()) {
        obstacles.push(Obstacle::Paused);
    }
    if is_disruptive(effect) {
        obstacles.extend(masters_missing(evidence, pool).map(Obstacle::MastersMissing));
        obstacles.extend(many_at_once(evidence, pool));
    }
    obstacles
}

/// The same as `to_creating_config`, for a pool that is given by name.
pub fn to_restoring(evidence: &Evidence, pool: &str, effect: Effect) -> Vec<Obstacle> {
    let facts = pools::all(evidence).into_iter().find(|it| it.name == pool);
    facts.map_or(Vec::new(), |it| to_creating_config(evidence, &it, effect))
}

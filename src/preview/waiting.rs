//! A preview with no change: the update that a pool's nodes have not finished, or not begun.

use itertools::Itertools;

use super::forecast::PoolForecast;
use crate::evidence::Evidence;
use mco::api::Node;
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::placement::{Placement, place};
use mco::render::Objects;

/// Makes the forecast start from the config that the nodes run, and not from the pool's target.
pub fn include(evidence: &Evidence, objects: &Objects, name: &str, pool: &mut PoolForecast<Draft>) {
    let Some(target) = super::sources::current(evidence, name) else {
        return;
    };
    let running = running_configs(objects, name);
    let behind = running.iter().filter(|config| **config != target.name);
    let counts = behind.counts();
    let commonest = counts.iter().max_by_key(|(name, nodes)| (**nodes, **name));
    // The pool's status lags behind its nodes, so it counts only if the input does not have them all.
    let has_all_nodes = !running.is_empty() && Some(running.len()) >= pool.staying;
    let completed = pool.completed.unredacted();
    let from = match commonest {
        Some((config, _)) => **config,
        None if !has_all_nodes && !completed.is_empty() && completed != target.name => &completed,
        None => return,
    };
    // A source that the controller has not rendered yet will reach every node.
    let is_rendered = pool.before == pool.after;
    if is_rendered {
        pool.after = target.spec().clone();
        if has_all_nodes {
            pool.staying = Some(counts.values().sum());
        }
    }
    pool.is_waiting = true;
    (pool.from, pool.completed) = (Some(quote(from)), quote(from));
    match evidence.config(from) {
        Some(config) => pool.before = config.spec().clone(),
        None => {
            pool.before = pool.after.clone();
            pool.unreliable = Some(draft!(
                "its nodes run {}, which is not in the input",
                quote(from)
            ));
        }
    }
}

/// The config of each node of the pool that states one.
fn running_configs<'a>(objects: &'a Objects, name: &str) -> Vec<&'a str> {
    let pools = objects.all(Kind::POOL).collect_vec();
    let nodes = objects.all(Kind::NODE);
    nodes
        .filter(|node| place(node, &pools) == Placement::Pool(name))
        .map(|node| Node(node).current_config())
        .filter(|config| !config.is_empty())
        .collect()
}

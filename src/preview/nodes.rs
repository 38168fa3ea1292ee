//! Which pool each node is in, before a change and after it.

use std::collections::BTreeMap;

use serde_json::Value;

use mco::api::{Pool, Resource};
use mco::kind::Kind;
use mco::placement::{Placement, place};
use mco::render::Objects;

#[derive(Default)]
pub struct Membership {
    /// The nodes that stay in each pool, where that is known.
    staying: BTreeMap<String, usize>,
    /// The nodes that move, by the pool that they go to and the one that they leave.
    moving: BTreeMap<String, BTreeMap<String, usize>>,
    /// Nodes that several custom pools select after the change. The controller then stops updating them.
    pub contested: Vec<String>,
    has_nodes: bool,
}

impl Membership {
    pub fn of(before: &Objects, after: &Objects) -> Self {
        let mut membership = Self::default();
        let [old_pools, new_pools] =
            [before, after].map(|objects| Vec::from_iter(objects.all(Kind::POOL)));
        let later: BTreeMap<&str, &Value> = after
            .all(Kind::NODE)
            .map(|node| (node.name(), node))
            .collect();
        let mut leaving: BTreeMap<&str, usize> = BTreeMap::new();
        for node in before.all(Kind::NODE) {
            let Placement::Pool(from) = place(node, &old_pools) else {
                continue;
            };
            membership.has_nodes = true;
            let name = node.name();
            match later.get(name).map(|node| place(node, &new_pools)) {
                Some(Placement::Pool(to)) if to == from => {
                    *membership.staying.entry(to.to_owned()).or_default() += 1;
                    continue;
                }
                Some(Placement::Pool(to)) => membership.add_moving(from, to, 1),
                Some(Placement::Contested) => membership.contested.push(name.to_owned()),
                Some(Placement::Nowhere) | None => {}
            }
            *leaving.entry(from).or_default() += 1;
        }
        // A pool's own count is also right if the input has only some of its Nodes.
        for pool in old_pools {
            let name = pool.name();
            let Some(count) = Pool(pool).machine_count() else {
                continue;
            };
            let rest = (count as usize).saturating_sub(leaving.get(name).copied().unwrap_or(0));
            if after.named(Kind::POOL, name).is_some() {
                let staying = membership.staying.entry(name.to_owned()).or_default();
                *staying = rest.max(*staying);
            } else if rest > 0 {
                membership.add_moving(name, "worker", rest);
            }
        }
        membership
    }

    fn add_moving(&mut self, from: &str, to: &str, count: usize) {
        let origins = self.moving.entry(to.to_owned()).or_default();
        *origins.entry(from.to_owned()).or_default() += count;
    }

    pub fn staying(&self, pool: &str) -> Option<usize> {
        let counted = self.staying.get(pool).copied();
        counted.or(self.has_nodes.then_some(0))
    }

    /// The pools that nodes leave for `pool`, each with their number.
    pub fn arriving(&self, pool: &str) -> impl Iterator<Item = (&String, &usize)> {
        self.moving.get(pool).into_iter().flatten()
    }
}

//! Which pool a node is in.
//!
//! Follows `GetPoolsForNode` in `pkg/helpers/helpers.go` upstream.

use serde_json::Value;

use crate::api::{Node, Pool, Resource};
use crate::render::pools;
use crate::selector;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement<'a> {
    Pool(&'a str),
    /// Several custom pools select it.
    Contested,
    Nowhere,
}

/// A control plane pool wins over a custom pool, which wins over the worker pool. A Windows node is in no pool.
pub fn place<'a>(node: &Value, all_pools: &[&'a Value]) -> Placement<'a> {
    if Node(node).is_windows() {
        return Placement::Nowhere;
    }
    let (built_in, custom): (Vec<&str>, Vec<&str>) = all_pools
        .iter()
        .filter(|pool| selector::matches(Pool(pool).node_selector(), node.labels()))
        .map(|pool| pool.name())
        .partition(|name| pools::is_built_in(name));
    if custom.len() > 1 {
        return Placement::Contested;
    }
    let control_plane = built_in.iter().find(|name| **name != "worker");
    match control_plane.or(custom.first()).or(built_in.first()) {
        Some(pool) => Placement::Pool(pool),
        None => Placement::Nowhere,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_node_is_in_at_most_one_pool() {
        let pools = ["worker", "infra", "gpu", "master"].map(|name| {
            json!({"metadata": {"name": name}, "spec": {"nodeSelector": {"matchLabels": {name: ""}}}})
        });
        for (labels, expected) in [
            (json!({"worker": "", "infra": ""}), Placement::Pool("infra")),
            (
                json!({"infra": "", "master": ""}),
                Placement::Pool("master"),
            ),
            (json!({"infra": "", "gpu": ""}), Placement::Contested),
            (
                json!({"worker": "", "kubernetes.io/os": "windows"}),
                Placement::Nowhere,
            ),
        ] {
            let node = json!({"metadata": {"labels": labels}});
            assert_eq!(place(&node, &pools.each_ref()), expected);
        }
    }
}

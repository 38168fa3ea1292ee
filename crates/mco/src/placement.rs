//! Which pool a node is in.
//!
//! Follows `GetPoolsForNode` in `pkg/helpers/helpers.go` upstream.

use serde_json::Value;

use super::render::pools;
use super::selector;
use crate::api::Resource;
use common::json::Json;

#[derive(Clone, Copy, PartialEq)]
pub enum Placement<'a> {
    Pool(&'a str),
    /// Several custom pools select it.
    Contested,
    Nowhere,
}

/// The control plane's pools go before a custom pool, and that goes before the workers'.
pub fn place<'a>(node: &Value, all_pools: &[&'a Value]) -> Placement<'a> {
    let labels = node.labels();
    if labels["kubernetes.io/os"] == "windows" {
        return Placement::Nowhere;
    }
    let (built_in, custom): (Vec<&str>, Vec<&str>) = all_pools
        .iter()
        .filter(|pool| selector::matches(pool.at("spec.nodeSelector"), labels))
        .map(|pool| pool.name())
        .partition(|name| pools::template_role(name) == *name);
    if custom.len() > 1 {
        return Placement::Contested;
    }
    let control_plane = built_in.iter().find(|name| **name != "worker");
    match control_plane.or(custom.first()).or(built_in.first()) {
        Some(pool) => Placement::Pool(pool),
        None => Placement::Nowhere,
    }
}

//! What a change does to the nodes, if the object is one that another operator acts on.
//!
//! Each file follows one operator's source. A field that none of them lists is not judged.

mod edit;
mod network;
mod profile;
mod tuned;
mod tuned_profile;
mod version;

pub use edit::{Change, Consequence};
pub use tuned::may_set_arguments;

use serde_json::Value;

use super::answer::{Influence, NotJudged};
use super::scope::Scope;
use crate::draft::{Draft, draft, field};
use crate::kind::Kind;
use crate::render::Objects;

/// The kinds that no render reads, and whose manifests are compared with the cluster's copy.
pub const COMPARED_KINDS: &[Kind] = &[
    Kind::CLUSTER_VERSION,
    Kind::MACHINE_SET,
    Kind::NETWORK_OPERATOR,
    Kind::NODE_NETWORK_POLICY,
    Kind::PERFORMANCE_PROFILE,
    Kind::SRIOV_NODE_POLICY,
    Kind::SRIOV_OPERATOR_CONFIG,
    Kind::TUNED,
];

/// The list is empty if the change is known to reach no node.
pub fn consequences(change: &Change) -> Vec<Consequence> {
    match change.kind {
        Kind::PERFORMANCE_PROFILE => profile::consequences(change),
        Kind::TUNED => tuned::consequences(change),
        _ if change.new.is_none() && change.is_absent() => Vec::new(),
        Kind::CLUSTER_VERSION if change.new.is_some() => version::consequences(change),
        Kind::NETWORK_OPERATOR if change.new.is_some() => network::consequences(change),
        _ => Vec::from_iter(of_actor(change)),
    }
}

/// Whether a PerformanceProfile or a Tuned selects a pool after a change to the pools, and selected none before.
pub fn was_waiting(object: &Value, before: &Objects, after: &Objects) -> bool {
    let selects_a_pool = |objects| match Kind::of(object) {
        Some(Kind::PERFORMANCE_PROFILE) => profile::pools_of(object, objects).is_ok(),
        _ => tuned::selects_a_pool(object, objects),
    };
    selects_a_pool(after) && !selects_a_pool(before)
}

/// For an operator that acts on the nodes itself, in a way that depends on their hardware.
fn of_actor(change: &Change) -> Option<Consequence> {
    let harmless: &[&str] = match change.kind {
        Kind::SRIOV_OPERATOR_CONFIG => &[
            "disableDrain",
            "enableInjector",
            "enableOperatorWebhook",
            "logLevel",
        ],
        Kind::MACHINE_SET => &["deletePolicy", "minReadySeconds"],
        _ => &[],
    };
    let what: Draft = match (change.old(), change.new) {
        (_, None) => "is deleted, which".into(),
        (None, Some(_)) => Default::default(),
        (Some(_), Some(_)) => {
            let path = change.fields_except(harmless).into_iter().next()?;
            draft!("changes {}, which", field(format!("spec.{path}")))
        }
    };
    let may = "may make an operator drain, reboot or replace nodes";
    let scopes = change.copies().map(|it| Scope::of(it, change.release));
    Some(Consequence::NotJudged(NotJudged {
        influence: Influence::ActsOnNodes,
        reason: match what.is_empty() {
            true => may.into(),
            false => draft!("{} {}", what, may),
        },
        scope: scopes.reduce(Scope::and).unwrap_or(Scope::All),
    }))
}

#[cfg(test)]
mod tests;

//! What can have only one value in one cluster, so that inputs of several are told apart.

use super::facts::Fact;
use super::layouts::Role;
use crate::evidence::{Object, Provenance};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::masks;

/// Each such thing that a fact shows, with its value. `role` is that of the fact's file.
pub fn of<'a>(fact: &'a Fact, role: &Role) -> Vec<(String, &'a str)> {
    let of_bootstrap_render =
        matches!(role, Role::Objects { provenance, .. } if *provenance == Provenance::Written);
    let mut all = match fact {
        Fact::Object(object) => [name(object), revision(object)]
            .into_iter()
            .flatten()
            .collect(),
        // A config that lies elsewhere may be one that `restore` wrote.
        Fact::Config(config) if of_bootstrap_render => {
            let what = format!("bootstrap render of the {} pool", config.pool());
            vec![(what, config.name.as_str())]
        }
        _ => Vec::new(),
    };
    all.retain(|(_, value)| {
        !value.is_empty() && !masks::has_foreign_mask(value) && !masks::has_marker(value)
    });
    all
}

fn name(object: &Object) -> Option<(String, &str)> {
    let (what, path) = match object.kind {
        Kind::INFRASTRUCTURE => ("infrastructure name", "status.infrastructureName"),
        Kind::CONTROLLER_CONFIG => (
            "infrastructure name",
            "spec.infra.status.infrastructureName",
        ),
        Kind::CLUSTER_VERSION => ("cluster ID", "spec.clusterID"),
        Kind::POOL if object.name() == "master" => ("UID of the master pool", "metadata.uid"),
        _ => return None,
    };
    Some((what.to_owned(), object.value.text(path)))
}

/// An API server gives out one pool for one revision. Copies that differ cannot be put in order.
fn revision(object: &Object) -> Option<(String, &str)> {
    let revision = object.revision().filter(|_| object.kind == Kind::POOL)?;
    let target = match object.value.text("spec.configuration.name") {
        "" => "no rendered config",
        name => name,
    };
    Some((
        format!("pool {} at revision {revision}", object.name()),
        target,
    ))
}

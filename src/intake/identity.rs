//! Values that are unique to one cluster. They show when inputs come from several clusters.

use super::facts::FileFact;
use super::layouts::Role;
use crate::evidence::{Object, Provenance};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::masks;

/// The name and value of each such identity in a fact. `role` is the role of the fact's file.
pub fn of<'a>(fact: &'a FileFact, role: &Role) -> Vec<(String, &'a str)> {
    let of_bootstrap_render =
        matches!(role, Role::Objects { provenance, .. } if *provenance == Provenance::Written);
    let mut all = match fact {
        FileFact::Object(object) => Vec::from_iter(name(object)),
        // A config in any other folder may be one that `restore` wrote.
        FileFact::Config(config) if of_bootstrap_render => {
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

//! The releases that a cluster has run.

use serde_json::Value;

use crate::evidence::{Config, Evidence};
use common::json::Json;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;

/// The release that rendered a config: from its annotation, or else the last release that the cluster had started to install.
pub fn version_of<'a>(evidence: &'a Evidence, config: &'a Config) -> Option<&'a str> {
    let stated = config.object.annotation(Annotation::ReleaseVersion);
    if !stated.is_empty() {
        return Some(stated);
    }
    let begun = |update: &&Value| update.text("startedTime") <= config.created();
    let update = updates(evidence).iter().find(begun)?;
    update["version"].as_str()
}

/// The cluster's install and upgrades, newest first.
pub fn updates(evidence: &Evidence) -> &[Value] {
    let version = evidence.either(Kind::CLUSTER_VERSION);
    version.map_or(&[], |it| it.value.list("status.history"))
}

//! One side of a comparison: a rendered spec, and what is at hand of the objects behind it.

use std::collections::HashSet;

use serde_json::Value;

use super::evidenced::without_uid;
use crate::diagnose::drift;
use crate::diff::Trust;
use crate::evidence::{Config, Evidence, Side};
use common::json::Json;
use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::Objects;

pub struct Half<'a> {
    pub spec: &'a Value,
    pub trust: Trust,
    /// Which program rendered it.
    pub side: Side,
    pub objects: Objects,
    /// The objects are at hand as a set, so what is not among them was not there.
    pub complete: bool,
    /// The sources that its pool says were merged. Bootstrap lists those of all pools.
    pub merged: Vec<String>,
    /// The same, to look names up in.
    pub merged_without_uids: HashSet<String>,
    /// When it was rendered, in RFC 3339, which sorts as text; or "".
    pub created: &'a str,
    pub release: Option<Release>,
    /// The release and the controller's build that rendered it, as far as it says.
    pub version: &'a str,
    pub build: &'a str,
}

impl<'a> Half<'a> {
    /// A spec of which nothing else is known.
    pub fn bare(spec: &'a Value, trust: Trust) -> Self {
        Self {
            spec,
            trust,
            side: Side::Cluster,
            objects: Objects::default(),
            complete: false,
            merged: Vec::new(),
            merged_without_uids: HashSet::new(),
            created: "",
            release: None,
            version: "",
            build: "",
        }
    }

    /// A rendered config, without the objects behind it.
    pub fn alone(evidence: &Evidence, config: &'a Config) -> Self {
        let annotation = |key| config.object.annotation(key);
        let version = annotation(Annotation::ReleaseVersion);
        Self {
            created: config.created(),
            release: Release::parse(version).or(evidence.release()),
            version,
            build: annotation(Annotation::ControllerVersion),
            ..Self::bare(config.spec(), drift::trust(config))
        }
    }

    /// Adds what `side` has of the objects behind `pool`.
    pub fn with_objects(self, evidence: &Evidence, side: Side, pool: &str) -> Self {
        let definition = evidence
            .named(side, Kind::POOL, pool)
            .filter(|_| side == Side::Bootstrap);
        let merged =
            definition.map_or(&[][..], |pool| pool.value.list("spec.configuration.source"));
        let names = merged.iter().map(|source| source.text("name"));
        Self {
            side,
            objects: evidence.render_objects(side),
            complete: evidence.is_whole(side, Kind::MACHINE_CONFIG),
            merged_without_uids: names.clone().map(|name| without_uid(name).into()).collect(),
            merged: names.map(str::to_owned).collect(),
            ..self
        }
    }
}

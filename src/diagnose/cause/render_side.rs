//! One side of a comparison: a rendered spec, and the objects behind it that the input includes.

use std::borrow::Cow;
use std::collections::HashSet;

use regex::regex;
use serde_json::Value;

use crate::diagnose::cluster;
use crate::diff::Trust;
use crate::evidence::{Config, Evidence, Side};
use common::json::Json;
use mco::api::{Annotation, Pool, Resource};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::Objects;
use mco::template::Payload;

pub struct RenderSide<'a> {
    pub spec: &'a Value,
    pub trust: Trust,
    pub rendered_by: Side,
    pub objects: Objects,
    /// The input has all its objects, so one that is not among them did not exist.
    pub complete: bool,
    /// The sources that were merged, according to its pool. Bootstrap lists the sources of all pools.
    pub merged: Vec<String>,
    pub merged_without_uids: HashSet<String>,
    /// When it was rendered, in RFC 3339, which sorts as text; or "".
    pub created: &'a str,
    pub release: Option<Release>,
    /// The OpenShift version that rendered it, or "".
    pub version: &'a str,
    /// The commit of the controller that rendered it, or "".
    pub build: &'a str,
    /// The release that may have rendered it.
    pub payload: Option<&'a Payload>,
}

impl<'a> RenderSide<'a> {
    /// A spec about which nothing else is known.
    pub fn bare(spec: &'a Value, trust: Trust) -> Self {
        Self {
            spec,
            trust,
            rendered_by: Side::Cluster,
            objects: Objects::default(),
            complete: false,
            merged: Vec::new(),
            merged_without_uids: HashSet::new(),
            created: "",
            release: None,
            version: "",
            build: "",
            payload: None,
        }
    }

    /// A rendered config, without the objects behind it.
    pub fn of_config(evidence: &Evidence, config: &'a Config) -> Self {
        let version = config.object.annotation(Annotation::ReleaseVersion);
        Self {
            created: config.created(),
            release: Release::parse(version).or(evidence.release()),
            version,
            build: config.object.annotation(Annotation::ControllerVersion),
            ..Self::bare(config.spec(), cluster::trust(config))
        }
    }

    /// Adds the objects that `side` renders `pool` from.
    pub fn with_objects(self, evidence: &Evidence, side: Side, pool: &str) -> Self {
        let merged = match evidence.named(side, Kind::POOL, pool) {
            Some(pool) if side == Side::Bootstrap => Pool(&pool.value).target_sources(),
            _ => &[],
        };
        let names = merged.iter().map(|source| source.text("name"));
        Self {
            rendered_by: side,
            objects: evidence.render_objects(side),
            complete: evidence.has_complete_list(side, Kind::MACHINE_CONFIG),
            merged_without_uids: names.clone().map(|name| without_uid(name).into()).collect(),
            merged: names.map(str::to_owned).collect(),
            ..self
        }
    }

    pub fn is_bootstrap(&self) -> bool {
        self.rendered_by == Side::Bootstrap
    }

    /// Whether its pool lists this source. None if the pool lists no sources.
    pub fn was_merged(&self, source: &str) -> Option<bool> {
        (!self.merged.is_empty()).then(|| self.merged_without_uids.contains(&*without_uid(source)))
    }
}

/// Before 4.6, the name of a generated source holds its pool's UID, which is empty at bootstrap.
pub fn without_uid(name: &str) -> Cow<'_, str> {
    regex!("(?-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").replace(name, "")
}

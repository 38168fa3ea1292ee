//! What a pool would render, and what its nodes would go through, if the cluster's objects were changed.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::Itertools;
use serde_json::Value;

use crate::diagnose::cluster::daemon_of;
use crate::diagnose::pools::PoolFacts;
use crate::evidence::{Config, Evidence, Side};
use mco::effect::{Effect, Impact};
use mco::render::{Model, Objects, Rendering};

pub struct Cluster<'a> {
    pub evidence: &'a Evidence,
    pub pools: &'a [PoolFacts<'a>],
    pub objects: Objects,
    /// By pool, made on first use.
    models: BTreeMap<&'a str, OnceLock<Option<Model>>>,
}

pub struct Outlook<'a> {
    pub pool: &'a PoolFacts<'a>,
    /// The pool's target today.
    pub target: &'a Config,
    pub spec: Value,
    /// The real controller would render the same bytes.
    pub is_exact: bool,
    /// The most that the pool's nodes go through on their way to `spec`.
    pub impact: Impact,
}

impl<'a> Cluster<'a> {
    pub fn of(evidence: &'a Evidence, pools: &'a [PoolFacts<'a>]) -> Self {
        Self {
            evidence,
            pools,
            objects: evidence.render_objects(Side::Cluster),
            models: pools
                .iter()
                .map(|it| (it.name.as_str(), OnceLock::new()))
                .collect(),
        }
    }

    pub fn target_of(&self, pool: &PoolFacts) -> Option<&'a Config> {
        self.evidence.config(pool.target()?)
    }

    /// None if the input does not include the pool and its target.
    fn model(&self, pool: &PoolFacts) -> Option<&Model> {
        let fit = || {
            let (target, definition) = (self.target_of(pool)?.spec(), &pool.object?.value);
            let release = self.evidence.release();
            Some(Model::fit_to_listed(
                &self.objects,
                &pool.name,
                target,
                definition,
                release,
            ))
        };
        self.models
            .get(pool.name.as_str())?
            .get_or_init(fit)
            .as_ref()
    }

    pub fn render(&self, pool: &PoolFacts, objects: &Objects) -> Option<Rendering> {
        self.model(pool)?.render(objects, Side::Cluster).ok()
    }

    pub fn outlook(&self, pool: &'a PoolFacts<'a>, objects: &Objects) -> Option<Outlook<'a>> {
        let Rendering { spec, doubts, .. } = self.render(pool, objects)?;
        let is_known = pool.rendered.iter().any(|config| *config.spec() == spec);
        let has_all_sources = self.model(pool)?.is_exact() || is_known;
        let running = pool.nodes.iter().filter_map(|node| node.current());
        let running = running.chain(pool.completed().filter(|_| pool.nodes.is_empty()));
        let impacts = running
            .unique()
            .map(|name| step(self.evidence, name, &spec));
        let no_nodes = || Impact::without_entries(Effect::None, "the pool has no nodes");
        Some(Outlook {
            pool,
            target: self.target_of(pool)?,
            is_exact: has_all_sources && doubts.is_empty(),
            impact: impacts.max_by_key(|it| it.effect).unwrap_or_else(no_nodes),
            spec,
        })
    }
}

impl Outlook<'_> {
    /// The name of `spec`, if the cluster has rendered it before.
    pub fn known_name(&self) -> Option<&str> {
        let same = self
            .pool
            .rendered
            .iter()
            .rfind(|it| *it.spec() == self.spec);
        same.filter(|_| self.is_exact)
            .map(|config| config.name.as_str())
    }
}

/// The update of a node from the config of this name.
pub fn step(evidence: &Evidence, from: &str, to: &Value) -> Impact {
    match evidence.config(from) {
        Some(from) => daemon_of(evidence).assess(from.spec(), to),
        None => Impact::unknown(),
    }
}

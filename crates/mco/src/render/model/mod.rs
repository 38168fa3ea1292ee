//! A model of how one cluster renders one pool. It can render other inputs.

mod fill;
mod refill;
mod regenerate;
mod sources;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::generator::{Context, Fit, Generator};
use super::{Objects, Refusal, Rendering, Side, fit_merge, os_streams, pools, read_by, templates};
use crate::api::{Pool, Resource};
use crate::kind::Kind;
use crate::merge::{self, Era, Renderer, Source};
use crate::release::Release;
use common::json::Json;

pub struct Model {
    pool: String,
    pub release: Release,
    pub renderer: Renderer,
    /// The objects that the cluster's controllers read.
    cluster: Objects,
    /// The sources that those controllers made, for this pool and for the roles that it inherits.
    made: Vec<Value>,
    /// The cluster's sources by name, parsed for that era. Most changes affect only a few of them.
    parsed: OnceLock<(Era, HashMap<String, Arc<Source>>)>,
    exact: bool,
    /// Whether the templates that came with the objects reproduce the cluster's sources, computed on first use.
    has_own_templates: OnceLock<bool>,
    /// Each generator's self-check by its name and role, computed on first use.
    fits: Mutex<BTreeMap<(&'static str, String), Fit>>,
}

impl Model {
    /// Learns from a cluster's objects, and from a spec that it rendered for `pool`, or one of that shape.
    pub fn fit(objects: &Objects, pool: &str, rendered: &Value, release: Option<Release>) -> Self {
        let definition = pools::definition(objects, pool);
        let selected = pools::sources(objects.all(Kind::MACHINE_CONFIG), &definition);
        let controller = objects.only(Kind::CONTROLLER_CONFIG);
        let (renderer, exact) = fit_merge(&selected, controller, rendered, release);
        let release = release.unwrap_or_else(|| merge::likely_release(rendered));
        let is_inherited = |config: &&Value| {
            pools::role(config) == pools::template_role(pool) || pools::selects(&definition, config)
        };
        let made = objects
            .all(Kind::MACHINE_CONFIG)
            .filter(|config| pools::is_generated(config));
        Self {
            pool: pool.to_owned(),
            release,
            renderer,
            cluster: read_for(pool, objects, Side::Cluster, release),
            made: made.filter(is_inherited).cloned().collect(),
            parsed: OnceLock::new(),
            exact,
            has_own_templates: OnceLock::new(),
            fits: Mutex::default(),
        }
    }

    /// Like `fit`, for a pool that may not have rendered every source yet, or refuses to. Its `definition` lists the
    /// sources that it did render.
    pub fn fit_to_listed(
        objects: &Objects,
        pool: &str,
        rendered: &Value,
        definition: &Value,
        release: Option<Release>,
    ) -> Self {
        let model = Self::fit(objects, pool, rendered, release);
        let listed = Pool(definition).target_sources();
        if model.exact || listed.is_empty() {
            return model;
        }
        let mut rendered_from = objects.clone();
        rendered_from.retain(|reference, object| {
            reference.kind != Kind::MACHINE_CONFIG
                || pools::is_generated(object)
                || listed.iter().any(|source| source["name"] == reference.name)
        });
        Some(Self::fit(&rendered_from, pool, rendered, release))
            .filter(Self::is_exact)
            .unwrap_or(model)
    }

    /// Whether the cluster's sources merge into the spec that the model was fitted to.
    pub fn is_exact(&self) -> bool {
        self.exact
    }

    pub fn render(&self, objects: &Objects, side: Side) -> Result<Rendering, Refusal> {
        let rendering = self.sources(objects, side)?.merge();
        let stream = os_streams::of_pool(objects, &self.pool, self.release).unwrap_or_default();
        match stream.and_then(|stream| stream.refusal(&self.pool, &rendering.spec)) {
            Some(refusal) => Err(refusal),
            None => Ok(rendering),
        }
    }

    fn source(&self, config: &Value) -> Arc<Source> {
        let era = self.renderer.era;
        let parse = |config: &Value| Arc::new(Source::new(config, era));
        let own = |name: &str| self.cluster.named(Kind::MACHINE_CONFIG, name);
        let (parsed_for, parsed) = self.parsed.get_or_init(|| {
            let definition = pools::definition(&self.cluster, &self.pool);
            let selected = pools::sources(self.cluster.all(Kind::MACHINE_CONFIG), &definition);
            let names = selected.iter().map(|config| config.name());
            let parsed = names.filter_map(|name| Some((name.to_owned(), parse(own(name)?))));
            (era, parsed.collect())
        });
        let name = config.name();
        match parsed.get(name).zip(own(name)) {
            Some((source, own))
                if *parsed_for == era && (std::ptr::eq(own, config) || own == config) =>
            {
                source.clone()
            }
            _ => parse(config),
        }
    }

    /// Whether a generator reproduces the cluster's own sources for the pool named `role`.
    pub fn fit_of(&self, generator: &'static Generator, role: &str) -> Fit {
        let mut fits = self.fits.lock().unwrap_or_else(PoisonError::into_inner);
        let check = || {
            let context = Context {
                objects: &self.cluster,
                pool: &pools::definition(&self.cluster, role),
                base: &templates::of_pool(&self.made, role),
                observed: &generated_for(&self.made, role),
                release: self.release,
                rules: self.release,
                side: Side::Cluster,
            };
            generator.fit(&context, |a, b| {
                self.merged_alone(a) == self.merged_alone(b)
            })
        };
        fits.entry((generator.name, role.to_owned()))
            .or_insert_with(check)
            .clone()
    }

    fn merged_alone(&self, config: &Value) -> Value {
        self.renderer
            .render(&[&Source::new(config, self.renderer.era)])
    }
}

/// What a side reads for one pool. A MachineOSConfig is for only the pool that it names.
fn read_for(pool: &str, objects: &Objects, side: Side, release: Release) -> Objects {
    let mut read = read_by(objects, side, release);
    read.retain(|id, object| {
        id.kind != Kind::MACHINE_OS_CONFIG
            || ["", pool].contains(&object.text("spec.machineConfigPool.name"))
    });
    read
}

/// What the generators made for a pool.
fn generated_for(made: &[Value], pool: &str) -> Vec<Value> {
    let is_the_pools = |config: &&Value| !pools::is_template(config) && pools::role(config) == pool;
    made.iter().filter(is_the_pools).cloned().collect()
}

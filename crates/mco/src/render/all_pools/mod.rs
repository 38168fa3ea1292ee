//! A complete render of every pool, as in an install.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::generate::{generate, generators, mark_generated};
use super::generator::{Context, Failure, Generated, Generator};
use super::{Doubt, INPUTS, Objects, Refusal, Rendering, Side, Sources};
use super::{fixed, os_streams, pools, read_by, templates};
use crate::api::{ConfigSpec, Resource};
use crate::kind::Kind;
use crate::merge::Renderer;
use crate::name;
use crate::release::{Release, fact};

pub struct RenderedPools {
    /// By name. If two pools have the same name, the later one is served.
    pub pools: BTreeMap<String, Rendering>,
    /// The sources that the operator makes: from templates, from no input, and from inputs.
    pub generated: Vec<Value>,
    /// The inputs that a generator refuses. That generator's sources are then missing from the result.
    pub refusals: Vec<Refusal>,
    /// The kinds whose effect is missing from the result, each with the reason.
    pub unknown: BTreeMap<Kind, String>,
    /// The objects that this side reads.
    pub objects: Objects,
    pub side: Side,
    pub release: Release,
}

/// Renders every pool among `objects`.
///
/// `templates` are the `00-*` and `01-*` sources of all roles, already filled with the values of `objects`. The OS
/// images come from the ControllerConfig.
pub fn render_pools(
    objects: &Objects,
    templates: &[Value],
    side: Side,
    release: Release,
) -> RenderedPools {
    let objects = read_by(objects, side, release);
    let renderer = Renderer::of(release, objects.only(Kind::CONTROLLER_CONFIG));
    let as_source = |template: &Value| template_source(template.clone(), &renderer, release);
    let mut rendered = RenderedPools {
        pools: BTreeMap::new(),
        generated: templates.iter().map(as_source).collect(),
        refusals: Vec::new(),
        unknown: unmodelled(&objects),
        objects: objects.clone(),
        side,
        release,
    };
    rendered.generate(&objects);

    let users = objects.all(Kind::MACHINE_CONFIG);
    let configs = pools::all_sources(users, &rendered.generated, side).collect_vec();
    for pool in objects.all(Kind::POOL) {
        let mut renderer = renderer.clone();
        if let Ok(Some(stream)) = os_streams::of_pool(&objects, pool.name(), release) {
            stream.put_into(&mut renderer);
        }
        let sources = Sources::select(configs.iter().copied(), pool, renderer);
        rendered.pools.insert(pool.name().into(), sources.merge());
    }
    rendered
}

/// A filled template, with what the template controller adds to it.
pub(super) fn template_source(mut config: Value, renderer: &Renderer, release: Release) -> Value {
    mark_generated(&mut config);
    let image = ConfigSpec(&renderer.blank).os_image();
    if !image.is_empty() && !release.has(fact::OS_IMAGES_ONLY_FROM_USERS) {
        common::json::set(&mut config, &["spec", "osImageURL"], Some(image.into()));
    }
    config
}

fn unmodelled(objects: &Objects) -> BTreeMap<Kind, String> {
    INPUTS
        .iter()
        .filter(|input| objects.only(input.kind).is_some())
        .filter_map(|input| Some((input.kind, Doubt::of_unmodelled(input)?.reason)))
        .collect()
}

impl RenderedPools {
    /// The name of a pool's rendered config. It is the real one only if the template sources were.
    pub fn name(&self, pool: &str) -> Option<String> {
        let folding = name::usual_folding(self.release);
        let hash = name::hash(&self.pools.get(pool)?.spec, folding);
        Some(format!("rendered-{pool}-{hash}"))
    }

    fn generate(&mut self, objects: &Objects) {
        let bases = objects
            .all(Kind::POOL)
            .map(|pool| (pool, templates::of_pool(&self.generated, pool.name())))
            .collect_vec();
        let contexts = bases.iter().map(|(pool, base)| Context {
            objects,
            pool,
            base,
            observed: &[],
            release: self.release,
            rules: self.release,
            side: self.side,
        });
        let contexts = contexts.collect_vec();

        // In a cluster, the operator creates a fixed source only if no config has its name.
        let is_created = |config: &Value| {
            self.side == Side::Bootstrap
                || objects.named(Kind::MACHINE_CONFIG, config.name()).is_none()
        };
        let fixed = contexts.iter().flat_map(fixed::sources);
        self.generated.extend(fixed.filter(is_created));

        let mut owned_names = BTreeSet::new();
        for (generator, context) in generators().cartesian_product(&contexts) {
            for Generated { config, owner } in self.run(generator, context) {
                if let Some(object) = owner.filter(|owner| pools::OWNERS.contains(&owner.kind))
                    && !owned_names.insert(config.name().to_owned())
                {
                    let reason = "it selects a pool that is defined twice, and bootstrap takes one such config for each pool".into();
                    self.refusals.push(Refusal { object, reason });
                }
                self.generated.push(config);
            }
        }
    }

    fn run(&mut self, generator: &Generator, context: &Context) -> Vec<Generated> {
        match generate(generator, context) {
            Ok(sources) => return sources,
            Err(Failure::Refused(object, reason)) => self.refusals.push(Refusal { object, reason }),
            Err(Failure::Unknown(reason)) => {
                for input in INPUTS.iter().filter(|input| input.is_read_by(generator)) {
                    self.unknown.insert(input.kind, reason.clone());
                }
            }
        }
        Vec::new()
    }
}

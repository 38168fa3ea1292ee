//! What makes the bootstrap render fail. If one pool fails, all fail.

use serde_json::Value;

use crate::api::{Annotation, Resource};
use crate::kind::Kind;
use crate::release::{Release, fact};
use crate::render::generators::gates;
use crate::render::{Objects, Refusal, RenderedPools, pools};
use crate::validate::{self, Problem};
use common::json::{Json, is_blank};

/// A fault that shows in one object, before anything is rendered.
pub enum ObjectFault {
    InvalidSelector(Problem),
    InvalidSource(Problem),
    /// A MachineConfig says that another build of the operator generated it.
    FromAnotherBuild,
    /// The node settings set nothing that the release applies.
    NoNodeSetting,
}

/// A fault that shows only in the render.
pub enum RenderFault {
    /// A generator refuses an input.
    Input(Refusal),
    /// This pool selects no MachineConfig.
    EmptyPool(String),
    /// Each source is valid, but their merge is not.
    Merge { pool: String, problem: Problem },
}

/// `object` is one of `objects`, which are those that bootstrap reads.
pub fn of_object(
    kind: Kind,
    object: &Value,
    objects: &Objects,
    release: Release,
) -> Vec<ObjectFault> {
    let selector = |field| {
        let problems = validate::selector(object, field).into_iter();
        problems.map(ObjectFault::InvalidSelector).collect()
    };
    match kind {
        Kind::MACHINE_CONFIG => of_source(object, objects, release),
        Kind::POOL => selector("spec.machineConfigSelector"),
        Kind::NODE_CONFIG
            if objects.named(kind, "cluster") == Some(object)
                && has_no_node_setting(object, objects, release) =>
        {
            vec![ObjectFault::NoNodeSetting]
        }
        _ if pools::OWNERS.contains(&kind) && release.has(fact::BOOTSTRAP_READS_POOL_SETTINGS) => {
            selector("spec.machineConfigPoolSelector")
        }
        _ => Vec::new(),
    }
}

/// The real render stops at its first fault, so this gives one.
pub fn of_render(rendered: &RenderedPools) -> Option<RenderFault> {
    if let Some(refusal) = rendered.refusals.first() {
        return Some(RenderFault::Input(refusal.clone()));
    }
    if let Some((pool, _)) = rendered.pools.iter().find(|(_, it)| it.sources.is_empty()) {
        return Some(RenderFault::EmptyPool(pool.clone()));
    }
    rendered.pools.iter().find_map(|(pool, rendering)| {
        let problem = validate::kernel_conflict(&rendering.spec)?;
        let pool = pool.clone();
        Some(RenderFault::Merge { pool, problem })
    })
}

/// A MachineConfig is validated only if a pool selects it.
fn of_source(config: &Value, objects: &Objects, release: Release) -> Vec<ObjectFault> {
    let mut all_pools = objects.all(Kind::POOL);
    if !all_pools.any(|pool| pools::selects(pool, config)) {
        return Vec::new();
    }
    let is_from_another_build = release.has(fact::BOOTSTRAP_CHECKS_CONTROLLER_VERSION)
        && !config.annotation(Annotation::ControllerVersion).is_empty();
    validate::source(config, release)
        .into_iter()
        .map(ObjectFault::InvalidSource)
        .chain(is_from_another_build.then_some(ObjectFault::FromAnotherBuild))
        .collect()
}

/// The first two releases that read the node settings at bootstrap can fail if there are none.
fn has_no_node_setting(node_config: &Value, objects: &Objects, release: Release) -> bool {
    if release.has(fact::BOOTSTRAP_NEEDS_LATENCY_PROFILE) {
        return node_config.text("spec.workerLatencyProfile").is_empty();
    }
    // Otherwise the render stops reading them at the first pool, unless that is the worker pool.
    let first_pool = objects.all(Kind::POOL).next();
    let is_read = gates::feature_set(objects) == gates::TECH_PREVIEW
        || first_pool.is_some_and(|pool| pool.name() == "worker");
    release.has(fact::BOOTSTRAP_NEEDS_NODE_SETTINGS) && is_read && is_blank(&node_config["spec"])
}

//! Checks a complete render as the render controller does, and names its configs.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::api::{Annotation, Resource};
use crate::kind::{Kind, ObjectRef};
use crate::release::{Release, fact};
use crate::render::generators::gates;
use crate::render::{Objects, Refusal, RenderedPools, Side, pools};
use crate::{name, validate};
use common::json::{Json, is_blank};

#[derive(Clone, Debug, PartialEq)]
pub enum NoName {
    /// The real render fails too.
    Refused(Refusal),
    /// The result may differ from the real one, for this reason.
    Unknown(String),
}

/// The name of each pool's rendered config.
#[allow(clippy::result_large_err, reason = "it is called once for a render")]
pub fn names(rendered: &RenderedPools) -> Result<BTreeMap<String, String>, NoName> {
    if let Some(refusal) = first_refusal(rendered) {
        return Err(NoName::Refused(refusal));
    }
    if let Some(reason) = first_unknown(rendered) {
        return Err(NoName::Unknown(reason.into()));
    }
    let names = rendered.pools.iter().map(|(pool, rendering)| {
        let hash = name::hash(&rendering.spec, name::usual_folding(rendered.release));
        (pool.clone(), format!("rendered-{pool}-{hash}"))
    });
    Ok(names.collect())
}

fn first_refusal(rendered: &RenderedPools) -> Option<Refusal> {
    let of_object = |(object, value): (&ObjectRef, &Value)| {
        let reason = problem(rendered, object.kind, value)?;
        let object = object.clone();
        Some(Refusal { object, reason })
    };
    let of_generator = rendered.refusals.first().cloned();
    of_generator.or_else(|| rendered.objects.iter().find_map(of_object))
}

/// Why the render controller refuses an object.
fn problem(rendered: &RenderedPools, kind: Kind, object: &Value) -> Option<String> {
    let selector = |field| Some(validate::selector(object, field).first()?.to_string());
    match kind {
        Kind::MACHINE_CONFIG => problem_of_source(rendered, object),
        Kind::POOL => selector("spec.machineConfigSelector")
            .or_else(|| problem_of_merge(rendered, object.name())),
        Kind::NODE_CONFIG
            if rendered.side == Side::Bootstrap
                && is_too_empty(&rendered.objects, rendered.release) =>
        {
            Some("it has no setting that the release applies".into())
        }
        _ if pools::OWNERS.contains(&kind) => selector("spec.machineConfigPoolSelector"),
        _ => None,
    }
}

/// Whether the bootstrap render refuses the node settings because they set nothing.
pub fn is_too_empty(objects: &Objects, release: Release) -> bool {
    let Some(node_config) = objects.named(Kind::NODE_CONFIG, "cluster") else {
        return false;
    };
    if release.has(fact::BOOTSTRAP_NEEDS_LATENCY_PROFILE) {
        node_config.text("spec.workerLatencyProfile").is_empty()
    } else {
        // Otherwise the render stops reading them at the first pool, unless that is the worker pool.
        let is_read = gates::feature_set(objects) == gates::TECH_PREVIEW
            || objects
                .all(Kind::POOL)
                .next()
                .is_some_and(|pool| pool.name() == "worker");
        release.has(fact::BOOTSTRAP_NEEDS_NODE_SETTINGS)
            && is_read
            && is_blank(&node_config["spec"])
    }
}

/// A MachineConfig is validated only if a pool selects it.
fn problem_of_source(rendered: &RenderedPools, config: &Value) -> Option<String> {
    let mut all_pools = rendered.objects.all(Kind::POOL);
    all_pools.find(|pool| pools::selects(pool, config))?;
    if rendered.side == Side::Bootstrap
        && rendered
            .release
            .has(fact::BOOTSTRAP_CHECKS_CONTROLLER_VERSION)
        && !config.annotation(Annotation::ControllerVersion).is_empty()
    {
        return Some("another build of the operator generated it".into());
    }
    Some(
        validate::source(config, rendered.release)
            .first()?
            .to_string(),
    )
}

fn problem_of_merge(rendered: &RenderedPools, pool: &str) -> Option<String> {
    let rendering = &rendered.pools[pool];
    if rendering.sources.is_empty() {
        return Some("it selects no MachineConfig".into());
    }
    // A problem of the whole spec is its size, and only a cluster limits that.
    let problem = validate::merged(&rendering.spec)?;
    (rendered.side == Side::Cluster || problem.field != "spec").then(|| problem.to_string())
}

fn first_unknown(rendered: &RenderedPools) -> Option<&str> {
    let gates = gates::listed(&rendered.objects, rendered.release).unwrap_or_default();
    let uses_streams = rendered.release.has(fact::OS_STREAMS_BY_DEFAULT)
        || (rendered.release.has(fact::OS_IMAGE_STREAM) && gates.get("OSStreams") == Some(&true));
    if uses_streams {
        Some("the OS images come from an OS stream, which only the release image describes")
    } else if rendered.objects.only(Kind::CONTROLLER_CONFIG).is_none() {
        Some("the input does not include the ControllerConfig, which names the OS images")
    } else {
        rendered.unknown.values().next().map(String::as_str)
    }
}

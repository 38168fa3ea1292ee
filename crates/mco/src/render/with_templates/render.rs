//! Fills the templates, and renders every pool.

use crate::api::Resource;
use crate::kind::Kind;
use crate::release::{Release, fact};
use crate::render::generators::gates;
use crate::render::{Objects, RenderedPools, Side, os_streams, render_pools};
use crate::template::{Failure, Templates};

/// `objects` must include the ControllerConfig.
pub fn render_with(
    objects: &Objects,
    templates: &Templates,
    side: Side,
    release: Release,
) -> Result<RenderedPools, Failure> {
    let sources = templates.fill(objects, side, release)?;
    if release.has(fact::GATES_IN_STATUS) && gates::listed(objects, release).is_err() {
        return Err(Failure::Unknown(format!(
            "the kubelet's config lists the feature gates of {release}, and neither FeatureGate's status nor the payload has them"
        )));
    }
    let mut rendered = render_pools(objects, &sources, side, release);
    rendered.unknown.remove(&Kind::OS_IMAGE_STREAM);
    for pool in objects.all(Kind::POOL) {
        let stream = os_streams::of_pool(&rendered.objects, pool.name(), release);
        let refusal =
            stream.map(|stream| stream?.refusal(pool.name(), &rendered.pools[pool.name()].spec));
        match refusal {
            Ok(refusal) => rendered.refusals.extend(refusal),
            Err(reason) => drop(rendered.unknown.insert(Kind::OS_IMAGE_STREAM, reason)),
        }
    }
    Ok(rendered)
}

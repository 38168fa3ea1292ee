//! Fills the templates, and renders every pool.

use crate::release::{Release, fact};
use crate::render::generators::gates;
use crate::render::{Objects, RenderedPools, Side, render_pools};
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
    Ok(render_pools(objects, &sources, side, release))
}

//! Finds the merge rules that a cluster follows.

use itertools::Itertools;
use serde_json::Value;

use crate::merge::{Era, Renderer, Source};
use crate::release::Release;
use common::json::Json;

/// The renderer that merges `configs` into `rendered`, and true. If there is none, the likeliest one, and false.
pub fn fit_merge(
    configs: &[&Value],
    controller: Option<&Value>,
    rendered: &Value,
    release: Option<Release>,
) -> (Renderer, bool) {
    let eras = Era::candidates(rendered, release);
    let sources: Vec<_> = configs
        .iter()
        .map(|config| Source::new(config, eras[0]))
        .collect();
    let renderer = |era: &Era| with_os_images(Renderer::like(rendered, *era), controller, &sources);
    let sources = sources.iter().collect_vec();
    match eras
        .iter()
        .map(renderer)
        .find(|renderer| renderer.render(&sources) == *rendered)
    {
        Some(exact) => (exact, true),
        None => (renderer(&eras[0]), false),
    }
}

/// Where a user's source sets an OS image, the rendered config does not show the default. ControllerConfig does.
fn with_os_images(
    mut renderer: Renderer,
    controller: Option<&Value>,
    sources: &[Source],
) -> Renderer {
    let Some(controller) = controller else {
        return renderer;
    };
    for (field, default) in [
        ("osImageURL", "baseOSContainerImage"),
        (
            "baseOSExtensionsContainerImage",
            "baseOSExtensionsContainerImage",
        ),
    ] {
        let (image, default) = (renderer.blank.text(field), controller["spec"].text(default));
        let overridden = sources
            .iter()
            .any(|source| !source.generated && source.spec[field] == image);
        if overridden && !image.is_empty() && !default.is_empty() {
            renderer.blank[field] = default.into();
        }
    }
    renderer
}

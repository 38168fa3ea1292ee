//! Which sources, merged by which release's rules, made a rendered config.

use serde_json::Value;

use super::inputs::Inputs;
use crate::evidence::{Config, Evidence, Origin, Side};
use crate::json::{Json, is_blank};
use crate::mco::entries::{Entries, Id};
use crate::mco::kind::Kind;
use crate::mco::merge::{Era, Renderer, Source};

pub struct Render {
    pub renderer: Renderer,
    /// In the order of merging.
    pub sources: Vec<Source>,
    /// Sources that the pool selects but that had no part in this render.
    pub left_out: Vec<Source>,
    /// Merging `sources` gives the rendered spec, byte for byte.
    pub exact: bool,
}

impl Render {
    /// The closest that the side's sources come to `spec`, which was rendered at the time `created`.
    pub fn reconstruct(
        inputs: &Inputs,
        spec: &Value,
        created: &str,
        minor: Option<crate::mco::release::Release>,
    ) -> Self {
        let eras = Era::candidates(spec, minor);
        let objects: Vec<_> = inputs.sources().collect();
        let all: Vec<_> = objects
            .iter()
            .map(|object| Source::new(&object.value, eras[0]))
            .collect();
        let everything: Vec<usize> = (0..all.len()).collect();
        let older = |at: &usize| {
            created.is_empty() || objects[*at].value.text("metadata.creationTimestamp") <= created
        };
        let at_the_time: Vec<usize> = everything.iter().copied().filter(older).collect();
        let renderer = |era| with_os_images(Renderer::like(spec, era), inputs, &all);
        let merged = |era, chosen: &[usize]| {
            renderer(era).render(&chosen.iter().map(|at| &all[*at]).collect::<Vec<_>>())
        };

        let guesses = || {
            eras.iter()
                .flat_map(|era| [(*era, everything.clone()), (*era, at_the_time.clone())])
        };
        let exact = |(era, chosen): &(Era, Vec<usize>)| merged(*era, chosen) == *spec;
        let found = guesses().find(exact).unwrap_or_else(|| {
            let entries = Entries::of(spec);
            let distance = |(era, chosen): &(Era, Vec<usize>)| {
                entries.differing(&Entries::of(&merged(*era, chosen))).len()
            };
            let mut best = guesses()
                .min_by_key(distance)
                .unwrap_or((eras[0], Vec::new()));
            // Creation times are coarse, and a first render may be partial: leave out whatever brings the result closer.
            for at in everything.iter().rev() {
                let without = (
                    best.0,
                    best.1.iter().copied().filter(|other| other != at).collect(),
                );
                if distance(&without) < distance(&best) {
                    best = without;
                }
            }
            best
        });
        let (renderer, exact) = (renderer(found.0), exact(&found));
        let (used, left_out): (Vec<_>, Vec<_>) = all
            .iter()
            .enumerate()
            .partition(|(at, _)| found.1.contains(at));
        let mut sources: Vec<_> = used.into_iter().map(|(_, source)| source).collect();
        renderer.sort(&mut sources);
        let left_out = left_out
            .into_iter()
            .map(|(_, source)| source.clone())
            .collect();
        Self {
            sources: sources.into_iter().cloned().collect(),
            left_out,
            renderer,
            exact,
        }
    }
}

/// Where a user's source sets an OS image, the rendered config does not show the default. ControllerConfig does.
fn with_os_images(mut renderer: Renderer, inputs: &Inputs, sources: &[Source]) -> Renderer {
    let Some(controller) = inputs.all(Kind::CONTROLLER_CONFIG).next() else {
        return renderer;
    };
    for (field, default) in [
        ("osImageURL", "baseOSContainerImage"),
        (
            "baseOSExtensionsContainerImage",
            "baseOSExtensionsContainerImage",
        ),
    ] {
        let (image, default) = (
            renderer.blank.text(field),
            controller.value["spec"].text(default),
        );
        if !image.is_empty()
            && !default.is_empty()
            && sources
                .iter()
                .any(|source| !source.generated && source.spec[field] == image)
        {
            renderer.blank[field] = default.into();
        }
    }
    renderer
}

/// Whether a source has something to say about `id`.
pub fn supplies(source: &Entries, id: &Id) -> bool {
    match id {
        Id::Order(_) => true,
        Id::Ignition(path) if path == "ignition.version" => false,
        _ => source.get(id).iter().any(|raw| !is_blank(raw)),
    }
}

/// For each entry of a rendered config, the sources at hand that supply it, in the order of merging.
pub fn suppliers_of(evidence: &Evidence, config: &Config) -> impl Fn(&Id) -> Vec<String> + use<> {
    let has_cluster = evidence
        .all(Side::Cluster, Kind::MACHINE_CONFIG)
        .next()
        .is_some();
    let side = if has_cluster && config.origin != Origin::BootstrapHost {
        Side::Cluster
    } else {
        Side::Bootstrap
    };
    let render = Render::reconstruct(
        &Inputs::of(evidence, side, config.pool()),
        config.spec(),
        config.created(),
        evidence.release(),
    );
    let sources: Vec<_> = render
        .sources
        .into_iter()
        .map(|source| (Entries::of(&source.spec), source.name))
        .collect();
    move |id| {
        sources
            .iter()
            .filter(|(entries, _)| supplies(entries, id))
            .map(|(_, name)| name.clone())
            .collect()
    }
}

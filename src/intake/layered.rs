//! A layered pool's served config. From 4.21 the cluster's config server puts the pool's layered image into the
//! `osImageURL` of the copy that it serves, and leaves the name as it is (`pkg/server/cluster_server.go`).

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::bundles::spec_digest;
use crate::evidence::{Config, Evidence, Origin, Side, Verified};
use common::json::Json;
use mco::api::{Annotation, ConfigSpec, MachineConfig, Resource};
use mco::kind::Kind;
use mco::name::{self, Checksum};
use mco::release::{Release, Spec, fact};

const IMAGE: &str = "osImageURL";

/// Puts the original image back into each such copy, if its checksum then matches. If no image matches, the checksum is
/// unknown, and the copy gets the image of the cluster's config so that the image is not reported as a change.
pub fn put_own_images_back(
    evidence: &mut Evidence,
    verified: &[Verified],
    first_images: &BTreeSet<String>,
) {
    let is_unverified =
        |config: &Config| config.origin == Origin::Node && config.checksum != Checksum::Ok;
    for at in 0..evidence.configs.len() {
        let served = &evidence.configs[at];
        if !is_unverified(served) || !may_be_rewritten(evidence, served) {
            continue;
        }
        let images = base_images(evidence, served);
        if let Some(as_rendered) = images
            .iter()
            .find_map(|image| confirmed(served, image, verified))
        {
            evidence.configs[at] = as_rendered;
            continue;
        }
        // If the original config is in the input, a different image would have been found above.
        let differs_elsewhere = evidence
            .config(&served.name)
            .is_some_and(|best| best.checksum == Checksum::Ok && !served.redacted);
        let image = os_image(served);
        if !differs_elsewhere
            && !images.iter().any(|base| base == image)
            && is_layered(evidence, served, first_images)
        {
            let mut copy = images
                .first()
                .map_or_else(|| served.clone(), |image| with_image(served, image));
            copy.checksum = Checksum::Unknown;
            evidence.layered.insert(copy.name.clone());
            evidence.configs[at] = copy;
        }
    }
}

/// The server may be newer than the config that it serves.
fn may_be_rewritten(evidence: &Evidence, served: &Config) -> bool {
    match evidence.release() {
        Some(release) => release.has(fact::SERVES_LAYERED_IMAGE),
        None => {
            let version = Spec::parse(ConfigSpec(served.spec()).ignition_version());
            let mut possible = Release::rendering(version).into_iter();
            possible.any(|release| release.has(fact::SERVES_LAYERED_IMAGE))
        }
    }
}

/// The images that the config could have been rendered with. The image of the pool's first config in the cluster comes
/// first.
fn base_images(evidence: &Evidence, served: &Config) -> Vec<String> {
    let mut configs: Vec<_> = evidence.configs.iter().collect();
    configs.retain(|config| config.origin != Origin::Node || config.checksum == Checksum::Ok);
    configs.sort_by_key(|config| {
        (
            config.pool() != served.pool(),
            config.origin != Origin::Cluster,
            config.created(),
        )
    });
    let all = |kind| evidence.on_both_sides(kind);
    let rendered = configs.into_iter().map(os_image);
    let of_sources =
        all(Kind::MACHINE_CONFIG).map(|source| MachineConfig(&source.value).spec().os_image());
    let of_release =
        all(Kind::CONTROLLER_CONFIG).map(|it| it.value.text("spec.baseOSContainerImage"));
    let images = rendered
        .chain(of_sources)
        .chain(of_release)
        .filter(|image| !image.is_empty());
    images.unique().map(str::to_owned).collect()
}

fn os_image(config: &Config) -> &str {
    ConfigSpec(config.spec()).os_image()
}

fn with_image(served: &Config, image: &str) -> Config {
    let mut copy = served.clone();
    common::json::set(&mut copy.object, &["spec", IMAGE], Some(image.into()));
    copy
}

/// The copy with `image`, if its checksum then matches, or matched before it was redacted.
fn confirmed(served: &Config, image: &str, verified: &[Verified]) -> Option<Config> {
    let copy = with_image(served, image);
    let holds = if copy.redacted {
        let digest = spec_digest(&copy);
        let is_it = |it: &Verified| {
            it.name == copy.name && it.spec_sha256 == digest && it.checksum == Checksum::Ok
        };
        verified.iter().any(is_it)
    } else {
        name::folding_of(&copy.name, copy.spec()).is_some()
    };
    holds.then_some(Config {
        checksum: Checksum::Ok,
        ..copy
    })
}

/// Whether the copy's image was built in the cluster, as far as the evidence shows.
fn is_layered(evidence: &Evidence, served: &Config, first_images: &BTreeSet<String>) -> bool {
    let image = os_image(served);
    let mut nodes = evidence.all(Side::Cluster, Kind::NODE);
    let runs_it = nodes.any(|node| {
        [Annotation::CurrentImage, Annotation::DesiredImage]
            .into_iter()
            .any(|key| node.annotation(key) == image)
    });
    let mut builds = evidence.all(Side::Cluster, Kind::MACHINE_OS_CONFIG);
    let is_built = builds.any(|config| config.value.text("status.currentImagePullSpec") == image);
    let is_stated = first_images.contains(image) || runs_it || is_built;
    !image.is_empty()
        && (is_stated || (evidence.release().is_some() && is_from_elsewhere(served.spec())))
}

/// A release has all its images in one repository, and a layered image is pushed to another.
fn is_from_elsewhere(spec: &Value) -> bool {
    let repository = |field| {
        spec.text(field)
            .split_once('@')
            .map(|(repository, _)| repository)
    };
    let both = repository(IMAGE).zip(repository("baseOSExtensionsContainerImage"));
    both.is_some_and(|(own, of_release)| own != of_release)
}

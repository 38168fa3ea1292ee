//! What a cluster renders after an upgrade.

use serde_json::{Value, json};

use super::{controller_config, gates, render_with};
use crate::kind::{Kind, ObjectRef};
use crate::release::{Release, fact};
use crate::render::generators;
use crate::render::{Objects, RenderedPools, Side, pools};
use crate::template::{Failure, ImageReferences, Payload};
use common::json::Json;

pub struct Upgraded {
    pub rendered: RenderedPools,
    /// What the payload lacks, so that some changes are not in the result.
    pub gaps: Vec<&'static str>,
}

/// Whether the cluster's ControllerConfig has the operator and the OS of this release image.
pub fn runs(objects: &Objects, references: &ImageReferences) -> bool {
    let config = objects.only(Kind::CONTROLLER_CONFIG);
    let both = config.zip(controller_config::images(references).ok());
    both.is_some_and(|(config, images)| {
        let fields = ["baseOSContainerImage", "images.machineConfigOperator"];
        fields
            .iter()
            .all(|it| config["spec"].at(it) == images.at(it))
    })
}

/// `objects` are those of a cluster of the release `from`. The payload is of the release `to`.
pub fn render(
    objects: &Objects,
    payload: &Payload,
    [from, to]: [Release; 2],
) -> Result<Upgraded, Failure> {
    let (mut next, mut gaps) = (objects.clone(), Vec::new());
    next.retain(|id, object| {
        let is_orphan = pools::owner(object).is_some_and(|owner| objects.get(&owner).is_none());
        // The new release writes these two again. A source is deleted with the input that owns it.
        ![Kind::CLUSTER_VERSION, Kind::OS_IMAGE_STREAM].contains(&id.kind) && !is_orphan
    });
    match &payload.references {
        Some(references) => put_images(&mut next, references, payload.image.as_deref())?,
        None => gaps
            .push("the payload does not include image-references, so the images stay as they are"),
    }
    if to.has(fact::GATES_IN_STATUS) {
        let mut asked = next.clone();
        let gate = ObjectRef::new(Kind::FEATURE_GATE, "cluster");
        let spec = objects
            .get(&gate)
            .map_or(json!({}), |it| it["spec"].clone());
        asked.put(
            gate.kind,
            json!({"metadata": {"name": gate.name}, "spec": spec}),
        );
        let of_payload = gates::at_bootstrap(&asked, &payload.gates, to);
        if of_payload.is_none() && from != to {
            gaps.push("the payload does not include the new feature gates, so the kubelet's config has those of today");
        }
        next.put(
            gate.kind,
            of_payload.unwrap_or_else(|| with_todays_gates(objects, from, spec)),
        );
    }
    let rendered = render_with(&next, &payload.templates, Side::Cluster, to)?;
    Ok(Upgraded { rendered, gaps })
}

fn put_images(
    objects: &mut Objects,
    references: &ImageReferences,
    release_image: Option<&str>,
) -> Result<(), Failure> {
    let Some(mut config) = objects.only(Kind::CONTROLLER_CONFIG).cloned() else {
        return Ok(());
    };
    for (key, value) in controller_config::images(references)?.members("") {
        common::json::set(&mut config, &["spec", key], Some(value.clone()));
    }
    if let Some(image) = release_image {
        common::json::set(&mut config, &["spec", "releaseImage"], Some(image.into()));
    }
    objects.put(Kind::CONTROLLER_CONFIG, config);
    Ok(())
}

/// A FeatureGate with one list, which any release then reads.
fn with_todays_gates(objects: &Objects, release: Release, spec: Value) -> Value {
    let listed = generators::gates::listed(objects, release).unwrap_or_default();
    let with_state = |state: bool| {
        let names = listed.iter().filter(|(_, on)| **on == state);
        Value::from_iter(names.map(|(name, _)| json!({"name": name})))
    };
    let list = json!({"enabled": with_state(true), "disabled": with_state(false)});
    json!({"metadata": {"name": "cluster"}, "spec": spec, "status": {"featureGates": [list]}})
}

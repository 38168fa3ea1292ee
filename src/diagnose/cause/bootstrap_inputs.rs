//! What the bootstrap host rendered from, put together from what the input has of it.

use serde_json::{Value, json};

use crate::evidence::{Evidence, Origin, Side};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::release::Release;
use mco::render::generators::source::text_of;
use mco::render::inputs::{controller_config::file_of, secret};
use mco::render::values::Values;
use mco::render::with_templates::{controller_config, gates};
use mco::render::{Objects, pools};
use mco::template::Failure;
use mco::{data_url, masks};

/// The versions to try, the most likely first. None if the input has nothing of bootstrap's manifests.
pub fn versions(
    evidence: &Evidence,
    of_directories: &[Result<Objects, Failure>],
    release: Release,
) -> Vec<Result<Objects, Failure>> {
    let own = completed(evidence, release);
    let has = |kind| own.only(kind).is_some();
    let mut versions = of_directories.to_vec();
    if has(Kind::CONTROLLER_CONFIG) {
        versions.insert(0, Ok(own));
    } else if has(Kind::INFRASTRUCTURE) {
        versions.push(with_controller_config(evidence, own, release));
    }
    versions
}

/// The FeatureGates that list a feature set's gates: the release's, and then the cluster's.
fn known_gates(evidence: &Evidence) -> Vec<Value> {
    let of_release = evidence.payload.iter().flat_map(|payload| &payload.gates);
    let of_cluster = evidence.all(Side::Cluster, Kind::FEATURE_GATE);
    let all = of_release.chain(of_cluster.map(|gate| &gate.value));
    all.cloned().collect()
}

/// Bootstrap's objects, with those that the host adds to the manifests or that a collector leaves out.
fn completed(evidence: &Evidence, release: Release) -> Objects {
    let mut objects = evidence.render_objects(Side::Bootstrap);
    let in_cluster = evidence.all(Side::Cluster, Kind::POOL).map(|it| it.name());
    for pool in in_cluster.chain(["master", "worker"]) {
        if pools::is_built_in(pool) {
            objects.put(Kind::POOL, pools::definition(&objects, pool));
        }
    }
    let gate = objects.named(Kind::FEATURE_GATE, "cluster");
    if gate.is_none_or(|gate| gate.list("status.featureGates").is_empty())
        && let Some(gate) = gates::at_bootstrap(&objects, &known_gates(evidence), release)
    {
        objects.put(Kind::FEATURE_GATE, gate);
    }
    let own = Values::of(&objects).upstream.remove(secret::PULL_SECRET);
    if own.is_none_or(|own| masks::has_marker(&own.value))
        && let Some(text) = first_pull_secret(evidence)
    {
        objects.retain(|it, _| it.kind != Kind::SECRET);
        let metadata = json!({"name": "pull-secret", "namespace": "openshift-config"});
        let data = json!({secret::KEY: data_url::to_base64(text.trim_end().as_bytes())});
        let kind = Kind::SECRET;
        objects.put(
            kind,
            json!({"kind": kind.name, "metadata": metadata, "data": data}),
        );
    }
    objects
}

/// The pull secret in the cluster's oldest rendered config, from a copy that is not redacted if there is one.
fn first_pull_secret(evidence: &Evidence) -> Option<String> {
    let configs = evidence
        .configs
        .iter()
        .filter(|it| it.origin == Origin::Cluster);
    let first = configs.min_by_key(|config| (config.rank(), config.created()))?;
    text_of(&first.object, file_of(secret::PULL_SECRET)?)
}

/// Adds the cluster's ControllerConfig, with bootstrap's values wherever the manifests or the payload give them.
fn with_controller_config(
    evidence: &Evidence,
    mut objects: Objects,
    release: Release,
) -> Result<Objects, Failure> {
    let Some(clusters) = evidence.all(Side::Cluster, Kind::CONTROLLER_CONFIG).next() else {
        let reason = "the input has neither side's ControllerConfig, and no install directory with a payload's image-references";
        return Err(Failure::Unknown(reason.into()));
    };
    let mut spec = clusters.value["spec"].clone();
    let references = evidence
        .payload
        .as_ref()
        .and_then(|it| it.references.as_ref());
    let images = references.and_then(|it| controller_config::images(it).ok());
    let discovered = controller_config::discovered(&objects, release)?;
    for (key, value) in images
        .iter()
        .chain([&discovered])
        .flat_map(|it| it.members(""))
    {
        common::json::set(&mut spec, &[key], Some(value.clone()));
    }
    let bundle = objects.named(Kind::CONFIG_MAP, "user-ca-bundle");
    let bundle = bundle.and_then(|map| map["data"]["ca-bundle.crt"].as_str());
    spec["additionalTrustBundle"] = bundle.map(|pem| data_url::to_base64(pem.as_bytes())).into();
    if let Ok(text) = controller_config::cloud_config(&objects, Side::Bootstrap) {
        spec["cloudProviderConfig"] = text.into();
    }
    let kind = Kind::CONTROLLER_CONFIG;
    let metadata = json!({"name": clusters.name()});
    objects.put(
        kind,
        json!({"kind": kind.name, "metadata": metadata, "spec": spec}),
    );
    Ok(objects)
}

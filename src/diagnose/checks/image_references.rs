//! Compares the images of bootstrap and of hosted control planes with those of the cluster and the release payload.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;
use serde_json::Value;

use super::pods::{self, same_image};
use super::{CheckResult, PoolFacts, needs};
use crate::diagnose::cluster::control_plane_namespace;
use crate::diagnosis::{Finding, Origin, Severity};
use crate::evidence::{Config, Evidence, Object, Side};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::masks;

pub const ID: &str = "image-references";
const REMEDY: &str = "Check that the installer and the release payload come from the same build, and that no image is overridden.";
/// It runs the release image itself. No payload lists that image, and it is often named by tag.
const VERSION_OPERATOR: &str = "cluster-version-operator";

/// An image and where it is used.
struct ImageUse {
    /// What the image is for, as a release payload would name it.
    component: String,
    place: String,
    image: String,
    /// What the cluster has in the same place.
    cluster: Option<String>,
    /// The payload must list it. This is false for a user's own static pod, and for the release image.
    from_payload: bool,
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let mut uses = in_controller_config(evidence);
    uses.extend(in_static_pods(evidence, pools));
    let mut hosted = in_hosted_deployments(evidence);
    needs(
        !uses.is_empty() || !hosted.is_empty(),
        "the input has no ControllerConfig, static pod or hosted Deployment",
    )?;
    let releases = release_images(evidence);
    for found in uses.iter_mut().chain(&mut hosted) {
        found.from_payload &= !releases.iter().any(|it| same_image(it, &found.image));
    }

    let stream = evidence.either(Kind::IMAGE_STREAM);
    let tags = stream.iter().flat_map(|it| it.value.list("spec.tags"));
    let payload: Vec<_> = tags.map(|tag| tag.text("from.name")).collect();
    let mut findings = Vec::new();
    // One wrong image is used in many places. Report the first, from which the others get it.
    let mut seen = BTreeSet::new();
    for found in &uses {
        if let Some(finding) = judge(found, &payload)
            && (found.image.is_empty() || seen.insert(&found.image))
        {
            findings.push(finding);
        }
    }
    findings.extend(hosted.iter().filter_map(|found| judge(found, &[])));
    Ok(findings)
}

fn release_images(evidence: &Evidence) -> Vec<&str> {
    let places = [
        (Kind::CLUSTER_VERSION, "status.desired.image"),
        (Kind::CONTROLLER_CONFIG, "spec.releaseImage"),
        (Kind::HOSTED_CLUSTER, "spec.release.image"),
        (Kind::HOSTED_CONTROL_PLANE, "spec.releaseImage"),
    ];
    let mut images = Vec::new();
    for (kind, path) in places {
        for side in [Side::Cluster, Side::Bootstrap] {
            images.extend(evidence.all(side, kind).map(|it| it.value.text(path)));
        }
    }
    images.retain(|image| !image.is_empty());
    images
}

/// `kubeClientAgentImageKey` is `kube-client-agent`.
fn component(key: &str) -> String {
    let key = key.trim_end_matches("Key").trim_end_matches("Image");
    let words = regex!("([a-z0-9])([A-Z])").replace_all(key, "$1-$2");
    words
        .to_lowercase()
        .replace('_', "-")
        .trim_end_matches("-image")
        .trim_start_matches("image-")
        .to_owned()
}

fn controller_images(evidence: &Evidence, side: Side) -> BTreeMap<&str, &str> {
    let Some(config) = evidence.all(side, Kind::CONTROLLER_CONFIG).next() else {
        return BTreeMap::new();
    };
    let fields = config.value.members("spec");
    let of_os = fields.filter(|(key, _)| *key == "osImageURL" || key.ends_with("ContainerImage"));
    let images = config.value.members("spec.images").chain(of_os);
    images
        .map(|(key, image)| (key.as_str(), image.text("")))
        .collect()
}

/// Bootstrap's images, each with the cluster's. Without bootstrap's, only the cluster's.
fn in_controller_config(evidence: &Evidence) -> Vec<ImageUse> {
    let mut own = controller_images(evidence, Side::Bootstrap);
    let mut others = controller_images(evidence, Side::Cluster);
    if own.is_empty() {
        own = std::mem::take(&mut others);
    } else if pods::upgraded(evidence) {
        others.clear();
    }
    let mut uses = Vec::new();
    for (key, image) in own {
        let cluster = others.get(key).copied();
        // ControllerConfig has fields for images that a release does not use.
        if !image.is_empty() || cluster.is_some_and(|image| !image.is_empty()) {
            uses.push(ImageUse {
                component: component(key),
                place: format!("ControllerConfig's {key}"),
                image: image.to_owned(),
                cluster: cluster.map(str::to_owned),
                from_payload: true,
            });
        }
    }
    uses
}

fn in_static_pods(evidence: &Evidence, pools: &[PoolFacts]) -> Vec<ImageUse> {
    let pods_of = |config: &Config| pods::in_files(&pods::files_of(config));
    let master = pools.iter().find(|pool| pool.name == "master");
    let bootstrap = master.and_then(|pool| evidence.config(pool.bootstrap?));
    let bootstrap = bootstrap.filter(|config| config.origin != Origin::Cluster);
    let rendered = bootstrap.map(pods_of).unwrap_or_default();
    let on_host = pods::in_files(&evidence.bootstrap_files);
    if rendered.is_empty() && on_host.is_empty() {
        return Vec::new();
    }
    let first = pods::first_render(pools).filter(|_| !pods::upgraded(evidence));
    let in_cluster = first.map(pods_of).unwrap_or_default();

    let mut uses = Vec::new();
    for (all, whose, from_payload) in [
        (&rendered, "rendered", false),
        (&on_host, "bootstrap host's", true),
    ] {
        for (name, pod) in all {
            for container in pods::containers(&pod["spec"]) {
                let own_name = container.text("name");
                let other = in_cluster
                    .get(name)
                    .and_then(|pod| pods::container(pod, own_name));
                uses.push(ImageUse {
                    component: name.clone(),
                    place: format!("container {own_name} of the {whose} pod {name}"),
                    image: container.text("image").to_owned(),
                    cluster: other.map(|it| it.text("image").to_owned()),
                    from_payload: from_payload && own_name != VERSION_OPERATOR,
                });
            }
        }
    }
    uses
}

/// The containers and `*_IMAGE` variables of hosted control planes' Deployments.
fn in_hosted_deployments(evidence: &Evidence) -> Vec<ImageUse> {
    let owners = [Kind::HOSTED_CLUSTER, Kind::NODE_POOL]
        .into_iter()
        .flat_map(|kind| evidence.all(Side::Cluster, kind));
    let planes = evidence
        .all(Side::Cluster, Kind::HOSTED_CONTROL_PLANE)
        .map(|plane| plane.namespace().to_owned());
    let namespaces: BTreeSet<_> = owners.map(control_plane_namespace).chain(planes).collect();
    evidence
        .all(Side::Cluster, Kind::DEPLOYMENT)
        .filter(|deployment| namespaces.contains(deployment.namespace()))
        .flat_map(in_deployment)
        .collect()
}

fn in_deployment(deployment: &Object) -> Vec<ImageUse> {
    let mut uses = Vec::new();
    let mut add = |component: String, what: String, image: &str, is_release: bool| {
        uses.push(ImageUse {
            component,
            place: format!("{what} of {}", deployment.title()),
            image: image.to_owned(),
            cluster: None,
            from_payload: !is_release || !image.contains('/') || image.ends_with(":latest"),
        });
    };
    let is_image = |variable: &&Value| {
        variable.text("name").ends_with("_IMAGE") && variable.get("valueFrom").is_none()
    };
    let name = deployment.name();
    for container in pods::containers(deployment.value.at("spec.template.spec")) {
        let what = format!("container {}", container.text("name"));
        let image = container.text("image");
        add(name.to_owned(), what, image, name == VERSION_OPERATOR);
        for variable in container.list("env").iter().filter(is_image) {
            let key = variable.text("name");
            let what = format!("variable {key}");
            add(
                component(key),
                what,
                variable.text("value"),
                key.contains("RELEASE"),
            );
        }
    }
    uses
}

fn judge(found: &ImageUse, payload: &[&str]) -> Option<Finding> {
    let theirs = found.cluster.as_deref();
    let theirs = theirs.filter(|theirs| !same_image(&found.image, theirs));
    let (class, severity, problem) = problem(found, theirs.is_some(), payload)?;
    let mut summary = format!("The image in {} {problem}.", found.place);
    match theirs {
        Some("") => summary += " The cluster has none.",
        Some(theirs) => summary += &format!(" The cluster has {theirs}."),
        None => {}
    }
    Some(Finding::new(severity, ID, &found.component, summary, REMEDY).with_class(class))
}

/// The class, the severity, and the end of the sentence "The image in X …".
fn problem(
    found: &ImageUse,
    differs: bool,
    payload: &[&str],
) -> Option<(&'static str, Severity, String)> {
    let image = found.image.as_str();
    if image.is_empty() {
        return Some(("empty", Severity::Error, "is empty".to_owned()));
    }
    if masks::has_foreign_mask(image) && !differs {
        return None;
    }
    let is_judged = found.from_payload || differs;
    let is_unfilled = ["tbd", "todo", "placeholder", "none"].contains(&&*image.to_lowercase())
        || image.contains("<no value>")
        || image.contains("{{");
    if is_unfilled || (is_judged && !image.contains(['/', '@'])) {
        let problem = format!("is the placeholder {image}");
        return Some(("placeholder", Severity::Error, problem));
    }
    if !is_judged {
        return None;
    }
    let is_listed = payload.iter().any(|known| same_image(image, known));
    let (class, problem) = if !is_listed && !image.contains('@') {
        let problem = format!("is {image}, a tag from outside the release payload");
        ("tag", problem)
    } else if !is_listed && !payload.is_empty() {
        let problem = format!("is {image}, which the release payload does not have");
        ("not-in-payload", problem)
    } else if differs {
        ("differs", format!("is {image}"))
    } else {
        return None;
    };
    Some((class, Severity::Warning, problem))
}

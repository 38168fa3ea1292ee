//! The images that bootstrap used, and a hosted control plane's, against the cluster's and the payload's.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;

use super::pods::{self, same_image};
use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnose::hosted::control_plane_namespace;
use crate::diagnosis::{Finding, Origin, Severity};
use crate::evidence::{Evidence, Side};
use crate::json::Json;
use crate::mco::kind::Kind;

const REMEDY: &str = "Check that the installer and the release payload are of one build, and that no image is overridden.";

/// An image and where it is used.
struct Use<'a> {
    /// What the image is for, as a release payload would name it.
    component: String,
    place: String,
    image: &'a str,
    /// What the cluster has in the same place.
    cluster: Option<&'a str>,
    /// It has to come from the payload. A user's own static pod need not.
    from_payload: bool,
}

/// `kubeClientAgentImageKey` is `kube-client-agent`.
fn component(key: &str) -> String {
    let words = regex!("([a-z0-9])([A-Z])")
        .replace_all(
            key.trim_end_matches("Key").trim_end_matches("Image"),
            "$1-$2",
        )
        .to_lowercase();
    words
        .replace('_', "-")
        .trim_end_matches("-image")
        .trim_start_matches("image-")
        .to_owned()
}

fn controller_images(evidence: &Evidence, side: Side) -> BTreeMap<&str, &str> {
    let Some(config) = evidence.all(side, Kind::CONTROLLER_CONFIG).next() else {
        return BTreeMap::new();
    };
    let os = config
        .value
        .members("spec")
        .filter(|(key, _)| *key == "osImageURL" || key.ends_with("ContainerImage"));
    config
        .value
        .members("spec.images")
        .chain(os)
        .map(|(key, image)| (key.as_str(), image.text("")))
        .collect()
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let comparable = !pods::upgraded(evidence);
    let [bootstrap, cluster] =
        [Side::Bootstrap, Side::Cluster].map(|side| controller_images(evidence, side));
    let mut uses: Vec<Use> = Vec::new();
    let (own, other) = if bootstrap.is_empty() {
        (&cluster, None)
    } else {
        (&bootstrap, Some(&cluster).filter(|_| comparable))
    };
    for (key, image) in own {
        let cluster = other.and_then(|images| images.get(key).copied());
        // ControllerConfig has fields for images that a release does not use.
        if !image.is_empty() || cluster.is_some_and(|image| !image.is_empty()) {
            uses.push(Use {
                component: component(key),
                place: format!("ControllerConfig's {key}"),
                image,
                cluster,
                from_payload: true,
            });
        }
    }

    let born = pools
        .iter()
        .find(|pool| pool.name == "master")
        .and_then(|pool| evidence.config(pool.bootstrap?));
    let rendered = born
        .filter(|config| config.origin != Origin::Cluster)
        .map(|config| pods::in_files(&pods::files_of(config)))
        .unwrap_or_default();
    let in_cluster = pods::first_render(pools)
        .filter(|_| comparable)
        .map(|config| pods::in_files(&pods::files_of(config)))
        .unwrap_or_default();
    let on_host = pods::in_files(&evidence.bootstrap_files);
    for (pods, whose, from_payload) in [
        (&rendered, "rendered", false),
        (&on_host, "bootstrap host's", true),
    ] {
        for (name, container) in pods.iter().flat_map(|(name, pod)| {
            pods::containers(&pod["spec"]).map(move |container| (name, container))
        }) {
            let twin = in_cluster.get(name).and_then(|pod| {
                pods::containers(&pod["spec"]).find(|twin| twin["name"] == container["name"])
            });
            let place = format!(
                "container {} of the {whose} pod {name}",
                container.text("name")
            );
            uses.push(Use {
                component: name.clone(),
                place,
                image: container.text("image"),
                cluster: twin.map(|twin| twin.text("image")),
                from_payload,
            });
        }
    }

    let tags = evidence
        .either(Kind::IMAGE_STREAM)
        .map_or(&[][..], |stream| stream.value.list("spec.tags"));
    let payload: Vec<_> = tags.iter().map(|tag| tag.text("from.name")).collect();
    let hosted = hosted_uses(evidence);
    needs(
        !uses.is_empty() || !hosted.is_empty(),
        "no ControllerConfig, static pod or hosted Deployment is at hand",
    )?;
    // One wrong image reaches many places. Its first is the most upstream.
    let mut seen = BTreeSet::new();
    let once = uses.iter().filter_map(|found| {
        judge(found, &payload).filter(|_| found.image.is_empty() || seen.insert(found.image))
    });
    Ok(once
        .chain(hosted.iter().filter_map(|found| judge(found, &[])))
        .collect())
}

/// The containers and `*IMAGE*` variables of hosted control planes' Deployments.
fn hosted_uses(evidence: &Evidence) -> Vec<Use<'_>> {
    let owners = [Kind::HOSTED_CLUSTER, Kind::NODE_POOL]
        .into_iter()
        .flat_map(|kind| evidence.all(Side::Cluster, kind));
    let planes = evidence
        .all(Side::Cluster, Kind::HOSTED_CONTROL_PLANE)
        .map(|plane| plane.namespace().to_owned());
    let namespaces: BTreeSet<_> = owners.map(control_plane_namespace).chain(planes).collect();
    let mut uses = Vec::new();
    for deployment in evidence
        .all(Side::Cluster, Kind::DEPLOYMENT)
        .filter(|deployment| namespaces.contains(deployment.namespace()))
    {
        for container in pods::containers(deployment.value.at("spec.template.spec")) {
            let mut add = |component, what: String, image| {
                uses.push(Use {
                    component,
                    place: format!("{what} of {}", deployment.title()),
                    image,
                    cluster: None,
                    from_payload: true,
                });
            };
            add(
                deployment.name().to_owned(),
                format!("container {}", container.text("name")),
                container.text("image"),
            );
            let is_image = |variable: &&serde_json::Value| {
                variable.text("name").ends_with("_IMAGE") && variable.get("valueFrom").is_none()
            };
            // A release is named by its tag as often as by its digest.
            for variable in container
                .list("env")
                .iter()
                .filter(is_image)
                .filter(|variable| {
                    !variable.text("name").contains("RELEASE")
                        || !variable.text("value").contains('/')
                })
            {
                add(
                    component(variable.text("name")),
                    format!("variable {}", variable.text("name")),
                    variable.text("value"),
                );
            }
        }
    }
    uses
}

fn judge(found: &Use, payload: &[&str]) -> Option<Finding> {
    let Use { image, place, .. } = found;
    let differs = found.cluster.filter(|theirs| !same_image(image, theirs));
    let in_payload = payload.iter().any(|known| same_image(image, known));
    let (severity, fault) = match () {
        () if image.is_empty() => (Severity::Error, "is empty".to_owned()),
        () if crate::mco::masks::has_foreign_mask(image) && differs.is_none() => return None,
        () if regex!(r"(?i)\A(tbd|todo|placeholder|none)\z|<no value>|\{\{").is_match(image) => {
            (Severity::Error, format!("is the placeholder {image}"))
        }
        () if !found.from_payload && differs.is_none() => return None,
        () if !image.contains('/') && !image.contains('@') => {
            (Severity::Error, format!("is the placeholder {image}"))
        }
        () if !image.contains('@') && !in_payload => (
            Severity::Warning,
            format!("is {image}, a tag from outside the release payload"),
        ),
        () if !payload.is_empty() && !in_payload => (
            Severity::Warning,
            format!("is {image}, which the release payload does not have"),
        ),
        () if differs.is_some() => (Severity::Warning, format!("is {image}")),
        () => return None,
    };
    let theirs = differs
        .map(|theirs| {
            format!(
                " The cluster has {}.",
                if theirs.is_empty() { "none" } else { theirs }
            )
        })
        .unwrap_or_default();
    Some(finding(
        severity,
        &found.component,
        format!("The image in {place} {fault}.{theirs}"),
        REMEDY,
    ))
}

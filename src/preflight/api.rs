//! Whether a new cluster's API server takes an object.

use serde_json::Value;

use super::documents::title;
use super::findings::{Fault, Outcome, Place};
use super::served::{self, Served};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::release::{Release, fact};
use mco::validate;

/// Kinds that can bring CRDs and namespaces of their own, some time after they are created.
const INSTALLERS: [&str; 6] = [
    "ClusterExtension",
    "DaemonSet",
    "Deployment",
    "Job",
    "Pod",
    "Subscription",
];

/// The API server, as the manifests extend it.
pub struct Api<'a> {
    release: Release,
    namespaces: Vec<&'a str>,
    /// Group and kind of each CRD.
    defined: Vec<[&'a str; 2]>,
    has_previews: bool,
    /// Otherwise install-config.yaml may still choose a feature set.
    is_whole: bool,
    /// What is missing now may come later.
    has_installer: bool,
}

impl<'a> Api<'a> {
    pub fn new(objects: Vec<&'a Value>, is_whole: bool, release: Release) -> Self {
        let all = |kind: &'static str| {
            objects
                .iter()
                .copied()
                .filter(move |object| object["kind"] == kind)
        };
        let defined = |crd: &'a Value| [crd.text("spec.group"), crd.text("spec.names.kind")];
        Self {
            release,
            is_whole,
            namespaces: all("Namespace")
                .chain(all("Project"))
                .map(|object| object.name())
                .collect(),
            defined: all("CustomResourceDefinition").map(defined).collect(),
            has_previews: all("FeatureGate").any(|gate| !gate.text("spec.featureSet").is_empty()),
            has_installer: INSTALLERS.iter().any(|kind| all(kind).next().is_some()),
        }
    }

    pub fn refusal(&self, place: &Place, object: &Value) -> Option<(Outcome, Fault)> {
        if let Some(refusal) = self
            .unserved(place, object)
            .or_else(|| self.homeless(place, object))
        {
            return Some(refusal);
        }
        let lead = format!("The API server refuses {}", title(object));
        let version = object.text("metadata.resourceVersion").parse::<u64>();
        let fault =
            if let Some(problem) = validate::admission(object, self.release).into_iter().next() {
                Fault::of_problem("refused-object", place, &lead, problem)
            } else if self.is_crun_too_early(object) {
                let summary = format!(
                    "{lead}: {} crun needs `featureSet: TechPreviewNoUpgrade`.",
                    fact::CRUN_IS_PREVIEW
                );
                Fault::new("refused-object", place, summary, "Remove `defaultRuntime`.")
            } else if version.is_ok_and(|version| version > 0) {
                let summary = format!(
                    "{lead}: it has the `resourceVersion` of the cluster that it was copied from."
                );
                let remedy =
                    "Remove `resourceVersion`, `uid` and `creationTimestamp` from its metadata.";
                Fault::new("copied-config", place, summary, remedy)
            } else {
                return None;
            };
        Some((Outcome::CreationFails, fault))
    }

    fn is_crun_too_early(&self, object: &Value) -> bool {
        let runtime = object.text("spec.containerRuntimeConfig.defaultRuntime");
        runtime == "crun" && self.release.has(fact::CRUN_IS_PREVIEW) && !self.has_previews
    }

    fn unserved(&self, place: &Place, object: &Value) -> Option<(Outcome, Fault)> {
        let (release, kind) = (self.release, object.kind_name());
        if self
            .defined
            .contains(&[served::group_and_version(object).0, kind])
        {
            return None;
        }
        let served = served::served(object, release, self.has_previews);
        let remedy = match &served {
            Served::Yes => return None,
            Served::As(api_version) => format!("Write `apiVersion: {api_version}`."),
            Served::Since(_) if kind == Kind::IMAGE_DIGEST_MIRROR_SET.name => {
                format!("Write it as an ImageContentSourcePolicy {}.", fact::MIRROR_SETS.earlier())
            }
            Served::Since(first) => format!("Remove the file: the kind exists from {first} on."),
            Served::AsPreview => format!("Remove the file: in {release} the kind needs `featureSet: TechPreviewNoUpgrade`."),
            Served::NoSuchKind => "Correct the spelling of `kind`.".to_owned(),
            Served::NoSuchGroup => "Correct `apiVersion`. If an operator brings the kind, move the file out of the folder, and apply it after the install.".to_owned(),
        };
        if matches!(served, Served::AsPreview) && !self.is_whole {
            let summary = format!(
                "A new {release} cluster has the kind {kind} only if install-config.yaml turns it on."
            );
            return Some((
                Outcome::Unknown,
                Fault::new("unknown-kind", place, summary, remedy),
            ));
        }
        let lacks = format!(
            "A new {release} cluster has no kind {kind} in {}",
            object.api_version()
        );
        let (outcome, summary) = self.waits_for(&lacks, matches!(served, Served::NoSuchGroup));
        Some((outcome, Fault::new("unknown-kind", place, summary, remedy)))
    }

    fn homeless(&self, place: &Place, object: &Value) -> Option<(Outcome, Fault)> {
        const CHECK: &str = "no-namespace";
        let namespace = object.namespace();
        let is_the_payloads = namespace == "default"
            || namespace.starts_with("openshift")
            || namespace.starts_with("kube-");
        if !served::is_namespaced(object) || is_the_payloads || self.namespaces.contains(&namespace)
        {
            return None;
        }
        if namespace.is_empty() {
            let summary = format!(
                "cluster-bootstrap cannot create {} without a namespace.",
                title(object)
            );
            return Some((
                Outcome::CreationFails,
                Fault::new(CHECK, place, summary, "Add `metadata.namespace`."),
            ));
        }
        let lacks = format!(
            "No file creates the namespace {namespace} of {}",
            title(object)
        );
        let (outcome, summary) = self.waits_for(&lacks, true);
        Some((
            outcome,
            Fault::new(
                CHECK,
                place,
                summary,
                "Add the Namespace, in a file of its own.",
            ),
        ))
    }

    fn waits_for(&self, lacks: &str, can_come_later: bool) -> (Outcome, String) {
        if can_come_later && self.has_installer {
            let summary = format!(
                "{lacks}. The install goes on only if a workload among the manifests adds it in time."
            );
            (Outcome::Unknown, summary)
        } else {
            (
                Outcome::CreationFails,
                format!("{lacks}, so cluster-bootstrap retries until the install times out."),
            )
        }
    }
}

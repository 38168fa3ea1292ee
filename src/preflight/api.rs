//! Whether a new cluster's API server accepts an object.

use serde_json::Value;

use super::findings::{InstallOutcome, Issue};
use super::location::Location;
use common::json::Json;
use mco::api::Resource;
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::lint::{self, title};
use mco::release::{Release, fact};
use mco::validate::served::{self, Served};

/// Kinds that can add CRDs and namespaces, some time after they are created.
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
    /// The installer's manifests are here. If not, install-config.yaml may still choose a feature set.
    is_complete: bool,
    /// What is missing now may come later.
    has_installer: bool,
}

impl<'a> Api<'a> {
    pub fn new(objects: Vec<&'a Value>, is_complete: bool, release: Release) -> Self {
        let all = |kind: &'static str| {
            objects
                .iter()
                .copied()
                .filter(move |object| object["kind"] == kind)
        };
        let defined = |crd: &'a Value| [crd.text("spec.group"), crd.text("spec.names.kind")];
        Self {
            release,
            is_complete,
            namespaces: all("Namespace")
                .chain(all("Project"))
                .map(|object| object.name())
                .collect(),
            defined: all("CustomResourceDefinition").map(defined).collect(),
            has_previews: all("FeatureGate").any(|gate| !gate.text("spec.featureSet").is_empty()),
            has_installer: INSTALLERS.iter().any(|kind| all(kind).next().is_some()),
        }
    }

    pub fn refusal(&self, location: &Location, object: &Value) -> Option<(InstallOutcome, Issue)> {
        let invalid = || {
            Issue::of_lint(
                location,
                lint::refused_by_api(object, self.release)
                    .into_iter()
                    .next()?,
            )
        };
        self.unserved(location, object)
            .or_else(|| self.without_namespace(location, object))
            .or_else(invalid)
            .or_else(|| {
                Some((
                    InstallOutcome::CreationFails,
                    self.refused_when_new(location, object)?,
                ))
            })
    }

    fn refused_when_new(&self, location: &Location, object: &Value) -> Option<Issue> {
        let (check, why, remedy) = if self.is_crun_too_early(object) {
            let why = draft!(
                "{} crun needs `featureSet: TechPreviewNoUpgrade`",
                fact::CRUN_IS_PREVIEW
            );
            ("refused-object", why, "Remove `defaultRuntime`.")
        } else if object.revision().is_some_and(|revision| revision > 0) {
            let why = "it has the `resourceVersion` of the cluster that it was copied from";
            let remedy =
                "Remove `resourceVersion`, `uid` and `creationTimestamp` from its metadata.";
            ("copied-config", why.into(), remedy)
        } else {
            return None;
        };
        let summary = draft!("The API server refuses {}: {}.", title(object), why);
        Some(Issue::new(check, location, summary, remedy))
    }

    fn is_crun_too_early(&self, object: &Value) -> bool {
        let runtime = object.text("spec.containerRuntimeConfig.defaultRuntime");
        runtime == "crun" && self.release.has(fact::CRUN_IS_PREVIEW) && !self.has_previews
    }

    fn unserved(&self, location: &Location, object: &Value) -> Option<(InstallOutcome, Issue)> {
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
            Served::As(api_version) => draft!("Write `apiVersion: {}`.", api_version),
            Served::Since(_) if kind == Kind::IMAGE_DIGEST_MIRROR_SET.name => {
                draft!("Write it as an ImageContentSourcePolicy {}.", fact::MIRROR_SETS.earlier())
            }
            Served::Since(first) => draft!("Remove the file. The kind exists only in {} and later.", first),
            Served::AsPreview => draft!("Remove the file. In {} the kind needs `featureSet: TechPreviewNoUpgrade`.", release),
            Served::NoSuchKind => "Correct the spelling of `kind`.".into(),
            Served::NoSuchGroup => "Correct `apiVersion`. If an operator adds the kind, move the file out of the folder, and apply it after the install.".into(),
        };
        let (outcome, summary) = if matches!(served, Served::AsPreview) && !self.is_complete {
            let summary = draft!(
                "A new {} cluster has the kind {} only if install-config.yaml enables it.",
                release,
                quote(kind)
            );
            (InstallOutcome::Unknown, summary)
        } else {
            let missing = draft!(
                "A new {} cluster has no kind {} in {}",
                release,
                quote(kind),
                quote(object.api_version())
            );
            self.waits_for(missing, matches!(served, Served::NoSuchGroup))
        };
        Some((
            outcome,
            Issue::new("unknown-kind", location, summary, remedy),
        ))
    }

    fn without_namespace(
        &self,
        location: &Location,
        object: &Value,
    ) -> Option<(InstallOutcome, Issue)> {
        let namespace = object.namespace();
        let is_built_in = namespace == "default"
            || namespace.starts_with("openshift")
            || namespace.starts_with("kube-");
        if !served::is_namespaced(object) || is_built_in || self.namespaces.contains(&namespace) {
            return None;
        }
        let ((outcome, summary), remedy) = if namespace.is_empty() {
            let summary = draft!(
                "cluster-bootstrap cannot create {} without a namespace.",
                title(object)
            );
            (
                (InstallOutcome::CreationFails, summary),
                "Add `metadata.namespace`.",
            )
        } else {
            let missing = draft!(
                "No file creates the namespace {} for {}",
                quote(namespace),
                title(object)
            );
            (
                self.waits_for(missing, true),
                "Add the Namespace in a separate file.",
            )
        };
        Some((
            outcome,
            Issue::new("no-namespace", location, summary, remedy),
        ))
    }

    fn waits_for(&self, missing: Draft, can_come_later: bool) -> (InstallOutcome, Draft) {
        if can_come_later && self.has_installer {
            let result =
                "The install continues only if a workload in the manifests adds it in time";
            (InstallOutcome::Unknown, draft!("{}. {}.", missing, result))
        } else {
            let result = "cluster-bootstrap retries until the install times out";
            (
                InstallOutcome::CreationFails,
                draft!("{}, so {}.", missing, result),
            )
        }
    }
}

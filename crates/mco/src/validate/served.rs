//! The kinds that a new cluster's API serves, before any optional operator is installed.

use serde_json::Value;

use crate::api::Resource;
use crate::draft::{Draft, draft, quote};
use crate::kind::{CONFIG_GROUP, Kind, MCO_GROUP, OPERATOR_GROUP};
use crate::release::{Fact, Release, fact};

const V1: &[&str] = &["v1"];
/// For kinds that began as a preview. Which version a release serves depends on its feature set.
const EVOLVING: &[&str] = &["v1", "v1alpha1", "v1alpha2"];

/// Kinds of one group, the versions under which they are served, and the releases that have them.
struct Kinds(&'static str, &'static [&'static str], Fact, &'static str);

/// The groups whose kinds are all known here.
const KINDS: [Kinds; 15] = [
    Kinds(
        "",
        V1,
        fact::ALWAYS,
        "ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod \
                      PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount",
    ),
    Kinds(
        CONFIG_GROUP,
        V1,
        fact::ALWAYS,
        "APIServer Authentication Build ClusterOperator ClusterVersion Console DNS FeatureGate \
                                Image Infrastructure Ingress Network OAuth OperatorHub Project Proxy Scheduler",
    ),
    Kinds(
        CONFIG_GROUP,
        V1,
        fact::IMAGE_CONTENT_POLICY,
        "ImageContentPolicy",
    ),
    Kinds(CONFIG_GROUP, V1, fact::NODE_SETTINGS, "Node"),
    Kinds(
        CONFIG_GROUP,
        EVOLVING,
        fact::INSIGHTS_DATA_GATHER,
        "InsightsDataGather",
    ),
    Kinds(
        CONFIG_GROUP,
        V1,
        fact::MIRROR_SETS,
        "ImageDigestMirrorSet ImageTagMirrorSet",
    ),
    Kinds(CONFIG_GROUP, EVOLVING, fact::BACKUP, "Backup"),
    Kinds(
        CONFIG_GROUP,
        EVOLVING,
        fact::CLUSTER_IMAGE_POLICY,
        "ClusterImagePolicy ImagePolicy",
    ),
    Kinds(
        CONFIG_GROUP,
        EVOLVING,
        fact::CLUSTER_MONITORING,
        "ClusterMonitoring",
    ),
    Kinds(
        CONFIG_GROUP,
        EVOLVING,
        fact::CREDENTIAL_PROVIDER_CONFIG,
        "CRIOCredentialProviderConfig PKI",
    ),
    Kinds(
        MCO_GROUP,
        V1,
        fact::ALWAYS,
        "ContainerRuntimeConfig ControllerConfig KubeletConfig MachineConfig MachineConfigPool",
    ),
    Kinds(
        MCO_GROUP,
        EVOLVING,
        fact::MACHINE_CONFIG_NODE,
        "MachineConfigNode",
    ),
    Kinds(
        MCO_GROUP,
        EVOLVING,
        fact::MACHINE_OS_CONFIG,
        "MachineOSBuild MachineOSConfig PinnedImageSet",
    ),
    Kinds(
        MCO_GROUP,
        EVOLVING,
        fact::INTERNAL_RELEASE_IMAGE,
        "InternalReleaseImage OSImageStream",
    ),
    Kinds(
        OPERATOR_GROUP,
        &["v1alpha1"],
        fact::ALWAYS,
        "ImageContentSourcePolicy",
    ),
];

/// The other groups of a release's payload, besides Kubernetes' own.
const GROUPS: &str = "apps autoscaling batch policy \
    apiserver.openshift.io apps.openshift.io authorization.openshift.io autoscaling.openshift.io build.openshift.io \
    cloudcredential.openshift.io console.openshift.io etcd.openshift.io helm.openshift.io image.openshift.io \
    insights.openshift.io machine.openshift.io monitoring.openshift.io network.openshift.io oauth.openshift.io \
    operator.openshift.io performance.openshift.io project.openshift.io quota.openshift.io route.openshift.io \
    security.internal.openshift.io security.openshift.io sharedresource.openshift.io template.openshift.io \
    tuned.openshift.io user.openshift.io \
    cluster.x-k8s.io cni.cncf.io k8s.io k8s.ovn.org metal3.io monitoring.coreos.com olm.operatorframework.io \
    operators.coreos.com";

/// Versions that Kubernetes had removed by OpenShift 4.12, and that old manifests still name.
const REMOVED: [&str; 5] = [
    "apiextensions.k8s.io/v1beta1",
    "apps/v1beta1",
    "batch/v1beta1",
    "policy/v1beta1",
    "rbac.authorization.k8s.io/v1beta1",
];

const NAMESPACED: &str = "CatalogSource ConfigMap CronJob DaemonSet Deployment ImagePolicy Job OperatorGroup \
    PersistentVolumeClaim Pod Role RoleBinding Secret Service ServiceAccount StatefulSet Subscription Tuned";

pub enum Served {
    Yes,
    /// The kind is served, under this `apiVersion`.
    As(Draft),
    Since(Release),
    /// Only with a feature set.
    AsPreview,
    /// Its group is served, and has no such kind.
    NoSuchKind,
    NoSuchGroup,
}

pub fn group_and_version(object: &Value) -> (&str, &str) {
    let api_version = object.api_version();
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn served(object: &Value, release: Release, has_previews: bool) -> Served {
    let (group, version) = group_and_version(object);
    let kind = object.kind_name();
    let named = || KINDS.iter().filter(|kinds| has_word(kinds.3, kind));
    let api_version = |Kinds(group, versions, ..): &Kinds| match *group {
        "" => Served::As(versions[0].into()),
        group => Served::As(draft!("{}/{}", group, versions[0])),
    };
    if let Some(kinds @ Kinds(_, versions, since, _)) = named().find(|kinds| kinds.0 == group) {
        let is_policy = matches!(
            Kind::of(object),
            Some(Kind::CLUSTER_IMAGE_POLICY | Kind::IMAGE_POLICY)
        );
        let is_preview = match Kind::of(object) {
            Some(
                Kind::CRIO_CREDENTIAL_PROVIDER_CONFIG
                | Kind::INTERNAL_RELEASE_IMAGE
                | Kind::OS_IMAGE_STREAM,
            ) => release.has(fact::NEW_INPUTS_ARE_PREVIEW),
            _ => is_policy && release.has(fact::IMAGE_POLICIES_ARE_PREVIEW),
        };
        return if let Some(first) = since.first().filter(|first| release < *first) {
            Served::Since(first)
        } else if !versions.contains(&version) {
            api_version(kinds)
        } else if is_preview && !has_previews {
            Served::AsPreview
        } else if is_policy && release.has(fact::IMAGE_POLICIES_ARE_PREVIEW) && version == "v1" {
            Served::As(draft!("{}/v1alpha1", CONFIG_GROUP))
        } else {
            Served::Yes
        };
    }
    if release.has(fact::BETA_APIS_REMOVED) && REMOVED.contains(&object.api_version()) {
        return Served::As(draft!("{}/v1", quote(group)));
    }
    let is_in = |known: &str| {
        group == known || (known.contains('.') && group.ends_with(&format!(".{known}")))
    };
    if GROUPS.split(' ').any(is_in) {
        return Served::Yes;
    }
    let is_known_group = KINDS.iter().any(|kinds| kinds.0 == group);
    // Nothing else uses the names of the operator's kinds, so under another group they are a mistake.
    match named().find(|kinds| is_known_group || kinds.0 == MCO_GROUP) {
        Some(kinds) => api_version(kinds),
        None if is_known_group => Served::NoSuchKind,
        None => Served::NoSuchGroup,
    }
}

/// Whether the bootstrap render has a Go type for `object`.
pub fn is_decoded_at_bootstrap(object: &Value, release: Release) -> bool {
    let group = group_and_version(object).0;
    let in_scheme = matches!(group, CONFIG_GROUP | MCO_GROUP)
        || (matches!(group, "" | "image.openshift.io")
            && release.has(fact::BOOTSTRAP_DECODES_CORE_KINDS))
        || Kind::of(object) == Some(Kind::IMAGE_CONTENT_SOURCE_POLICY);
    in_scheme && matches!(served(object, release, true), Served::Yes)
}

/// Whether `object` is known to need a namespace.
pub fn is_namespaced(object: &Value) -> bool {
    has_word(NAMESPACED, object.kind_name())
}

fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

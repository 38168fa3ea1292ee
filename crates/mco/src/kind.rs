//! Kinds of Kubernetes object, and references to objects.

use std::fmt;

use serde_json::Value;

use crate::api::Resource;

pub const MCO_GROUP: &str = "machineconfiguration.openshift.io";
pub const CONFIG_GROUP: &str = "config.openshift.io";
pub const OPERATOR_GROUP: &str = "operator.openshift.io";
const HYPERSHIFT_GROUP: &str = "hypershift.openshift.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    /// As objects spell it in `kind`. Two groups may use one name, as with `Node`.
    pub name: &'static str,
    /// "" for the core group.
    pub group: &'static str,
    pub plural: &'static str,
    /// The versions under which clusters serve it, newest first.
    pub versions: &'static [&'static str],
}

/// Declares a list of kinds, each by its group, name, plural and versions.
macro_rules! kinds {
    ($list:ident: $($(#[$doc:meta])* $id:ident = $group:expr, $name:literal, $plural:literal, $versions:expr;)*) => {
        impl Kind {
            $(
                $(#[$doc])*
                pub const $id: Kind = Kind { name: $name, group: $group, plural: $plural, versions: &$versions };
            )*

            const $list: &[Kind] = &[$(Kind::$id),*];
        }
    };
}

kinds! {
    ALL:
    MACHINE_CONFIG = MCO_GROUP, "MachineConfig", "machineconfigs", ["v1"];
    POOL = MCO_GROUP, "MachineConfigPool", "machineconfigpools", ["v1"];
    MACHINE_CONFIGURATION = OPERATOR_GROUP, "MachineConfiguration", "machineconfigurations", ["v1"];
    NODE = "", "Node", "nodes", ["v1"];
    CLUSTER_OPERATOR = CONFIG_GROUP, "ClusterOperator", "clusteroperators", ["v1"];
    CLUSTER_VERSION = CONFIG_GROUP, "ClusterVersion", "clusterversions", ["v1"];
    MACHINE_SET = "machine.openshift.io", "MachineSet", "machinesets", ["v1beta1"];
    /// A release payload's list of images, which is a file of this name.
    IMAGE_STREAM = "image.openshift.io", "ImageStream", "image-references", ["v1"];
    DEPLOYMENT = "apps", "Deployment", "deployments", ["v1"];
    HOSTED_CLUSTER = HYPERSHIFT_GROUP, "HostedCluster", "hostedclusters", ["v1beta1", "v1alpha1"];
    HOSTED_CONTROL_PLANE = HYPERSHIFT_GROUP, "HostedControlPlane", "hostedcontrolplanes", ["v1beta1", "v1alpha1"];
    NODE_POOL = HYPERSHIFT_GROUP, "NodePool", "nodepools", ["v1beta1", "v1alpha1"];

    // The inputs of the render. Each has a file in `render/inputs/`.
    KUBELET_CONFIG = MCO_GROUP, "KubeletConfig", "kubeletconfigs", ["v1"];
    CONTAINER_RUNTIME_CONFIG = MCO_GROUP, "ContainerRuntimeConfig", "containerruntimeconfigs", ["v1"];
    FEATURE_GATE = CONFIG_GROUP, "FeatureGate", "featuregates", ["v1"];
    NODE_CONFIG = CONFIG_GROUP, "Node", "nodes", ["v1"];
    API_SERVER = CONFIG_GROUP, "APIServer", "apiservers", ["v1"];
    IMAGE = CONFIG_GROUP, "Image", "images", ["v1"];
    IMAGE_CONTENT_SOURCE_POLICY = OPERATOR_GROUP, "ImageContentSourcePolicy", "imagecontentsourcepolicies", ["v1alpha1"];
    IMAGE_DIGEST_MIRROR_SET = CONFIG_GROUP, "ImageDigestMirrorSet", "imagedigestmirrorsets", ["v1"];
    IMAGE_TAG_MIRROR_SET = CONFIG_GROUP, "ImageTagMirrorSet", "imagetagmirrorsets", ["v1"];
    CLUSTER_IMAGE_POLICY = CONFIG_GROUP, "ClusterImagePolicy", "clusterimagepolicies", ["v1", "v1alpha1"];
    IMAGE_POLICY = CONFIG_GROUP, "ImagePolicy", "imagepolicies", ["v1", "v1alpha1"];
    OS_IMAGE_STREAM = MCO_GROUP, "OSImageStream", "osimagestreams", ["v1", "v1alpha1"];
    INTERNAL_RELEASE_IMAGE = MCO_GROUP, "InternalReleaseImage", "internalreleaseimages", ["v1", "v1alpha1"];
    CRIO_CREDENTIAL_PROVIDER_CONFIG = CONFIG_GROUP, "CRIOCredentialProviderConfig", "criocredentialproviderconfigs", ["v1", "v1alpha1"];
    MACHINE_OS_CONFIG = MCO_GROUP, "MachineOSConfig", "machineosconfigs", ["v1", "v1alpha1"];
    CONTROLLER_CONFIG = MCO_GROUP, "ControllerConfig", "controllerconfigs", ["v1"];
    PROXY = CONFIG_GROUP, "Proxy", "proxies", ["v1"];
    INFRASTRUCTURE = CONFIG_GROUP, "Infrastructure", "infrastructures", ["v1"];
    DNS = CONFIG_GROUP, "DNS", "dnses", ["v1"];
    NETWORK = CONFIG_GROUP, "Network", "networks", ["v1"];
    CONFIG_MAP = "", "ConfigMap", "configmaps", ["v1"];
    SECRET = "", "Secret", "secrets", ["v1"];

    // Other operators act on these. `reach/change/` compares a manifest with the cluster's copy.
    PERFORMANCE_PROFILE = "performance.openshift.io", "PerformanceProfile", "performanceprofiles", ["v2", "v1", "v1alpha1"];
    TUNED = "tuned.openshift.io", "Tuned", "tuneds", ["v1"];
    NETWORK_OPERATOR = OPERATOR_GROUP, "Network", "networks", ["v1"];
    SRIOV_NODE_POLICY = "sriovnetwork.openshift.io", "SriovNetworkNodePolicy", "sriovnetworknodepolicies", ["v1"];
    SRIOV_OPERATOR_CONFIG = "sriovnetwork.openshift.io", "SriovOperatorConfig", "sriovoperatorconfigs", ["v1"];
    NODE_NETWORK_POLICY = "nmstate.io", "NodeNetworkConfigurationPolicy", "nodenetworkconfigurationpolicies", ["v1", "v1beta1"];
}

// These show what a cluster is doing. They configure no node, so `all`, `find` and `of` leave them out.
kinds! {
    ACTIVITY:
    POD = "", "Pod", "pods", ["v1"];
    DISRUPTION_BUDGET = "policy", "PodDisruptionBudget", "poddisruptionbudgets", ["v1"];
    EVENT = "", "Event", "events", ["v1"];
    MACHINE_CONFIG_NODE = MCO_GROUP, "MachineConfigNode", "machineconfignodes", ["v1", "v1alpha1"];
}

impl Kind {
    /// Every kind that configures nodes, or reports on their configs.
    pub fn all() -> impl Iterator<Item = Kind> {
        Self::ALL.iter().copied()
    }

    /// The kinds that show what a cluster is doing.
    pub fn activity() -> impl Iterator<Item = Kind> {
        Self::ACTIVITY.iter().copied()
    }

    /// Like `of`, for the kinds in `activity`. An Event of the group `events.k8s.io` is the same object.
    pub fn of_activity(object: &Value) -> Option<Kind> {
        let version = object.api_version().trim_start_matches("events.k8s.io/");
        Self::among(Self::ACTIVITY, version, object.kind_name())
    }

    pub fn is_activity(self) -> bool {
        Self::ACTIVITY.contains(&self)
    }

    /// An object without `apiVersion` is taken by its kind alone.
    pub fn find(api_version: &str, name: &str) -> Option<Kind> {
        Self::among(Self::ALL, api_version, name)
    }

    fn among(kinds: &[Kind], api_version: &str, name: &str) -> Option<Kind> {
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        let mut kinds = kinds.iter().copied();
        kinds.find(|kind| kind.name == name && (api_version.is_empty() || kind.group == group))
    }

    pub fn of(object: &Value) -> Option<Kind> {
        Self::find(object.api_version(), object.kind_name())
    }

    /// The newest `apiVersion`.
    pub fn api_version(self) -> String {
        match self.group {
            "" => self.versions[0].to_owned(),
            group => format!("{group}/{}", self.versions[0]),
        }
    }

    /// The name that `oc` takes for this kind and no other: `nodes.config.openshift.io`.
    pub fn resource(self) -> String {
        match self.group {
            "" => self.plural.to_owned(),
            group => format!("{}.{group}", self.plural),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// One object. It is shown as `Kind/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectRef {
    pub kind: Kind,
    /// "" for an object of the whole cluster.
    pub namespace: String,
    pub name: String,
}

impl ObjectRef {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            namespace: String::new(),
            name: name.to_owned(),
        }
    }

    pub fn within(self, namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            ..self
        }
    }

    pub fn to(kind: Kind, object: &Value) -> Self {
        Self::new(kind, object.name()).within(object.namespace())
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

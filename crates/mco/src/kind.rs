//! Kinds of Kubernetes object, and references to objects.
//!
//! A kind that feeds the render is declared in its own file under `render/inputs/`. The others stand here.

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

impl Kind {
    pub const MACHINE_CONFIG: Kind = Kind::new(MCO_GROUP, "MachineConfig", "machineconfigs");
    pub const POOL: Kind = Kind::new(MCO_GROUP, "MachineConfigPool", "machineconfigpools");
    pub const MACHINE_CONFIGURATION: Kind = Kind::new(
        OPERATOR_GROUP,
        "MachineConfiguration",
        "machineconfigurations",
    );
    pub const NODE: Kind = Kind::new("", "Node", "nodes");
    pub const CLUSTER_OPERATOR: Kind =
        Kind::new(CONFIG_GROUP, "ClusterOperator", "clusteroperators");
    pub const CLUSTER_VERSION: Kind = Kind::new(CONFIG_GROUP, "ClusterVersion", "clusterversions");
    pub const MACHINE_SET: Kind =
        Kind::new("machine.openshift.io", "MachineSet", "machinesets").served_as(&["v1beta1"]);
    /// A release payload's list of images, which is a file of this name.
    pub const IMAGE_STREAM: Kind =
        Kind::new("image.openshift.io", "ImageStream", "image-references");
    pub const DEPLOYMENT: Kind = Kind::new("apps", "Deployment", "deployments");
    pub const HOSTED_CLUSTER: Kind = Kind::hosted("HostedCluster", "hostedclusters");
    pub const HOSTED_CONTROL_PLANE: Kind =
        Kind::hosted("HostedControlPlane", "hostedcontrolplanes");
    pub const NODE_POOL: Kind = Kind::hosted("NodePool", "nodepools");

    const NOT_INPUTS: [Kind; 12] = [
        Kind::MACHINE_CONFIG,
        Kind::POOL,
        Kind::MACHINE_CONFIGURATION,
        Kind::NODE,
        Kind::CLUSTER_OPERATOR,
        Kind::CLUSTER_VERSION,
        Kind::MACHINE_SET,
        Kind::IMAGE_STREAM,
        Kind::DEPLOYMENT,
        Kind::HOSTED_CLUSTER,
        Kind::HOSTED_CONTROL_PLANE,
        Kind::NODE_POOL,
    ];

    pub const fn new(group: &'static str, name: &'static str, plural: &'static str) -> Self {
        Self {
            name,
            group,
            plural,
            versions: &["v1"],
        }
    }

    pub const fn served_as(self, versions: &'static [&'static str]) -> Self {
        Self { versions, ..self }
    }

    const fn hosted(name: &'static str, plural: &'static str) -> Self {
        Self::new(HYPERSHIFT_GROUP, name, plural).served_as(&["v1beta1", "v1alpha1"])
    }

    /// Every kind that bootdrift reads.
    pub fn all() -> impl Iterator<Item = Kind> {
        let inputs = super::render::INPUTS.iter().map(|input| input.kind);
        Self::NOT_INPUTS.into_iter().chain(inputs)
    }

    /// An object without `apiVersion` is taken by its kind alone.
    pub fn find(api_version: &str, name: &str) -> Option<Kind> {
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        Self::all()
            .find(|kind| kind.name == name && (api_version.is_empty() || kind.group == group))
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

/// One object. It is shown as `Kind/name`, and never read back from that.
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

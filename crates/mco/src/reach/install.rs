//! The usual manifests of an install that no render reads: the installer's own, and those that its manual asks you to add.
//!
//! In a running cluster a change to some of them replaces or reboots nodes, and so [`super::object`] does not call them
//! unrelated. In an install they only say which machines there are, and how other operators start.

use serde_json::Value;

use super::change::may_set_arguments;
use crate::OPERATOR_NAMESPACE;
use crate::api::Resource;
use crate::validate::served::group_and_version;
use common::json::Json;

/// An API group, and kinds in it.
#[rustfmt::skip]
const KINDS: [(&str, &[&str]); 10] = [
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    ("autoscaling.openshift.io", &["ClusterAutoscaler", "MachineAutoscaler"]),
    ("cloudcredential.openshift.io", &["CredentialsRequest"]),
    ("config.openshift.io", &["Authentication", "ClusterVersion", "PKI"]),
    ("imageregistry.operator.openshift.io", &["Config"]),
    ("ipam.cluster.x-k8s.io", &["IPAddress", "IPAddressClaim"]),
    ("machine.openshift.io", &["ControlPlaneMachineSet", "Machine", "MachineHealthCheck", "MachineSet"]),
    ("metal3.io", &["BareMetalHost", "HostFirmwareSettings", "Provisioning"]),
    ("operator.openshift.io", &["CloudCredential", "ClusterCSIDriver"]),
    ("samples.operator.openshift.io", &["Config"]),
];

pub fn is_unrelated_in_install(object: &Value) -> bool {
    let (group, kind) = (group_and_version(object).0, object.kind_name());
    let (namespace, name) = (object.namespace(), object.name());
    match (group, kind, namespace) {
        // Pointer configs, which only say where the config server is.
        ("", "Secret", "openshift-machine-api") => name.ends_with("-user-data"),
        ("", "ConfigMap", OPERATOR_NAMESPACE) => name == "machine-config-server-ca",
        ("operator.openshift.io", "Network", _) => !makes_configs(&object["spec"]),
        ("tuned.openshift.io", "Tuned", _) => !may_set_arguments(object),
        ("cluster.x-k8s.io", "Machine" | "MachineSet", _) => true,
        ("infrastructure.cluster.x-k8s.io", ..) => kind.ends_with("MachineTemplate"),
        _ => KINDS
            .iter()
            .any(|(listed, kinds)| *listed == group && kinds.contains(&kind)),
    }
}

/// The network operator writes MachineConfigs for IPsec, and a migration changes what the templates are filled with.
fn makes_configs(network: &Value) -> bool {
    let ipsec = network.at("defaultNetwork.ovnKubernetesConfig.ipsecConfig");
    (!ipsec.is_null() && ipsec["mode"] != "Disabled") || !network["migration"].is_null()
}

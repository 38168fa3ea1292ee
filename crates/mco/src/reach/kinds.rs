//! What is known of the kinds that no render reads. Each row is an API group and its kinds; `*` is all of them.

use serde_json::Value;

use super::answer::Influence;
use super::harmless::{HARMLESS, Table, has_harmless_settings};
use crate::api::Resource;
use crate::release::Release;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// It reaches no node, unless it contains something that does.
    Harmless,
    /// It does nothing but deliver the objects inside it.
    Wrapper,
    Reaching(Influence),
    Unlisted,
}

#[rustfmt::skip]
const WRAPPERS: Table = &[
    ("", "List Template"),
    ("policy.open-cluster-management.io", "ConfigurationPolicy Policy"),
    ("template.openshift.io", "Template"),
    ("work.open-cluster-management.io", "ManifestWork"),
];

#[rustfmt::skip]
const POINTERS: Table = &[
    ("apps.open-cluster-management.io", "Channel HelmRelease Subscription"),
    ("argoproj.io", "Application ApplicationSet"),
    ("helm.toolkit.fluxcd.io", "*"),
    ("kustomize.config.k8s.io", "*"),
    ("kustomize.toolkit.fluxcd.io", "*"),
    ("policy.open-cluster-management.io", "PolicyGenerator"),
    ("ran.openshift.io", "ClusterGroupUpgrade PolicyGenTemplate SiteConfig"),
    ("source.toolkit.fluxcd.io", "*"),
];

#[rustfmt::skip]
const MAKERS_OF_INPUTS: Table = &[
    ("compliance.openshift.io", "ComplianceRemediation ComplianceSuite ScanSetting ScanSettingBinding"),
    ("config.openshift.io", "ClusterVersion"),
    ("imageregistry.operator.openshift.io", "Config"),
    ("kataconfiguration.openshift.io", "KataConfig"),
    ("machineconfiguration.openshift.io", "*"),
    ("nodetopology.openshift.io", "NUMAResourcesOperator"),
    ("operator.openshift.io", "Network"),
    ("performance.openshift.io", "PerformanceProfile"),
    ("sriovnetwork.openshift.io", "SriovNetworkPoolConfig"),
    ("tuned.openshift.io", "Tuned"),
];

#[rustfmt::skip]
const ACTORS_ON_NODES: Table = &[
    ("autoscaling.openshift.io", "ClusterAutoscaler MachineAutoscaler"),
    ("kmm.sigs.x-k8s.io", "Module"),
    ("lca.openshift.io", "ImageBasedUpgrade"),
    ("machine.openshift.io", "ControlPlaneMachineSet Machine MachineHealthCheck MachineSet"),
    ("metal3.io", "BareMetalHost HostFirmwareComponents HostFirmwareSettings"),
    ("nmstate.io", "NodeNetworkConfigurationPolicy"),
    ("nodemaintenance.medik8s.io", "NodeMaintenance"),
    ("nvidia.com", "NVIDIADriver"),
    ("remediation.medik8s.io", "NodeHealthCheck"),
    ("self-node-remediation.medik8s.io", "SelfNodeRemediation"),
    ("sriovnetwork.openshift.io", "SriovNetworkNodePolicy SriovOperatorConfig"),
];

const CLASSES: [(Table, Class); 5] = [
    (HARMLESS, Class::Harmless),
    (WRAPPERS, Class::Wrapper),
    (POINTERS, Class::Reaching(Influence::Points)),
    (MAKERS_OF_INPUTS, Class::Reaching(Influence::MakesInputs)),
    (ACTORS_ON_NODES, Class::Reaching(Influence::ActsOnNodes)),
];

pub fn class(object: &Value, release: Release) -> Class {
    let version = object.api_version();
    let group = version.rsplit_once('/').map_or("", |(group, _)| group);
    let kind = object.kind_name();
    if has_harmless_settings(group, object, release) {
        return Class::Harmless;
    }
    // A wrong `apiVersion` must not make a MachineConfig pass under a row with `*`.
    let is_listed = |(listed_group, kinds): &(&str, &str)| {
        *listed_group == group
            && match *kinds {
                "*" => distinctive(kind).is_none(),
                kinds => kinds.split_whitespace().any(|listed| listed == kind),
            }
    };
    let found = CLASSES
        .iter()
        .find(|(table, _)| table.iter().any(is_listed));
    found.map_or(Class::Unlisted, |(_, class)| *class)
}

/// The usual spelling of `kind`, if the name alone shows that it can reach a node, in any API group.
pub fn distinctive(kind: &str) -> Option<&'static str> {
    const COMMON: &str = "Config ConfigMap Deployment DNS Image ImageStream Machine Module Network Node Proxy Secret";
    let is_it = |name: &str| name.eq_ignore_ascii_case(kind);
    let rows = MAKERS_OF_INPUTS.iter().chain(ACTORS_ON_NODES);
    let listed = rows.flat_map(|(_, kinds)| kinds.split_whitespace());
    let read = crate::kind::Kind::all().map(|known| known.name);
    let is_common = COMMON.split(' ').any(is_it);
    listed.chain(read).find(|name| is_it(name) && !is_common)
}

/// Whether deleting an object of this resource, written as `oc` takes it, is known not to affect the nodes.
pub fn is_harmless_resource(resource: &str) -> bool {
    const SHORT_NAMES: &str = "cj dc deploy ds hpa is netpol pdb po pv pvc quota rs sa sc sts svc";
    // These take other objects with them, or share their name with a kind that reaches nodes.
    const RISKY: &str =
        "CustomResourceDefinition DNS ExternalSecret Namespace Project SealedSecret";
    let resource = resource.to_ascii_lowercase();
    let (word, group) = resource.split_once('.').unwrap_or((&resource, ""));
    let is_named = |kind: &str| {
        let one = kind.to_ascii_lowercase();
        let plurals = [
            format!("{one}s"),
            format!("{one}es"),
            one.replace("policy", "policies"),
        ];
        !RISKY.split(' ').any(|risky| risky == kind)
            && (word == one || plurals.iter().any(|plural| word == plural))
    };
    let in_open_groups = "AlertingRule ClusterRole ClusterRoleBinding Group PodMonitor PrometheusRule Role RoleBinding ServiceMonitor";
    let is_listed = |(listed_group, kinds): &(&str, &str)| match *kinds {
        "*" => *listed_group == group,
        kinds => listed_group.starts_with(group) && kinds.split_whitespace().any(is_named),
    };
    let is_common = SHORT_NAMES.split(' ').any(|short| short == word)
        || in_open_groups.split(' ').any(is_named);
    group.is_empty() && is_common || HARMLESS.iter().any(is_listed)
}

//! The kinds of object that a diagnosis uses.

use std::sync::LazyLock;

use regex::Regex;

const MCO: &str = "machineconfiguration.openshift.io";
const CONFIG: &str = "config.openshift.io";
const HYPERSHIFT: &str = "hypershift.openshift.io";

/// Group, kind and plural.
const KINDS: [(&str, &str, &str); 29] = [
    (MCO, "MachineConfig", "machineconfigs"),
    (MCO, "MachineConfigPool", "machineconfigpools"),
    (MCO, "ControllerConfig", "controllerconfigs"),
    (MCO, "KubeletConfig", "kubeletconfigs"),
    (MCO, "ContainerRuntimeConfig", "containerruntimeconfigs"),
    ("", "Node", "nodes"),
    ("", "Secret", "secrets"),
    ("", "ConfigMap", "configmaps"),
    (CONFIG, "Node", "nodes"),
    (CONFIG, "APIServer", "apiservers"),
    (CONFIG, "ClusterImagePolicy", "clusterimagepolicies"),
    (CONFIG, "ClusterOperator", "clusteroperators"),
    (CONFIG, "ClusterVersion", "clusterversions"),
    (CONFIG, "DNS", "dnses"),
    (CONFIG, "FeatureGate", "featuregates"),
    (CONFIG, "Image", "images"),
    (CONFIG, "ImageDigestMirrorSet", "imagedigestmirrorsets"),
    (CONFIG, "ImagePolicy", "imagepolicies"),
    (CONFIG, "ImageTagMirrorSet", "imagetagmirrorsets"),
    (CONFIG, "Infrastructure", "infrastructures"),
    (CONFIG, "Network", "networks"),
    (CONFIG, "Proxy", "proxies"),
    (
        "operator.openshift.io",
        "ImageContentSourcePolicy",
        "imagecontentsourcepolicies",
    ),
    ("machine.openshift.io", "MachineSet", "machinesets"),
    ("image.openshift.io", "ImageStream", "image-references"),
    ("apps", "Deployment", "deployments"),
    (HYPERSHIFT, "HostedCluster", "hostedclusters"),
    (HYPERSHIFT, "HostedControlPlane", "hostedcontrolplanes"),
    (HYPERSHIFT, "NodePool", "nodepools"),
];

/// Our name for a kind, if we use it. An object without `apiVersion` is taken by its kind alone.
pub fn find(api_version: &str, kind: &str) -> Option<&'static str> {
    let stated = api_version.rsplit_once('/').map_or("", |(group, _)| group);
    let (group, kind, _) = KINDS
        .iter()
        .find(|known| known.1 == kind && (api_version.is_empty() || known.0 == stated))?;
    Some(if (*group, *kind) == (CONFIG, "Node") {
        "NodeConfig"
    } else {
        kind
    })
}

pub fn is_plural(group: Option<&str>, plural: &str) -> bool {
    KINDS
        .iter()
        .any(|known| known.2 == plural && group.is_none_or(|group| known.0 == group))
}

pub fn is_group(group: &str) -> bool {
    KINDS.iter().any(|known| known.0 == group)
}

/// Whether a text is worth parsing.
pub fn mentioned_in(text: &str) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = KINDS.map(|(_, kind, _)| kind).join("|");
        let pattern = format!(
            r#"(?m-u)kind["']? *: *["']?({kinds})(List)?\b|"ignition" *:|^ *ignition:|"{}"|"searches":"#,
            crate::bundle::FORMAT
        );
        Regex::new(&pattern).expect("a built-in pattern")
    });
    MARK.is_match(text)
}

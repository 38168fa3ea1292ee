//! ControllerConfig: the values that the operator collects for its templates.

use crate::data_url;
use crate::kind::Kind;
use crate::render::supplied::{Field, Supplied};
use crate::render::{HowToChange, Input, Objects};

pub static INPUT: Input = Input {
    about: "the operator's own collection of template values",
    upstream: "pkg/controller/template/render.go",
    feeds: &[
        "file:",
        "unit:",
        "dropin:",
        "field:osImageURL",
        "field:baseOSExtensionsContainerImage",
    ],
    supplies: Some(supplies),
    change: HowToChange::Never,
    remedy: "Check that the installer and the release payload are from the same build, and that no image is overridden.",
    ..Input::of(Kind::CONTROLLER_CONFIG)
};

/// The values that each fill a file of their own.
#[rustfmt::skip]
const FILES: [(&str, &str); 8] = [
    (super::secret::PULL_SECRET, "/var/lib/kubelet/config.json"),
    ("additionalTrustBundle", "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt"),
    ("cloudProviderConfig", "/etc/kubernetes/cloud.conf"),
    ("cloudProviderCAData", "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem"),
    ("kubeAPIServerServingCAData", "/etc/kubernetes/kubelet-ca.crt"),
    ("rootCAData", "/etc/kubernetes/ca.crt"),
    ("etcdCAData", "/etc/kubernetes/static-pod-resources/etcd-member/ca.crt"),
    ("etcdMetricCAData", "/etc/kubernetes/static-pod-resources/etcd-member/metric-ca.crt"),
];

/// These differ between the sides of every install, and reach no file.
const IGNORED: [&str; 9] = [
    "pullSecret",
    "internalRegistryPullSecret",
    "imageRegistryBundle",
    "infra.metadata",
    "infra.kind",
    "infra.apiVersion",
    "dns.metadata",
    "dns.kind",
    "dns.apiVersion",
];

/// The file that holds only the value at `path`.
pub fn file_of(path: &str) -> Option<&'static str> {
    FILES
        .iter()
        .find(|(value, _)| *value == path)
        .map(|(_, file)| *file)
}

fn supplies(objects: &Objects) -> Vec<Supplied> {
    let Some(config) = objects.only(Kind::CONTROLLER_CONFIG) else {
        return Vec::new();
    };
    let mut values = Supplied::all_of(Kind::CONTROLLER_CONFIG, config, "spec", "");
    values.retain(|value| {
        !IGNORED
            .iter()
            .any(|ignored| value.path.starts_with(ignored))
    });
    for value in &mut values {
        let is_bytes = value.path.ends_with("CAData") || value.path == "additionalTrustBundle";
        let decoded = data_url::from_base64(value.value.as_bytes())
            .and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some(text) = decoded.filter(|_| is_bytes) {
            value.field = Field::Base64(value.field.shown());
            value.value = text;
        }
    }
    values
}

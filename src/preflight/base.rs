//! Sample templates. An install directory does not have the operator's real ones.
//!
//! They hold only what the generators start from. Both views are rendered on them, so the two results differ exactly
//! when the real ones do. The bytes and the rendered names are not the real ones.

use serde_json::{Value, json};

use common::json::Json;
use mco::api::ROLE_LABEL;
use mco::data_url;
use mco::kind::Kind;
use mco::release::Release;
use mco::render::Objects;

/// The folder of the files that exist only to make a change of order visible.
pub const FILLER_FOLDER: &str = "/etc/sample-templates/";

const KUBELET: &str = "\
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
cgroupDriver: systemd
clusterDomain: cluster.local
maxPods: 250
nodeStatusUpdateFrequency: 10s
systemCgroups: /system.slice
featureGates:
  RotateKubeletServerCertificate: true
tlsMinVersion: VersionTLS12
tlsCipherSuites:
    - TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
    - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
    - TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
    - TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
    - TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
    - TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256
";
const REGISTRIES: &str = "unqualified-search-registries = ['registry.test']\n";
const POLICY: &str = r#"{"default": [{"type": "insecureAcceptAnything"}], "transports": {"docker-daemon": {"": [{"type": "insecureAcceptAnything"}]}}}"#;
const STORAGE: &str = "[storage]\ndriver = \"overlay\"\n[storage.options]\nsize = \"\"\n";

/// The template sources of a role. Like the real ones, each has more files than the generators read.
pub fn templates(role: &str, release: Release) -> Vec<Value> {
    let version = release.row().renders.to_string();
    let source = |name: String, files: &[(&str, &str)]| {
        let filler = format!("{FILLER_FOLDER}{name}");
        let file = |(path, text): &(&str, &str)| {
            let source = format!("data:,{}", data_url::escape(text.as_bytes()));
            json!({"path": path, "mode": 420, "overwrite": true, "contents": {"source": source}})
        };
        let files: Vec<Value> = [(filler.as_str(), "")]
            .iter()
            .chain(files)
            .map(file)
            .collect();
        json!({
            "metadata": {"name": name, "labels": {ROLE_LABEL: role}},
            "spec": {"config": {"ignition": {"version": version}, "storage": {"files": files}}},
        })
    };
    vec![
        source(
            format!("00-{role}"),
            &[("/etc/containers/storage.conf", STORAGE)],
        ),
        source(
            format!("01-{role}-container-runtime"),
            &[
                ("/etc/containers/registries.conf", REGISTRIES),
                ("/etc/containers/policy.json", POLICY),
            ],
        ),
        source(
            format!("01-{role}-kubelet"),
            &[("/etc/kubernetes/kubelet.conf", KUBELET)],
        ),
    ]
}

/// A ClusterVersion that names the release's image, which the registries controller never blocks. In a mirrored
/// install, that image is one of the mirrors' sources. Otherwise it is where OpenShift publishes it.
pub fn cluster_version(objects: &Objects) -> Value {
    const PUBLISHED: &str = "quay.io/openshift-release-dev/ocp-release";
    let lists = [
        (Kind::IMAGE_DIGEST_MIRROR_SET, "spec.imageDigestMirrors"),
        (
            Kind::IMAGE_CONTENT_SOURCE_POLICY,
            "spec.repositoryDigestMirrors",
        ),
    ];
    let mirrored = lists
        .into_iter()
        .flat_map(|(kind, list)| objects.all(kind).flat_map(move |set| set.list(list)));
    let payloads = mirrored
        .map(|mirror| mirror.text("source"))
        .filter(|source| source.contains("/openshift-release-dev/"));
    let repository = payloads
        .min_by_key(|source| *source != PUBLISHED)
        .unwrap_or(PUBLISHED);
    json!({"metadata": {"name": "version"}, "status": {"desired": {"image": format!("{repository}@sha256:0")}}})
}

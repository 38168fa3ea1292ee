//! APIServer. From 4.17 its TLS profile is also the kubelet's and that of CRI-O's metrics proxy.

use serde_json::{Value, json};

use super::variants::with_each;
use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::{kubelet, tls};

pub static INPUT: Input = Input {
    about: "the cluster's TLS profile",
    upstream: "pkg/controller/template/template_controller.go",
    fields: &["spec.tlsSecurityProfile"],
    only_named: Some("cluster"),
    at_bootstrap: fact::TLS_PROFILE_IN_TEMPLATES,
    feeds: &[
        "file:/etc/kubernetes/kubelet.conf",
        "file:/etc/kubernetes/manifests/criometricsproxy.yaml",
    ],
    generators: &[&kubelet::GENERATOR],
    refill: Some(tls::refill),
    variants,
    remedy: "Put the final APIServer/cluster among the install's manifests, or change its tlsSecurityProfile after the install.",
    ..Input::of(Kind::API_SERVER)
};

fn variants(object: &Value) -> Vec<Value> {
    let profiles = [
        json!({"type": "Old", "old": {}}),
        json!({"type": "Modern", "modern": {}}),
    ];
    with_each(object, "tlsSecurityProfile", profiles)
}

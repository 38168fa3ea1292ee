//! FeatureGate. Until 4.13 a render reads the feature set in its spec, and from 4.14 the gates that its status lists.

use serde_json::Value;

use super::variants::with_each;
use crate::kind::Kind;
use crate::release::fact;
use crate::render::generators::{gates, kubelet, registries};
use crate::render::{HowToChange, Input};
use common::json::Json;

pub static INPUT: Input = Input {
    about: "the cluster's feature gates",
    upstream: "pkg/controller/kubelet-config/kubelet_config_features.go",
    fields: &["spec", "status.featureGates"],
    only_named: Some("cluster"),
    at_bootstrap: fact::BOOTSTRAP_READS_FEATURE_GATE,
    feeds: &[
        "file:/etc/kubernetes/kubelet.conf",
        "unit:kubelet.service",
        "file:/etc/containers/policy.json",
        "file:/etc/containers/registries.d/",
        "file:/etc/crio/policies/",
    ],
    generators: &[&kubelet::GENERATOR, &registries::GENERATOR],
    refill: Some(gates::refill),
    variants,
    // A feature set cannot be undone, and another operator writes the status.
    change: HowToChange::Never,
    remedy: "Set featureSet and featureGates in install-config.yaml only, and use an installer from the same build as the release payload.",
    ..Input::of(Kind::FEATURE_GATE)
};

/// Each listed gate in its other state. Where none is listed, each feature set.
fn variants(object: &Value) -> Vec<Value> {
    let lists = object.list("status.featureGates");
    if lists.is_empty() {
        return with_each(
            object,
            "featureSet",
            [gates::TECH_PREVIEW, "LatencySensitive"].map(Value::from),
        );
    }
    let mut all = Vec::new();
    for (version, list) in lists.iter().enumerate() {
        for (from, to) in [("enabled", "disabled"), ("disabled", "enabled")] {
            for at in 0..list.list(from).len() {
                let (mut left, mut joined) = (list.list(from).to_vec(), list.list(to).to_vec());
                joined.push(left.remove(at));
                let mut object = object.clone();
                let changed = &mut object["status"]["featureGates"][version];
                (changed[from], changed[to]) = (left.into(), joined.into());
                all.push(object);
            }
        }
    }
    all
}

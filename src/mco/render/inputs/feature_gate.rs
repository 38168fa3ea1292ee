//! FeatureGate. Until 4.13 a render reads the feature set in its spec, and from 4.14 the gates that its status lists.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const FEATURE_GATE: Kind = Kind::new(CONFIG_GROUP, "FeatureGate", "featuregates");
}

pub static INPUT: Input = Input {
    about: "the cluster's feature gates",
    upstream: "pkg/controller/kubelet-config/kubelet_config_features.go",
    fields: &["spec", "status.featureGates"],
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(9),
    feeds: &[
        "file:/etc/kubernetes/kubelet.conf",
        "unit:kubelet.service",
        "file:/etc/containers/policy.json",
        "file:/etc/containers/registries.d/",
        "file:/etc/crio/policies/",
    ],
    remedy: "Set featureSet and featureGates in install-config.yaml only, and use an installer of the same build as the release payload.",
    ..Input::of(Kind::FEATURE_GATE)
};

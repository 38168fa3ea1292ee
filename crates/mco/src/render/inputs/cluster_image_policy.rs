//! ClusterImagePolicy: the signatures that images of some scopes need.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

pub static INPUT: Input = Input {
    about: "the cluster's rules for image signatures",
    upstream: "pkg/controller/container-runtime-config/helpers.go",
    fields: &["spec.scopes", "spec.policy"],
    at_bootstrap: fact::CLUSTER_IMAGE_POLICY,
    feeds: &[
        "file:/etc/containers/policy.json",
        "file:/etc/containers/registries.d/",
        "file:/etc/crio/policies/",
    ],
    generators: &[&registries::GENERATOR],
    remedy: "Put the policy among the install's manifests, in a file of its own, or create it after the install.",
    ..Input::of(Kind::CLUSTER_IMAGE_POLICY)
};

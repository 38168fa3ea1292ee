//! ImagePolicy: the signatures that one namespace's images need.

use crate::kind::{CONFIG_GROUP, Kind};
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

impl Kind {
    pub const IMAGE_POLICY: Kind =
        Kind::new(CONFIG_GROUP, "ImagePolicy", "imagepolicies").served_as(&["v1", "v1alpha1"]);
}

pub static INPUT: Input = Input {
    about: "a namespace's rules for image signatures",
    upstream: "pkg/controller/container-runtime-config/helpers.go",
    fields: &["spec.scopes", "spec.policy"],
    at_bootstrap: fact::NAMESPACE_POLICIES,
    feeds: &[
        "file:/etc/containers/policy.json",
        "file:/etc/containers/registries.d/",
        "file:/etc/crio/policies/",
    ],
    generators: &[&registries::GENERATOR],
    remedy: "Create the policy after the install, when its namespace exists.",
    ..Input::of(Kind::IMAGE_POLICY)
};

//! ImagePolicy: the signatures that one namespace's images need.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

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

//! CRIOCredentialProviderConfig. There is no generator for it here.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;

pub static INPUT: Input = Input {
    about: "the images for which CRI-O asks a credential provider",
    upstream: "pkg/controller/container-runtime-config/container_runtime_config_controller.go",
    only_named: Some("cluster"),
    at_bootstrap: fact::NEVER,
    feeds: &[
        "file:/etc/kubernetes/credential-providers/",
        "kubelet.service",
    ],
    remedy: "Create it after the install: the bootstrap render does not read it.",
    ..Input::of(Kind::CRIO_CREDENTIAL_PROVIDER_CONFIG)
};

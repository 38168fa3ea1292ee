//! ContainerRuntimeConfig: a pool's CRI-O drop-ins and the size of its containers' storage.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::runtime;

pub static INPUT: Input = Input {
    about: "a pool's container runtime settings",
    upstream: "pkg/controller/container-runtime-config/container_runtime_config_controller.go",
    fields: &[
        "spec.containerRuntimeConfig",
        "spec.machineConfigPoolSelector",
    ],
    at_bootstrap: fact::BOOTSTRAP_READS_POOL_SETTINGS,
    feeds: &[
        "file:/etc/crio/crio.conf",
        "file:/etc/containers/storage.conf",
    ],
    generators: &[&runtime::GENERATOR],
    variants: |object| super::variants::without_each(object, "spec.containerRuntimeConfig"),
    remedy: "Put at most one ContainerRuntimeConfig for each pool among the install's manifests, in a file of its own, or create it after the install.",
    ..Input::of(Kind::CONTAINER_RUNTIME_CONFIG)
};

//! Image: the registries that are insecure, blocked, allowed or searched.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

pub static INPUT: Input = Input {
    about: "the cluster's allowed, blocked and insecure registries",
    upstream: "pkg/controller/container-runtime-config/container_runtime_config_controller.go",
    fields: &["spec.registrySources"],
    only_named: Some("cluster"),
    at_bootstrap: fact::BOOTSTRAP_READS_IMAGE,
    feeds: registries::CONF_AND_POLICIES,
    generators: &[&registries::GENERATOR],
    variants: |object| super::variants::without_each(object, "spec.registrySources"),
    remedy: "Put one Image, named cluster, among the install's manifests, or change it after the install.",
    ..Input::of(Kind::IMAGE)
};

//! ImageContentSourcePolicy: mirrors for pulls by digest, before ImageDigestMirrorSet.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

pub static INPUT: Input = Input {
    about: "registry mirrors for pulls by digest, in the old form",
    upstream: "pkg/controller/container-runtime-config/helpers.go",
    fields: &["spec.repositoryDigestMirrors"],
    at_bootstrap: fact::BOOTSTRAP_READS_CONTENT_SOURCE_POLICY,
    feeds: registries::CONF_AND_POLICIES,
    generators: &[&registries::GENERATOR],
    remedy: "Put the mirrors in install-config.yaml or among the install's manifests, one object in each file, or create them after the install.",
    ..Input::of(Kind::IMAGE_CONTENT_SOURCE_POLICY)
};

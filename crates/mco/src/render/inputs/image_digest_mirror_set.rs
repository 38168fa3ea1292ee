//! ImageDigestMirrorSet: mirrors for pulls by digest.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

pub static INPUT: Input = Input {
    about: "registry mirrors for pulls by digest",
    upstream: "pkg/controller/container-runtime-config/helpers.go",
    fields: &["spec.imageDigestMirrors"],
    at_bootstrap: fact::MIRROR_SETS,
    feeds: registries::CONF_AND_POLICIES,
    generators: &[&registries::GENERATOR],
    remedy: "Put the mirrors in install-config.yaml or among the install's manifests, one object in each file, or create them after the install.",
    ..Input::of(Kind::IMAGE_DIGEST_MIRROR_SET)
};

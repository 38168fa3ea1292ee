//! ImageTagMirrorSet: mirrors for pulls by tag.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::registries;

pub static INPUT: Input = Input {
    about: "registry mirrors for pulls by tag",
    upstream: "pkg/controller/container-runtime-config/helpers.go",
    fields: &["spec.imageTagMirrors"],
    at_bootstrap: fact::MIRROR_SETS,
    feeds: &[
        "file:/etc/containers/registries.conf",
        "file:/etc/containers/registries.d/",
    ],
    generators: &[&registries::GENERATOR],
    remedy: "Put the mirrors among the install's manifests, one object in each file, or create them after the install.",
    ..Input::of(Kind::IMAGE_TAG_MIRROR_SET)
};

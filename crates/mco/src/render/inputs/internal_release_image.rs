//! InternalReleaseImage. It becomes `02-<role>-internalreleaseimage`, from templates that bootdrift does not have.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::{HowToChange, Input};

pub static INPUT: Input = Input {
    about: "the registry that the control plane runs for the release's images",
    upstream: "pkg/controller/internalreleaseimage/internalreleaseimage_renderer.go",
    only_named: Some("cluster"),
    at_bootstrap: fact::INTERNAL_RELEASE_IMAGE,
    feeds: &[
        "iri-registry",
        "iri-root-ca",
        "load-registry-image",
        "file:/var/lib/kubelet/config.json",
    ],
    change: HowToChange::Never,
    remedy: "Do not change the InternalReleaseImage or its Secrets until the install is done.",
    ..Input::of(Kind::INTERNAL_RELEASE_IMAGE)
};

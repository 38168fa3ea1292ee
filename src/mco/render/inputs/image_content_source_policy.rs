//! ImageContentSourcePolicy.

use crate::mco::kind::{Kind, OPERATOR_GROUP};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const IMAGE_CONTENT_SOURCE_POLICY: Kind = Kind::new(
        OPERATOR_GROUP,
        "ImageContentSourcePolicy",
        "imagecontentsourcepolicies",
    )
    .served_as(&["v1alpha1"]);
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(2),
    ..Input::of(Kind::IMAGE_CONTENT_SOURCE_POLICY)
};

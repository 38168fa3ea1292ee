//! InternalReleaseImage.

use crate::mco::kind::{Kind, MCO_GROUP};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const INTERNAL_RELEASE_IMAGE: Kind =
        Kind::new(MCO_GROUP, "InternalReleaseImage", "internalreleaseimages")
            .served_as(&["v1", "v1alpha1"]);
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(21),
    ..Input::of(Kind::INTERNAL_RELEASE_IMAGE)
};

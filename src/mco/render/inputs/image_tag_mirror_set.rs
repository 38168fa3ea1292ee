//! ImageTagMirrorSet.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const IMAGE_TAG_MIRROR_SET: Kind =
        Kind::new(CONFIG_GROUP, "ImageTagMirrorSet", "imagetagmirrorsets");
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(13),
    ..Input::of(Kind::IMAGE_TAG_MIRROR_SET)
};

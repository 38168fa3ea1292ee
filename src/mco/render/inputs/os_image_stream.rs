//! OSImageStream.

use crate::mco::kind::{Kind, MCO_GROUP};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const OS_IMAGE_STREAM: Kind =
        Kind::new(MCO_GROUP, "OSImageStream", "osimagestreams").served_as(&["v1", "v1alpha1"]);
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(22),
    ..Input::of(Kind::OS_IMAGE_STREAM)
};

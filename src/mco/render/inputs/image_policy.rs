//! ImagePolicy.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const IMAGE_POLICY: Kind =
        Kind::new(CONFIG_GROUP, "ImagePolicy", "imagepolicies").served_as(&["v1", "v1alpha1"]);
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(18),
    ..Input::of(Kind::IMAGE_POLICY)
};

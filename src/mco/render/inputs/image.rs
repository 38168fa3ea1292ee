//! Image.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const IMAGE: Kind = Kind::new(CONFIG_GROUP, "Image", "images");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(6),
    ..Input::of(Kind::IMAGE)
};

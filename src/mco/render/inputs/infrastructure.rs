//! Infrastructure.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const INFRASTRUCTURE: Kind = Kind::new(CONFIG_GROUP, "Infrastructure", "infrastructures");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(0),
    ..Input::of(Kind::INFRASTRUCTURE)
};

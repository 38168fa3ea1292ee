//! ControllerConfig.

use crate::mco::kind::{Kind, MCO_GROUP};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const CONTROLLER_CONFIG: Kind =
        Kind::new(MCO_GROUP, "ControllerConfig", "controllerconfigs");
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(0),
    ..Input::of(Kind::CONTROLLER_CONFIG)
};

//! ContainerRuntimeConfig.

use crate::mco::kind::{Kind, MCO_GROUP};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const CONTAINER_RUNTIME_CONFIG: Kind = Kind::new(
        MCO_GROUP,
        "ContainerRuntimeConfig",
        "containerruntimeconfigs",
    );
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(10),
    ..Input::of(Kind::CONTAINER_RUNTIME_CONFIG)
};

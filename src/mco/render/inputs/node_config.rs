//! Node.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const NODE_CONFIG: Kind = Kind::new(CONFIG_GROUP, "Node", "nodes");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(11),
    ..Input::of(Kind::NODE_CONFIG)
};

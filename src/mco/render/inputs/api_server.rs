//! APIServer.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const API_SERVER: Kind = Kind::new(CONFIG_GROUP, "APIServer", "apiservers");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(17),
    ..Input::of(Kind::API_SERVER)
};

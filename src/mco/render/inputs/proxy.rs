//! Proxy.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const PROXY: Kind = Kind::new(CONFIG_GROUP, "Proxy", "proxies");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(0),
    ..Input::of(Kind::PROXY)
};

//! DNS.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const DNS: Kind = Kind::new(CONFIG_GROUP, "DNS", "dnses");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(0),
    ..Input::of(Kind::DNS)
};

//! ConfigMap.

use crate::mco::kind::Kind;
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const CONFIG_MAP: Kind = Kind::new("", "ConfigMap", "configmaps");
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(0),
    ..Input::of(Kind::CONFIG_MAP)
};

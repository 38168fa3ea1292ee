//! FeatureGate.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const FEATURE_GATE: Kind = Kind::new(CONFIG_GROUP, "FeatureGate", "featuregates");
}

pub static INPUT: Input = Input {
    only_named: Some("cluster"),
    at_bootstrap_since: Release::v4(9),
    ..Input::of(Kind::FEATURE_GATE)
};

//! KubeletConfig.

use crate::mco::kind::{Kind, MCO_GROUP};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const KUBELET_CONFIG: Kind = Kind::new(MCO_GROUP, "KubeletConfig", "kubeletconfigs");
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(10),
    ..Input::of(Kind::KUBELET_CONFIG)
};

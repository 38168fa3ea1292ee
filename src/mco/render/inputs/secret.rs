//! Secret.

use crate::mco::kind::Kind;
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const SECRET: Kind = Kind::new("", "Secret", "secrets");
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(0),
    ..Input::of(Kind::SECRET)
};

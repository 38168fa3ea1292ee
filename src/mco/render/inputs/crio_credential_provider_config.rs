//! CRIOCredentialProviderConfig.

use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::release::Release;
use crate::mco::render::Input;

impl Kind {
    pub const CRIO_CREDENTIAL_PROVIDER_CONFIG: Kind = Kind::new(
        CONFIG_GROUP,
        "CRIOCredentialProviderConfig",
        "criocredentialproviderconfigs",
    )
    .served_as(&["v1", "v1alpha1"]);
}

pub static INPUT: Input = Input {
    at_bootstrap_since: Release::v4(22),
    ..Input::of(Kind::CRIO_CREDENTIAL_PROVIDER_CONFIG)
};

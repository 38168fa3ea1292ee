//! The kinds of failure that a message can report.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// Errors wrap one another, so one message can show several of these. The first in this order is the most specific.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    ContentMismatch,
    ModeMismatch,
    MissingFile,
    UnitState,
    OsImage,
    KernelArguments,
    /// The bootstrap host cannot render the first configs.
    BootstrapRender,
    /// The bootstrap host cannot create a manifest, and waiting will not help or has not.
    Manifest,
    KubeletConfig,
    RuntimeConfig,
    Registries,
    InvalidConfig,
    Unreconcilable,
    DiskFull,
    ImagePull,
    Extensions,
    OsUpdate,
    Drain,
    Cordon,
    WriteFailed,
    /// The disk differs from the config, and the message does not say where.
    OnDisk,
    /// An object other than a rendered config is not found.
    MissingObject,
    Render,
    ImageBuild,
    PinnedImages,
    PoolConflict,
    PoolPaused,
    ConfigServer,
    /// The bootstrap host has not created a manifest yet, as in every install for a while.
    ManifestPending,
    /// A config is not found, and its name cannot be read or is all that is known.
    MissingConfig,
    /// A daemon gave some other reason, or no reason.
    Unknown,
    /// The operator has given up waiting.
    Operator,
    PoolDegraded,
    PoolNotReady,
}

impl Fault {
    pub fn class(self) -> &'static str {
        self.into()
    }

    /// Whether the daemon found it when it checked the node against its config.
    pub fn is_on_disk(self) -> bool {
        self <= Self::KernelArguments || self == Self::OnDisk
    }

    /// Whether it is a way in which the update of a node's OS fails.
    pub fn stops_an_os_update(self) -> bool {
        (Self::DiskFull..=Self::OsUpdate).contains(&self)
    }

    /// Whether it happens on the bootstrap host, and so belongs to no pool or node.
    pub fn is_of_bootstrap(self) -> bool {
        matches!(
            self,
            Self::BootstrapRender | Self::Manifest | Self::ManifestPending
        )
    }

    /// Whether it stops the controller, however healthy the nodes are.
    pub fn stops_the_render(self) -> bool {
        matches!(
            self,
            Self::KubeletConfig | Self::RuntimeConfig | Self::Registries | Self::Render
        )
    }

    /// Whether it only reports that something else is wrong.
    pub fn is_symptom(self) -> bool {
        self >= Self::Operator
    }
}

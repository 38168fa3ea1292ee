//! The kinds of failure that a message can report.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// Errors wrap one another, so one message can show several of these. The first in this order tells most.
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
    Unreconcilable,
    KubeletConfig,
    RuntimeConfig,
    Registries,
    InvalidConfig,
    DiskFull,
    ImagePull,
    Extensions,
    OsUpdate,
    Drain,
    Cordon,
    WriteFailed,
    /// The disk differs from the config, and the message does not say where.
    OnDisk,
    Render,
    ImageBuild,
    PinnedImages,
    PoolConflict,
    PoolPaused,
    ConfigServer,
    /// A config is not found, and its name cannot be read or is all that is known.
    MissingConfig,
    /// A daemon gave a reason that is none of the above, or none.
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

    /// Whether it stops the controller, however healthy the nodes are.
    pub fn stops_the_render(self) -> bool {
        matches!(
            self,
            Self::KubeletConfig | Self::RuntimeConfig | Self::Registries | Self::Render
        )
    }

    /// Whether it only passes on that something else is wrong.
    pub fn is_an_echo(self) -> bool {
        self >= Self::Operator
    }
}

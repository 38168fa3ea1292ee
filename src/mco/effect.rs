//! What nodes go through on the way from one config to another.

use schemars::JsonSchema;
use serde::Serialize;

/// The most that a node goes through, least first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    None,
    /// A service is reloaded or restarted.
    Reload,
    Drain,
    Reboot,
    /// The evidence does not show it.
    Unknown,
    /// The daemon or the controller refuses the step.
    Refused,
}

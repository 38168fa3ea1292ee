//! How the pools and nodes are doing, for the tables that open a report.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Default, Serialize, JsonSchema)]
pub struct Status {
    /// The cluster's pools that the input includes, the worst first.
    pub pools: Vec<PoolStatus>,
    /// Only the nodes that are not well, the worst first.
    pub nodes: Vec<NodeStatus>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PoolState {
    Degraded,
    /// It reports no failure, but a finding says that it cannot go on.
    Blocked,
    Paused,
    Updating,
    Unknown,
    Updated,
}

#[derive(Serialize, JsonSchema)]
pub struct PoolStatus {
    pub name: String,
    pub state: PoolState,
    pub nodes: Option<u64>,
    pub updated_nodes: Option<u64>,
    #[serde(flatten)]
    pub progress: Progress,
}

#[derive(Serialize, JsonSchema)]
pub struct NodeStatus {
    pub name: String,
    pub pool: String,
    /// What its daemon says, such as `Degraded`; or `NotReady`.
    pub state: Option<String>,
    pub cordoned: bool,
    #[serde(flatten)]
    pub progress: Progress,
}

#[derive(Serialize, JsonSchema)]
pub struct Progress {
    /// The config that it runs.
    pub current: Option<String>,
    pub desired: Option<String>,
    /// It has been in this state for at least so many minutes. Null if the input does not show that.
    pub minutes: Option<i64>,
    /// What blocks it, in a few words; or "".
    pub blocker: String,
}

//! What a change would do to each pool.
//!
//! `forecast` applies a request to the cluster's objects and renders every pool, from clear bytes, since a name is
//! their checksum. `conclude` redacts those renders, and only then compares and judges them.

mod apply;
mod conclude;
mod files;
mod forecast;
mod judge;
mod needs;
mod nodes;
mod overrides;
mod patch;
mod pool;
mod proxy;
mod request;
mod run;
mod sources;
mod stuck;
mod units;
mod unread;
mod warnings;

use serde::Serialize;
use serde_json::Value;

pub use files::read_files;
pub use request::{Contents, Deletion, Manifest, OtherFile, Request};
pub use run::run;

use crate::diagnosis::{Change, Cluster, Finding, Input, Severity, Uncompared};
use mco::effect::{Effect, Impact};
pub use mco::reach::judgement::Judgement;

#[derive(Serialize)]
pub struct Preview {
    pub schema: u32,
    pub cluster: Cluster,
    /// The most that any node goes through.
    pub effect: Effect,
    pub summary: String,
    pub objects: Vec<Edit>,
    /// The files of the request's folders from which no object was taken.
    pub other_files: Vec<FileOutcome>,
    pub pools: Vec<PoolPreview>,
    /// A whole `spec.nodeDisruptionPolicy` that spares every pool which a policy can spare.
    pub avoiding_policy: Option<Value>,
    pub findings: Vec<Finding>,
    pub inputs: Vec<Input>,
}

impl Preview {
    pub fn has_error(&self) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|finding| finding.severity == Severity::Error)
    }
}

/// One object of the request, and what becomes of it.
#[derive(Clone, Serialize)]
pub struct Edit {
    /// `Kind/name`.
    pub object: String,
    pub outcome: Outcome,
    pub file: Option<String>,
    pub judgement: Judgement,
    /// Why it is not judged, as a clause that follows its name.
    pub reason: Option<String>,
}

#[derive(Serialize)]
pub struct FileOutcome {
    pub file: String,
    pub judgement: Judgement,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Created,
    Configured,
    Unchanged,
    Deleted,
    /// The API server refuses it.
    Rejected,
    /// A controller owns it, and puts it back.
    Reverted,
    /// It is known not to reach a node.
    Unrelated,
    /// It may turn into MachineConfigs in a way that is not followed.
    Indirect,
    /// It could reach a node in some other way.
    NotJudged,
}

impl Outcome {
    fn judgement(self) -> Judgement {
        match self {
            Self::Unrelated => Judgement::Unrelated,
            Self::Indirect | Self::NotJudged => Judgement::NotJudged,
            _ => Judgement::Judged,
        }
    }
}

#[derive(Serialize)]
pub struct PoolPreview {
    pub name: String,
    /// The config that the nodes leave. For a new pool, the workers'.
    pub from: Option<String>,
    /// The exact next name. Null when it cannot be known, or nothing is rendered.
    pub to: Option<String>,
    #[serde(flatten)]
    pub impact: Impact,
    /// What is judged of the change, where something else is not and so the effect is unknown.
    pub judged_part: Option<Impact>,
    /// How many nodes go through the effect. Null where the evidence does not say.
    pub nodes: Option<usize>,
    /// How many of them at a time, as the pool says it: a number or a percentage.
    pub max_unavailable: String,
    /// The effect waits until the pool is unpaused.
    pub paused: bool,
    pub new: bool,
    /// Nodes that come from other pools.
    pub arrivals: Vec<Arrival>,
    /// The source configs that are added, changed or removed.
    pub sources: Vec<String>,
    /// Why `to` is null, or the changes may be incomplete.
    pub doubts: Vec<String>,
    #[serde(serialize_with = "crate::rollout::in_time")]
    pub changes: Vec<Change>,
    pub uncompared: Vec<Uncompared>,
}

impl PoolPreview {
    /// Its effect on real nodes. A pool without any can still be refused.
    pub fn felt(&self) -> Effect {
        self.on_real_nodes(self.impact.effect)
    }

    fn on_real_nodes(&self, effect: Effect) -> Effect {
        match effect {
            effect if self.nodes == Some(0) && effect != Effect::Refused => Effect::None,
            effect => effect,
        }
    }
}

#[derive(Serialize)]
pub struct Arrival {
    pub from_pool: String,
    pub nodes: usize,
    pub effect: Effect,
}

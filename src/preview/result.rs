//! The result of a preview. The JSON report has exactly these fields.

use serde::Serialize;
use serde_json::Value;

pub use super::edit::{Edit, EditOutcome, FileOutcome};
use super::forecast::PoolForecast;
use crate::diagnosis::{Change, Cluster, Input, Uncompared};
use crate::finding::{Finding, Severity};
use mco::effect::{Effect, Impact};

#[derive(Serialize)]
pub struct Preview {
    pub schema: u32,
    pub cluster: Cluster,
    /// The most that any node goes through.
    pub effect: Effect,
    pub summary: String,
    /// The version that `--payload` upgrades to, or null.
    pub upgrade: Option<String>,
    pub objects: Vec<Edit>,
    /// The files of the request's folders from which no object was taken.
    pub other_files: Vec<FileOutcome>,
    pub pools: Vec<PoolPreview>,
    /// A complete `spec.nodeDisruptionPolicy` that avoids every reboot that a policy can avoid.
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

#[derive(Serialize)]
pub struct PoolPreview {
    pub name: String,
    /// The config that the nodes leave. For a new pool, the workers'.
    pub from: Option<String>,
    /// The exact next name. Null when it cannot be known, or nothing is rendered.
    pub to: Option<String>,
    #[serde(flatten)]
    pub impact: Impact,
    /// The effect of the judged part of the change, if another part is not judged.
    pub judged_part: Option<Impact>,
    /// How many nodes go through the effect. Null if the input does not say.
    pub nodes: Option<usize>,
    /// How many of them at a time, from the pool: a number or a percentage.
    pub max_unavailable: String,
    /// The effect waits until the pool is unpaused.
    pub paused: bool,
    pub new: bool,
    /// No change was given, and `from` is what the nodes still run.
    pub waiting: bool,
    /// Nodes that come from other pools.
    pub arrivals: Vec<Arrival>,
    /// The source configs that are added, changed or removed.
    pub sources: Vec<String>,
    /// The request's files that cause the effect, the most likely first.
    pub files: Vec<String>,
    /// Why `to` is null, or the changes may be incomplete.
    pub doubts: Vec<String>,
    #[serde(serialize_with = "crate::rollout::as_before_and_after")]
    pub changes: Vec<Change>,
    pub uncompared: Vec<Uncompared>,
}

impl PoolPreview {
    /// With what the forecast says by itself, before any configs are compared.
    pub(super) fn new(pool: &PoolForecast, impact: Impact) -> Self {
        Self {
            name: pool.name.clone(),
            from: pool.from.clone(),
            to: pool.to.clone(),
            impact,
            judged_part: None,
            nodes: pool.staying,
            max_unavailable: pool.max_unavailable.clone(),
            paused: pool.is_paused,
            new: pool.was_paused.is_none(),
            waiting: pool.is_waiting,
            arrivals: Vec::new(),
            sources: pool.sources.clone(),
            files: Vec::new(),
            doubts: Vec::new(),
            changes: Vec::new(),
            uncompared: Vec::new(),
        }
    }

    /// Its effect on real nodes. A pool without any can still be refused.
    pub fn real_effect(&self) -> Effect {
        self.on_real_nodes(self.impact.effect)
    }

    pub(super) fn on_real_nodes(&self, effect: Effect) -> Effect {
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

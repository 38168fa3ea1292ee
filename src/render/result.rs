//! The result of `render`.

use serde::Serialize;

use crate::diagnosis::{Cluster, Diagnosis};
use crate::finding::Finding;
use mco::release::Release;
use mco::render::{RenderedPools, Side};

/// The JSON report has exactly these fields.
#[derive(Serialize)]
pub struct Render {
    pub schema: u32,
    pub cluster: Cluster,
    pub release: String,
    /// `bootstrap` or `cluster`.
    pub side: &'static str,
    pub outcome: RenderOutcome,
    pub summary: String,
    pub pools: Vec<PoolName>,
    pub findings: Vec<Finding>,
    /// Not redacted. It may be here as the best guess, although the names are not known.
    #[serde(skip)]
    pub rendered: Option<RenderedPools>,
}

#[derive(Serialize)]
pub struct PoolName {
    pub name: String,
    /// The rendered name, or null if it is not known.
    pub config: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RenderOutcome {
    Renders,
    Unknown,
    #[serde(rename = "render fails")]
    #[strum(to_string = "render fails")]
    RenderFails,
}

/// What one of the two readers of input found.
pub(super) struct Found {
    pub cluster: Cluster,
    pub release: Release,
    pub side: Side,
    pub is_refused: bool,
    pub rendered: Option<RenderedPools>,
    /// Empty if nothing could be rendered.
    pub pools: Vec<PoolName>,
    pub findings: Vec<Finding>,
}

impl From<Found> for Render {
    fn from(mut found: Found) -> Self {
        if found.pools.is_empty() {
            let unnamed = |name: &str| PoolName {
                name: name.into(),
                config: None,
            };
            found.pools = ["master", "worker"].map(unnamed).into();
        }
        let (side, renderer) = match found.side {
            Side::Bootstrap => ("bootstrap", "The bootstrap host"),
            Side::Cluster => ("cluster", "The cluster"),
        };
        let (outcome, summary) = if found.is_refused {
            let summary = format!("{renderer} refuses to render these inputs.");
            (RenderOutcome::RenderFails, summary)
        } else if found.pools.iter().any(|pool| pool.config.is_none()) {
            let summary = "The name of a pool's config cannot be known from these inputs.";
            (RenderOutcome::Unknown, summary.into())
        } else {
            let summary = format!("{renderer} renders these configs.");
            (RenderOutcome::Renders, summary)
        };
        found.findings.sort_by_key(|finding| finding.severity);
        Self {
            schema: Diagnosis::SCHEMA,
            cluster: found.cluster,
            release: found.release.to_string(),
            side,
            outcome,
            summary,
            pools: found.pools,
            findings: found.findings,
            rendered: found.rendered,
        }
    }
}

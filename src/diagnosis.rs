//! The result of a diagnosis. Every report is a function of it, and the JSON report is this type as it stands.

use schemars::JsonSchema;
use serde::Serialize;

pub use crate::diff::{Change, Labels, Line, LineKind, State, Uncompared};
pub use crate::evidence::{Input, Origin, Search};
pub use crate::mco::name::Checksum;

#[derive(Serialize, JsonSchema)]
#[schemars(title = "bootdrift report")]
pub struct Diagnosis {
    /// The version of this format. Fields may be added without a new version.
    pub schema: u32,
    pub verdict: Verdict,
    pub summary: String,
    pub pools: Vec<Pool>,
    pub findings: Vec<Finding>,
    /// Evidence that would say more, and how to get it.
    pub missing: Vec<Missing>,
    pub checks: Vec<CheckRun>,
    pub inputs: Vec<Input>,
}

impl Diagnosis {
    pub const SCHEMA: u32 = 1;

    pub fn has_error(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity == Severity::Error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Clean,
    Inconclusive,
    Drift,
}

#[derive(Serialize, JsonSchema)]
pub struct Pool {
    pub name: String,
    pub verdict: Verdict,
    /// Whether the pool's verdict counts towards the overall one. It does not when no node boots from the pool.
    pub decisive: bool,
    pub summary: String,
    /// What `bootstrap` and `cluster` stand for here: those two, "first" and "second", or "running" and "target".
    pub sides: Labels,
    pub bootstrap: Rendered,
    pub cluster: Rendered,
    /// The pool's other rendered configs in the cluster.
    pub other_configs: Vec<String>,
    /// Whether merging the cluster's sources gives its rendered config, byte for byte. Null without the sources.
    pub merge_reproduced: Option<bool>,
    pub changes: Vec<Change>,
    pub uncompared: Vec<Uncompared>,
    pub suppliers: Vec<Suppliers>,
    pub causes: Vec<Cause>,
    /// The ids of changes that no cause explains.
    pub unexplained: Vec<String>,
    /// The search for bootstrap's config, when only its name was at hand.
    pub search: Option<Search>,
    pub nodes: Vec<Node>,
}

impl Pool {
    pub fn new(name: &str, sides: Labels) -> Self {
        Self {
            name: name.to_owned(),
            verdict: Verdict::Inconclusive,
            decisive: true,
            summary: String::new(),
            sides,
            bootstrap: Rendered::absent(None),
            cluster: Rendered::absent(None),
            other_configs: Vec::new(),
            merge_reproduced: None,
            changes: Vec::new(),
            uncompared: Vec::new(),
            suppliers: Vec::new(),
            causes: Vec::new(),
            unexplained: Vec::new(),
            search: None,
            nodes: Vec::new(),
        }
    }

    pub fn stuck_nodes(&self) -> Vec<&str> {
        self.nodes
            .iter()
            .filter(|node| node.stuck)
            .map(|node| node.name.as_str())
            .collect()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Rendered {
    pub name: Option<String>,
    pub origin: Origin,
    pub checksum: Checksum,
    pub file: Option<String>,
}

impl Rendered {
    pub fn absent(name: Option<&str>) -> Self {
        Self {
            name: name.map(str::to_owned),
            origin: Origin::Absent,
            checksum: Checksum::Unknown,
            file: None,
        }
    }
}

/// The sources that supply one changed entry on each side, in the order of merging: the last overrides the rest.
#[derive(Serialize, JsonSchema)]
pub struct Suppliers {
    pub id: String,
    pub bootstrap: Vec<String>,
    pub cluster: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// Undoing it reproduces the other side's bytes for every change that it explains.
    Proven,
    Likely,
}

#[derive(Serialize, JsonSchema)]
pub struct Cause {
    /// `Kind/name`.
    pub object: String,
    /// The dotted path inside the object, or null for the whole object.
    pub field: Option<String>,
    pub confidence: Confidence,
    /// What is different about it.
    pub summary: String,
    /// The source configs through which it reaches the changes.
    pub through: Vec<String>,
    pub explains: Vec<String>,
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    pub remedy: Remedy,
}

pub struct Remedy {
    pub next_install: String,
    pub this_cluster: String,
}

fn as_text<S: serde::Serializer>(remedy: &Remedy, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!(
        "Next install: {} This cluster: {}",
        remedy.next_install, remedy.this_cluster
    ))
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Node {
    pub name: String,
    /// The config that it was served at first boot.
    pub born: Option<String>,
    pub current: Option<String>,
    pub desired: Option<String>,
    /// The config that the daemon's files on its disk name.
    pub on_disk: Option<String>,
    pub state: Option<String>,
    /// It waits for a config that the cluster lacks; in a hosted cluster, it lags behind the target.
    pub stuck: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    pub check: &'static str,
    pub severity: Severity,
    pub subject: String,
    pub summary: String,
    pub remedy: String,
    /// A unified diff, or "".
    #[serde(rename = "diff", serialize_with = "crate::diff::as_unified")]
    #[schemars(with = "String")]
    pub lines: Vec<Line>,
}

#[derive(PartialEq, Serialize, JsonSchema)]
pub struct Missing {
    pub what: String,
    pub how: String,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckRun {
    pub check: &'static str,
    /// Why the check could not run, or null if it ran.
    pub skipped: Option<String>,
}

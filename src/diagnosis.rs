//! The result of a diagnosis. Every report is a function of it, and the JSON report is this type, serialized.

use schemars::JsonSchema;
use serde::Serialize;

pub use crate::diff::{Change, Labels, Line, LineKind, State, Uncompared};
use crate::evidence::Config;
pub use crate::evidence::{Input, Origin, Search};
pub use crate::finding::{Command, Finding, Repair, Severity, Way};
use crate::status::Status;
pub use mco::effect::Effect;
pub use mco::kind::ObjectRef;
pub use mco::name::Checksum;

#[derive(Serialize, JsonSchema)]
#[schemars(title = "bootdrift report")]
pub struct Diagnosis {
    /// The version of this format. Fields may be added without a new version.
    pub schema: u32,
    pub cluster: Cluster,
    pub verdict: Verdict,
    pub summary: String,
    /// The kind of failure in one line, with nothing that is specific to one install.
    pub signature: String,
    pub status: Status,
    pub pools: Vec<Pool>,
    pub findings: Vec<Finding>,
    /// Inputs that would help, and how to get them.
    pub missing: Vec<Missing>,
    pub checks: Vec<CheckRun>,
    pub inputs: Vec<Input>,
}

impl Diagnosis {
    pub const SCHEMA: u32 = 1;

    /// It has no signature yet.
    pub fn new(verdict: Verdict, summary: impl Into<String>) -> Self {
        Self {
            schema: Self::SCHEMA,
            cluster: Cluster::default(),
            verdict,
            summary: summary.into(),
            signature: String::new(),
            status: Status::default(),
            pools: Vec::new(),
            findings: Vec::new(),
            missing: Vec::new(),
            checks: Vec::new(),
            inputs: Vec::new(),
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.findings.iter();
        findings.filter(|finding| finding.severity == Severity::Error)
    }

    pub fn has_error(&self) -> bool {
        self.errors().next().is_some()
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Clean,
    Inconclusive,
    Drift,
}

/// A field is null if the input does not show it.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Cluster {
    pub name: Option<String>,
    pub id: Option<String>,
    pub version: Option<String>,
    pub platform: Option<String>,
}

/// Which two configs are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Bootstrap's render and the cluster's.
    Install,
    /// Any two configs.
    Compare,
    /// What a NodePool's nodes run, and its target.
    Hosted,
    /// A pool's config before and after a change.
    Change,
}

impl Mode {
    pub fn labels(self) -> Labels {
        match self {
            Mode::Install => ["bootstrap", "cluster"],
            Mode::Compare => ["first", "second"],
            Mode::Hosted => ["running", "target"],
            Mode::Change => ["before", "after"],
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Pool {
    pub name: String,
    pub verdict: Verdict,
    /// Whether the pool's verdict counts towards the overall one. It does not when no node boots from the pool.
    pub decisive: bool,
    pub summary: String,
    /// What `bootstrap` and `cluster` mean here: "bootstrap" and "cluster", "first" and "second", or "running" and "target".
    pub sides: Labels,
    #[serde(skip)]
    pub mode: Mode,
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
    /// Best first.
    pub repairs: Vec<Repair>,
    /// The search for bootstrap's config, if the input had only its name.
    pub search: Option<Search>,
    pub nodes: Vec<Node>,
}

impl Pool {
    pub fn new(name: &str, mode: Mode) -> Self {
        Self {
            name: name.to_owned(),
            verdict: Verdict::Inconclusive,
            decisive: true,
            summary: String::new(),
            sides: mode.labels(),
            mode,
            repairs: Vec::new(),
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
    pub fn of(config: &Config) -> Self {
        Self {
            name: Some(config.name.clone()),
            origin: config.origin,
            checksum: config.checksum,
            file: (config.origin != Origin::Recovered).then(|| config.file.clone()),
        }
    }

    pub fn absent(name: Option<&str>) -> Self {
        Self {
            name: name.map(str::to_owned),
            origin: Origin::Absent,
            checksum: Checksum::Unknown,
            file: None,
        }
    }
}

/// The sources that supply one changed entry on each side, in merge order: the last overrides the others.
#[derive(Serialize, JsonSchema)]
pub struct Suppliers {
    pub id: String,
    pub bootstrap: Vec<String>,
    pub cluster: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Confidence {
    /// Undoing it reproduces the other side's bytes for every change that it explains.
    Proven,
    Likely,
}

/// How a cause's object differs between the two sides.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CauseKind {
    Differs,
    OnlyFirst,
    OnlySecond,
    /// Both sides have it, and the first did not render it.
    Ignored,
    /// The input does not include one side's copy.
    Uncompared,
    /// It has a different position in the merge order.
    Reordered,
    /// No input differs, so the operator's templates do.
    Templates,
    /// The second side has it, and rendered without it.
    LeftOut,
    /// The two sides were rendered by different releases.
    Upgraded,
}

#[derive(Serialize, JsonSchema)]
pub struct Cause {
    /// `Kind/name`.
    #[serde(serialize_with = "as_title")]
    #[schemars(with = "String")]
    pub object: ObjectRef,
    /// What the object is, if its kind alone could be misunderstood; otherwise "".
    pub about: &'static str,
    pub standing: CauseKind,
    /// What each side has in `field`, shortened. Null if the input does not show it, or there is no such field.
    pub values: [Option<String>; 2],
    /// The dotted path inside the object, or null for the object itself.
    pub field: Option<String>,
    pub confidence: Confidence,
    /// What is different about it.
    pub summary: String,
    /// The MachineConfigs through which it causes the changes.
    pub through: Vec<String>,
    pub explains: Vec<String>,
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    pub remedy: Remedy,
}

impl Cause {
    /// "Proxy/cluster status.noProxy".
    pub fn title(&self) -> String {
        match &self.field {
            Some(field) => format!("{} {field}", self.object),
            None => self.object.to_string(),
        }
    }
}

pub struct Remedy {
    pub next_install: String,
    pub this_cluster: String,
}

fn as_title<S: serde::Serializer>(object: &ObjectRef, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(object)
}

fn as_text<S: serde::Serializer>(remedy: &Remedy, serializer: S) -> Result<S::Ok, S::Error> {
    match remedy.this_cluster.as_str() {
        "" => serializer.serialize_str(&remedy.next_install),
        now => serializer.collect_str(&format_args!(
            "Next install: {} This cluster: {now}",
            remedy.next_install
        )),
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Node {
    pub name: String,
    /// The config that it was served at first boot.
    pub born: Option<String>,
    pub current: Option<String>,
    pub desired: Option<String>,
    /// The config that is named in the daemon's files on the node's disk.
    pub on_disk: Option<String>,
    pub state: Option<String>,
    /// It waits for a config that the cluster does not have. In a hosted cluster: it does not run the target yet.
    pub stuck: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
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

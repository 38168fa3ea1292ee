//! What a lint finds.

use crate::draft::{Draft, draft};
use crate::validate::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// The API server does not store the object.
    RefusedByApi,
    /// Its `kind` or `apiVersion` is misspelled.
    WrongKind,
    /// No pool selects it, or it selects no pool.
    NoPool,
    /// The operator reads this kind only under another name.
    UnreadName,
    /// Its pool selector is empty, which stops the render of every pool.
    EmptySelector,
    /// Nothing reads one of its fields.
    IgnoredField,
    /// The API server drops one of its fields.
    DroppedField,
    /// The render accepts it, and a node cannot apply it.
    FailsOnNode,
    /// It enables a unit that does not exist.
    MissingUnit,
    /// A later MachineConfig replaces one of its entries.
    Overridden,
    /// It replaces an entry of an earlier MachineConfig.
    Overrides,
    /// The network operator refuses the Proxy.
    InvalidProxy,
    /// It was copied from redacted output.
    RedactionMarker,
    /// The operator manages it, and reverts any change.
    Generated,
}

pub struct Lint {
    pub mistake: Mistake,
    /// Complete sentences that name the object.
    pub summary: Draft,
    pub remedy: Draft,
}

impl Lint {
    pub(super) fn new(mistake: Mistake, summary: Draft, remedy: impl Into<Draft>) -> Self {
        Self {
            mistake,
            summary,
            remedy: remedy.into(),
        }
    }

    /// One lint for each problem. `lead` is the start of the sentence.
    pub(super) fn each(mistake: Mistake, lead: Draft, problems: Vec<Problem>) -> Vec<Self> {
        let lint =
            |it: Problem| Self::new(mistake, draft!("{}: {}.", lead, it.clause()), it.remedy);
        problems.into_iter().map(lint).collect()
    }
}

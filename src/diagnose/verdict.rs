//! What counts as drift: one table from a pool's facts to its verdict. `docs/diff.md` has the same rows.
//!
//! Only the names of configs decide it, before any contents are compared. `pools` collects the facts.

use crate::diagnosis::Verdict;
use BootstrapName::{Absent, Exists};

#[derive(Clone, Copy, Debug, Default)]
pub struct VerdictFacts {
    /// Its nodes boot from the bootstrap host's render.
    pub control_plane: bool,
    /// Whether the cluster has the config that bootstrap rendered for the pool.
    pub name: BootstrapName,
    /// The cluster has rendered the pool under a different name.
    pub other_name: bool,
    /// Nodes wait for a config that the cluster does not have, and nothing newer contradicts that.
    pub nodes_wait: bool,
    pub progress: Rollout,
    /// The oldest rendered config in the input is the pool's first, so no earlier one was pruned.
    pub has_first_render: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BootstrapName {
    /// The cluster has it, or a daemon has found it there.
    Exists,
    /// It is not in a list that is complete and not older than the name.
    Absent,
    /// The name is not known, or no list is complete and recent.
    #[default]
    Unknown,
}

/// Whether the pool has ever finished a rollout.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rollout {
    /// All its nodes reached a rendered config at some time.
    Completed,
    /// Nothing says so directly, but there are signs of activity after the install.
    Likely,
    /// The pool reports that it has not.
    Never,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum VerdictRow {
    LaterConfigDeleted,
    NameExists,
    UnbootedPoolDiffers,
    Completed,
    StillInstalling,
    MayHaveMovedOn,
    NodesStuckOnDrift,
    NeverRendered,
    #[default]
    Unknown,
}

type Matches = fn(&VerdictFacts) -> bool;

/// The first row that matches gives the verdict.
#[rustfmt::skip]
const TABLE: [(VerdictRow, Matches); 9] = [
    (VerdictRow::LaterConfigDeleted,  |f| f.name == Exists && f.nodes_wait),
    (VerdictRow::NameExists,          |f| f.name == Exists),
    (VerdictRow::UnbootedPoolDiffers, |f| !f.control_plane && f.name == Absent && f.has_first_render),
    (VerdictRow::LaterConfigDeleted,  |f| f.progress == Rollout::Completed && f.nodes_wait),
    (VerdictRow::Completed,           |f| f.progress == Rollout::Completed),
    (VerdictRow::MayHaveMovedOn,      |f| f.progress == Rollout::Likely),
    (VerdictRow::StillInstalling,     |f| f.nodes_wait && !f.other_name),
    (VerdictRow::NodesStuckOnDrift,   |f| f.nodes_wait && f.other_name),
    (VerdictRow::NeverRendered,       |f| f.name == Absent && (f.progress == Rollout::Never || f.has_first_render)),
];

pub fn rule(facts: &VerdictFacts) -> VerdictRow {
    let found = TABLE.iter().find(|(_, matches)| matches(facts));
    found.map_or(VerdictRow::Unknown, |(row, _)| *row)
}

impl VerdictRow {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::NameExists | Self::Completed | Self::LaterConfigDeleted => Verdict::Clean,
            Self::NodesStuckOnDrift | Self::NeverRendered | Self::UnbootedPoolDiffers => {
                Verdict::Drift
            }
            Self::StillInstalling | Self::MayHaveMovedOn | Self::Unknown => Verdict::Inconclusive,
        }
    }
}

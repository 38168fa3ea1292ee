//! What counts as drift: one table from a pool's facts to its verdict. `docs/verdicts.md` has the same rows.
//!
//! Names alone decide it, before any config is compared. `pools` states the facts.

use crate::diagnosis::Verdict;

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Its nodes boot from the bootstrap host's render.
    pub control_plane: bool,
    /// Whether the cluster has the name that bootstrap gave the pool.
    pub name: Name,
    /// The cluster has rendered the pool under a name other than that.
    pub other_name: bool,
    /// Nodes wait for a config that the cluster lacks, and nothing newer says otherwise.
    pub nodes_wait: bool,
    pub progress: Progress,
    /// The oldest rendered config at hand is known to be the pool's first, so none before it was pruned.
    pub first_render_at_hand: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Name {
    /// The cluster has it, or a daemon has found it there.
    Exists,
    /// A list that is whole, and not older than the name, lacks it.
    Absent,
    /// The name is not known, or no list reaches far enough.
    #[default]
    Unsettled,
}

/// Whether the pool has ever got past its first config.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Progress {
    /// All its nodes once reached a config.
    Completed,
    /// Nothing says so outright, but something shows a life after the install.
    Signs,
    /// The pool says that it has not.
    Never,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Row {
    LaterConfigDeleted,
    NameExists,
    UnbootedPoolDiffers,
    Completed,
    StillInstalling,
    MayHaveMovedOn,
    NodesWaitInVain,
    NeverRendered,
    #[default]
    Unsettled,
}

type Holds = fn(&Facts) -> bool;

/// The first row that holds decides.
#[rustfmt::skip]
const TABLE: [(Row, Holds); 9] = [
    (Row::LaterConfigDeleted,  |f| f.name == Name::Exists && f.nodes_wait),
    (Row::NameExists,          |f| f.name == Name::Exists),
    (Row::UnbootedPoolDiffers, |f| !f.control_plane && f.name == Name::Absent && f.first_render_at_hand),
    (Row::LaterConfigDeleted,  |f| f.progress == Progress::Completed && f.nodes_wait),
    (Row::Completed,           |f| f.progress == Progress::Completed),
    (Row::MayHaveMovedOn,      |f| f.progress == Progress::Signs),
    (Row::StillInstalling,     |f| f.nodes_wait && !f.other_name),
    (Row::NodesWaitInVain,     |f| f.nodes_wait && f.other_name),
    (Row::NeverRendered,       |f| f.name == Name::Absent && (f.progress == Progress::Never || f.first_render_at_hand)),
];

pub fn rule(facts: &Facts) -> Row {
    let found = TABLE.iter().find(|(_, holds)| holds(facts));
    found.map_or(Row::Unsettled, |(row, _)| *row)
}

impl Row {
    pub fn verdict(self) -> Verdict {
        match self {
            Row::NameExists | Row::Completed | Row::LaterConfigDeleted => Verdict::Clean,
            Row::NodesWaitInVain | Row::NeverRendered | Row::UnbootedPoolDiffers => Verdict::Drift,
            Row::StillInstalling | Row::MayHaveMovedOn | Row::Unsettled => Verdict::Inconclusive,
        }
    }
}

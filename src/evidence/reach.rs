//! How far the evidence reaches: which lists are whole, and what damaged files would have held.

use super::{Evidence, Side};
use mco::kind::Kind;

/// Every object of one kind that one side had at some moment.
#[derive(Clone, Debug, PartialEq)]
pub struct WholeList {
    pub side: Side,
    pub kind: Kind,
    /// "" for a kind without namespaces, or where the list does not tell.
    pub namespace: String,
    /// The highest `resourceVersion` in it. It was read no earlier than that write.
    pub revision: Option<u64>,
}

/// A file or an archive that could not be read to its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Damage {
    pub file: String,
    pub held: Held,
}

/// What a file would have held, by its place and name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Held {
    ClusterObjects(Kind),
    BootstrapManifests,
    HostFile,
    Unknown,
}

impl Evidence {
    /// Whether a whole list of this kind is at hand, so that what is not in it does not exist.
    pub fn is_whole(&self, side: Side, kind: Kind) -> bool {
        self.whole_lists(side, kind).next().is_some()
    }

    /// Like `is_whole`, for one namespace of the cluster.
    pub fn is_whole_in(&self, kind: Kind, namespace: &str) -> bool {
        self.whole_lists(Side::Cluster, kind)
            .any(|list| list.namespace == namespace)
    }

    pub fn whole_lists(&self, side: Side, kind: Kind) -> impl Iterator<Item = &WholeList> {
        self.lists
            .iter()
            .filter(move |list| list.side == side && list.kind == kind)
    }
}

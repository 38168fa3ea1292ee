//! What the evidence covers: which lists are complete, and what damaged files would have contained.

use super::{Evidence, Side};
use mco::kind::Kind;

/// Every object of one kind that one side had at some moment.
#[derive(Clone, Debug, PartialEq)]
pub struct CompleteList {
    pub side: Side,
    pub kind: Kind,
    /// "" for a kind without namespaces, or if the list does not say.
    pub namespace: String,
    /// The highest `resourceVersion` in it. It was read no earlier than that write.
    pub revision: Option<u64>,
}

/// A file or an archive that could not be read to its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Damage {
    pub file: String,
    pub contents: LostContents,
}

/// What a file would have contained, going by its path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LostContents {
    ClusterObjects(Kind),
    BootstrapManifests,
    HostFile,
    Unknown,
}

impl Evidence {
    /// Whether the input has a complete list of this kind. An object that is not in it does not exist.
    pub fn has_complete_list(&self, side: Side, kind: Kind) -> bool {
        self.complete_lists(side, kind).next().is_some()
    }

    /// Like `has_complete_list`, for one namespace of the cluster.
    pub fn has_complete_list_in(&self, kind: Kind, namespace: &str) -> bool {
        self.complete_lists(Side::Cluster, kind)
            .any(|list| list.namespace == namespace)
    }

    pub fn complete_lists(&self, side: Side, kind: Kind) -> impl Iterator<Item = &CompleteList> {
        self.lists
            .iter()
            .filter(move |list| list.side == side && list.kind == kind)
    }
}

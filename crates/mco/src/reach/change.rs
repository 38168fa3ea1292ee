//! What a change does to an object that another operator acts on.

use crate::kind::Kind;

/// The kinds that no render reads, and whose manifests are compared with the cluster's copy.
pub const COMPARED_KINDS: &[Kind] = &[];

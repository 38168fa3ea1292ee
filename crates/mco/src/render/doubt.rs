//! Why a render fails, or why it may not be exact.

use super::Input;
use crate::entries::Id;
use crate::kind::{Kind, ObjectRef};

/// The real controller would not render these inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub object: ObjectRef,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub why: DoubtKind,
    /// The changed inputs that it is about.
    pub inputs: Vec<Kind>,
    /// A clause for the user, without a capital or a full stop.
    pub reason: String,
}

/// The least doubtful first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DoubtKind {
    /// The cluster has no output to check the generator with, and it was not tested on this release.
    Untested,
    /// A value was replaced in the templates' output. The templates may also have conditions on it.
    Substituted,
    /// The generator does not reproduce the cluster's own source. The result is its best attempt.
    NotReproduced,
    /// The change is not in the result at all.
    Unknown,
}

impl Doubt {
    pub fn new(why: DoubtKind, input: Kind, reason: String) -> Self {
        let inputs = vec![input];
        Self {
            why,
            inputs,
            reason,
        }
    }

    /// The doubt about a change of an input for which bootdrift has no rules.
    pub(super) fn of_unmodelled(input: &Input) -> Option<Self> {
        let modelled =
            !input.generators.is_empty() || input.refill.is_some() || input.supplies.is_some();
        let reason = format!("bootdrift has no generator for {}", input.kind);
        (!modelled).then(|| Self::new(DoubtKind::Unknown, input.kind, reason))
    }

    /// Whether it could make a difference to this entry.
    pub fn reaches(&self, id: &Id) -> bool {
        let mut inputs = self.inputs.iter().filter_map(|kind| Input::find(*kind));
        self.inputs.is_empty() || inputs.any(|input| input.can_change(id))
    }
}

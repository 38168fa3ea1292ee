//! Whether an object or a file can reach a node.
//!
//! Only what is known to be harmless is unrelated. A kind that nobody listed is not judged.

mod answer;
mod change;
mod file;
mod harmless;
mod install;
mod kinds;
mod object;
mod performance;
mod scope;
mod text;

pub use answer::{Influence, Judgement, NotJudged, Reach};
pub use change::{COMPARED_KINDS, Change, Consequence, consequences, was_waiting};
pub use file::{file, is_for_another_tool, is_unrelated_path};
pub use install::is_unrelated_in_install;
pub use kinds::is_harmless_resource;
pub use object::{is_judged, object, only_name};
pub use performance::{PerformanceProfile, Unplaced};
pub use scope::Scope;

#[cfg(test)]
mod tests;

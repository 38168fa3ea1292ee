//! Whether an object or a file can reach a node.
//!
//! Only what is known to be harmless is unrelated. A kind that nobody listed is not judged.

mod answer;
mod change;
mod file;
mod install;
mod kinds;
mod object;
mod scope;
mod text;

pub use answer::{Influence, Judgement, NotJudged, Reach};
pub use change::COMPARED_KINDS;
pub use file::{file, is_for_another_tool, is_unrelated_path};
pub use install::is_unrelated_in_install;
pub use kinds::is_harmless_resource;
pub use object::{is_judged, object, only_name};
pub use scope::Scope;

#[cfg(test)]
mod tests;

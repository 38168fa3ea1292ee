//! Finds the input behind each change between two rendered configs, and proves it where possible.
//!
//! The method is always the same: undo a change to the second side's inputs, render, and compare with the first side.
//! In the order in which data flows:
//!
//! - `render_side` holds what is known about each side.
//! - `replay` renders the second side again. `rewind` first takes its objects back to the time of its config.
//! - `candidates` lists the changes to try, and `search` tries them.
//! - `proof` finds the causes that give the first side's bytes, and `skew` the templates that do. `likely` guesses at the rest.
//! - `explain` runs these steps and writes the causes. `install`, `compare` and `hosted` call it.
//!
//! `recover` tries the same candidates when only the name of the first side's config is known. Before that,
//! `rebuild` renders that config from `bootstrap_inputs`, if the input has templates.

mod bootstrap_inputs;
mod candidates;
mod compare;
mod explain;
mod hosted;
mod install;
mod likely;
mod object_diff;
mod partial_render;
mod proof;
mod rebuild;
mod recover;
mod render_side;
mod replay;
mod rewind;
mod search;
mod skew;
mod sources;
mod subsets;
#[cfg(test)]
mod tests;
mod undo;
mod wording;
mod writer;

pub use compare::{ChosenConfig, compare, step};
pub use explain::RevertPlan;
pub use hosted::explain_versions;
pub use install::explain_install;
pub use recover::recover;
pub use replay::Replay;
pub use sources::suppliers_of;
pub use subsets::shrink;
pub use undo::{InputEdit, Undo};

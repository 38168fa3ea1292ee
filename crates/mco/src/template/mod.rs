//! Runs the operator's templates, which make the sources `00-*` and `01-*`.
//!
//! Follows pkg/controller/template/render.go. A library interprets Go's template language. This folder has the rest:
//!
//! ```text
//! Filling ─ data, platform, functions ─ run ─ walk ─ transpile ─ sources
//! ```

mod data;
mod failure;
mod files;
mod filling;
mod functions;
mod payload;
mod platform;
mod run;
mod sources;
mod transpile;
mod walk;

#[cfg(test)]
mod tests;

pub use data::is_read;
pub use failure::Failure;
pub use files::Templates;
pub use filling::Filling;
pub use payload::{ImageReferences, Payload};
pub use sources::sources;

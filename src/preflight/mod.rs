//! Predicts from the manifests how an install will end.
//!
//! Two programs read the same folder in different ways. Each is modelled here, each one's view goes through the
//! render, and the two results are compared:
//!
//! ```text
//! files ─ folder ─ documents ─┬─ bootstrap ─ View ─ render ─┬─ drift ─ discrepancies ─ account
//!                             └─ cluster ─── View ─ render ─┘
//! ```
//!
//! All of that works on clear objects, and writes drafts. `run` turns the drafts into a redacted report.

mod account;
mod api;
mod assisted;
mod base;
mod bootstrap;
mod cluster;
mod discrepancies;
mod documents;
mod drift;
mod exact;
mod extra;
mod findings;
mod first_render;
mod folder;
mod host;
mod installer;
mod judge;
mod lints;
mod location;
mod os_image;
mod partial;
mod proxy;
mod refusals;
mod render;
mod run;
mod sides;
mod size;
mod skipped;
mod stage;
mod stated;
mod view;

pub use exact::has_mask;
pub use extra::run_on_extra;
pub use findings::InstallOutcome;
pub use first_render::FirstRender;
pub use installer::Installer;
pub use judge::judge;
pub use run::{Preflight, run};

#[cfg(test)]
mod tests;

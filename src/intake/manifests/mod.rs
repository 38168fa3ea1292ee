//! The one reader of manifests as teams keep them. `preview` and `preflight` share it.
//!
//! ```text
//! paths ─ listing ─┬─ plain files ───────────────┐
//!                  └─ kustomize, helm, butane ───┴─ wrappers ─▶ Manifests ─ base (the other side of a pull request)
//! ```
//!
//! The user's own programs do the building. Every file ends as objects or as an `OtherFile`, so none is passed over.

mod base;
mod budget;
mod butane;
mod compare;
mod file;
mod helm;
mod kustomization;
mod kustomize;
mod lines;
mod listing;
mod manifest;
mod objects;
mod overlays;
mod reader;
mod revision;
mod tool;
mod unresolved;
mod wrappers;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use base::read_change;
pub use file::{Contents, OtherFile};
pub use manifest::{Action, Compliance, Delivery, Idle, InBase, Manifest};
pub use objects::{is_of_harmless_kind, pointer_steps};
pub use reader::read;
pub use unresolved::Unresolved;

#[derive(Default)]
pub struct Manifests {
    pub objects: Vec<Manifest>,
    pub other_files: Vec<OtherFile>,
}

/// What the files themselves do not say.
#[derive(Clone, Default)]
pub struct Options {
    /// Values files, for every Helm chart.
    pub values: Vec<PathBuf>,
    pub helm_release: Option<String>,
    /// For every OpenShift Template.
    pub parameters: BTreeMap<String, String>,
    /// Keep only the name of an object that cannot reach a node. It saves most of a large repository's memory.
    pub shrinks_unrelated: bool,
}

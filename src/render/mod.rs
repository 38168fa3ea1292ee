//! The configs that inputs render to, with the release's own templates.

mod evidence;
mod files;
mod install;
mod result;

pub use evidence::of_evidence;
pub use files::manifests;
pub use install::{bootstrap_host_folder, of_bootstrap_host, of_install};
pub use result::{Render, RenderOutcome};

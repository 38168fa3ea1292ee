//! A render that runs the release's own templates.

pub mod controller_config;
mod fill;
pub mod follow;
pub mod gates;
mod render;
pub mod upgrade;

pub use render::render_with;

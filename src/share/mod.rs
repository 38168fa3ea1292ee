//! Makes bundles and other files safe to share.

mod bundle;
pub mod in_place;

pub use bundle::*;

//! The render: `inputs → sources → rendered config`.
//!
//! bootdrift does not contain the operator's templates. There are three ways to render:
//!
//! - [`render_with`] fills a release's templates and runs every generator, as an install does.
//! - [`render_pools`] does the same with template sources (`00-*` and `01-*`) from its caller.
//! - [`Model`] starts from a cluster's own sources, and runs only the generators whose inputs changed. If the objects
//!   come with templates that reproduce those sources, it fills them again too.

#![allow(
    clippy::result_large_err,
    reason = "a refusal names an object, and is made once in a render"
)]

mod all_pools;
mod doubt;
mod fit_merge;
mod fixed;
mod generate;
pub mod generator;
pub mod generators;
mod input;
pub mod inputs;
mod model;
pub mod os_streams;
pub mod pools;
mod rendering;
mod rewrite;
mod supplied;
mod templates;
pub mod values;
pub mod with_templates;

pub use crate::objects::Objects;
pub use all_pools::{RenderedPools, render_pools};
pub use doubt::{Doubt, DoubtKind, Refusal};
pub use fit_merge::fit_merge;
pub use generate::generators;
pub use input::{HowToChange, Input};
pub use inputs::{INPUTS, read_by};
pub use model::Model;
pub use rendering::{Rendering, Sources};
pub use rewrite::places;
pub use templates::refill;
pub use with_templates::render_with;

/// Which of the two programs renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Bootstrap,
    Cluster,
}

//! The render, run forwards: `inputs → sources → rendered config`. No I/O.
//!
//! The operator's templates are not carried here. A cluster's own `00-*` and `01-*` sources are the base, and a
//! generator is trusted for a cluster only where it reproduces that cluster's generated sources.

#![allow(
    clippy::result_large_err,
    reason = "a refusal names an object, and is made once in a render"
)]

mod doubt;
mod fill;
mod fit_merge;
pub mod generator;
pub mod generators;
mod held_back;
mod input;
pub mod inputs;
mod model;
mod objects;
pub mod pools;
mod regenerate;
mod rendering;
pub mod values;

pub use doubt::{Doubt, Refusal, Why};
pub use fill::places;
pub use fit_merge::fit_merge;
pub use input::{Change, Input};
pub use inputs::INPUTS;
pub use model::{Model, generators};
pub use objects::Objects;
pub use rendering::{Rendering, Sources};

/// Which of the two programs renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Bootstrap,
    Cluster,
}

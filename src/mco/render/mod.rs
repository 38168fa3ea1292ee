//! The render, run forwards: `inputs → sources → rendered config`. No I/O.
//!
//! The operator's templates are not carried here. A cluster's own `00-*` and `01-*` sources are the base, and a
//! generator is trusted for a cluster only where it reproduces that cluster's generated sources.

pub mod generator;
mod generators;
mod input;
mod inputs;
mod objects;

pub use input::{Input, Variant};
pub use inputs::INPUTS;
pub use objects::Objects;

/// Which of the two programs renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Bootstrap,
    Cluster,
}

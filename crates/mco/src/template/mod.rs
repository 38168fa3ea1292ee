//! Runs the operator's templates, which make the sources `00-*` and `01-*`.

mod files;
mod payload;

pub use files::Templates;
pub use payload::{ImageReferences, Payload};

/// Why templates give no sources. Each reason is a clause without a capital or a full stop.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The real render fails too.
    Refused(String),
    /// bootdrift does not know the real render's result.
    Unknown(String),
}

//! The outline of `history`.

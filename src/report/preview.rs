//! The outline of `preview`.

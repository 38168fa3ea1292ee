//! Helpers for JSON and text, and the limits on input.
//!
//! This crate is internal to bootdrift. Any release may change any item in it.

pub mod bounded;
pub mod json;
pub mod limits;
pub mod words;

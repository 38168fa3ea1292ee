//! The controllers that turn inputs into sources, one folder each, and what they share.
//!
//! A rule that changed between releases asks `Context::has`.

pub mod gates;
mod go;
pub mod kubelet;
mod per_pool;
pub mod registries;
pub mod runtime;
pub mod source;
pub mod tls;

#[cfg(test)]
mod fixture;
#[cfg(test)]
mod tests;

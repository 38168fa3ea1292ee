//! The controllers that turn inputs into sources, one folder each, and what they share.
//!
//! A rule that changed between releases asks `Context.dialect`. The newest branch that was read is `NEWEST_READ`.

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

use crate::release::Release;

/// The newest release whose controllers these follow. A later one may know fields that are unknown here.
const NEWEST_READ: Release = Release::v5(2);

//! The report of `preflight`.

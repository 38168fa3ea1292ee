//! The outline of `triage`.

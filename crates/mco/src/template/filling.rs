//! Everything that templates are filled with.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::release::Release;

pub struct Filling<'a> {
    pub release: Release,
    /// ControllerConfig's spec.
    pub spec: &'a Value,
    /// As compact JSON. None if the input does not include it.
    pub pull_secret: Option<&'a str>,
    /// In base64, or empty.
    pub internal_pull_secret: &'a str,
    pub tls_min_version: &'a str,
    pub tls_ciphers: &'a [&'a str],
    /// The feature gates that are on. None if they are not known.
    pub gates: Option<BTreeSet<&'a str>>,
}

//! A HyperShift cluster's name.

use std::str::FromStr;

use anyhow::{Context, Result};
use regex::regex;

#[derive(Clone)]
pub struct HostedCluster {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl HostedCluster {
    pub(crate) fn control_plane(&self) -> String {
        mco::control_plane_namespace(&self.namespace, &self.name)
    }
}

impl FromStr for HostedCluster {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = regex!(r"\A([a-z0-9-]+)/([a-z0-9.-]+)\z")
            .captures(text)
            .context("expected NAMESPACE/NAME")?;
        Ok(Self {
            namespace: parts[1].to_owned(),
            name: parts[2].to_owned(),
        })
    }
}

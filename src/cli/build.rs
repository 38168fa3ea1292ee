//! The flags for the programs that build manifests.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::intake::manifests::Options;

#[derive(clap::Args)]
pub struct BuildFlags {
    /// A values file for the Helm charts
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// The name of the Helm release, if a chart uses it
    #[arg(long, value_name = "NAME")]
    helm_release: Option<String>,
    /// A parameter for the OpenShift Templates
    #[arg(long, value_name = "NAME=VALUE")]
    param: Vec<String>,
}

impl BuildFlags {
    pub fn options(self) -> Result<Options> {
        // clap's own error would repeat the value, which may be secret.
        let parameters = self.param.iter().map(|text| {
            let (name, value) = text.split_once('=').context("`--param` takes NAME=VALUE")?;
            Ok((name.to_owned(), value.to_owned()))
        });
        Ok(Options {
            parameters: parameters.collect::<Result<_>>()?,
            values: self.values,
            helm_release: self.helm_release,
            shrinks_unrelated: false,
        })
    }
}

//! Where evidence comes from: files, a live cluster, or both.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::bundle::Bundle;
use crate::evidence::Evidence;
use crate::pipeline::live;
use crate::redact::{self, Redacted, Secrecy};
use crate::{diagnose, intake};

#[derive(clap::Args)]
pub struct Source {
    /// Bundles, archives, folders and files, in any order; - is standard input
    #[arg(required_unless_present = "kubeconfig", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Also read the cluster that this file names. Nothing but reads is sent
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

impl Source {
    /// The live cluster's objects, if one was named.
    pub fn cluster(&self) -> Result<Option<Bundle>> {
        self.kubeconfig
            .as_deref()
            .map(live::read_cluster)
            .transpose()
    }

    /// The evidence of one cluster, with its secrets still in it.
    pub fn read_clear(&self) -> Result<Evidence> {
        let (evidence, _) = intake::read_with(&self.inputs, self.cluster()?.as_ref(), false)?;
        ensure!(
            !diagnose::mixes_clusters(&evidence),
            "the inputs come from different clusters; give those of one"
        );
        Ok(evidence)
    }

    pub fn read(&self, secrecy: Secrecy) -> Result<Redacted> {
        let [evidence] = redact::hide([self.read_clear()?], secrecy)?;
        Ok(evidence)
    }
}

//! The flags that say where evidence comes from.

use std::path::PathBuf;

use crate::load::Inputs;

#[derive(clap::Args)]
pub struct Source {
    /// Bundles, archives, folders and files, in any order; - is standard input
    #[arg(required_unless_present = "kubeconfig", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Also read from the cluster in this kubeconfig. Nothing in the cluster is changed
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

impl Source {
    pub fn named(&self) -> Inputs<'_> {
        Inputs {
            paths: &self.inputs,
            kubeconfig: self.kubeconfig.as_deref(),
        }
    }
}

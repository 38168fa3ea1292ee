//! The flags that say where evidence comes from.

use std::path::{Path, PathBuf};

use super::output;
use crate::load::{Cluster, Inputs};

#[derive(clap::Args)]
pub struct Source {
    /// Bundles, archives, folders and files, in any order; - is standard input [default: the cluster that `oc` uses]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Also read from the cluster in this kubeconfig. Nothing in the cluster is changed
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

impl Source {
    pub fn named(&self) -> Inputs<'_> {
        inputs(&self.inputs, self.kubeconfig.as_deref())
    }
}

/// With neither, the input is the cluster of the current kubeconfig.
pub fn inputs<'a>(paths: &'a [PathBuf], kubeconfig: Option<&'a Path>) -> Inputs<'a> {
    let current = Cluster::Current {
        note: |message| output::log("note", message),
    };
    Inputs {
        cluster: kubeconfig
            .map(Cluster::Of)
            .or(paths.is_empty().then_some(current)),
        ..Inputs::files(paths)
    }
}

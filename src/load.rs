//! Turns the inputs on the command line into evidence: reads, recovers and redacts.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::diagnose;
use crate::evidence::Evidence;
use crate::intake;
use crate::redact::{self, Redacted, Secrecy};
use crate::{live, payload, recovery};
use gather::bundle::Bundle;

/// Where evidence comes from: files, a live cluster, or both.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub paths: &'a [PathBuf],
    pub cluster: Option<Cluster<'a>>,
    /// The release that the cluster was installed with.
    pub payload: Option<payload::Request<'a>>,
}

#[derive(Clone, Copy)]
pub enum Cluster<'a> {
    /// The cluster of this kubeconfig.
    Of(&'a Path),
    /// The cluster that `oc` would use. `note` is told which one that is.
    Current { note: fn(&str) },
}

impl<'a> Inputs<'a> {
    pub fn files(paths: &'a [PathBuf]) -> Self {
        Self {
            paths,
            cluster: None,
            payload: None,
        }
    }

    pub fn with_payload(self, payload: Option<payload::Request<'a>>) -> Self {
        Self { payload, ..self }
    }

    /// Redacted, and with the missing configs that could be recovered.
    pub fn for_diagnosis(self, secrecy: Secrecy) -> Result<Redacted> {
        let [evidence] = redact::hide([recovered(self.read()?)?], secrecy)?;
        Ok(evidence)
    }

    /// Not redacted. Inputs from several clusters are refused.
    pub fn of_one_cluster(self) -> Result<Evidence> {
        self.read().and_then(unmixed)
    }

    /// Not redacted, and with the missing configs that could be recovered.
    pub fn for_restore(self) -> Result<Evidence> {
        self.of_one_cluster().and_then(recovered)
    }

    /// A live cluster is also asked for the reboots of `node`, or of all nodes.
    pub fn history_of(self, node: Option<&str>, secrecy: Secrecy) -> Result<Redacted> {
        let cluster = self.cluster.map(|cluster| match cluster {
            Cluster::Of(kubeconfig) => live::read_history(Some(kubeconfig), node, &|_| ()),
            Cluster::Current { note } => live::read_history(None, node, &note),
        });
        let evidence = self.read_with(cluster.transpose()?)?;
        let [evidence] = redact::hide([unmixed(evidence)?], secrecy)?;
        Ok(evidence)
    }

    /// Redacts both with one key, so that they can be compared. If both are the same inputs, there is one result.
    pub fn for_comparison(self, other: Self, secrecy: Secrecy) -> Result<Vec<Redacted>> {
        if self.paths == other.paths && self.cluster.is_some() == other.cluster.is_some() {
            return Ok(vec![self.for_diagnosis(secrecy)?]);
        }
        let both = [recovered(self.read()?)?, recovered(other.read()?)?];
        Ok(redact::hide(both, secrecy)?.into())
    }

    fn read(self) -> Result<Evidence> {
        let cluster = self.cluster.map(|cluster| match cluster {
            Cluster::Of(kubeconfig) => live::read_cluster(kubeconfig),
            Cluster::Current { note } => live::read_current_cluster(&note),
        });
        self.read_with(cluster.transpose()?)
    }

    fn read_with(self, cluster: Option<Bundle>) -> Result<Evidence> {
        let (mut evidence, _) = intake::read_with(self.paths, cluster.as_ref(), false)?;
        self.add_payload(&mut evidence)?;
        Ok(evidence)
    }

    pub fn add_payload(self, evidence: &mut Evidence) -> Result<()> {
        let Some(request) = self.payload else {
            return Ok(());
        };
        let payload = request.load(self.paths)?;
        evidence.payload_arguments = request.arguments(&payload);
        // They count as the cluster's only if they reproduce its sources.
        evidence.templates.get_or_insert(payload.templates.clone());
        evidence.payload = Some(payload);
        Ok(())
    }
}

fn unmixed(evidence: Evidence) -> Result<Evidence> {
    ensure!(
        !diagnose::mixes_clusters(&evidence),
        "the inputs come from different clusters; use the inputs of only one"
    );
    Ok(evidence)
}

fn recovered(mut evidence: Evidence) -> Result<Evidence> {
    recovery::for_lost_configs(&mut evidence, &|| false)?;
    Ok(evidence)
}

//! Turns the inputs on the command line into evidence: reads, recovers and redacts.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::diagnose;
use crate::evidence::Evidence;
use crate::intake;
use crate::redact::{self, Redacted, Secrecy};
use crate::{live, recovery};

/// Where evidence comes from: files, a live cluster, or both.
#[derive(Clone, Copy, PartialEq)]
pub struct Inputs<'a> {
    pub paths: &'a [PathBuf],
    pub kubeconfig: Option<&'a Path>,
}

impl<'a> Inputs<'a> {
    pub fn files(paths: &'a [PathBuf]) -> Self {
        Self {
            paths,
            kubeconfig: None,
        }
    }

    /// Redacted, and with the missing configs that could be recovered.
    pub fn for_diagnosis(self, secrecy: Secrecy) -> Result<Redacted> {
        let [evidence] = redact::hide([recovered(self.read()?)?], secrecy)?;
        Ok(evidence)
    }

    /// Not redacted. Inputs from several clusters are refused.
    pub fn of_one_cluster(self) -> Result<Evidence> {
        let evidence = self.read()?;
        ensure!(
            !diagnose::mixes_clusters(&evidence),
            "the inputs come from different clusters; use the inputs of only one"
        );
        Ok(evidence)
    }

    /// Not redacted, and with the missing configs that could be recovered.
    pub fn for_restore(self) -> Result<Evidence> {
        self.of_one_cluster().and_then(recovered)
    }

    pub fn for_history(self, secrecy: Secrecy) -> Result<Redacted> {
        let [evidence] = redact::hide([self.of_one_cluster()?], secrecy)?;
        Ok(evidence)
    }

    /// Redacts both with one key, so that they can be compared. If both are the same inputs, there is one result.
    pub fn for_comparison(self, other: Self, secrecy: Secrecy) -> Result<Vec<Redacted>> {
        if self == other {
            return Ok(vec![self.for_diagnosis(secrecy)?]);
        }
        let both = [recovered(self.read()?)?, recovered(other.read()?)?];
        Ok(redact::hide(both, secrecy)?.into())
    }

    fn read(self) -> Result<Evidence> {
        let cluster = self.kubeconfig.map(live::read_cluster).transpose()?;
        let (evidence, _) = intake::read_with(self.paths, cluster.as_ref(), false)?;
        Ok(evidence)
    }
}

fn recovered(mut evidence: Evidence) -> Result<Evidence> {
    recovery::for_lost_configs(&mut evidence, &|| false)?;
    Ok(evidence)
}

//! Redacts evidence before it is diagnosed, so that no check and no report ever holds a secret.

use anyhow::Result;
use rayon::prelude::*;

use super::bundles;
use crate::evidence::{DiskFile, Evidence, Origin, Settled, Verified};
use crate::redact::Redactor;

/// Redacts all of `evidence` under one key, so that its parts stay comparable.
pub fn hide(evidence: &mut [&mut Evidence]) -> Result<()> {
    let redactor = Redactor::trained(|redactor| {
        evidence
            .iter_mut()
            .for_each(|evidence| visit(evidence, redactor, false))
    })?;
    evidence
        .iter_mut()
        .for_each(|evidence| redact_evidence(evidence, &redactor));
    Ok(())
}

pub fn redact_evidence(evidence: &mut Evidence, redactor: &Redactor) {
    visit(evidence, redactor, true);
}

/// Shows everything to the redactor. Without `replace` it only learns.
fn visit(evidence: &mut Evidence, redactor: &Redactor, replace: bool) {
    let objects = evidence
        .objects
        .values_mut()
        .flat_map(|objects| objects.values_mut())
        .map(|object| &mut object.value);
    let configs = evidence.configs.iter_mut().map(|config| &mut config.object);
    let bare = evidence
        .ignitions
        .iter_mut()
        .chain(&mut evidence.pointers)
        .map(|(_, config)| config);
    let hosted = evidence.tokens.iter_mut().flat_map(|token| {
        token
            .manifests
            .iter_mut()
            .map(|object| &mut object.value)
            .chain(&mut token.payload)
    });
    let values: Vec<_> = objects.chain(configs).chain(bare).chain(hosted).collect();
    values.into_par_iter().for_each(|value| {
        if replace {
            redactor.value(value)
        } else {
            redactor.value(&mut value.clone())
        }
    });
    let mut files: Vec<_> = evidence
        .bootstrap_files
        .iter_mut()
        .map(|(path, bytes)| (path, None, bytes))
        .collect();
    let mut texts: Vec<_> = evidence
        .searches
        .iter_mut()
        .map(|search| &mut search.account)
        .collect();
    texts.extend(
        evidence
            .inputs
            .iter_mut()
            .flat_map(|input| &mut input.warnings),
    );
    texts.extend(evidence.not_collected.iter_mut().map(|(_, reason)| reason));
    for disk in &mut evidence.disks {
        texts.extend(&mut disk.cmdline);
        for (path, file) in &mut disk.files {
            if let DiskFile::File { bytes, mode } = file {
                files.push((path, *mode, bytes));
            }
        }
    }
    for (path, mode, bytes) in files {
        let redacted = redactor.contents(path, mode, bytes);
        if replace {
            *bytes = redacted;
        }
    }
    for text in texts {
        let redacted = redactor.text(text);
        if replace {
            *text = redacted;
        }
    }
}

/// What a bundle has to record of evidence that has just been redacted.
pub fn settled(evidence: &Evidence) -> Settled {
    let verified = |config: &crate::evidence::Config| Verified {
        name: config.name.clone(),
        spec_sha256: bundles::spec_digest(config),
        checksum: config.checksum,
    };
    let recovered = evidence
        .configs
        .iter()
        .filter(|config| config.origin == Origin::Recovered);
    Settled {
        checksums: evidence.configs.iter().map(verified).collect(),
        searches: evidence.searches.clone(),
        recovered: recovered.map(|config| config.object.clone()).collect(),
    }
}

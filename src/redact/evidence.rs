//! Evidence that may be shown. A diagnosis takes no other, so no report can be handed clear bytes by mistake.

use std::ops::Deref;

use anyhow::Result;
use rayon::prelude::*;

use super::Redactor;
use crate::evidence::Evidence;

pub struct Redacted(Evidence);

/// How much of the evidence a report may show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Secrecy {
    /// The user asked for secrets in the clear.
    Waived,
    #[default]
    Usual,
}

impl Deref for Redacted {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        &self.0
    }
}

/// Redacts all of `evidence` under one key, so that its parts stay comparable.
pub fn hide<const N: usize>(
    mut evidence: [Evidence; N],
    secrecy: Secrecy,
) -> Result<[Redacted; N]> {
    if secrecy == Secrecy::Waived {
        return Ok(evidence.map(Redacted));
    }
    let redactor = Redactor::trained(|redactor| {
        evidence
            .iter_mut()
            .for_each(|evidence| visit(evidence, redactor, false))
    })?;
    Ok(evidence.map(|evidence| redactor.evidence(evidence)))
}

impl Redactor {
    pub fn evidence(&self, mut evidence: Evidence) -> Redacted {
        visit(&mut evidence, self, true);
        Redacted(evidence)
    }
}

/// Shows everything to the redactor. Without `replace` it only learns.
fn visit(evidence: &mut Evidence, redactor: &Redactor, replace: bool) {
    let parts = evidence.parts_mut();
    parts.documents.into_par_iter().for_each(|value| {
        if replace {
            redactor.value(value)
        } else {
            redactor.value(&mut value.clone())
        }
    });
    for file in parts.files {
        let redacted = redactor.contents(file.path, file.mode, file.bytes);
        if replace {
            *file.bytes = redacted;
        }
    }
    for text in parts.texts {
        let redacted = redactor.text(text);
        if replace {
            *text = redacted;
        }
    }
}

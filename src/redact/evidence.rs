//! Evidence that may be shown. A diagnosis takes no other, so no report can be handed clear bytes by mistake.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;

use super::Redactor;
use crate::evidence::Evidence;

pub struct Redacted {
    evidence: Evidence,
    redactor: Arc<Redactor>,
}

/// How much of the evidence a report may show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Secrecy {
    /// The user asked for secrets in the clear.
    Waived,
    #[default]
    Usual,
    /// Users' own files, units and drop-ins are hidden whole.
    Strict,
}

impl Deref for Redacted {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        &self.evidence
    }
}

impl Redacted {
    /// For further values and texts, which then compare with this evidence.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }
}

/// Redacts all of `evidence` under one key, so that its parts stay comparable.
pub fn hide<const N: usize>(evidence: [Evidence; N], secrecy: Secrecy) -> Result<[Redacted; N]> {
    hide_with(evidence, &[], secrecy)
}

/// Like `hide`, with a redactor that also knows the secrets of `more`.
pub fn hide_with<const N: usize>(
    mut evidence: [Evidence; N],
    more: &[&Value],
    secrecy: Secrecy,
) -> Result<[Redacted; N]> {
    let redactor = Arc::new(Redactor::surveying(secrecy, |redactor| {
        for evidence in &mut evidence {
            visit(evidence, redactor, false);
        }
        for value in more {
            redactor.value(&mut (*value).clone());
        }
    })?);
    Ok(evidence.map(|evidence| redactor.clone().evidence(evidence)))
}

impl Redactor {
    /// A redactor that knows the secrets of `values`.
    pub fn knowing(values: &[&Value], secrecy: Secrecy) -> Result<Self> {
        Self::surveying(secrecy, |redactor| {
            for value in values {
                redactor.value(&mut (*value).clone());
            }
        })
    }

    pub fn evidence(self: Arc<Self>, mut evidence: Evidence) -> Redacted {
        if self.secrecy != Secrecy::Waived {
            visit(&mut evidence, &self, true);
        }
        Redacted {
            evidence,
            redactor: self,
        }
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

//! Turns clear files into a bundle that is safe to share and still gives the same diagnosis.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use crate::bundle::{self, Bundle, Content, Converted, Item};
use crate::evidence::Evidence;
use crate::redact::{Redacted, Redactor, Secrecy};
use crate::{diagnose, intake};

pub fn seal(bundle: &mut Bundle, evidence: Evidence) -> Result<Redacted> {
    redact_bundle(bundle, evidence, Secrecy::Usual)
}

pub fn bundle_of(inputs: &[PathBuf]) -> Result<(Bundle, Redacted)> {
    convert(inputs, Secrecy::Usual)
}

/// Redacts every item, and records what was settled from clear bytes. `evidence` is what the items hold.
pub fn redact_bundle(
    bundle: &mut Bundle,
    evidence: Evidence,
    secrecy: Secrecy,
) -> Result<Redacted> {
    let redacted = |redactor: &Redactor, item: &Item| match &item.content {
        Content::File { bytes, mode } if item.managed => Content::File {
            bytes: redactor.contents(&item.path, *mode, bytes),
            mode: *mode,
        },
        Content::File { bytes, mode } => Content::File {
            bytes: redactor.file(&item.path, bytes),
            mode: *mode,
        },
        Content::Link(target) => Content::Link(redactor.text(target)),
        Content::NotThere(reason) => Content::NotThere(redactor.text(reason)),
        Content::Failed(reason) => Content::Failed(redactor.text(reason)),
    };
    let redactor = Redactor::surveying(secrecy, |redactor| {
        bundle
            .items
            .par_iter()
            .for_each(|item| drop(redacted(redactor, item)))
    })?;
    bundle
        .items
        .par_iter_mut()
        .for_each(|item| item.content = redacted(&redactor, item));
    let unreadable = bundle
        .converted
        .iter_mut()
        .flat_map(|converted| &mut converted.unreadable);
    for text in bundle
        .sources
        .iter_mut()
        .flat_map(|source| source.error.iter_mut().chain(&mut source.route))
        .chain(unreadable)
    {
        *text = redactor.text(text);
    }
    let evidence = Arc::new(redactor).evidence(evidence);
    let content = Content::File {
        bytes: serde_json::to_vec_pretty(&intake::settled(&evidence))?,
        mode: None,
    };
    bundle.items.push(Item {
        path: bundle::SETTLED.into(),
        source: "bootdrift".into(),
        managed: false,
        content,
    });
    bundle.redacted = true;
    Ok(evidence)
}

/// A redacted bundle of the files that matter, and their evidence, redacted under the same key.
pub fn convert(inputs: &[PathBuf], secrecy: Secrecy) -> Result<(Bundle, Redacted)> {
    let (mut evidence, mut items) = intake::read_keeping(inputs, true)?;
    let failed = |source: &str, path: &str, reason: &str| Item {
        path: path.into(),
        source: source.into(),
        managed: false,
        content: Content::Failed(reason.into()),
    };
    items.extend(
        evidence
            .not_collected
            .iter()
            .map(|(what, why)| failed("bootdrift", what, why)),
    );
    let unreadable = evidence
        .inputs
        .iter()
        .flat_map(|input| input.warnings.clone())
        .collect();
    let mut bundle = Bundle {
        created: jiff::Timestamp::now(),
        redacted: false,
        sources: Vec::new(),
        items,
        converted: Some(Converted {
            gathered: [evidence.gathered.0, evidence.gathered.1].map(|time| time.to_string()),
            unreadable,
        }),
    };
    diagnose::recover(&mut evidence, &|| false);
    let evidence = redact_bundle(&mut bundle, evidence, secrecy)?;
    Ok((bundle, evidence))
}

//! Turns clear files into a bundle that is safe to share and still gives the same diagnosis.

use anyhow::Result;
use rayon::prelude::*;

use crate::bundle::{self, Bundle, Content, Item};
use crate::evidence::Evidence;
use crate::redact::Redactor;
use crate::{diagnose, intake};

/// Settles what needs clear bytes, redacts every item, and records the results. `evidence` is what the items hold.
pub fn seal(bundle: &mut Bundle, evidence: &mut Evidence) -> Result<()> {
    diagnose::recover(evidence);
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
    let redactor = Redactor::trained(|redactor| {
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
    intake::redact_evidence(evidence, &redactor);
    let content = Content::File {
        bytes: serde_json::to_vec_pretty(&intake::settled(evidence))?,
        mode: None,
    };
    bundle.items.push(Item {
        path: bundle::SETTLED.into(),
        source: "bootdrift".into(),
        managed: false,
        content,
    });
    bundle.redacted = true;
    Ok(())
}

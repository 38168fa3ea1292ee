//! Turns clear files into a bundle that is safe to share and still gives the same diagnosis.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::in_place;
use crate::evidence::Evidence;
use crate::intake;
use crate::recovery;
use crate::redact::{Redacted, Redactor, Secrecy};
use common::limits;
use gather::bundle::{self, Bundle, Compressed, Content, Converted, Item};

/// Redacts every item, and records the results that needed the secrets. `evidence` was read from the items.
pub fn redact_bundle(
    bundle: &mut Bundle,
    evidence: Evidence,
    secrecy: Secrecy,
) -> Result<Redacted> {
    let redactor = Redactor::surveying(secrecy, |redactor| {
        each(&mut bundle.items, |item| drop(redacted(redactor, item)))
    })?;
    each(&mut bundle.items, |item| {
        if let Some(content) = redacted(&redactor, item) {
            item.content = content;
        }
        item.path = redactor.text(&item.path);
        item.source = redactor.text(&item.source);
    });
    for source in &mut bundle.sources {
        source.name = redactor.text(&source.name);
    }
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
    let content = Content::of_bytes(serde_json::to_vec_pretty(&intake::settled(&evidence))?);
    bundle.items.push(Item {
        path: bundle::SETTLED.into(),
        source: "bootdrift".into(),
        managed: false,
        content,
    });
    bundle.redacted = true;
    Ok(evidence)
}

/// Small items on all cores, and the others one by one, so that memory stays bounded.
fn each(items: &mut [Item], work: impl Fn(&mut Item) + Sync + Send) {
    let is_small = |item: &&mut Item| {
        item.content
            .size()
            .is_none_or(|size| size <= limits::PARALLEL_BYTES / 4)
    };
    let (small, large): (Vec<_>, Vec<_>) = items.iter_mut().partition(is_small);
    small.into_par_iter().for_each(&work);
    large.into_iter().for_each(&work);
}

fn is_packed(item: &Item) -> bool {
    !item.managed
        && item
            .content
            .bytes()
            .is_some_and(|bytes| !in_place::is_plain(bytes))
}

/// The item's new content, or None for a file without secrets.
fn redacted(redactor: &Redactor, item: &Item) -> Option<Content> {
    Some(match &item.content {
        Content::File { bytes, mode } if is_packed(item) => {
            match in_place::packed(redactor, &item.path, bytes) {
                Ok(bytes) => Content::File {
                    bytes: bytes?,
                    mode: *mode,
                },
                Err(error) => {
                    Content::Failed(redactor.text(&format!("it could not be redacted: {error}")))
                }
            }
        }
        Content::File { bytes, mode } => Content::File {
            bytes: if item.managed {
                redactor.contents(&item.path, *mode, bytes)?
            } else {
                redactor.file(&item.path, bytes)?
            },
            mode: *mode,
        },
        Content::Compressed(file) => {
            let redacted = redactor.file(&item.path, &file.bytes())?;
            if redactor.is_surveying() {
                return None;
            }
            Content::Compressed(Compressed::of(&redacted))
        }
        Content::Link(target) => Content::Link(redactor.text(target)),
        Content::NotThere(reason) => Content::NotThere(redactor.text(reason)),
        Content::Failed(reason) => Content::Failed(redactor.text(reason)),
    })
}

/// A redacted bundle of the files that matter, and their evidence, redacted under the same key.
pub fn convert(inputs: &[PathBuf], secrecy: Secrecy) -> Result<(Bundle, Redacted)> {
    convert_with(inputs, secrecy, |_| Ok(()))
}

/// Like `convert`. `complete` may add to the evidence before it is used.
pub fn convert_with(
    inputs: &[PathBuf],
    secrecy: Secrecy,
    complete: impl FnOnce(&mut Evidence) -> Result<()>,
) -> Result<(Bundle, Redacted)> {
    let (mut evidence, mut items) = intake::read_keeping(inputs, true)?;
    complete(&mut evidence)?;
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
        items,
        converted: Some(Converted {
            gathered: [evidence.gathered.0, evidence.gathered.1].map(|time| time.to_string()),
            unreadable,
        }),
        ..Bundle::empty()
    };
    recovery::for_lost_configs(&mut evidence, &|| false)?;
    let evidence = redact_bundle(&mut bundle, evidence, secrecy)?;
    Ok((bundle, evidence))
}

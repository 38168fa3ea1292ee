//! Input that may be shown. Only this type is accepted by the code that builds a report, so a secret cannot get into
//! one by mistake.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;

use super::Redactor;
use crate::evidence::{Disk, DiskFile, Evidence};
use gather::bundle::SurveyedFile;

pub struct Redacted<T = Evidence> {
    contents: T,
    redactor: Arc<Redactor>,
}

/// How much of the evidence a report may show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Secrecy {
    /// The user asked to see secrets.
    Waived,
    #[default]
    Usual,
    /// Users' own files, units and drop-ins are hidden completely.
    Strict,
}

/// An input other than evidence, such as a set of manifests.
pub trait Redactable {
    /// Passes every object and text to the redactor, and keeps what it gives back.
    fn redact(&mut self, redactor: &Redactor);
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.contents
    }
}

impl<T> Redacted<T> {
    /// For further values and texts, which then compare with this evidence.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Redacts another input under the same key.
    pub fn also<U: Redactable>(&self, input: U) -> Redacted<U> {
        Redacted::with(input, self.redactor.clone())
    }
}

impl<T: Redactable> Redacted<T> {
    /// `objects` are those of `input`, from which the redactor learns its secrets.
    pub fn new(input: T, objects: &[&Value], secrecy: Secrecy) -> Result<Self> {
        Ok(Self::with(
            input,
            Arc::new(Redactor::knowing(objects, secrecy)?),
        ))
    }

    fn with(mut contents: T, redactor: Arc<Redactor>) -> Self {
        contents.redact(&redactor);
        Self { contents, redactor }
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
            visit(evidence, redactor);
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
            visit(&mut evidence, &self);
        }
        Redacted {
            contents: evidence,
            redactor: self,
        }
    }
}

/// Shows everything to the redactor. In a survey nothing changes.
fn visit(evidence: &mut Evidence, redactor: &Redactor) {
    let of_bootstrap_host: Vec<_> = evidence.bootstrap_files.keys().cloned().collect();
    let parts = evidence.parts_mut();
    parts
        .documents
        .into_par_iter()
        .for_each(|value| redactor.value(value));
    for file in parts.files {
        let is_managed =
            file.mode.is_some() || !of_bootstrap_host.iter().any(|path| path == file.path);
        let redacted = if is_managed {
            redactor.contents(file.path, file.mode, file.bytes)
        } else {
            redactor.file(file.path, file.bytes)
        };
        if let Some(redacted) = redacted.filter(|_| !redactor.is_surveying()) {
            *file.bytes = redacted;
        }
    }
    for text in parts.texts {
        let redacted = redactor.text(text);
        if !redactor.is_surveying() {
            *text = redacted;
        }
    }
    let templates = evidence.templates.as_ref();
    let templates = templates.and_then(|clear| redactor.templates(clear));
    if !redactor.is_surveying() {
        evidence.templates = templates;
        evidence
            .disks
            .iter_mut()
            .for_each(|disk| rename(disk, redactor));
    }
}

/// A disk's paths and names have to match those in the redacted configs and Nodes.
fn rename(disk: &mut Disk, redactor: &Redactor) {
    fn with_new_paths<T>(files: &mut BTreeMap<String, T>, redactor: &Redactor) {
        let old = std::mem::take(files).into_iter();
        *files = old
            .map(|(path, file)| (redactor.text(&path), file))
            .collect();
    }
    with_new_paths(&mut disk.files, redactor);
    let mut names = vec![&mut disk.name];
    names.extend(disk.hostname.iter_mut().chain(&mut disk.os_image));
    for file in disk.files.values_mut() {
        if let DiskFile::Link(target) = file {
            names.push(target);
        }
    }
    if let Some(survey) = &mut disk.survey {
        with_new_paths(&mut survey.files, redactor);
        for file in survey.files.values_mut() {
            if let SurveyedFile::Link { target } = file {
                names.push(target);
            }
        }
    }
    for name in names {
        *name = redactor.text(name);
    }
}

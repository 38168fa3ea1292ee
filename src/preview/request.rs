//! The change to preview: manifests to apply, and objects to delete.

use std::str::FromStr;

use crate::intake::manifests::{Action, Contents, InBase, Manifest, OtherFile};
use crate::redact::{Redactable, Redactor};
use mco::kind::Kind;
use mco::reach;
use mco::target::ObjectArgument;
use mco::template::Payload;

#[derive(Default)]
pub struct Request {
    pub apply: Vec<Manifest>,
    pub other_files: Vec<OtherFile>,
    pub delete: Vec<Deletion>,
    pub payload: Option<Payload>,
}

impl Request {
    /// Whether no change was given. A payload does not count.
    pub fn is_empty(&self) -> bool {
        self.apply.is_empty() && self.other_files.is_empty() && self.delete.is_empty()
    }
}

impl Redactable for Request {
    fn redact(&mut self, redactor: &Redactor) {
        for manifest in &mut self.apply {
            let file = &mut manifest.origin.file;
            *file = file.as_deref().map(|file| redactor.text(file));
            redactor.value(&mut manifest.object);
            if let InBase::Differs(old) = &mut manifest.in_base {
                redactor.value(old);
            }
            if let Action::JsonPatch(operations) = &mut manifest.action {
                operations.iter_mut().for_each(|it| redactor.value(it));
            }
        }
        for deletion in &mut self.delete {
            let (Deletion::Judged(ObjectArgument { name, .. }) | Deletion::Other { name, .. }) =
                deletion;
            *name = redactor.text(name);
        }
        // Only a program's message is quoted. All else that is said about these files is in fixed words.
        self.other_files
            .retain_mut(|file| match &mut file.contents {
                Contents::Unbuilt(failure) => {
                    failure.message = redactor.text(&failure.message);
                    true
                }
                _ => false,
            });
    }
}

#[derive(Clone)]
pub enum Deletion {
    Judged(ObjectArgument),
    /// Of a kind that no render reads, as the user wrote it.
    Other {
        resource: String,
        name: String,
    },
}

impl FromStr for Deletion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .filter(|(resource, name)| !resource.is_empty() && !name.is_empty());
        let is_known =
            |kind: &Kind| reach::is_judged(*kind) || reach::COMPARED_KINDS.contains(kind);
        match (text.parse::<ObjectArgument>(), parts) {
            (Ok(target), _) if target.kinds.iter().any(is_known) => Ok(Self::Judged(target)),
            (_, Some((resource, name))) => Ok(Self::Other {
                resource: resource.to_owned(),
                name: name.to_owned(),
            }),
            (target, None) => target.map(Self::Judged),
        }
    }
}

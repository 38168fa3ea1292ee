//! The change to preview: manifests to apply, and objects to delete.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::redact::{Redactable, Redactor};
use common::json::list_items;
use mco::api::Resource;
use mco::draft::Draft;
use mco::lint;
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
        for Manifest { file, object } in &mut self.apply {
            *file = file.as_deref().map(|file| redactor.text(file));
            redactor.value(object);
        }
        for deletion in &mut self.delete {
            let (Deletion::Judged(ObjectArgument { name, .. }) | Deletion::Other { name, .. }) =
                deletion;
            *name = redactor.text(name);
        }
        // What is said about these files is in fixed words, so nothing needs their contents again.
        self.other_files.clear();
    }
}

/// A file in a folder of manifests from which `oc apply` takes no object.
pub struct OtherFile {
    pub path: PathBuf,
    pub contents: Contents,
}

pub enum Contents {
    Read(Vec<u8>),
    /// It is empty, or its name says what it is.
    Unrelated,
    /// Why it was not read, as a clause that follows its name.
    Unread(Draft),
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
        match (text.parse::<ObjectArgument>(), parts) {
            (Ok(target), _) if target.kinds.iter().copied().any(reach::is_judged) => {
                Ok(Self::Judged(target))
            }
            (_, Some((resource, name))) => Ok(Self::Other {
                resource: resource.to_owned(),
                name: name.to_owned(),
            }),
            (target, None) => target.map(Self::Judged),
        }
    }
}

pub struct Manifest {
    /// None for standard input.
    pub file: Option<String>,
    pub object: Value,
}

impl Manifest {
    /// The objects in a file's documents, with the items of lists.
    pub fn all_of(documents: Vec<Value>, file: Option<&str>) -> Result<Vec<Self>> {
        let mut manifests = Vec::new();
        for document in documents {
            let objects = match document {
                Value::Null => Vec::new(),
                Value::Array(items) => items,
                list if list["items"].is_array() => list_items(list),
                object => vec![object],
            };
            for object in objects {
                check(&object)?;
                let file = file.map(str::to_owned);
                manifests.push(Self { file, object });
            }
        }
        Ok(manifests)
    }
}

fn check(object: &Value) -> Result<()> {
    let kind = object.kind_name();
    if lint::is_butane(object) {
        bail!("this is a Butane config; give the MachineConfig that `butane` creates from it");
    }
    ensure!(!kind.is_empty(), "a document has no kind");
    ensure!(
        !object.api_version().starts_with("kustomize.config.")
            && (kind != "Kustomization" || object["spec"].is_object()),
        "this is a kustomization; pipe `oc kustomize` into `--apply -`"
    );
    ensure!(
        !object.api_version().is_empty(),
        "a {kind} has no apiVersion"
    );
    ensure!(!object.name().is_empty(), "a {kind} has no metadata.name");
    Ok(())
}

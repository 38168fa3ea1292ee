//! The change to preview: manifests to apply, and objects to delete.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::json::{Json, list_items};
use crate::mco::target::Target;

#[derive(Default)]
pub struct Request {
    pub apply: Vec<Manifest>,
    pub delete: Vec<Target>,
}

pub struct Manifest {
    /// Nothing for standard input.
    pub file: Option<String>,
    pub object: Value,
}

impl Manifest {
    /// The objects in a file's documents, with lists taken apart.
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
    let kind = object.text("kind");
    if kind.is_empty() && object["variant"].is_string() {
        bail!("this is a Butane config; give the MachineConfig that `butane` makes of it");
    }
    ensure!(!kind.is_empty(), "a document has no kind");
    ensure!(
        kind != "Kustomization",
        "this is a kustomization; pipe `oc kustomize` into `--apply -`"
    );
    ensure!(
        !object.text("apiVersion").is_empty(),
        "a {kind} has no apiVersion"
    );
    ensure!(
        !object.text("metadata.name").is_empty(),
        "a {kind} has no metadata.name"
    );
    Ok(())
}

//! The change to preview: manifests to apply, and objects to delete.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::json::{Json, list_items};
use crate::mco::kind::Kind;

/// `oc`'s short names.
const SHORT_NAMES: [(&str, Kind); 8] = [
    ("mc", Kind::MACHINE_CONFIG),
    ("mcp", Kind::POOL),
    ("ctrcfg", Kind::CONTAINER_RUNTIME_CONFIG),
    ("icsp", Kind::IMAGE_CONTENT_SOURCE_POLICY),
    ("idms", Kind::IMAGE_DIGEST_MIRROR_SET),
    ("itms", Kind::IMAGE_TAG_MIRROR_SET),
    ("cm", Kind::CONFIG_MAP),
    ("no", Kind::NODE),
];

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

/// `KIND/NAME`, where the kind is written in any way that `oc` takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// `node` and a few other names stand for two kinds. The one that has such an object is meant.
    pub kinds: Vec<Kind>,
    pub name: String,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').filter(|(_, name)| !name.is_empty());
        let (kind, name) = parts.ok_or("expected KIND/NAME, such as mc/99-worker-chrony")?;
        let lower = kind.to_ascii_lowercase();
        let (word, group) = lower.split_once('.').unwrap_or((&lower, ""));
        let is_meant = |kind: &Kind| {
            let is_named = kind.name.eq_ignore_ascii_case(word)
                || kind.plural == word
                || SHORT_NAMES.contains(&(word, *kind));
            let without_version = |version: &&str| group.strip_prefix(&format!("{version}."));
            let group = kind
                .versions
                .iter()
                .find_map(without_version)
                .unwrap_or(group);
            is_named && kind.group.starts_with(group)
        };
        let kinds: Vec<Kind> = Kind::all().filter(is_meant).collect();
        if kinds.is_empty() {
            return Err(format!("{kind} is no kind that a pool is rendered from"));
        }
        let name = name.to_owned();
        Ok(Self { kinds, name })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_written_as_oc_takes_it() {
        for (text, kinds) in [
            ("mc/a", &[Kind::MACHINE_CONFIG][..]),
            ("MachineConfig/a", &[Kind::MACHINE_CONFIG]),
            ("kubeletconfigs/a", &[Kind::KUBELET_CONFIG]),
            (
                "machineconfigpool.v1.machineconfiguration.openshift.io/a",
                &[Kind::POOL],
            ),
            ("nodes.config/a", &[Kind::NODE_CONFIG]),
            ("node/a", &[Kind::NODE, Kind::NODE_CONFIG]),
        ] {
            assert_eq!(text.parse::<Target>().unwrap().kinds, kinds, "{text}");
        }
        for text in ["mc", "mc/", "pod/a", "mc.apps/a"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}

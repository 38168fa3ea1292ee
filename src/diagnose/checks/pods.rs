//! Static pods and their images, for the checks that look at them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::PoolFacts;
use crate::evidence::{Config, Evidence};
use common::json::Json;
use mco::api::ConfigSpec;
use mco::document;
use mco::kind::Kind;
use mco::masks;
use mco::view::{self, Body};

pub const MANIFESTS: &str = "/etc/kubernetes/manifests/";

/// Files by their path on a host.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The files that a config puts under `/etc/kubernetes`. A file that cannot be decoded is empty.
pub fn files_of(config: &Config) -> Files {
    let files = ConfigSpec(config.spec())
        .files()
        .iter()
        .filter(|file| file.text("path").starts_with("/etc/kubernetes/"));
    let bytes = |file: &Value| {
        if let Body::Bytes(bytes) = view::contents(&file["contents"]) {
            bytes
        } else {
            Vec::new()
        }
    };
    files
        .map(|file| (file.text("path").to_owned(), bytes(file)))
        .collect()
}

/// The cluster's first rendered master config. It comes from the same release payload as bootstrap's.
pub fn first_render<'a>(pools: &[PoolFacts<'a>]) -> Option<&'a Config> {
    pools
        .iter()
        .find(|pool| pool.name == "master")?
        .rendered
        .first()
        .copied()
}

/// Whether the cluster was upgraded. Its images then come from another release.
pub fn upgraded(evidence: &Evidence) -> bool {
    evidence
        .either(Kind::CLUSTER_VERSION)
        .is_some_and(|version| version.value.list("status.history").len() > 1)
}

/// The containers of a pod's spec, init containers first.
pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.list("initContainers")
        .iter()
        .chain(spec.list("containers"))
}

pub fn container<'a>(pod: &'a Value, name: &str) -> Option<&'a Value> {
    containers(&pod["spec"]).find(|container| container["name"] == name)
}

/// The static pods among `files`, by the name of their file without its extension.
pub fn in_files(files: &Files) -> BTreeMap<String, Value> {
    let pod = |(path, bytes): (&String, &Vec<u8>)| {
        let name = path
            .strip_prefix(MANIFESTS)
            .or_else(|| path.strip_prefix("/etc/kubernetes/disabled-manifests/"))?;
        let pod = document::parse(&document::decode(bytes))
            .ok()?
            .into_iter()
            .find(|document| document["kind"] == "Pod")?;
        Some((name.split('.').next()?.to_owned(), pod))
    };
    files.iter().filter_map(pod).collect()
}

/// A mirror serves one digest under another name.
pub fn same_image(a: &str, b: &str) -> bool {
    let digest = |image: &'_ str| image.split_once('@').map(|(_, digest)| digest.to_owned());
    a == b || (digest(a).is_some() && digest(a) == digest(b)) || masks::may_be_equal(a, b, true)
}

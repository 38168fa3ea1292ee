//! What the render controller refuses of a MachineConfig (`ValidateMachineConfig`, `MergeMachineConfigs`).

use serde_json::Value;

use super::{Problem, ignition, read_only_files};
use crate::data_url::{self, DataUrl};
use crate::release::{Fact, Release, fact};
use common::json::Json;

/// Each extension, and the releases that have it.
const EXTENSIONS: [(&str, Fact); 8] = [
    ("usbguard", fact::EXTENSIONS_USBGUARD_AND_KERNEL_DEVEL),
    ("kernel-devel", fact::EXTENSIONS_USBGUARD_AND_KERNEL_DEVEL),
    ("sandboxed-containers", fact::EXTENSION_SANDBOXED_CONTAINERS),
    ("kerberos", fact::EXTENSION_KERBEROS),
    ("ipsec", fact::EXTENSION_IPSEC),
    ("wasm", fact::EXTENSION_WASM),
    ("sysstat", fact::EXTENSION_SYSSTAT),
    ("two-node-ha", fact::EXTENSION_TWO_NODE_HA),
];

/// What etcd takes in one request. From 4.22 the controller checks it first (`ValidateMachineConfigSize`).
const MOST_RENDERED_BYTES: usize = 1_572_864;
/// About what a rendered config's name, owner and annotations add to its spec.
const METADATA_BYTES: usize = 512;

/// Why the render fails for every pool that selects `config`.
pub fn source(config: &Value, release: Release) -> Vec<Problem> {
    let spec = &config["spec"];
    let mut problems = Vec::from_iter(kernel_type(spec.text("kernelType"), release));
    if !spec["config"].is_null() {
        problems.extend(ignition::problems(&spec["config"], release));
        if checks_extensions(spec, release) {
            problems.extend(extensions(spec, release));
        }
    }
    problems
}

/// Why the render fails though each source is valid. `spec` is the merged one.
pub fn merged(spec: &Value) -> Option<Problem> {
    kernel_headers(spec).or_else(|| too_large(spec))
}

/// A merged spec that the cluster cannot store. The bootstrap render does not check this.
fn too_large(spec: &Value) -> Option<Problem> {
    let json = spec.to_string();
    // Go writes each of these as six bytes, such as `\u003c`.
    let escaped = memchr::memchr3_iter(b'<', b'>', b'&', json.as_bytes()).count();
    let bytes = json.len() + 5 * escaped + METADATA_BYTES;
    (bytes > MOST_RENDERED_BYTES).then(|| {
        let why = format!(
            "is about {} KiB once the sources are merged, and the cluster cannot store a rendered config of more than {} KiB",
            bytes.div_ceil(1024),
            MOST_RENDERED_BYTES / 1024
        );
        let remedy = "Make the pool's MachineConfigs smaller: compress large files with gzip, or put them into a container image.";
        Problem::new("spec", why, remedy)
    })
}

fn kernel_headers(spec: &Value) -> Option<Problem> {
    let kernel = spec.text("kernelType");
    let wants_headers = spec.list("extensions").contains(&"kernel-devel".into());
    (wants_headers && matches!(kernel, "realtime" | "64k-pages")).then(|| {
        let why = format!("has kernel-devel, which cannot go with the pool's kernel type {kernel}");
        Problem::new(
            "spec.extensions",
            why,
            "Remove kernel-devel, or the kernel type.",
        )
    })
}

/// What the render lets through, and a node then fails on.
pub fn at_boot(config: &Value, release: Release) -> Vec<Problem> {
    let spec = &config["spec"];
    let mut problems = read_only_files(spec);
    if !checks_extensions(spec, release) {
        problems.extend(extensions(spec, release));
    }
    for (at, file) in spec.list("config.storage.files").iter().enumerate() {
        let bytes = DataUrl::parse(file.text("contents.source")).and_then(|url| url.bytes().ok());
        if file.text("contents.compression") == "gzip"
            && bytes.is_some_and(|bytes| !data_url::is_gzip(&bytes))
        {
            let field = format!("spec.config.storage.files[{at}].contents.compression");
            problems.push(Problem::new(
                &field,
                "is gzip, and the contents are not",
                "Remove it.",
            ));
        }
    }
    problems
}

fn checks_extensions(spec: &Value, release: Release) -> bool {
    release.has(fact::CHECKS_EXTENSIONS) && !spec["config"].is_null()
}

fn kernel_type(stated: &str, release: Release) -> Option<Problem> {
    let mut known = vec!["default", "realtime"];
    if release.has(fact::KERNEL_64K_PAGES) {
        known.push("64k-pages");
    }
    if stated.is_empty() || known.contains(&stated) {
        return None;
    }
    let why = format!("is {stated}, which {release} does not have");
    Some(Problem::new(
        "spec.kernelType",
        why,
        format!("Make it one of {}.", known.join(", ")),
    ))
}

fn extensions(spec: &Value, release: Release) -> Vec<Problem> {
    let known: Vec<&str> = EXTENSIONS
        .iter()
        .filter(|(_, releases)| release.has(*releases))
        .map(|(name, _)| *name)
        .collect();
    let stated = spec.list("extensions").iter().filter_map(Value::as_str);
    stated
        .filter(|name| !known.contains(name))
        .map(|name| {
            let why = format!("has {name}, which {release} does not have");
            Problem::new(
                "spec.extensions",
                why,
                format!("Remove it, or make it one of {}.", known.join(", ")),
            )
        })
        .collect()
}

//! What the render controller refuses of a MachineConfig (`ValidateMachineConfig`, `MergeMachineConfigs`).

use serde_json::Value;

use super::read_only::read_only_files;
use super::{Problem, ignition};
use crate::data_url::{self, DataUrl};
use crate::draft::{draft, list, quote};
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
    }
    if checks_extensions(spec, release) {
        problems.extend(extensions(spec, release));
    }
    problems
}

/// Why the render fails though each source is valid. `spec` is the merged one.
pub fn merged(spec: &Value) -> Option<Problem> {
    kernel_conflict(spec).or_else(|| too_large(spec, 0))
}

/// A merged spec that the cluster cannot store. The bootstrap render does not check this.
/// `more_bytes` is the size of what is not in `spec` yet.
pub fn too_large(spec: &Value, more_bytes: usize) -> Option<Problem> {
    let json = spec.to_string();
    // Go writes each of these as six bytes, such as `\u003c`.
    let escaped = memchr::memchr3_iter(b'<', b'>', b'&', json.as_bytes()).count();
    let bytes = json.len() + 5 * escaped + METADATA_BYTES + more_bytes;
    (bytes > MOST_RENDERED_BYTES).then(|| {
        let why = draft!(
            "is about {} KiB after the merge, and the cluster cannot store a rendered config of more than {} KiB",
            bytes.div_ceil(1024),
            MOST_RENDERED_BYTES / 1024
        );
        let remedy = "Make the pool's MachineConfigs smaller: compress large files with gzip, or put them into a container image.";
        Problem::new("spec", why, remedy)
    })
}

/// A merged spec with an extension that its kernel cannot have.
pub fn kernel_conflict(spec: &Value) -> Option<Problem> {
    let kernel = spec.text("kernelType");
    let wants_headers = spec.list("extensions").contains(&"kernel-devel".into());
    (wants_headers && matches!(kernel, "realtime" | "64k-pages")).then(|| {
        let why = draft!(
            "has kernel-devel, which cannot be used with the kernel type {}",
            quote(kernel)
        );
        Problem::new(
            "spec.extensions",
            why,
            "Remove kernel-devel, or the kernel type.",
        )
    })
}

/// What the render accepts, and a node then cannot apply.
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
                "is gzip, but the contents are not compressed",
                "Remove it.",
            ));
        }
    }
    problems
}

fn checks_extensions(spec: &Value, release: Release) -> bool {
    release.has(fact::CHECKS_EXTENSIONS)
        && (!spec["config"].is_null() || release.has(fact::CHECKS_EXTENSIONS_WITHOUT_CONFIG))
}

fn kernel_type(stated: &str, release: Release) -> Option<Problem> {
    let mut known = vec!["default", "realtime"];
    if release.has(fact::KERNEL_64K_PAGES) {
        known.push("64k-pages");
    }
    if stated.is_empty() || known.contains(&stated) {
        return None;
    }
    let why = draft!("is {}, which {} does not support", quote(stated), release);
    Some(Problem::new(
        "spec.kernelType",
        why,
        draft!("Make it one of {}.", list(known, usize::MAX)),
    ))
}

fn extensions(spec: &Value, release: Release) -> Vec<Problem> {
    let known: Vec<&'static str> = EXTENSIONS
        .iter()
        .filter(|(_, releases)| release.has(*releases))
        .map(|(name, _)| *name)
        .collect();
    let stated = spec.list("extensions").iter().filter_map(Value::as_str);
    stated
        .filter(|name| !known.contains(name))
        .map(|name| {
            let why = draft!("has {}, which {} does not support", quote(name), release);
            Problem::new(
                "spec.extensions",
                why,
                draft!("Remove it, or make it one of {}.", list(&known, usize::MAX)),
            )
        })
        .collect()
}

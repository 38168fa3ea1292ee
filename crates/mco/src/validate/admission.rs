//! What the API server refuses to store: names, labels, and what the release's CRDs rule out.

use base64::Engine;
use regex::regex;
use serde_json::Value;

use super::shape::{Defect, Mismatch};
use super::{Problem, schemas};
use crate::api::Resource;
use crate::draft::{Draft, draft, quote};
use crate::kind::Kind;
use crate::release::{Fact, Release, fact};
use crate::repository::is_subdomain;
use common::json::Json;

/// Groups whose objects may have any name that fits in a URL.
const FREELY_NAMED: [&str; 6] = [
    "rbac.authorization.k8s.io/",
    "authorization.openshift.io/",
    "certificates.k8s.io/",
    "image.openshift.io/",
    "oauth.openshift.io/",
    "user.openshift.io/",
];
const ANNOTATION_BYTES: usize = 256 << 10;
/// What etcd takes in one request.
const OBJECT_BYTES: usize = 3 << 19;

/// Why the API server of `release` refuses `object`, of any kind that it serves.
pub fn admission(object: &Value, release: Release) -> Vec<Problem> {
    let mismatches = schemas::mismatches(object).into_iter();
    let mut problems: Vec<Problem> = mismatches
        .filter(|mismatch| mismatch.defect != Defect::Unknown)
        .map(Mismatch::problem)
        .collect();
    if problems.is_empty() {
        problems.extend(name(object));
        problems.extend(labels("metadata.labels", object.labels()));
        problems.extend(annotations(object));
        problems.extend(owners(object));
        problems.extend(of_kind(object, release));
    }
    if object.to_string().len() > OBJECT_BYTES {
        let remedy = "Compress its files with gzip, or deliver the large ones in an image.";
        problems.push(Problem::new("", "is over 1.5 MiB", remedy));
    }
    problems
}

fn name(object: &Value) -> Option<Problem> {
    let name = object.name();
    if name.is_empty() {
        let remedy = "Give the object a name.";
        return Some(Problem::new("metadata.name", "is missing", remedy));
    }
    let version = object.api_version();
    if is_subdomain(name) || FREELY_NAMED.iter().any(|group| version.starts_with(group)) {
        return None;
    }
    let lower = name.to_ascii_lowercase();
    let valid = regex!("[^a-z0-9]+").replace_all(&lower, "-");
    let valid = valid.trim_matches('-');
    let remedy = if is_subdomain(valid) {
        draft!("Name it {}.", Draft::from(valid.to_owned()))
    } else {
        "Give it a short name of that form.".into()
    };
    let why = "must be at most 253 lower-case letters, digits, - and ., with a letter or digit at each end";
    Some(Problem::new("metadata.name", why, remedy))
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63 && regex!(r"\A([A-Za-z0-9]([-\w.&&[:ascii:]]*[A-Za-z0-9])?)?\z").is_match(text)
}

fn is_label_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("none", key));
    is_subdomain(prefix) && !name.is_empty() && is_label_value(name)
}

fn labels(field: &str, labels: &Value) -> Vec<Problem> {
    let remedy = "Use at most 63 letters, digits, -, _ and ., with a letter or digit at each end. \
                  A label has one value: for two roles, write two configs.";
    let wrong = labels
        .members("")
        .filter(|(key, value)| !is_label_key(key) || !is_label_value(value.text("")));
    wrong
        .map(|(key, _)| {
            Problem::new(
                field,
                draft!("has an invalid label, {}", quote(key)),
                remedy,
            )
        })
        .collect()
}

fn annotations(object: &Value) -> Option<Problem> {
    const FIELD: &str = "metadata.annotations";
    let mut bytes = 0;
    for (key, value) in object.members(FIELD) {
        if !is_label_key(&key.to_lowercase()) {
            let why = draft!("has an invalid key, {}", quote(key));
            return Some(Problem::new(FIELD, why, "Remove that annotation."));
        }
        bytes += key.len() + value.text("").len();
    }
    (bytes > ANNOTATION_BYTES).then(|| Problem::new(FIELD, "are over 256 KiB", "Remove them."))
}

/// A config that was copied from a bootstrap render has an owner without a UID.
fn owners(object: &Value) -> Option<Problem> {
    const FIELD: &str = "metadata.ownerReferences";
    let is_incomplete = |owner: &Value| {
        ["apiVersion", "kind", "name", "uid"]
            .iter()
            .any(|part| owner.text(part).is_empty())
    };
    let why = "has an owner without its apiVersion, kind, name or uid";
    object
        .list(FIELD)
        .iter()
        .any(is_incomplete)
        .then(|| Problem::new(FIELD, why, "Remove the list."))
}

/// Why a controller cannot use the label selector at `field` of `object`. The API server does not check it.
pub fn selector(object: &Value, field: &str) -> Vec<Problem> {
    let selector = object.at(field);
    let mut problems = labels(&format!("{field}.matchLabels"), &selector["matchLabels"]);
    for (at, expression) in selector.list("matchExpressions").iter().enumerate() {
        let values = expression.list("values");
        let fits = match expression.text("operator") {
            "In" | "NotIn" => !values.is_empty(),
            "Exists" | "DoesNotExist" => values.is_empty(),
            _ => false,
        };
        let well_formed = is_label_key(expression.text("key"))
            && values.iter().all(|value| is_label_value(value.text("")));
        if !fits || !well_formed {
            problems.push(Problem::new(
                &format!("{field}.matchExpressions[{at}]"),
                "is not a valid expression",
                "Give it a key, and the operator In or NotIn with values, or Exists or DoesNotExist without.",
            ));
        }
    }
    problems
}

/// The rules that differ between releases, or that a shape cannot state.
fn of_kind(object: &Value, release: Release) -> Option<Problem> {
    let has = |field: &str| !object.at(field).is_null();
    let refused = |field: &str, why: &'static str, remedy: &'static str| {
        Some(Problem::new(field, why, remedy))
    };
    let refused_in = |field: &str, why: &'static str, releases: Fact, remedy: &'static str| {
        Some(Problem::new(field, draft!("{} {}", why, releases), remedy))
    };
    match Kind::of(object)? {
        Kind::MACHINE_CONFIG if has("spec.config") && !object.at("spec.config").is_object() => {
            refused(
                "spec.config",
                "is not a map",
                "Write the Ignition config as YAML, not as a string.",
            )
        }
        Kind::MACHINE_CONFIG
            if release.has(fact::CRD_NEEDS_IGNITION_SECTION)
                && has("spec.config")
                && !has("spec.config.ignition") =>
        {
            refused(
                "spec.config.ignition",
                "is missing",
                "Add it, with a version.",
            )
        }
        Kind::CONTAINER_RUNTIME_CONFIG if release.has(fact::CRD_NEEDS_SIZES_AS_STRINGS) => {
            let sizes = ["logSizeMax", "overlaySize"];
            let mut sizes = sizes
                .iter()
                .map(|size| format!("spec.containerRuntimeConfig.{size}"));
            let number = sizes.find(|size| object.at(size).is_number())?;
            refused_in(
                &number,
                "must be a string",
                fact::CRD_NEEDS_SIZES_AS_STRINGS,
                "Put it in quotes.",
            )
        }
        Kind::CONTAINER_RUNTIME_CONFIG if release.has(fact::CRD_LISTS_RUNTIMES) => {
            const FIELD: &str = "spec.containerRuntimeConfig.defaultRuntime";
            if matches!(object.at(FIELD).as_str()?, "crun" | "runc") {
                return None;
            }
            refused(
                FIELD,
                "is neither crun nor runc",
                "Make it one of the two, or remove it.",
            )
        }
        Kind::IMAGE => registry_sources(object, release),
        Kind::NODE_CONFIG
            if release.has(fact::CGROUP_V1_REMOVED) && object.text("spec.cgroupMode") == "v1" =>
        {
            refused_in(
                "spec.cgroupMode",
                "cannot be v1",
                fact::CGROUP_V1_REMOVED,
                "Remove it, or make it v2.",
            )
        }
        Kind::API_SERVER
            if release.has(fact::CRD_REFUSES_AESGCM)
                && object.text("spec.encryption.type") == "aesgcm" =>
        {
            refused_in(
                "spec.encryption.type",
                "cannot be aesgcm",
                fact::CRD_REFUSES_AESGCM,
                "Make it aescbc.",
            )
        }
        Kind::FEATURE_GATE if release.has(fact::CRD_LISTS_FEATURE_SETS) => {
            let set = object.text("spec.featureSet");
            if regex!(r"\A(|OKD|(Custom|DevPreview|TechPreview)NoUpgrade)\z").is_match(set) {
                return None;
            }
            let remedy = "Remove it, or make it TechPreviewNoUpgrade, DevPreviewNoUpgrade or CustomNoUpgrade.";
            refused("spec.featureSet", "is not a feature set", remedy)
        }
        Kind::SECRET => not_base64(object, "data", "stringData"),
        Kind::CONFIG_MAP => not_base64(object, "binaryData", "data"),
        _ => None,
    }
}

/// `plain_field` is the one beside `field` that takes text as it is.
fn not_base64(object: &Value, field: &str, plain_field: &'static str) -> Option<Problem> {
    let (key, _) = object
        .members(field)
        .find(|(_, value)| !is_base64(value.text("")))?;
    let remedy = draft!("Encode it, or move it to {}.", plain_field);
    Some(Problem::new(
        &format!("{field}.{key}"),
        "is not base64",
        remedy,
    ))
}

fn registry_sources(image: &Value, release: Release) -> Option<Problem> {
    const FIELD: &str = "spec.registrySources";
    let sources = image.at(FIELD);
    if sources["containerRuntimeSearchRegistries"]
        .as_array()
        .is_some_and(Vec::is_empty)
    {
        let field = format!("{FIELD}.containerRuntimeSearchRegistries");
        return Some(Problem::new(&field, "is an empty list", "Remove it."));
    }
    let both = sources["allowedRegistries"].is_array() && sources["blockedRegistries"].is_array();
    let why = "has both allowedRegistries and blockedRegistries";
    (both && release.has(fact::CRD_REFUSES_BOTH_REGISTRY_LISTS))
        .then(|| Problem::new(FIELD, why, "Keep one of the two."))
}

/// Whether Go's standard decoder takes `text`: padded, and broken only by line ends.
pub fn is_base64(text: &str) -> bool {
    use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    engine.decode(text.replace(['\r', '\n'], "")).is_ok()
}

//! The value of `.` in a template: Go's `RenderConfig`, made from JSON.
//!
//! It has only the fields that some known release's templates read. A template that reads another one stops with that
//! field's name, and does not get an empty value.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value as Go;
use serde_json::Value;

use super::filling::Filling;
use crate::data_url;
use crate::release::{Release, fact};
use common::json::{Json, join_path};

/// A field's name in Go, its name in JSON, and its type.
type Field = (&'static str, &'static str, Type);

enum Type {
    Text,
    /// JSON has them in base64.
    Bytes,
    /// Bytes that every real ControllerConfig has. Without them the input is not complete.
    RequiredBytes,
    /// A pointer to a number.
    Number,
    TextMap,
    Struct(&'static [Field]),
    Pointer(&'static [Field]),
}

use Type::{Bytes, Number, Pointer, RequiredBytes, Struct, Text, TextMap};

#[rustfmt::skip]
const SPEC: &[Field] = &[
    ("AdditionalTrustBundle", "additionalTrustBundle", Bytes),
    ("CloudProviderCAData", "cloudProviderCAData", Bytes),
    ("CloudProviderConfig", "cloudProviderConfig", Text),
    ("ClusterDNSIP", "clusterDNSIP", Text),
    ("DNS", "dns", Pointer(&[("Spec", "spec", Struct(&[("BaseDomain", "baseDomain", Text)]))])),
    ("IPFamilies", "ipFamilies", Text),
    ("Images", "images", TextMap),
    ("Infra", "infra", Pointer(&[("Status", "status", Struct(INFRASTRUCTURE))])),
    ("KubeAPIServerServingCAData", "kubeAPIServerServingCAData", RequiredBytes),
    ("Network", "network", Pointer(&[("MTUMigration", "mtuMigration", Pointer(MTU_MIGRATION))])),
    ("NetworkType", "networkType", Text),
    ("Proxy", "proxy", Pointer(PROXY)),
    ("RootCAData", "rootCAData", RequiredBytes),
];
const INFRASTRUCTURE: &[Field] = &[
    ("APIServerInternalURL", "apiServerInternalURI", Text),
    ("ControlPlaneTopology", "controlPlaneTopology", Text),
    ("PlatformStatus", "platformStatus", Pointer(PLATFORM)),
];
const PLATFORM: &[Field] = &[
    ("Type", "type", Text),
    ("AWS", "aws", Pointer(CLOUD)),
    ("Azure", "azure", Pointer(CLOUD)),
    ("GCP", "gcp", Pointer(CLOUD)),
];
const CLOUD: &[Field] = &[(
    "CloudLoadBalancerConfig",
    "cloudLoadBalancerConfig",
    Pointer(&[("DNSType", "dnsType", Text)]),
)];
const MTU_MIGRATION: &[Field] = &[
    ("Machine", "machine", Pointer(MTU)),
    ("Network", "network", Pointer(MTU)),
];
const MTU: &[Field] = &[("From", "from", Number), ("To", "to", Number)];
const PROXY: &[Field] = &[
    ("HTTPProxy", "httpProxy", Text),
    ("HTTPSProxy", "httpsProxy", Text),
    ("NoProxy", "noProxy", Text),
];

/// What reaches a rendered config in another way than as a field: through a function, or through the operator.
const ALSO_READ: [&str; 8] = [
    "baseOSContainerImage",
    "baseOSExtensionsContainerImage",
    "internalRegistryPullSecret",
    "osImageURL",
    "releaseImage",
    "infra.spec.cloudConfig",
    "infra.status.cpuPartitioning",
    "infra.status.platform",
];
/// The same for the fields of any platform. The network operator copies addresses from the spec to the status.
const READ_OF_PLATFORMS: [&str; 10] = [
    "apiServerInternalIP",
    "apiServerInternalIPs",
    "cloudControllerManager",
    "cloudLoadBalancerConfig",
    "cloudName",
    "dnsRecordsType",
    "ingressIP",
    "ingressIPs",
    "loadBalancer",
    "serviceEndpoints",
];

/// Whether the value at this path of ControllerConfig's spec may reach a node through the release's templates.
pub fn is_read(path: &str, release: Release) -> bool {
    if !release.has(fact::TEMPLATES_KNOWN) || release > Release::NEWEST {
        return true;
    }
    let is_below = |parent: &str| {
        let rest = path.strip_prefix(parent);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let of_platform = ["infra.status.platformStatus", "infra.spec.platformSpec"];
    let mut keys = path.split(['.', '[']);
    let mut fields = Vec::new();
    list_paths("", SPEC, &mut fields);
    ALSO_READ.into_iter().any(is_below)
        || fields.iter().any(|field| is_below(field))
        || (of_platform.into_iter().any(is_below)
            && keys.any(|key| READ_OF_PLATFORMS.contains(&key)))
}

fn list_paths(parent: &str, fields: &[Field], paths: &mut Vec<String>) {
    for (_, key, kind) in fields {
        let path = join_path(parent, key);
        match kind {
            Struct(inner) | Pointer(inner) => list_paths(&path, inner, paths),
            _ => paths.push(path),
        }
    }
}

/// The field that only the whole `RenderConfig` has.
pub const CONSTANTS: &str = "Constants";

type Members = BTreeMap<Arc<str>, Go>;

/// A field whose value the input does not include is left out.
pub fn root(filling: &Filling) -> Go {
    let url_file = text("/etc/kubernetes/apiserver-url.env");
    let constants = Members::from([("APIServerURLFile".into(), url_file)]);
    let others = [
        (CONSTANTS, Some(Go::Map(constants.into()))),
        ("PullSecret", filling.pull_secret.map(text)),
        (
            "InternalRegistryPullSecret",
            decoded(filling.internal_pull_secret),
        ),
        ("TLSMinVersion", Some(text(filling.tls_min_version))),
        (
            "TLSCipherSuites",
            Some(texts(filling.tls_ciphers.iter().copied())),
        ),
    ];
    let others = others
        .into_iter()
        .filter_map(|(name, value)| Some((name.into(), value?)));
    let mut root = members(filling.spec, SPEC);
    root.extend(others);
    Go::Map(root.into())
}

fn members(object: &Value, fields: &[Field]) -> Members {
    let member = |(name, key, kind): &Field| Some(((*name).into(), convert(&object[key], kind)?));
    fields.iter().filter_map(member).collect()
}

fn convert(value: &Value, kind: &Type) -> Option<Go> {
    Some(match kind {
        Text => text(value.text("")),
        Bytes => decoded(value.text(""))?,
        RequiredBytes => decoded(value.as_str()?)?,
        Number => value.as_i64().map_or(Go::Nil, Go::Int),
        TextMap => {
            let pair =
                |(key, value): (&String, &Value)| (key.as_str().into(), text(value.text("")));
            Go::Map(Arc::new(value.members("").map(pair).collect()))
        }
        // Like a nil pointer, an empty map is false, and reading a field of it is an error.
        Pointer(_) if value.is_null() => Go::Map(Arc::default()),
        Struct(fields) | Pointer(fields) => Go::Map(members(value, fields).into()),
    })
}

fn decoded(base64: &str) -> Option<Go> {
    let bytes = data_url::from_base64(base64.as_bytes())?;
    Some(text(std::str::from_utf8(&bytes).ok()?))
}

pub fn text(text: &str) -> Go {
    Go::String(text.into())
}

pub fn texts<'a>(all: impl IntoIterator<Item = &'a str>) -> Go {
    Go::List(all.into_iter().map(text).collect())
}

/// Why `root` has no field of this name, as a clause that starts with a verb.
pub fn why_missing(field: &str) -> String {
    let what = match field {
        "PullSecret" => "the pull secret",
        "InternalRegistryPullSecret" => "the internal registry's pull secret",
        "RootCAData" => "the root CA",
        "KubeAPIServerServingCAData" => "the CA of the API server's client certificates",
        _ => return format!("reads the field {field}, for which bootdrift has no value"),
    };
    format!("reads {what} ({field}), which the input does not include")
}

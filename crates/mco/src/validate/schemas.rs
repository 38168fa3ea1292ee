//! The shapes of the kinds that people write by hand, from the types and CRDs of openshift/api.
//!
//! Each is the most lenient of all releases. What only some refuse is in `admission`.

use serde_json::Value;

use super::shape::Shape::*;
use super::shape::{Mismatch, Shape};
use crate::kind::Kind;
use crate::repository::{is_host, is_repository};

const TEXTS: Shape = List(&Text);

pub const METADATA: Shape = Open(&[
    ("name", Text),
    ("namespace", Text),
    ("resourceVersion", Text),
    ("labels", TextMap),
    ("annotations", TextMap),
    ("finalizers", TEXTS),
]);

const SELECTOR: Shape = Struct(&[
    ("matchLabels", TextMap),
    (
        "matchExpressions",
        List(&Struct(&[
            ("key", Required(&Text)),
            ("operator", Required(&Text)),
            ("values", TEXTS),
        ])),
    ),
]);

const TLS_VERSION: Shape = OneOf(&[
    "VersionTLS10",
    "VersionTLS11",
    "VersionTLS12",
    "VersionTLS13",
]);

const TLS_PROFILE: Shape = Open(&[
    ("type", OneOf(&["Old", "Intermediate", "Modern", "Custom"])),
    ("old", Open(&[])),
    ("intermediate", Open(&[])),
    ("modern", Open(&[])),
    (
        "custom",
        Open(&[("ciphers", TEXTS), ("minTLSVersion", TLS_VERSION)]),
    ),
]);

const REFERENCE: Shape = Open(&[("name", Required(&Text))]);

const MACHINE_CONFIG: Shape = Struct(&[
    ("baseOSExtensionsContainerImage", Text),
    ("config", Any),
    ("extensions", TEXTS),
    ("fips", Bool),
    ("kernelArguments", TEXTS),
    ("kernelType", Text),
    ("osImageURL", Text),
]);

const POOL: Shape = Open(&[
    ("machineConfigSelector", SELECTOR),
    ("nodeSelector", SELECTOR),
    ("maxUnavailable", IntOrText),
    ("paused", Bool),
]);

const KUBELET_CONFIG: Shape = Struct(&[
    ("autoSizingReserved", Bool),
    ("kubeletConfig", Open(&[])),
    ("logLevel", Int),
    ("machineConfigPoolSelector", SELECTOR),
    ("tlsSecurityProfile", TLS_PROFILE),
]);

const RUNTIME_CONFIG: Shape = Struct(&[
    ("machineConfigPoolSelector", SELECTOR),
    (
        "containerRuntimeConfig",
        Required(&Struct(&[
            ("defaultRuntime", Text),
            ("logLevel", Text),
            ("logSizeMax", Quantity),
            ("overlaySize", Quantity),
            ("pidsLimit", Int),
            ("additionalArtifactStores", Any),
            ("additionalImageStores", Any),
            ("additionalLayerStores", Any),
        ])),
    ),
]);

const IMAGE: Shape = Struct(&[
    ("additionalTrustedCA", REFERENCE),
    ("allowedRegistriesForImport", List(&Open(&[]))),
    ("externalRegistryHostnames", TEXTS),
    ("imageStreamImportMode", Text),
    (
        "registrySources",
        Struct(&[
            ("allowedRegistries", TEXTS),
            ("blockedRegistries", TEXTS),
            ("insecureRegistries", TEXTS),
            ("containerRuntimeSearchRegistries", Set(&Text)),
        ]),
    ),
]);

const REPOSITORY: &str = "a registry or repository such as host:5000/path, in lower case, with no scheme, tag or final slash";

const MIRRORS: Shape = List(&Struct(&[
    ("source", Required(&Matching(is_source, REPOSITORY))),
    ("mirrors", Set(&Matching(is_repository, REPOSITORY))),
    (
        "mirrorSourcePolicy",
        OneOf(&["NeverContactSource", "AllowContactingSource"]),
    ),
]));

const DIGEST_MIRRORS: Shape = Struct(&[("imageDigestMirrors", MIRRORS)]);

const TAG_MIRRORS: Shape = Struct(&[("imageTagMirrors", MIRRORS)]);

const CONTENT_SOURCES: Shape = Struct(&[(
    "repositoryDigestMirrors",
    List(&Struct(&[("source", Required(&Text)), ("mirrors", TEXTS)])),
)]);

const NODE: Shape = Struct(&[
    ("cgroupMode", OneOf(&["", "v1", "v2"])),
    ("minimumKubeletVersion", Text),
    (
        "workerLatencyProfile",
        OneOf(&[
            "Default",
            "MediumUpdateAverageReaction",
            "LowUpdateSlowReaction",
        ]),
    ),
]);

const AUDIT_PROFILE: Shape = OneOf(&["Default", "WriteRequestBodies", "AllRequestBodies", "None"]);

const API_SERVER: Shape = Open(&[
    ("additionalCORSAllowedOrigins", TEXTS),
    ("audit", Open(&[("profile", AUDIT_PROFILE)])),
    ("clientCA", REFERENCE),
    (
        "encryption",
        Open(&[("type", OneOf(&["", "identity", "aescbc", "aesgcm", "KMS"]))]),
    ),
    ("tlsSecurityProfile", TLS_PROFILE),
]);

const FEATURE_GATE: Shape = Struct(&[
    ("featureSet", Text),
    (
        "customNoUpgrade",
        Struct(&[("enabled", TEXTS), ("disabled", TEXTS)]),
    ),
]);

const PROXY: Shape = Struct(&[
    ("httpProxy", Text),
    ("httpsProxy", Text),
    ("noProxy", Text),
    ("readinessEndpoints", TEXTS),
    ("trustedCA", REFERENCE),
]);

/// The shape of the `spec` of `object`'s kind.
pub fn spec_of(object: &Value) -> Option<&'static Shape> {
    Some(match Kind::of(object)? {
        Kind::MACHINE_CONFIG => &MACHINE_CONFIG,
        Kind::POOL => &POOL,
        Kind::KUBELET_CONFIG => &Required(&KUBELET_CONFIG),
        Kind::CONTAINER_RUNTIME_CONFIG => &Required(&RUNTIME_CONFIG),
        Kind::IMAGE => &Required(&IMAGE),
        Kind::IMAGE_DIGEST_MIRROR_SET => &Required(&DIGEST_MIRRORS),
        Kind::IMAGE_TAG_MIRROR_SET => &Required(&TAG_MIRRORS),
        Kind::IMAGE_CONTENT_SOURCE_POLICY => &Required(&CONTENT_SOURCES),
        Kind::NODE_CONFIG => &Required(&NODE),
        Kind::API_SERVER => &Required(&API_SERVER),
        Kind::FEATURE_GATE => &Required(&FEATURE_GATE),
        Kind::PROXY => &Required(&PROXY),
        _ => return None,
    })
}

pub fn mismatches(object: &Value) -> Vec<Mismatch> {
    const TOP: Shape = Struct(&[
        ("apiVersion", Any),
        ("kind", Any),
        ("metadata", Any),
        ("spec", Any),
        ("status", Any),
    ]);
    const DATA: Shape = Open(&[("data", TextMap), ("stringData", TextMap)]);
    // No render reads it, but the bootstrap render decodes it, and many installs edit it.
    const SCHEDULER: Shape = Open(&[("mastersSchedulable", Bool)]);
    let mut found = METADATA.mismatches("metadata", &object["metadata"]);
    if let Some(spec) = spec_of(object) {
        found.extend(TOP.mismatches("", object));
        found.extend(spec.mismatches("spec", &object["spec"]));
    } else if matches!(Kind::of(object), Some(Kind::CONFIG_MAP | Kind::SECRET)) {
        found.extend(DATA.mismatches("", object));
    } else if object["kind"] == "Scheduler" {
        found.extend(SCHEDULER.mismatches("spec", &object["spec"]));
    }
    found
}

fn is_source(text: &str) -> bool {
    is_repository(text) || text.strip_prefix("*.").is_some_and(is_host)
}

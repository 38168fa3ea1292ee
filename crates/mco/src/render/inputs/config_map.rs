//! The ConfigMaps in `openshift-config` that hold the user's CAs and the cloud provider's config.

use serde_json::Value;

use crate::api::Resource;
use crate::kind::Kind;
use crate::render::supplied::Supplied;
use crate::render::{Input, Objects};
use common::json::Json;

pub static INPUT: Input = Input {
    about: "in the namespace openshift-config",
    upstream: "pkg/operator/sync.go",
    fields: &["data"],
    feeds: &[
        "user-ca-bundle.crt",
        "/etc/kubernetes/cloud.conf",
        "cloud-config/ca-bundle.pem",
    ],
    supplies: Some(supplies),
    variants,
    remedy: "Put every CA into additionalTrustBundle in install-config.yaml, and do not edit the generated cloud config. Do not let anything change the ConfigMap until the install is done.",
    ..Input::of(Kind::CONFIG_MAP)
};

const USER_BUNDLE: &str = "user-ca-bundle";
const BUNDLE_KEY: &str = "ca-bundle.crt";

fn supplies(objects: &Objects) -> Vec<Supplied> {
    let named = |name: &str| {
        let in_place = |map: &&Value| matches!(map.namespace(), "openshift-config" | "");
        objects
            .all(Kind::CONFIG_MAP)
            .filter(in_place)
            .rfind(|map| map.name() == name)
    };
    let key = |name: &str, key, path| Supplied::data(Kind::CONFIG_MAP, named(name)?, key, path);
    let reference = |kind, field| {
        objects
            .only(kind)
            .map(|object| object.text(field))
            .filter(|name| !name.is_empty())
    };

    let cloud =
        reference(Kind::INFRASTRUCTURE, "spec.cloudConfig.name").unwrap_or("cloud-provider-config");
    let cloud_key = reference(Kind::INFRASTRUCTURE, "spec.cloudConfig.key").unwrap_or("config");
    // The proxy's own bundle follows the user's.
    let of_proxy =
        reference(Kind::PROXY, "spec.trustedCA.name").filter(|name| *name != USER_BUNDLE);
    let bundles = [Some(USER_BUNDLE), of_proxy]
        .into_iter()
        .flatten()
        .filter_map(|name| key(name, BUNDLE_KEY, "additionalTrustBundle"));
    let trust = bundles.reduce(|first, second| Supplied {
        value: first.value + &second.value,
        ..first
    });
    let values = [
        trust,
        key(cloud, cloud_key, "cloudProviderConfig"),
        key(cloud, "ca-bundle.pem", "cloudProviderCAData"),
    ];
    values.into_iter().flatten().collect()
}

/// Each bundle without each of its certificates.
fn variants(map: &Value) -> Vec<Value> {
    let mut variants = Vec::new();
    for key in [BUNDLE_KEY, "ca-bundle.pem"] {
        let certificates: Vec<_> = map["data"][key]
            .text("")
            .split_inclusive("-----END CERTIFICATE-----\n")
            .collect();
        for at in 0..certificates.len() {
            let mut object = map.clone();
            object["data"][key] = [&certificates[..at], &certificates[at + 1..]]
                .concat()
                .concat()
                .into();
            variants.push(object);
        }
    }
    variants
}

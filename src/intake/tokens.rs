//! HyperShift's `token-<nodepool>-<version>` Secrets, which contain a NodePool's manifests and perhaps their render.

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use super::layouts::Role;
use super::objects;
use crate::evidence::{Object, Token};
use common::json::Json;
use mco::api::Resource;
use mco::document;
use mco::kind::Kind;
use mco::view::{self, Body};
use mco::{data_url, masks};

const FACTS: [&str; 4] = [
    "release",
    "pull-secret-hash",
    "additional-trust-bundle-hash",
    "hc-configuration-hash",
];

pub fn is_token(object: &Object) -> bool {
    object.kind == Kind::SECRET && object.name().starts_with("token-")
}

/// None if a collector removed the Secret's values.
pub fn read(secret: &Object) -> Result<Option<Token>> {
    let documents = |key: &str| -> Result<Option<Vec<Value>>> {
        let Some(packed) = secret.data(key).filter(|packed| {
            !packed.is_empty() && !masks::is_placeholder(&String::from_utf8_lossy(packed))
        }) else {
            return Ok(None);
        };
        let parsed = data_url::unpack(&packed)
            .map_err(|reason| anyhow!(reason))
            .and_then(|text| document::parse(&document::decode(&text)));
        parsed
            .map(Some)
            .with_context(|| format!("reading {key} of {}", secret.title()))
    };
    let (Some(manifests), Some((node_pool, version))) = (
        documents("config")?,
        secret.name()["token-".len()..].rsplit_once('-'),
    ) else {
        return Ok(None);
    };
    let annotations = secret.value.annotations();
    Ok(Some(Token {
        namespace: secret.namespace().to_owned(),
        node_pool: node_pool.to_owned(),
        version: version.to_owned(),
        file: secret.file.clone(),
        created: secret.value.created().to_owned(),
        expiring: annotations
            .get("hypershift.openshift.io/ignition-token-expiration-timestamp")
            .is_some(),
        manifests: manifests
            .into_iter()
            .flat_map(|manifest| objects::in_document(manifest, &Role::Unknown, &secret.file))
            .collect(),
        payload: documents("payload")?
            .and_then(|payload| payload.into_iter().next())
            .map(spec_of),
        facts: FACTS
            .iter()
            .filter_map(|key| Some((key.to_string(), secret.data_text(key)?)))
            .collect(),
    }))
}

/// A served Ignition config contains the complete rendered config as one of its files.
fn spec_of(served: Value) -> Value {
    let file = served
        .list("storage.files")
        .iter()
        .find(|file| file["path"] == mco::SERVED_CONFIG);
    let complete = file.and_then(|file| match view::contents(&file["contents"]) {
        Body::Bytes(bytes) => serde_json::from_slice::<Value>(&bytes)
            .ok()?
            .get("spec")
            .cloned(),
        Body::Unknown(_) => None,
    });
    complete.unwrap_or_else(|| json!({"config": mco::without_served_files(served)}))
}

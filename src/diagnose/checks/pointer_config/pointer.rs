//! The pointer configs in the input, and the MachineSets that use each.

use serde_json::Value;

use crate::evidence::{Evidence, Object, Side};
use common::json::Json;
use mco::api::Resource;
use mco::certs::{self, Certificate};
use mco::kind::Kind;
use mco::view::{self, Body};

pub const NAMESPACE: &str = "openshift-machine-api";

pub struct PointerConfig<'a> {
    /// The Secret's name, or the file.
    pub name: &'a str,
    pub is_secret: bool,
    pub spec: String,
    pub urls: Vec<String>,
    pub authorities: Vec<Certificate>,
    /// The MachineSets that name it.
    pub used_by: Vec<&'a str>,
}

pub fn secrets(evidence: &Evidence, side: Side) -> Vec<&Object> {
    let all = evidence.all(side, Kind::SECRET);
    all.filter(|secret| secret.namespace() == NAMESPACE)
        .collect()
}

pub fn secret_of(machine_set: &Object) -> &str {
    let path = "spec.template.spec.providerSpec.value.userDataSecret.name";
    machine_set.value.text(path)
}

/// The cluster's Secrets, or else the installer's, and an install directory's files.
pub fn all(evidence: &Evidence) -> Vec<PointerConfig<'_>> {
    let mut held = secrets(evidence, Side::Cluster);
    if held.is_empty() {
        held = secrets(evidence, Side::Bootstrap);
    }
    let in_secrets = held.into_iter().filter_map(|secret| {
        let config = serde_json::from_str(&secret.data_text("userData")?).ok()?;
        let sets = evidence.all(Side::Cluster, Kind::MACHINE_SET);
        let users = sets.filter(|set| secret_of(set) == secret.name());
        Some(PointerConfig {
            is_secret: true,
            used_by: users.map(Object::name).collect(),
            ..parse(secret.name(), &config)?
        })
    });
    let in_files = evidence.pointers.iter();
    let in_files = in_files.filter_map(|(file, config)| parse(file, config));
    in_secrets.chain(in_files).collect()
}

fn parse<'a>(name: &'a str, config: &Value) -> Option<PointerConfig<'a>> {
    let urls = ["merge", "append"]
        .iter()
        .flat_map(|list| config["ignition"]["config"].list(list))
        .map(|source| source.text("source"))
        .filter(|url| url.contains(":22623/") || url.contains("/config/"));
    let mut authorities = Vec::new();
    for bundle in config.list("ignition.security.tls.certificateAuthorities") {
        if let Body::Bytes(pem) = view::contents(bundle) {
            authorities.extend(certs::parse(&pem));
        }
    }
    Some(PointerConfig {
        name,
        is_secret: false,
        spec: config.at("ignition.version").as_str()?.to_owned(),
        urls: urls.map(str::to_owned).collect(),
        authorities,
        used_by: Vec::new(),
    })
}

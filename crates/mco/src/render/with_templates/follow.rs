//! How the operator of a running cluster brings ControllerConfig up to date. Follows pkg/operator/sync.go.

use serde_json::Value;

use super::controller_config::{cloud_config, with_platform};
use crate::kind::Kind;
use crate::release::{Release, fact};
use crate::render::inputs::{dns, infrastructure, proxy};
use crate::render::values::{self, Values};
use crate::render::{Input, Objects, Side};
use crate::template::Failure;
use crate::{certs, data_url};
use common::json::{Json, is_blank};

/// `to`, with the ControllerConfig that follows from its differences to `cluster`.
pub fn changes(cluster: &Objects, to: &Objects, release: Release) -> Result<Objects, Failure> {
    let unknown = |reason: &str| Failure::Unknown(reason.into());
    let config = to.only(Kind::CONTROLLER_CONFIG);
    let mut config = config
        .ok_or_else(|| unknown("the input does not include the ControllerConfig"))?
        .clone();
    let spec = &mut config["spec"];
    let changed = |input: &Input| to.only(input.kind).filter(|_| input.differs(cluster, to));
    if let Some(object) = changed(&infrastructure::INPUT) {
        if object["status"].is_null() {
            return Err(unknown(
                "the input does not include Infrastructure's status",
            ));
        }
        spec["infra"] = with_platform(object);
    }
    if let Some(object) = changed(&dns::INPUT) {
        spec["dns"] = object.clone();
    }
    if let Some(object) = changed(&proxy::INPUT) {
        spec["proxy"] = (object.get("status").filter(|it| !is_blank(it)).cloned()).into();
    }
    for value in values::changes(cluster, to) {
        let path = value.path.as_str();
        match path {
            _ if value.kind == Kind::CONTROLLER_CONFIG => {}
            "clusterDNSIP" | "networkType" => spec[path] = value.new.into(),
            "additionalTrustBundle" | "cloudProviderCAData" => {
                if let Some(bundle) = bundle(path, &value.new, release)? {
                    spec[path] = bundle;
                }
            }
            "cloudProviderConfig"
            | "infra.spec.cloudConfig.name"
            | "infra.spec.cloudConfig.key" => {
                let text = cloud_config(to, Side::Cluster)?;
                if text.is_empty() {
                    return Err(unknown("the operator may fail without a cloud config"));
                }
                if !passes_cloud_config_unchanged(cluster) {
                    return Err(unknown(
                        "another operator changes this cluster's cloud config",
                    ));
                }
                spec["cloudProviderConfig"] = text.into();
            }
            _ => {}
        }
    }
    let mut followed = to.clone();
    followed.put(Kind::CONTROLLER_CONFIG, config);
    Ok(followed)
}

/// The new value of a CA bundle. None if the operator keeps the old one.
fn bundle(path: &str, pem: &str, release: Release) -> Result<Option<Value>, Failure> {
    if pem.is_empty() {
        return Ok(release
            .has(fact::OPERATOR_CLEARS_BUNDLES)
            .then_some(Value::Null));
    }
    if path == "additionalTrustBundle" && certs::parse(pem.as_bytes()).is_empty() {
        let reason = "the operator stops at a trust bundle that has no valid certificate";
        return Err(Failure::Unknown(reason.into()));
    }
    Ok(Some(data_url::to_base64(pem.as_bytes()).into()))
}

/// Also true if the input does not include the user's cloud config of today.
fn passes_cloud_config_unchanged(cluster: &Objects) -> bool {
    let copy = cluster.only(Kind::CONTROLLER_CONFIG);
    let copy = copy.map_or("", |config| config.text("spec.cloudProviderConfig"));
    let values = Values::of(cluster).upstream;
    let users = values.get("cloudProviderConfig");
    users.is_none_or(|users| users.value == copy)
}

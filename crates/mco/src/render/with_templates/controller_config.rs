//! How the operator makes ControllerConfig. Follows pkg/operator/bootstrap.go and render.go.

use ipnet::IpNet;
use serde_json::{Value, json};

use crate::api::Resource;
use crate::data_url;
use crate::kind::Kind;
use crate::release::{Release, fact};
use crate::render::inputs::network::cluster_dns;
use crate::render::values::Values;
use crate::render::{Objects, Side};
use crate::template::{Failure, ImageReferences};
use common::json::{Json, is_blank};

/// Each key of `images`, and its tag in `image-references`.
const IMAGES: [(&str, &str); 7] = [
    ("apiServerWatcherKey", "machine-config-operator"),
    ("baremetalRuntimeCfgImage", "baremetal-runtimecfg"),
    ("corednsImage", "coredns"),
    ("haproxyImage", "haproxy-router"),
    ("infraImageKey", "pod"),
    ("keepalivedImage", "keepalived-ipfailover"),
    ("machineConfigOperator", "machine-config-operator"),
];
/// The same for the images that older releases do not have. There, the operator's value is empty.
const NEWER_IMAGES: [(&str, &str); 2] = [
    ("dockerRegistryImage", "docker-registry"),
    ("kubeRbacProxyImage", "kube-rbac-proxy"),
];
/// The tags that the OS image has had in OpenShift and in OKD.
const OS_TAGS: [&str; 5] = [
    "rhel-coreos",
    "rhel-coreos-8",
    "stream-coreos",
    "centos-stream-coreos-9",
    "fedora-coreos",
];

/// The certificates that the bootstrap host has as files, in PEM.
#[derive(Clone, Default)]
pub struct Certificates {
    pub root: Option<String>,
    /// The CA of the API server's client certificates.
    pub kube_api_server: Option<String>,
}

/// The ControllerConfig that one side of an install makes of its objects.
pub fn of_install(
    objects: &Objects,
    references: &ImageReferences,
    certificates: &Certificates,
    side: Side,
    release: Release,
) -> Result<Value, Failure> {
    let mut spec = discovered(objects, release)?;
    if side == Side::Bootstrap && !spec.at("infra.status.platformStatus.ovirt").is_null() {
        let reason = "the operator no longer has the bootstrap host's static pods for oVirt";
        return Err(Failure::Refused(reason.into()));
    }
    for (key, value) in images(references)?.members("") {
        spec[key] = value.clone();
    }
    let values = Values::of(objects).upstream;
    let supplied = |path: &str| values.get(path).map(|it| it.value.as_str());
    let trust = match side {
        Side::Bootstrap => {
            config_map(objects, "user-ca-bundle").map(|map| map["data"]["ca-bundle.crt"].text(""))
        }
        Side::Cluster => supplied("additionalTrustBundle"),
    };
    let pems = [
        ("additionalTrustBundle", trust),
        ("cloudProviderCAData", supplied("cloudProviderCAData")),
        ("rootCAData", certificates.root.as_deref()),
        (
            "kubeAPIServerServingCAData",
            certificates.kube_api_server.as_deref(),
        ),
    ];
    for (key, pem) in pems {
        spec[key] = pem.map(|pem| data_url::to_base64(pem.as_bytes())).into();
    }
    spec["cloudProviderConfig"] = cloud_config(objects, side)?.into();
    Ok(json!({
        "apiVersion": Kind::CONTROLLER_CONFIG.api_version(),
        "kind": Kind::CONTROLLER_CONFIG.name,
        "metadata": {"name": "machine-config-controller"},
        "spec": spec,
    }))
}

/// The part of the spec that comes from Infrastructure, Network, Proxy and DNS.
pub fn discovered(objects: &Objects, release: Release) -> Result<Value, Failure> {
    let needed = |kind: Kind| {
        let missing = || Failure::Unknown(format!("the input does not include {kind}/cluster"));
        objects.named(kind, "cluster").ok_or_else(missing)
    };
    let network = needed(Kind::NETWORK)?;
    let services = service_networks(network)?;
    let migration = network.at("status.migration");
    let (network_type, mtu) = match network.text("status.networkType") {
        "" => (network.text("spec.networkType"), &Value::Null),
        _ if !migration.is_null() => (migration.text("networkType"), &migration["mtu"]),
        current => (current, &Value::Null),
    };
    let proxy = needed(Kind::PROXY)?.get("status");
    Ok(json!({
        "clusterDNSIP": cluster_dns(services[0]).to_string(),
        "dns": needed(Kind::DNS)?,
        "infra": with_platform(needed(Kind::INFRASTRUCTURE)?),
        "ipFamilies": families(&services, release),
        "network": (!mtu.is_null()).then(|| json!({"mtuMigration": mtu})),
        "networkType": network_type,
        "proxy": proxy.filter(|status| !is_blank(status)),
    }))
}

/// At least one.
fn service_networks(network: &Value) -> Result<Vec<IpNet>, Failure> {
    let listed = network.list("spec.serviceNetwork").iter();
    let parsed: Option<Vec<IpNet>> = listed.map(|cidr| cidr.as_str()?.parse().ok()).collect();
    parsed
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Failure::Refused("Network/cluster has no valid spec.serviceNetwork".into()))
}

fn families(services: &[IpNet], release: Release) -> &'static str {
    let is_v6 = |network: &IpNet| matches!(network, IpNet::V6(_));
    let is_dual = services.iter().any(is_v6) && !services.iter().all(is_v6);
    match (is_dual, is_v6(&services[0])) {
        (true, true) if release.has(fact::IPV6_FIRST_IN_DUAL_STACK) => "DualStackIPv6Primary",
        (true, _) => "DualStack",
        (false, true) => "IPv6",
        (false, false) => "IPv4",
    }
}

/// Clusters from the first releases have only `status.platform`.
pub(super) fn with_platform(infrastructure: &Value) -> Value {
    let status = &infrastructure["status"];
    let name = match (&status["platformStatus"], status.text("platform")) {
        (Value::Null, old) if !old.is_empty() => old,
        (new, _) if new.text("type").is_empty() => "None",
        _ => return infrastructure.clone(),
    };
    let mut copy = infrastructure.clone();
    let path = ["status", "platformStatus"];
    common::json::set(&mut copy, &path, Some(json!({"type": name})));
    copy
}

/// The part of the spec that comes from the release image.
pub fn images(references: &ImageReferences) -> Result<Value, Failure> {
    let missing = |tag: &str| Failure::Unknown(format!("image-references has no image {tag}"));
    let mut images = json!({});
    for (key, tag) in IMAGES {
        images[key] = references.image(tag).ok_or_else(|| missing(tag))?.into();
    }
    for (key, tag) in NEWER_IMAGES {
        images[key] = references.image(tag).unwrap_or_default().into();
    }
    let mut tags = OS_TAGS.into_iter();
    let os = tags.find(|tag| references.image(tag).is_some());
    let os = os.ok_or_else(|| missing(OS_TAGS[0]))?;
    let extensions = references.image(&format!("{os}-extensions"));
    Ok(json!({
        "baseOSContainerImage": references.image(os),
        "baseOSExtensionsContainerImage": extensions.unwrap_or_default(),
        "images": images,
    }))
}

fn config_map<'a>(objects: &'a Objects, name: &str) -> Option<&'a Value> {
    let mut maps = objects.all_named(Kind::CONFIG_MAP, name);
    maps.rfind(|map| matches!(map.namespace(), "openshift-config" | ""))
}

/// The user's cloud config, as the config operator passes it on.
pub fn cloud_config(objects: &Objects, side: Side) -> Result<String, Failure> {
    let infrastructure = objects.only(Kind::INFRASTRUCTURE).unwrap_or(&Value::Null);
    let name = match infrastructure.text("spec.cloudConfig.name") {
        "" => return Ok(String::new()),
        _ if side == Side::Bootstrap => "cloud-provider-config",
        name => name,
    };
    let Some(map) = config_map(objects, name) else {
        let reason = format!("the input does not include the cloud config, ConfigMap/{name}");
        return Err(Failure::Unknown(reason));
    };
    let text = map["data"][infrastructure.text("spec.cloudConfig.key")].text("");
    let platform = infrastructure.at("status.platformStatus");
    let is_rewritten = match platform.text("type") {
        "AWS" => !platform.list("aws.serviceEndpoints").is_empty(),
        "Azure" => !crate::document::first(text).is_ok_and(|it| !it.text("cloud").is_empty()),
        _ => false,
    };
    if is_rewritten {
        let reason =
            "the config operator adds to this cloud config, and bootdrift does not do that";
        return Err(Failure::Unknown(reason.into()));
    }
    Ok(text.to_owned())
}

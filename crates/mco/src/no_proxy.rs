//! The Proxy status that the network operator writes in the cluster.
//!
//! It follows `pkg/util/proxyconfig/no_proxy.go` and `pkg/controller/proxyconfig/` of cluster-network-operator.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use crate::kind::Kind;
use crate::objects::Objects;
use crate::release::{Release, fact};
use crate::{document, repository};
use common::json::Json;

const EVERYTHING: &str = "*";
const METADATA_SERVICE: &str = "169.254.169.254";

/// The status for a Proxy with this `spec`. None if `objects` lack what it is computed from.
pub fn status(spec: &Value, objects: &Objects, release: Release) -> Option<Value> {
    let mut status = json!({});
    for field in ["httpProxy", "httpsProxy", "noProxy"] {
        if !spec.text(field).is_empty() {
            status[field] = spec[field].clone();
        }
    }
    if status == json!({}) || spec.text("noProxy") == EVERYTHING {
        return Some(status);
    }
    let mut all = implied(objects, release)?;
    all.extend(entries(spec.text("noProxy")).map(str::to_owned));
    status["noProxy"] = Vec::from_iter(all).join(",").into();
    Some(status)
}

/// The entries of a list. The operator does not trim them.
pub fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|entry| !entry.is_empty())
}

/// The entries that the operator adds to the user's own, from Infrastructure, Network and `cluster-config-v1`.
pub fn implied(objects: &Objects, release: Release) -> Option<BTreeSet<String>> {
    let infrastructure = &objects.named(Kind::INFRASTRUCTURE, "cluster")?["status"];
    let network = objects.named(Kind::NETWORK, "cluster")?;
    let cluster_config = objects.named(Kind::CONFIG_MAP, "cluster-config-v1")?;
    let install_config = document::first(cluster_config.text("data.install-config")).ok()?;
    let internal_api: http::Uri = infrastructure.text("apiServerInternalURI").parse().ok()?;

    let mut all = vec!["127.0.0.1", "localhost", ".svc", ".cluster.local"];
    all.push(internal_api.host()?.trim_matches(['[', ']']));
    all.extend(machine_networks(&install_config, release));
    all.extend(cluster_networks(network, release));
    let mut all: BTreeSet<String> = all.into_iter().map(str::to_owned).collect();
    all.extend(of_platform(&infrastructure["platformStatus"], release));
    if release.has(fact::NO_PROXY_HAS_ETCD) {
        let members = install_config.at("controlPlane.replicas").as_u64()?;
        let domain = infrastructure.text("etcdDiscoveryDomain");
        all.extend((0..members.min(100)).map(|member| format!("etcd-{member}.{domain}")));
    }
    all.remove("");
    Some(all)
}

fn machine_networks(install_config: &Value, release: Release) -> Vec<&str> {
    let networking = &install_config["networking"];
    let listed = networking.list("machineNetwork").iter();
    let mut networks: Vec<&str> = listed.map(|network| network.text("cidr")).collect();
    networks.push(networking.text("machineCIDR"));
    if release.has(fact::NO_PROXY_SKIPS_DEFAULT_ROUTE) {
        networks.retain(|network| *network != "0.0.0.0/0");
    }
    networks
}

/// The service and pod networks. The operator copies them from the spec to the status before it reads them.
fn cluster_networks(network: &Value, release: Release) -> Vec<&str> {
    let reported = !network.list("status.serviceNetwork").is_empty();
    let network = &network[if reported { "status" } else { "spec" }];
    let services = network.list("serviceNetwork").iter();
    let mut networks: Vec<&str> = services.filter_map(Value::as_str).collect();
    if !release.has(fact::NO_PROXY_HAS_ALL_SERVICE_NETWORKS) {
        networks.truncate(1);
    }
    let pods = network.list("clusterNetwork").iter();
    networks.extend(pods.map(|network| network.text("cidr")));
    networks
}

fn of_platform(platform: &Value, release: Release) -> Vec<String> {
    let mut entries = vec![METADATA_SERVICE.to_owned()];
    match platform.text("type") {
        "AWS" => entries.push(match platform.text("aws.region") {
            "us-east-1" => ".ec2.internal".to_owned(),
            region => format!(".{region}.compute.internal"),
        }),
        "Azure" => {
            let cloud = platform.text("azure.cloudName");
            if release.has(fact::NO_PROXY_HAS_AZURE_WIRE_SERVER) && cloud != "AzurePublicCloud" {
                entries.push("168.63.129.16".to_owned());
                if cloud == "AzureStackCloud" {
                    entries.push(platform.text("azure.armEndpoint").to_owned());
                }
            }
        }
        "GCP" => entries.extend(
            [
                "metadata",
                "metadata.google.internal",
                "metadata.google.internal.",
            ]
            .map(str::to_owned),
        ),
        "OpenStack" => {}
        _ => entries.clear(),
    }
    entries
}

/// Why the operator refuses a Proxy with this `spec`. It then reports Degraded and leaves the status as it is.
pub fn refusal(spec: &Value) -> Option<String> {
    let [http, https, list] = ["httpProxy", "httpsProxy", "noProxy"].map(|field| spec.text(field));
    let has_scheme = |url: &str, scheme: &str| url.to_ascii_lowercase().starts_with(scheme);
    if http.is_empty() && https.is_empty() && !list.is_empty() {
        return Some("noProxy needs httpProxy or httpsProxy beside it".to_owned());
    }
    if !http.is_empty() && !has_scheme(http, "http://") {
        return Some("httpProxy must start with http://".to_owned());
    }
    if !https.is_empty() && !has_scheme(https, "http://") && !has_scheme(https, "https://") {
        return Some("httpsProxy must start with http:// or https://".to_owned());
    }
    if list.is_empty() || list == EVERYTHING {
        return None;
    }
    let wrong = list.split(',').map(str::trim).find(|e| !is_valid(e))?;
    Some(format!(
        "the noProxy entry \"{wrong}\" is not a domain, an address or a network"
    ))
}

fn is_valid(entry: &str) -> bool {
    let domain = entry.strip_prefix('.').unwrap_or(entry);
    let domain = domain.strip_suffix('.').unwrap_or(domain);
    repository::is_subdomain(domain)
        || entry.parse::<IpAddr>().is_ok()
        || entry.parse::<IpNet>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(platform: Value, machines: &str) -> Objects {
        let install_config = format!("networking:\n  machineNetwork:\n  - cidr: {machines}\n");
        let named = |name: &str, mut object: Value| {
            object["metadata"] = json!({"name": name});
            object
        };
        let status = json!({"apiServerInternalURI": "https://api-int.a.test:6443", "platformStatus": platform});
        let spec =
            json!({"serviceNetwork": ["10.2.0.0/16"], "clusterNetwork": [{"cidr": "10.1.0.0/16"}]});
        let data = json!({"install-config": install_config});
        Objects::from_iter([
            (
                Kind::INFRASTRUCTURE,
                named("cluster", json!({"status": status})),
            ),
            (Kind::NETWORK, named("cluster", json!({"spec": spec}))),
            (
                Kind::CONFIG_MAP,
                named("cluster-config-v1", json!({"data": data})),
            ),
        ])
    }

    #[test]
    fn the_list_is_a_sorted_set_with_the_platforms_own() {
        let objects = cluster(
            json!({"type": "AWS", "aws": {"region": "eu-west-1"}}),
            "10.0.0.0/16",
        );
        let spec = json!({"httpProxy": "http://p.test", "noProxy": "z.test,localhost"});
        assert_eq!(
            status(&spec, &objects, Release::v4(16)).unwrap(),
            json!({"httpProxy": "http://p.test", "noProxy": ".cluster.local,.eu-west-1.compute.internal,.svc,\
                10.0.0.0/16,10.1.0.0/16,10.2.0.0/16,127.0.0.1,169.254.169.254,api-int.a.test,localhost,z.test"})
        );
    }

    #[test]
    fn the_whole_internet_is_left_out_from_4_14() {
        let objects = cluster(json!({"type": "None"}), "0.0.0.0/0");
        let has_it = |minor| {
            let all = implied(&objects, Release::v4(minor)).unwrap();
            all.contains("0.0.0.0/0")
        };
        assert_eq!((has_it(13), has_it(14)), (true, false));
    }

    #[test]
    fn a_star_and_no_proxy_at_all_need_no_other_object() {
        let of = |spec| status(&spec, &Objects::default(), Release::v4(20));
        let star = json!({"httpProxy": "http://p.test", "noProxy": "*"});
        assert_eq!(of(star.clone()), Some(star));
        assert_eq!(of(json!({"trustedCA": {"name": ""}})), Some(json!({})));
        assert_eq!(of(json!({"httpProxy": "http://p.test"})), None);
    }

    #[test]
    fn a_wildcard_domain_is_refused() {
        let of = |list| refusal(&json!({"httpProxy": "http://p.test", "noProxy": list}));
        assert_eq!(of(".a.test, 10.0.0.0/8,fd00::1,b.test."), None);
        assert!(of("a.test,*.b.test").unwrap().contains("*.b.test"));
    }
}

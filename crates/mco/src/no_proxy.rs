//! The Proxy status that the network operator writes in the cluster.
//!
//! It follows `pkg/util/proxyconfig/no_proxy.go` and `pkg/controller/proxyconfig/` of cluster-network-operator.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::kind::Kind;
use crate::objects::Objects;
use crate::release::{Release, fact};
use crate::{document, repository};
use common::json::Json;

const EVERYTHING: &str = "*";
const METADATA_SERVICE: &str = "169.254.169.254";

/// The fields of a Proxy's spec that are also in its status.
pub const FIELDS: [&str; 3] = ["httpProxy", "httpsProxy", "noProxy"];

#[derive(Debug, PartialEq)]
pub struct ProxyStatus {
    pub value: Value,
    /// False if `noProxy` may be wrong, because an object that the operator reads is missing.
    pub is_exact: bool,
}

/// Why the operator refuses a Proxy's spec. It then reports Degraded and keeps the old status.
#[derive(Debug, PartialEq)]
pub struct InvalidSpec {
    pub reason: &'static str,
    /// The `noProxy` entry that the reason is about.
    pub entry: Option<String>,
}

impl fmt::Display for InvalidSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.entry {
            Some(entry) => write!(f, "the noProxy entry \"{entry}\" {}", self.reason),
            None => f.write_str(self.reason),
        }
    }
}

/// The status for a Proxy with this `spec`.
///
/// `current` is the Proxy that the cluster has now, or null. Its status is the best evidence of the entries that the
/// operator adds. Without it, they are computed from `objects`.
pub fn status(
    spec: &Value,
    current: &Value,
    objects: &Objects,
    release: Release,
) -> Result<ProxyStatus, InvalidSpec> {
    validate(spec)?;
    let set = FIELDS
        .into_iter()
        .filter(|field| !spec.text(field).is_empty());
    let mut value = Value::from_iter(set.map(|field| (field, spec[field].clone())));
    if value == json!({}) || spec.text("noProxy") == EVERYTHING {
        return Ok(ProxyStatus {
            value,
            is_exact: true,
        });
    }
    let implied = implied(objects, release);
    let wanted: BTreeSet<&str> = entries(spec.text("noProxy")).collect();
    let mut list: BTreeSet<&str> = implied.iter().flatten().map(String::as_str).collect();
    let mut is_exact = implied.is_some();
    if !matches!(current.text("status.noProxy"), "" | EVERYTHING) {
        let removed: BTreeSet<&str> = entries(current.text("spec.noProxy"))
            .filter(|entry| !wanted.contains(entry) && !list.contains(entry))
            .collect();
        let before = entries(current.text("status.noProxy"));
        list = before.filter(|entry| !removed.contains(entry)).collect();
        is_exact |= removed.is_empty();
    }
    value["noProxy"] = list.union(&wanted).join(",").into();
    Ok(ProxyStatus { value, is_exact })
}

/// The entries of a list. The operator does not trim them.
pub fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|entry| !entry.is_empty())
}

/// The entries that the operator adds to the user's own, from Infrastructure, Network and `cluster-config-v1`.
fn implied(objects: &Objects, release: Release) -> Option<BTreeSet<String>> {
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

fn validate(spec: &Value) -> Result<(), InvalidSpec> {
    let [http, https, list] = FIELDS.map(|field| spec.text(field));
    let has_scheme = |url: &str, scheme: &str| url.to_ascii_lowercase().starts_with(scheme);
    let invalid = list
        .split(',')
        .map(str::trim)
        .find(|entry| !is_valid(entry));
    let (reason, entry) = if http.is_empty() && https.is_empty() && !list.is_empty() {
        ("noProxy also needs httpProxy or httpsProxy", None)
    } else if !http.is_empty() && !has_scheme(http, "http://") {
        ("httpProxy must start with http://", None)
    } else if !https.is_empty() && !has_scheme(https, "http://") && !has_scheme(https, "https://") {
        ("httpsProxy must start with http:// or https://", None)
    } else if invalid.is_some() && !matches!(list, "" | EVERYTHING) {
        (
            "is not a domain, an address or a network",
            invalid.map(str::to_owned),
        )
    } else {
        return Ok(());
    };
    Err(InvalidSpec { reason, entry })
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
            status(&spec, &Value::Null, &objects, Release::v4(16))
                .unwrap()
                .value,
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
        let of = |spec| {
            let status = status(&spec, &Value::Null, &Objects::default(), Release::v4(20)).unwrap();
            status.is_exact.then_some(status.value)
        };
        let star = json!({"httpProxy": "http://p.test", "noProxy": "*"});
        assert_eq!(of(star.clone()), Some(star));
        assert_eq!(of(json!({"trustedCA": {"name": ""}})), Some(json!({})));
        assert_eq!(of(json!({"httpProxy": "http://p.test"})), None);
    }

    #[test]
    fn the_current_status_shows_what_the_operator_adds() {
        let current = json!({"spec": {"noProxy": "b.test"}, "status": {"noProxy": ".svc,b.test"}});
        for (list, expected, is_exact) in [
            ("b.test,a.test", ".svc,a.test,b.test", true),
            ("a.test", ".svc,a.test", false),
        ] {
            let spec = json!({"httpProxy": "http://p.test", "noProxy": list});
            let status = status(&spec, &current, &Objects::default(), Release::v4(20)).unwrap();
            assert_eq!(
                (status.value.text("noProxy"), status.is_exact),
                (expected, is_exact)
            );
        }
    }

    #[test]
    fn a_wildcard_domain_is_refused() {
        let of = |list| validate(&json!({"httpProxy": "http://p.test", "noProxy": list})).err();
        assert_eq!(of(".a.test, 10.0.0.0/8,fd00::1,b.test."), None);
        assert!(
            of("a.test,*.b.test")
                .unwrap()
                .to_string()
                .contains("*.b.test")
        );
    }
}

//! Where each way of installing records its hosts. It follows the installer's `ExtractHostAddresses` functions.

use std::net::IpAddr;

use ipnet::IpNet;
use regex::regex;
use serde_json::Value;

use super::folder::Folder;
use super::state;
use crate::address::Address;
use common::json::Json;
use mco::api::Resource;

const CLUSTER_API: &str = ".clusterapi_output/";

#[derive(Default)]
pub struct Hosts {
    pub bootstrap: Option<Address>,
    pub masters: Vec<Address>,
    /// Why there is no `bootstrap`, as the end of a sentence.
    pub why_none: &'static str,
}

impl Hosts {
    /// The one host that is the bootstrap host first and a control-plane node afterwards.
    fn in_place(host: &str, why_none: &'static str) -> Self {
        let bootstrap: Option<Address> = host.parse().ok();
        Self {
            masters: Vec::from_iter(bootstrap.clone()),
            bootstrap,
            why_none,
        }
    }

    /// Takes from `other` what is not known yet.
    fn or(self, other: Self) -> Self {
        Self {
            bootstrap: self.bootstrap.or(other.bootstrap),
            masters: if self.masters.is_empty() {
                other.masters
            } else {
                self.masters
            },
            why_none: self.why_none,
        }
    }
}

pub fn find(folder: &mut Folder, state: &Value) -> Hosts {
    let config = install_config(folder, state);
    if let Some(hosts) = of_agent(folder, state) {
        return hosts;
    }
    if config["bootstrapInPlace"].is_object() {
        // With one node, the API's name is the node's.
        return Hosts::in_place(&api_name(&config), "");
    }
    let mut hosts = of_azure(folder, &config)
        .or(of_cluster_api(folder))
        .or(of_stage_outputs(folder, &config))
        .or(of_bare_metal(folder, &config))
        .or(of_vsphere(&config));
    let platform = config
        .members("platform")
        .next()
        .map_or("", |(name, _)| name);
    hosts.why_none =
        if matches!(platform, "none" | "external") || folder.has(super::BOOTSTRAP_CONFIG) {
            ", because this is a user-provisioned install"
        } else if matches!(platform, "vsphere" | "ovirt") && folder.has("bootstrap.tfvars.json") {
            ", because only the virtualization manager knows it"
        } else {
            " yet (a user-provisioned install never records it)"
        };
    hosts
}

fn install_config(folder: &mut Folder, state: &Value) -> Value {
    match state::install_config(state) {
        Value::Null => folder.document_or_warn("install-config.yaml"),
        consumed => consumed.clone(),
    }
}

/// The API's host name, or "" if the config has no name or no base domain.
fn api_name(config: &Value) -> String {
    match (config.name(), config.text("baseDomain")) {
        ("", _) | (_, "") => String::new(),
        (name, domain) => format!("api.{name}.{}", domain.trim_end_matches('.')),
    }
}

fn of_agent(folder: &mut Folder, state: &Value) -> Option<Hosts> {
    if !folder.is_agent(state) {
        return None;
    }
    let on_disk = folder.document_or_warn("agent-config.yaml");
    let host = match on_disk.text("rendezvousIP") {
        "" => state::rendezvous_ip(state),
        given => given,
    };
    Some(Hosts::in_place(
        host,
        ", because agent-config.yaml has no rendezvousIP",
    ))
}

/// Under Cluster API, Azure's bootstrap host has no public address, and the API's load balancer forwards SSH to it.
fn of_azure(folder: &mut Folder, config: &Value) -> Hosts {
    let azure = config.at("platform.azure");
    if azure.is_null() || config["publish"] == "Internal" || !folder.has(CLUSTER_API) {
        return Hosts::default();
    }
    let host = if azure["userProvisionedDNS"] == "Enabled" {
        let balancers = folder.document_or_warn("openshift/openshift-lb-config.yaml");
        let public = balancers.text("data.external-api-lb-ips");
        public.split(',').next().unwrap_or_default().to_owned()
    } else {
        api_name(config)
    };
    Hosts {
        bootstrap: host.parse().ok(),
        ..Hosts::default()
    }
}

fn of_cluster_api(folder: &mut Folder) -> Hosts {
    let bootstrap = folder.matching(CLUSTER_API, regex!(r"\AMachine-.*-bootstrap\.yaml\z"));
    let masters = folder.matching(CLUSTER_API, regex!(r"\AMachine-.*-master-[0-9]+\.yaml\z"));
    Hosts {
        bootstrap: bootstrap.iter().find_map(Address::of_object),
        masters: masters.iter().filter_map(Address::of_object).collect(),
        ..Hosts::default()
    }
}

/// Before Cluster API, each stage of Terraform, or of the AWS SDK, left its outputs in a file.
fn of_stage_outputs(folder: &mut Folder, config: &Value) -> Hosts {
    let mut hosts = Hosts::default();
    for outputs in folder.matching("", regex!(r"\.(tfvars|awssdk\.vars)\.json\z")) {
        let listed = ["control_plane_ips", "master_ips"]
            .iter()
            .flat_map(|list| outputs.list(list));
        let mut masters: Vec<Address> = listed
            .filter_map(|address| address.text("").parse().ok())
            .collect();
        let interfaces = outputs.list("control_plane_interfaces").iter();
        masters.extend(interfaces.filter_map(|host| on_machine_network(host.list(""), config)));
        let bootstrap = outputs.text("bootstrap_ip").parse().ok();
        hosts = hosts.or(Hosts {
            bootstrap,
            masters,
            ..Hosts::default()
        });
    }
    hosts
}

fn of_bare_metal(folder: &mut Folder, config: &Value) -> Hosts {
    let platform = config.at("platform.baremetal");
    let stated = ["bootstrapProvisioningIP", "bootstrapExternalStaticIP"];
    let inspected = folder.document_or_warn(".masters.json");
    let masters = inspected
        .members("")
        .map(|(_, host)| host.list("status.hardware.nics"));
    Hosts {
        bootstrap: stated
            .iter()
            .find_map(|field| platform.text(field).parse().ok()),
        masters: masters
            .filter_map(|nics| on_machine_network(nics, config))
            .collect(),
        ..Hosts::default()
    }
}

/// The host's address on the machine network. Its address on the provisioning network is temporary.
fn on_machine_network(interfaces: &[Value], config: &Value) -> Option<Address> {
    let addresses: Vec<IpAddr> = interfaces
        .iter()
        .filter_map(|nic| nic.text("ip").parse().ok())
        .collect();
    let networks = config.list("networking.machineNetwork").iter();
    let mut networks = networks.filter_map(|network| network.text("cidr").parse::<IpNet>().ok());
    let inside =
        networks.find_map(|network| addresses.iter().find(|address| network.contains(*address)));
    inside.or(addresses.first())?.to_string().parse().ok()
}

/// Static addresses. With DHCP only Cluster API, or vCenter, knows them.
fn of_vsphere(config: &Value) -> Hosts {
    let of_role = |role: &str| -> Vec<Address> {
        let hosts = config
            .list("platform.vsphere.hosts")
            .iter()
            .filter(|host| host["role"] == role);
        let first = hosts.filter_map(|host| host.list("networkDevice.ipAddrs").first());
        first
            .filter_map(|cidr| cidr.text("").split('/').next()?.parse().ok())
            .collect()
    };
    Hosts {
        bootstrap: of_role("bootstrap").pop(),
        masters: of_role("control-plane"),
        ..Hosts::default()
    }
}

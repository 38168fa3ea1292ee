//! What the platform decides: the folders of templates that apply, and the results of the functions that take `.`.

use gotmpl::Value as Go;
use serde_json::Value;

use super::data::{text, texts};
use super::failure::Failure;
use super::filling::Filling;
use crate::release::{Fact, fact};
use common::json::Json;

/// The platforms on which the nodes run the load balancers, with the short name of each.
const ON_PREMISES: [(&str, &str); 5] = [
    ("BareMetal", "kni"),
    ("Nutanix", "nutanix"),
    ("OpenStack", "openstack"),
    ("Ovirt", "ovirt"),
    ("VSphere", "vsphere"),
];

/// The platforms that have a folder of their own name. Any other uses `none`.
#[rustfmt::skip]
const WITH_FOLDER: [&str; 12] = [
    "AWS", "Azure", "BareMetal", "GCP", "Kubevirt", "Libvirt", "None", "Nutanix", "OpenStack", "Ovirt", "PowerVS", "VSphere",
];

pub struct Platform<'a> {
    filling: &'a Filling<'a>,
    /// As Infrastructure spells it: "BareMetal".
    name: &'a str,
    /// Its own part of Infrastructure's `platformStatus`, or null.
    status: &'a Value,
}

impl<'a> Platform<'a> {
    pub fn of(filling: &'a Filling<'a>) -> Result<Self, Failure> {
        let all = filling.spec.at("infra.status.platformStatus");
        match all.text("type") {
            "" | "_base" => Err(Failure::Refused(
                "Infrastructure's status names no platform".into(),
            )),
            name => Ok(Self {
                filling,
                name,
                status: &all[name.to_lowercase()],
            }),
        }
    }

    fn has(&self, fact: Fact) -> bool {
        self.filling.release.has(fact)
    }

    fn topology(&self) -> &str {
        self.filling.spec.text("infra.status.controlPlaneTopology")
    }

    pub fn has_arbiter(&self) -> bool {
        self.topology() == "HighlyAvailableArbiter"
    }

    fn short_name(&self) -> Option<&'static str> {
        let found = ON_PREMISES.iter().find(|(name, _)| *name == self.name);
        found.map(|(_, short)| *short)
    }

    /// A template in a later folder replaces the one of the same name in an earlier folder.
    pub fn folders(&self) -> Vec<String> {
        let has_folder = match self.name {
            "AlibabaCloud" => self.has(fact::TEMPLATES_FOR_ALIBABA),
            "External" => self.has(fact::TEMPLATES_FOR_EXTERNAL),
            name => WITH_FOLDER.contains(&name),
        };
        let own = if has_folder { self.name } else { "None" };
        let is_new = self.has(fact::TEMPLATES_FOR_TWO_NODES_AND_OWN_DNS);
        let is_single = self.topology() == "SingleReplica";
        let folders = [
            ("_base", true),
            ("on-prem", self.short_name().is_some()),
            (
                "cloud-platform-alt-dns",
                is_new && self.hosted_dns().is_some(),
            ),
            (&own.to_lowercase(), true),
            ("sno", is_single && self.has(fact::TEMPLATES_FOR_ONE_NODE)),
            (
                "two-node-with-fencing",
                is_new && self.topology() == "DualReplica",
            ),
        ];
        let applying = folders.into_iter().filter(|(_, applies)| *applies);
        applying.map(|(name, _)| name.to_owned()).collect()
    }

    /// Each function by its name. A failure counts only if a template calls that function.
    pub fn functions(&self) -> Vec<(&'static str, Result<Go, Failure>)> {
        let (api, ingress) = ("apiServerInternalIPs", "ingressIPs");
        vec![
            ("platformType", Ok(text(self.name))),
            ("cloudProvider", self.cloud_provider().map(text)),
            ("cloudConfigFlag", self.cloud_config_flag().map(text)),
            (
                "credentialProviderConfigFlag",
                Ok(text(&self.credential_flags())),
            ),
            (
                "onPremPlatformShortName",
                Ok(text(self.short_name().unwrap_or_default())),
            ),
            ("onPremPlatformAPIServerInternalIP", self.first_vip(api)),
            ("onPremPlatformAPIServerInternalIPs", self.vips(api)),
            ("onPremPlatformIngressIP", self.first_vip(ingress)),
            ("onPremPlatformIngressIPs", self.vips(ingress)),
            (
                "isOpenShiftManagedDefaultLB",
                Ok(Go::Bool(self.runs_load_balancers())),
            ),
            ("dnsRecordsType", Ok(text(self.dns_records()))),
            (
                "cloudPlatformAPIIntLoadBalancerIPs",
                self.cloud_addresses("apiIntLoadBalancerIPs"),
            ),
            (
                "cloudPlatformAPILoadBalancerIPs",
                self.cloud_addresses("apiLoadBalancerIPs"),
            ),
            (
                "cloudPlatformIngressLoadBalancerIPs",
                self.cloud_addresses("ingressLoadBalancerIPs"),
            ),
        ]
    }

    fn vips(&self, field: &str) -> Result<Go, Failure> {
        // vSphere has no status if the user provides the infrastructure.
        if self.short_name().is_none() || (self.status.is_null() && self.name != "VSphere") {
            return Err(self.lacks(field));
        }
        Ok(addresses(&self.status[field]))
    }

    fn first_vip(&self, field: &str) -> Result<Go, Failure> {
        match self.vips(field)?.index(&Go::Int(0)) {
            Ok(first) => Ok(first),
            Err(_) if self.name == "VSphere" => Ok(Go::Nil),
            Err(_) => Err(self.lacks(field)),
        }
    }

    fn lacks(&self, field: &str) -> Failure {
        Failure::Refused(format!(
            "needs {field}, which Infrastructure's status does not have for {}",
            self.name
        ))
    }

    fn runs_load_balancers(&self) -> bool {
        let balancer = &self.status["loadBalancer"];
        if self.short_name().is_none() {
            return true;
        }
        let has_no_vips =
            self.name == "VSphere" && self.status.list("apiServerInternalIPs").is_empty();
        let is_default = balancer.is_null() || balancer["type"] == "OpenShiftManagedDefault";
        !self.status.is_null() && !has_no_vips && is_default
    }

    fn dns_records(&self) -> &str {
        match self.name {
            "BareMetal" | "Nutanix" | "OpenStack" | "VSphere" if !self.status.is_null() => {
                self.status.text("dnsRecordsType")
            }
            _ => "Internal",
        }
    }

    /// The load balancers' addresses, on a cloud where the cluster serves their names itself.
    fn hosted_dns(&self) -> Option<&Value> {
        let can_host = match self.name {
            "GCP" => true,
            "AWS" => self.has(fact::OWN_DNS_ON_AWS),
            "Azure" => self.has(fact::OWN_DNS_ON_AZURE),
            _ => false,
        };
        let config = &self.status["cloudLoadBalancerConfig"];
        let is_hosted = can_host && config["dnsType"] == "ClusterHosted";
        Some(&config["clusterHosted"]).filter(|hosted| is_hosted && !hosted.is_null())
    }

    fn cloud_addresses(&self, field: &str) -> Result<Go, Failure> {
        let hosted = self.hosted_dns().ok_or_else(|| self.lacks(field))?;
        Ok(addresses(&hosted[field]))
    }

    /// Whether the cloud's controllers run outside the kubelet.
    fn is_external(&self) -> Result<bool, Failure> {
        let is_gate_on = |own: &str| {
            if self.has(fact::TEMPLATES_IGNORE_GATES) {
                return Ok(true);
            }
            let Some(gates) = &self.filling.gates else {
                let reason = "depends on the feature gates, which the input does not include";
                return Err(Failure::Unknown(reason.into()));
            };
            let own = format!("ExternalCloudProvider{own}");
            Ok(gates.contains("ExternalCloudProvider")
                || (self.has(fact::GATES_IN_STATUS) && gates.contains(own.as_str())))
        };
        match self.name {
            "AlibabaCloud" | "IBMCloud" | "Kubevirt" | "OpenStack" | "PowerVS" => Ok(true),
            "Nutanix" => Ok(self.has(fact::EXTERNAL_CLOUD_ON_PREMISES)),
            "VSphere" if self.has(fact::EXTERNAL_CLOUD_ON_PREMISES) => Ok(true),
            "AWS" if self.has(fact::EXTERNAL_CLOUD_ON_AWS) => Ok(true),
            "Azure" if self.status["cloudName"] == "AzureStackCloud" => Ok(true),
            "AWS" | "Azure" | "GCP" | "VSphere" => is_gate_on(self.name),
            "External" if self.status["cloudControllerManager"]["state"] == "External" => {
                Ok(self.has(fact::TEMPLATES_FOR_EXTERNAL) && is_gate_on(self.name)?)
            }
            _ => Ok(false),
        }
    }

    /// The value of the kubelet's `--cloud-provider`.
    fn cloud_provider(&self) -> Result<&'static str, Failure> {
        Ok(match self.name {
            _ if self.is_external()? => "external",
            "AWS" => "aws",
            "Azure" => "azure",
            "GCP" => "gce",
            "VSphere" => "vsphere",
            _ => "",
        })
    }

    fn cloud_config_flag(&self) -> Result<&'static str, Failure> {
        let has_none = self.filling.spec.text("cloudProviderConfig").is_empty();
        Ok(
            match has_none || matches!(self.cloud_provider()?, "" | "external") {
                true => "",
                false => "--cloud-config=/etc/kubernetes/cloud.conf",
            },
        )
    }

    fn credential_flags(&self) -> String {
        let registry = match self.name {
            "AWS" => "ecr",
            "Azure" if self.has(fact::CREDENTIAL_PROVIDERS_ON_ALL_CLOUDS) => "acr",
            "GCP" if self.has(fact::CREDENTIAL_PROVIDERS_ON_ALL_CLOUDS) => "gcr",
            _ => return String::new(),
        };
        format!(
            "--image-credential-provider-bin-dir=/usr/libexec/kubelet-image-credential-provider-plugins \
             --image-credential-provider-config=/etc/kubernetes/credential-providers/{registry}-credential-provider.yaml"
        )
    }
}

fn addresses(list: &Value) -> Go {
    texts(list.list("").iter().map(|address| address.text("")))
}

//! The network operator's settings. It writes MachineConfigs only for IPsec, and the templates read only its migration.
//!
//! Follows `pkg/network/ovn_kubernetes.go` of the network operator.

use serde_json::Value;

use super::edit::{Change, Consequence};
use crate::api::{MachineConfig, Resource};
use crate::kind::Kind;
use crate::reach::scope::Scope;
use crate::release::fact;
use common::json::{Json, is_blank};

const IPSEC: &str = "defaultNetwork.ovnKubernetesConfig.ipsecConfig";
const MTU_MIGRATION: &str = "migration.mtu";

/// They change the operator's pods and network definitions, or the operator refuses to change them.
const HARMLESS: [&str; 22] = [
    "additionalNetworks",
    "additionalRoutingCapabilities",
    "defaultNetwork.openshiftSDNConfig",
    "defaultNetwork.ovnKubernetesConfig.egressIPConfig",
    "defaultNetwork.ovnKubernetesConfig.gatewayConfig",
    "defaultNetwork.ovnKubernetesConfig.genevePort",
    "defaultNetwork.ovnKubernetesConfig.hybridOverlayConfig",
    "defaultNetwork.ovnKubernetesConfig.ipv4",
    "defaultNetwork.ovnKubernetesConfig.ipv6",
    "defaultNetwork.ovnKubernetesConfig.mtu",
    "defaultNetwork.ovnKubernetesConfig.policyAuditConfig",
    "defaultNetwork.ovnKubernetesConfig.routeAdvertisements",
    "defaultNetwork.ovnKubernetesConfig.v4InternalSubnet",
    "defaultNetwork.ovnKubernetesConfig.v6InternalSubnet",
    "deployKubeProxy",
    "disableMultiNetwork",
    "disableNetworkDiagnostics",
    "exportNetworkFlows",
    "kubeProxyConfig",
    "logLevel",
    "operatorLogLevel",
    "useMultiNetworkPolicy",
];

/// The fields that the operator copies from the cluster's Network config, each with its path there.
const COPIED: [(&str, &str); 3] = [
    ("clusterNetwork", "spec.clusterNetwork"),
    ("defaultNetwork.type", "spec.networkType"),
    ("serviceNetwork", "spec.serviceNetwork"),
];

pub fn consequences(change: &Change) -> Vec<Consequence> {
    let known = [&HARMLESS[..], &[IPSEC, MTU_MIGRATION]].concat();
    let others = change.fields_except(&known);
    let other = others.iter().find(|path| !is_as_today(change, path));
    let other = other.map(|path| Consequence::of_field(path, Scope::All));
    let all = [ipsec(change), mtu_migration(change), other];
    all.into_iter().flatten().collect()
}

/// Whether a manifest only spells out what the cluster has anyway.
fn is_as_today(change: &Change, path: &str) -> bool {
    let [old, new] = change.values(path);
    let config = change.before.only(Kind::NETWORK).unwrap_or(&Value::Null);
    match COPIED.iter().find(|(own, _)| *own == path) {
        Some((_, theirs)) => new.is_null() || new == config.at(theirs),
        None if path == "managementState" => [old, new]
            .iter()
            .all(|it| it.is_null() || **it == "Managed"),
        None => is_blank(old) && is_blank(new),
    }
}

fn ipsec(change: &Change) -> Option<Consequence> {
    let [old, new] = change.values(IPSEC);
    if old == new || !change.release.has(fact::IPSEC_MACHINE_CONFIGS) {
        return None;
    }
    // An empty map turns it on.
    let is_wanted = !new.is_null() && new["mode"] != "Disabled";
    let was_wanted = !old.is_null() && old["mode"] != "Disabled";
    let mut configs = change.before.all(Kind::MACHINE_CONFIG);
    let is_installed = match change.copy {
        Some(_) => was_wanted,
        None => configs.any(is_operators_ipsec),
    };
    if is_wanted == is_installed {
        return None;
    }
    let is_users = |config: &Value| {
        let extensions = MachineConfig(config).spec().extensions();
        extensions.contains(&"ipsec".into()) && !is_operators_ipsec(config)
    };
    let scope = Scope::of_roles(&["master", "worker"]);
    Some(if change.after.all(Kind::MACHINE_CONFIG).any(is_users) {
        let reason = "changes IPsec, and a MachineConfig of yours installs IPsec too";
        Consequence::doubt(reason, scope)
    } else if is_wanted {
        Consequence::reboot("turns IPsec on, which adds an OS extension", scope)
    } else {
        Consequence::reboot("turns IPsec off, which removes an OS extension", scope)
    })
}

fn is_operators_ipsec(config: &Value) -> bool {
    ["80-ipsec-master-extensions", "80-ipsec-worker-extensions"].contains(&config.name())
}

fn mtu_migration(change: &Change) -> Option<Consequence> {
    let [old, new] = change.values(MTU_MIGRATION);
    let controller = change.before.only(Kind::CONTROLLER_CONFIG);
    let under_way = controller.map_or(&Value::Null, |it| it.at("spec.network.mtuMigration"));
    if change.old().is_none() && new.is_null() && !is_blank(under_way) {
        let reason = "may end the MTU migration that is under way";
        return Some(Consequence::doubt(reason, Scope::All));
    }
    let old = change.old().map_or(under_way, |_| old);
    let reason = match (is_blank(old), is_blank(new)) {
        (true, true) => return None,
        _ if old == new => return None,
        (true, false) => "starts an MTU migration, which adds a systemd unit",
        (false, false) => "changes the MTU migration, which is in a systemd unit",
        (false, true) => "ends the MTU migration, which removes a systemd unit",
    };
    Some(Consequence::reboot(reason, Scope::All))
}

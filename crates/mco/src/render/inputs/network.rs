//! Network: the plugin, and the service network from which the address of the cluster's DNS follows.

use std::net::IpAddr;

use ipnet::{IpAdd, IpNet};

use crate::kind::{Kind, ObjectRef};
use crate::render::supplied::{Field, Supplied};
use crate::render::{HowToChange, Input, Objects};
use common::json::Json;

pub static INPUT: Input = Input {
    about: "the cluster-wide network settings",
    upstream: "pkg/operator/render.go",
    only_named: Some("cluster"),
    fields: &[
        "spec.networkType",
        "spec.serviceNetwork",
        "status.networkType",
    ],
    feeds: &[
        "ovs",
        "openvswitch",
        "sdn",
        "ovn",
        "nodeip",
        "NetworkManager",
        "ofport",
        "mtu-migration",
        "br-ex",
        "kubelet",
    ],
    supplies: Some(supplies),
    change: HowToChange::Never,
    remedy: "Set the network in install-config.yaml only. Do not change Network until the install is done.",
    ..Input::of(Kind::NETWORK)
};

fn supplies(objects: &Objects) -> Vec<Supplied> {
    let Some(network) = objects.only(Kind::NETWORK) else {
        return Vec::new();
    };
    let supplied = |path: &str, field: &str, value: String| Supplied {
        path: path.into(),
        object: ObjectRef::to(Kind::NETWORK, network),
        field: Field::Path(field.into()),
        value,
    };
    // Bootstrap reads the type from the spec, and the cluster from the status.
    let field = match network.text("status.networkType") {
        "" => "spec.networkType",
        _ => "status.networkType",
    };
    let mut values = vec![supplied(
        "networkType",
        field,
        network.text(field).to_owned(),
    )];
    let services = network
        .list("spec.serviceNetwork")
        .first()
        .and_then(|cidr| cidr.as_str()?.parse().ok());
    values.extend(services.map(|services| {
        supplied(
            "clusterDNSIP",
            "spec.serviceNetwork[0]",
            cluster_dns(services).to_string(),
        )
    }));
    values
}

/// The tenth address of the service network.
pub fn cluster_dns(network: IpNet) -> IpAddr {
    match network {
        IpNet::V4(network) => network.network().saturating_add(10).into(),
        IpNet::V6(network) => network.network().saturating_add(10).into(),
    }
}

//! Facts about the cluster that the input comes from.

use crate::diagnosis::{Checksum, Cluster};
use crate::diff::Trust;
use crate::evidence::{Config, Evidence, Object, Side};
use common::json::Json;
use mco::api::Resource;
use mco::effect::Daemon;
use mco::kind::Kind;

pub fn describe(evidence: &Evidence) -> Cluster {
    let stated = |places: &[(Kind, &str)]| {
        let mut values = places
            .iter()
            .filter_map(|(kind, path)| Some(evidence.either(*kind)?.value.text(path)));
        values.find(|value| !value.is_empty()).map(str::to_owned)
    };
    Cluster {
        name: stated(&[
            (Kind::HOSTED_CLUSTER, "metadata.name"),
            (Kind::INFRASTRUCTURE, "status.infrastructureName"),
            (
                Kind::CONTROLLER_CONFIG,
                "spec.infra.status.infrastructureName",
            ),
        ]),
        id: stated(&[
            (Kind::HOSTED_CLUSTER, "spec.clusterID"),
            (Kind::CLUSTER_VERSION, "spec.clusterID"),
        ]),
        version: evidence.version().map(str::to_owned),
        platform: stated(&[
            (Kind::HOSTED_CLUSTER, "spec.platform.type"),
            (Kind::INFRASTRUCTURE, "status.platformStatus.type"),
            (Kind::INFRASTRUCTURE, "status.platform"),
            (
                Kind::CONTROLLER_CONFIG,
                "spec.infra.status.platformStatus.type",
            ),
            (Kind::CONTROLLER_CONFIG, "spec.platform"),
        ]),
    }
}

/// The control plane's topology, such as `HighlyAvailable`.
pub fn topology(evidence: &Evidence) -> Option<&str> {
    let places = [
        (Kind::INFRASTRUCTURE, "status.controlPlaneTopology"),
        (
            Kind::CONTROLLER_CONFIG,
            "spec.infra.status.controlPlaneTopology",
        ),
    ];
    places
        .into_iter()
        .find_map(|(kind, path)| evidence.either(kind)?.value.at(path).as_str())
}

/// The settings that decide what this cluster's daemons do with a change.
pub fn daemon_of(evidence: &Evidence) -> Daemon<'_> {
    let configuration = evidence.named(Side::Cluster, Kind::MACHINE_CONFIGURATION, "cluster");
    Daemon {
        single_node: topology(evidence) == Some("SingleReplica"),
        ..Daemon::new(evidence.release(), configuration.map(|it| &it.value))
    }
}

/// Whether the install, or a later upgrade, is complete.
pub fn has_completed_a_version(evidence: &Evidence) -> bool {
    let versions = evidence.all(Side::Cluster, Kind::CLUSTER_VERSION);
    let mut history = versions.flat_map(|version| version.value.list("status.history"));
    history.any(|entry| entry["state"] == "Completed")
}

/// The namespace of the hosted control plane that a NodePool or HostedCluster belongs to.
pub fn control_plane_namespace(object: &Object) -> String {
    let cluster = object.value["spec"]["clusterName"].as_str();
    mco::control_plane_namespace(object.namespace(), cluster.unwrap_or(object.name()))
}

/// How far a diff can trust the contents of a config.
pub fn trust(config: &Config) -> Trust {
    match config.checksum {
        Checksum::Ok => Trust::Verified,
        Checksum::Unknown => Trust::Unverified,
        Checksum::Mismatch => Trust::Altered,
    }
}

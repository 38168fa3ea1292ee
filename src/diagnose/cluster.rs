//! Which cluster the evidence is about.

use crate::diagnosis::Cluster;
use crate::evidence::{Evidence, Side};
use common::json::Json;
use mco::effect::Daemon;
use mco::kind::Kind;

pub fn describe(evidence: &Evidence) -> Cluster {
    let stated = |places: &[(Kind, &str)]| {
        let values = places
            .iter()
            .filter_map(|(kind, path)| Some(evidence.either(*kind)?.value.text(path)));
        values
            .into_iter()
            .find(|value| !value.is_empty())
            .map(str::to_owned)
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

/// The daemons of the cluster that the evidence is about.
pub fn daemon_of(evidence: &Evidence) -> Daemon<'_> {
    let configuration = evidence.named(Side::Cluster, Kind::MACHINE_CONFIGURATION, "cluster");
    Daemon {
        single_node: topology(evidence) == Some("SingleReplica"),
        ..Daemon::new(evidence.release(), configuration.map(|it| &it.value))
    }
}

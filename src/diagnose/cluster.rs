//! Which cluster the evidence is about.

use crate::diagnosis::Cluster;
use crate::evidence::Evidence;
use crate::json::Json;
use crate::mco::kind::Kind;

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

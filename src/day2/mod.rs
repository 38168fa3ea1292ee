//! Clusters after their install: what a change would do, what past changes did, and what many have in common. No I/O.

pub mod fleet;
pub mod history;
pub mod preview;
mod step;

use crate::evidence::{Evidence, Side};
use crate::json::Json;
use crate::mco::effect::Daemon;
use crate::mco::kind::Kind;

/// The daemons of the cluster that the evidence is about.
pub fn daemon_of(evidence: &Evidence) -> Daemon<'_> {
    let configuration = evidence.named(Side::Cluster, Kind::MACHINE_CONFIGURATION, "cluster");
    let topologies = [
        (Kind::INFRASTRUCTURE, "status.controlPlaneTopology"),
        (
            Kind::CONTROLLER_CONFIG,
            "spec.infra.status.controlPlaneTopology",
        ),
    ];
    let single_node = topologies.into_iter().any(|(kind, path)| {
        let object = evidence.either(kind);
        object.is_some_and(|it| it.value.text(path) == "SingleReplica")
    });
    Daemon {
        single_node,
        ..Daemon::new(evidence.release(), configuration.map(|it| &it.value))
    }
}

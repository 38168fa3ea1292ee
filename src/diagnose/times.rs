//! When things began, as far as the input shows.

use jiff::Timestamp;

use crate::evidence::{Evidence, Object, Side};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;

/// The input was saved no earlier than this. Files from `oc get` do not say when, but kubelets report every five minutes.
pub fn saved_after(evidence: &Evidence) -> Timestamp {
    let nodes = evidence.all(Side::Cluster, Kind::NODE);
    let heartbeats = nodes
        .filter_map(|node| node.condition("Ready"))
        .filter_map(|ready| ready.0.text("lastHeartbeatTime").parse().ok());
    let (earliest, latest) = evidence.gathered;
    heartbeats
        .fold(earliest, Timestamp::max)
        .min(latest)
        .max(earliest)
}

/// The daemon's last write to the Node asks for the drain. The cordon comes just after that, unless someone had
/// cordoned the node before.
pub fn start_of_drain(node: &Object) -> Option<Timestamp> {
    let requests = node
        .writes()
        .filter(|it| it.manager() == "machine-config-daemon");
    let taints = node.value.list("spec.taints").iter();
    let cordons = taints.filter(|taint| taint["key"] == "node.kubernetes.io/unschedulable");
    let times = requests
        .map(|request| request.time())
        .chain(cordons.map(|cordon| cordon.text("timeAdded")));
    times.filter_map(|time| time.parse().ok()).max()
}

/// Since when a condition of one of these types has been true.
pub fn true_since(object: &Object, kinds: &[&str]) -> Option<Timestamp> {
    let conditions = kinds.iter().filter_map(|kind| object.condition(kind));
    let times = conditions.filter(|it| it.is_true()).map(|it| it.since());
    times.filter_map(|time| time.parse().ok()).min()
}

//! The Node of config.openshift.io, which is not a machine. It sets the cgroup mode and the workers' latency profile.

use serde_json::Value;

use super::variants::with_each;
use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::kubelet;

pub static INPUT: Input = Input {
    about: "the cluster-wide node settings",
    upstream: "pkg/controller/kubelet-config/kubelet_config_nodes.go",
    fields: &["spec.cgroupMode", "spec.workerLatencyProfile"],
    only_named: Some("cluster"),
    at_bootstrap: fact::NODE_SETTINGS,
    feeds: &["file:/etc/kubernetes/kubelet.conf", "field:kernelArguments"],
    generators: &[&kubelet::GENERATOR],
    variants,
    remedy: "Put the final nodes.config.openshift.io/cluster among the install's manifests, or change it after the install.",
    ..Input::of(Kind::NODE_CONFIG)
};

fn variants(object: &Value) -> Vec<Value> {
    let modes = ["", "v1", "v2"].map(Value::from);
    let profiles = ["", "MediumUpdateAverageReaction", "LowUpdateSlowReaction"].map(Value::from);
    let mut all = with_each(object, "cgroupMode", modes);
    all.extend(with_each(object, "workerLatencyProfile", profiles));
    all
}

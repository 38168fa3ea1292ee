//! KubeletConfig: a pool's kubelet settings, laid over the template's.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;
use crate::render::generators::kubelet;

pub static INPUT: Input = Input {
    about: "a pool's kubelet settings",
    upstream: "pkg/controller/kubelet-config/kubelet_config_controller.go",
    fields: &[
        "spec.kubeletConfig",
        "spec.logLevel",
        "spec.autoSizingReserved",
        "spec.tlsSecurityProfile",
        "spec.machineConfigPoolSelector",
    ],
    at_bootstrap: fact::BOOTSTRAP_READS_POOL_SETTINGS,
    feeds: &[
        "file:/etc/kubernetes/kubelet.conf",
        "file:/etc/node-sizing-enabled.env",
        "file:/etc/systemd/system/kubelet.service.d/20-logging.conf",
    ],
    generators: &[&kubelet::GENERATOR],
    variants: |object| super::variants::without_each(object, "spec.kubeletConfig"),
    remedy: "Put at most one KubeletConfig for each pool among the install's manifests, in a file of its own, or create it after the install.",
    ..Input::of(Kind::KUBELET_CONFIG)
};

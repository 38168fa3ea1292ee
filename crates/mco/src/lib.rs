//! OpenShift's own rules: what a MachineConfig holds, how sources merge, how the result is named. No I/O.
//!
//! This crate is internal to bootdrift. Any release may change any item in it.

pub mod api;
pub mod certs;
pub mod data_url;
pub mod disk;
pub mod document;
pub mod draft;
pub mod effect;
pub mod entries;
pub mod goyaml;
pub mod ignition;
pub mod kind;
pub mod lint;
pub mod masks;
pub mod merge;
pub mod name;
pub mod no_proxy;
mod objects;
pub mod placement;
pub mod reach;
pub mod release;
pub mod render;
pub mod render_check;
pub mod repository;
pub mod selector;
pub mod target;
pub mod template;
pub mod validate;
pub mod view;
pub mod vips;

pub use ignition::{is_stub, without_served_files};

/// The prefix of the operator's labels and annotations.
pub const PREFIX: &str = "machineconfiguration.openshift.io/";

pub const OPERATOR_NAMESPACE: &str = "openshift-machine-config-operator";

/// Where a node keeps the complete config that it was served at first boot.
pub const SERVED_CONFIG: &str = "/etc/mcs-machine-config-content.json";

/// Where the daemon keeps the config that it last applied, newest convention first.
pub const CURRENT_CONFIG: [&str; 3] = [
    "/etc/machine-config-daemon/currentconfig",
    "/var/machine-config-daemon/currentconfig",
    "/etc/mcd-currentconfig.json",
];

/// Where HyperShift runs a hosted cluster's control plane.
pub fn control_plane_namespace(namespace: &str, cluster: &str) -> String {
    format!("{namespace}-{}", cluster.replace('.', "-"))
}

//! Files that match no layout. Anything that may contain objects or the daemon's error is read.

use super::{LayoutClaim, Role, file_name, is_disk_path};
use crate::intake::kinds;

/// Collectors' folders that are large and never matter.
const BULK_FOLDERS: [&str; 14] = [
    "audit_logs",
    "audit-logs",
    "etcd_info",
    "host_service_logs",
    "ingress_controllers",
    "insights-data",
    "metrics",
    "monitoring",
    "network_logs",
    "oc_cmds",
    "pod_network_connectivity_check",
    "sos_commands",
    "sos_strings",
    "static-pods",
];
/// Lists that are large, and only mention our kinds.
const BULK_LISTS: [&str; 12] = [
    "apirequestcounts",
    "clusterrolebindings",
    "clusterroles",
    "customresourcedefinitions",
    "endpoints",
    "events",
    "openapi",
    "pods",
    "replicasets",
    "rolebindings",
    "roles",
    "services",
];

/// `uncompressed` is `path` without a compression's extension.
pub fn claim(path: &str, uncompressed: &str) -> LayoutClaim {
    let name = file_name(uncompressed);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let in_bulk = || {
        path.split('/')
            .skip(2)
            .any(|part| BULK_FOLDERS.contains(&part))
    };
    let role = match extension.to_ascii_lowercase().as_str() {
        "json" | "yaml" | "yml" if kinds::is_plural(None, stem) => Role::Unknown,
        _ if in_bulk() && !is_disk_path(path) => Role::Skip,
        "tar" | "tgz" | "txz" | "tzst" | "zip" => Role::Unknown,
        "json" | "yaml" | "yml" | "ign" if !BULK_LISTS.contains(&stem) => Role::Unknown,
        "json" | "yaml" | "yml" if !is_disk_path(path) => Role::Skip,
        "txt" if name == "watermark.txt" => Role::Watermark,
        "" if name == "timestamp" => Role::Timestamp,
        "log" if may_hold_the_error(path) && !path.contains("/etc/") => Role::Log,
        "txt" if name == "build-log.txt" => Role::Log,
        "txt" | "out" | "md" if !is_disk_path(path) => Role::Unknown,
        _ if is_disk_path(path) => Role::Disk,
        "" if !stem.contains("journal")
            && !stem.contains("_logs_")
            && !path.contains("/proc/")
            && !path.contains("/sys/") =>
        {
            Role::Unknown
        }
        _ => Role::Skip,
    };
    LayoutClaim { layout: None, role }
}

/// Logs in a collector's folder of containers or journals are read only if they are the operator's, or bootkube's.
fn may_hold_the_error(path: &str) -> bool {
    let among_many = ["/pods/", "/containers/", "/journals/", "/var/log/"]
        .iter()
        .any(|folder| path.contains(folder));
    !among_many || path.contains("machine-config") || file_name(path).starts_with("bootkube.")
}

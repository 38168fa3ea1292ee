//! `oc adm must-gather`, `oc adm inspect` and `hypershift dump`, which share one layout.

use super::{LayoutClaim, Role, after, claimed, is_manifest_name, stem};
use crate::intake::kinds;
use mco::OPERATOR_NAMESPACE;
use mco::kind::{CONFIG_GROUP, Kind};

pub const LAYOUT: &str = "must-gather";

const LOGS: [&str; 2] = [
    "/machine-config-daemon/logs/",
    "/machine-config-controller/logs/",
];
/// The groups whose objects are read in every namespace.
const NAMESPACED_GROUPS: [&str; 4] = [
    CONFIG_GROUP,
    Kind::TUNED.group,
    Kind::SRIOV_NODE_POLICY.group,
    Kind::DISRUPTION_BUDGET.group,
];

pub fn claim(path: &str) -> Option<LayoutClaim> {
    let guest = is_guests(path);
    let objects = |wanted: bool| {
        if wanted && is_manifest_name(path) {
            Role::CLUSTER
        } else {
            Role::Skip
        }
    };
    if let Some(rest) = after(path, "/cluster-scoped-resources/") {
        // A guest cluster's other objects would be mistaken for the management cluster's.
        let wanted = match group_and_plural(rest) {
            (_, "clusteroperators") => {
                !guest
                    && (rest.ends_with("/clusteroperators.yaml")
                        || rest.contains("/machine-config."))
            }
            (group, plural) => {
                kinds::is_plural(Some(group), plural) && (!guest || group.is_empty())
            }
        };
        return claimed(
            if guest { "hypershift dump" } else { LAYOUT },
            objects(wanted),
        );
    }
    let (namespace, rest) = after(path, "/namespaces/")?.split_once('/')?;
    let role = match (namespace, group_and_plural(rest)) {
        _ if guest => Role::Skip,
        (OPERATOR_NAMESPACE, ("pods", _)) if LOGS.iter().any(|it| rest.contains(it)) => Role::Log,
        (_, ("", "pods")) | ("default" | OPERATOR_NAMESPACE, ("", "events")) => objects(true),
        ("openshift-config", ("", "configmaps" | "secrets")) => objects(true),
        ("openshift-machine-api", ("", "secrets") | ("machine.openshift.io", "machinesets")) => {
            objects(true)
        }
        (_, ("", "configmaps")) => objects(may_hold_a_config_map(namespace, rest)),
        (_, (group, plural)) if NAMESPACED_GROUPS.contains(&group) => {
            objects(kinds::is_plural(Some(group), plural))
        }
        (_, ("hypershift.openshift.io", plural)) => {
            return claimed("hypershift dump", objects(kinds::is_plural(None, plural)));
        }
        (_, ("apps", "deployments")) => objects(!kinds::is_platform_namespace(namespace)),
        _ if rest.contains('/') => Role::Skip,
        _ => return None,
    };
    claimed(LAYOUT, role)
}

pub fn skips_folder(path: &str) -> bool {
    if let Some((group, _)) =
        after(path, "/cluster-scoped-resources/").and_then(|rest| rest.split_once('/'))
    {
        return group != "core" && !kinds::is_group(group);
    }
    let Some((namespace, rest)) = after(path, "/namespaces/").and_then(|rest| rest.split_once('/'))
    else {
        return false;
    };
    let Some((folder, _)) = rest.split_once('/') else {
        return false;
    };
    match (namespace, folder) {
        (OPERATOR_NAMESPACE, _) => false,
        _ if NAMESPACED_GROUPS.contains(&folder) => false,
        (_, "pods") => true,
        ("openshift-config" | "openshift-machine-api", _) => false,
        (_, "core") => false,
        _ => kinds::is_platform_namespace(namespace),
    }
}

/// `hypershift dump` keeps the guest cluster's own dump in `hostedcluster-<name>/`.
fn is_guests(path: &str) -> bool {
    ["/cluster-scoped-resources/", "/namespaces/"]
        .iter()
        .filter_map(|marker| path.rsplit_once(marker))
        .filter_map(|(root, _)| root.rsplit('/').next())
        .any(|folder| folder.starts_with("hostedcluster-"))
}

/// Whether a file is the list of a namespace with a ConfigMap that matters, or is that ConfigMap.
fn may_hold_a_config_map(namespace: &str, path: &str) -> bool {
    kinds::OTHER_CONFIG_MAPS
        .iter()
        .any(|(holder, name)| *holder == namespace && ["configmaps", name].contains(&stem(path)))
}

/// From `<group>/<plural>/<name>.yaml` or `<group>/<plural>.yaml`. The core group is "".
fn group_and_plural(path: &str) -> (&str, &str) {
    let (group, rest) = path.split_once('/').unwrap_or((path, ""));
    (
        if group == "core" { "" } else { group },
        rest.split(['/', '.']).next().unwrap_or_default(),
    )
}

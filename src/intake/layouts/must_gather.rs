//! `oc adm must-gather`, `oc adm inspect` and `hypershift dump`, which share one layout.

use super::{Claim, Role, after, claimed, is_manifest_name};
use crate::intake::kinds;
use crate::mco::OPERATOR_NAMESPACE;

const LAYOUT: &str = "must-gather";

pub fn claim(path: &str) -> Option<Claim> {
    let guest = path
        .split('/')
        .any(|part| part.starts_with("hostedcluster-"));
    let objects = |wanted: bool| {
        if wanted && is_manifest_name(path) {
            Role::CLUSTER
        } else {
            Role::Skip
        }
    };
    if let Some(rest) = after(path, "/cluster-scoped-resources/") {
        // A guest cluster's other objects would pass for the management cluster's.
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
        (OPERATOR_NAMESPACE, ("pods", _)) if rest.contains("/machine-config-daemon/logs/") => {
            Role::Log
        }
        ("openshift-config", ("", "configmaps" | "secrets")) => objects(true),
        ("openshift-machine-api", ("", "secrets") | ("machine.openshift.io", "machinesets")) => {
            objects(true)
        }
        (_, ("hypershift.openshift.io", plural)) => {
            return claimed("hypershift dump", objects(kinds::is_plural(None, plural)));
        }
        (_, ("apps", "deployments")) => objects(!is_platform(namespace)),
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
    let wanted = [
        OPERATOR_NAMESPACE,
        "openshift-config",
        "openshift-machine-api",
    ]
    .contains(&namespace);
    (is_platform(namespace) && !wanted) || (rest == "pods/" && namespace != OPERATOR_NAMESPACE)
}

fn is_platform(namespace: &str) -> bool {
    namespace.starts_with("openshift") || namespace.starts_with("kube-")
}

/// From `<group>/<plural>/<name>.yaml` or `<group>/<plural>.yaml`. The core group is "".
fn group_and_plural(path: &str) -> (&str, &str) {
    let (group, rest) = path.split_once('/').unwrap_or((path, ""));
    (
        if group == "core" { "" } else { group },
        rest.split(['/', '.']).next().unwrap_or_default(),
    )
}

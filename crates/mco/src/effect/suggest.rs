//! The node disruption policy with which an update would not reboot.
//!
//! The operator does not check that a policy's actions make a change take effect, and neither can we: the actions
//! here restart the service that is known to read a file, and do nothing for any other file.

use std::path::Path;

use serde_json::{Value, json};

use super::changed::{ParsedSpec, unit_of};
use super::{Effect, EntryAction};
use crate::entries::Id;
use common::json::Json;

/// The API's limit on the policies for files, and on those for units.
const MOST_POLICIES: usize = 50;

/// Files and folders, and the service that reads them when it starts.
const READERS: [(&str, &str); 8] = [
    ("/etc/chrony.conf", "chronyd.service"),
    ("/etc/chrony.d", "chronyd.service"),
    ("/etc/crio", "crio.service"),
    ("/etc/kubernetes/kubelet.conf", "kubelet.service"),
    ("/etc/ssh/sshd_config", "sshd.service"),
    ("/etc/ssh/sshd_config.d", "sshd.service"),
    ("/etc/sysctl.d", "systemd-sysctl.service"),
    ("/etc/systemd/journald.conf.d", "systemd-journald.service"),
];

/// The cluster's own policies and one more for each entry that reboots. None if no policy can cover some entry.
pub fn policy(
    actions: &[EntryAction],
    new: &ParsedSpec,
    configuration: Option<&Value>,
) -> Option<Value> {
    let existing = configuration.map(|it| it.at("spec.nodeDisruptionPolicy"));
    let mut policy = existing
        .filter(|it| it.is_object())
        .cloned()
        .unwrap_or_else(|| json!({}));
    for rebooting in actions.iter().filter(|it| it.effect == Effect::Reboot) {
        match &rebooting.id {
            Id::File(path) => put(&mut policy, "files", "path", path, for_file(path)),
            Id::User(_) => policy["sshkey"] = json!({"actions": [{"type": "None"}]}),
            id => {
                let name = unit_of(id)?;
                put(&mut policy, "units", "name", name, for_unit(name, new));
            }
        }
        if !fits(&policy) {
            return None;
        }
    }
    Some(policy)
}

fn fits(policy: &Value) -> bool {
    ["files", "units"]
        .iter()
        .all(|list| policy.list(list).len() <= MOST_POLICIES)
}

fn put(policy: &mut Value, list: &str, key: &str, name: &str, actions: Value) {
    let mut items = policy.list(list).to_vec();
    items.retain(|item| item[key] != name);
    items.push(json!({key: name, "actions": actions}));
    policy[list] = Value::Array(items);
}

fn restart(service: &str) -> Value {
    json!({"type": "Restart", "restart": {"serviceName": service}})
}

fn for_file(path: &str) -> Value {
    let file = Path::new(path);
    match READERS.iter().find(|(place, _)| file.starts_with(place)) {
        Some((_, service)) => json!([restart(service)]),
        None if file.starts_with("/etc/systemd/system") => json!([{"type": "DaemonReload"}]),
        None => json!([{"type": "None"}]),
    }
}

/// A restart fails, and degrades the node, for a unit that is gone, masked or a template.
fn for_unit(name: &str, new: &ParsedSpec) -> Value {
    let can_run = |unit: &Value| unit["mask"] != true && unit["enabled"] != false;
    if new.unit(name).is_some_and(can_run) && !name.contains("@.") {
        json!([{"type": "DaemonReload"}, restart(name)])
    } else {
        json!([{"type": "DaemonReload"}])
    }
}

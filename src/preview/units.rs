//! Units that a change enables, and that nothing supplies.

use serde_json::Value;

use crate::diagnosis::{Finding, Severity};
use common::json::Json;
use mco::kind::ObjectRef;
use mco::release::{Release, fact};

/// Units of RHCOS that people often enable, without their `.service`.
const SHIPPED: &str = "auditd chronyd crio fstrim.timer irqbalance iscsi iscsid iscsid.socket kdump kubelet \
                       logrotate.timer multipathd NetworkManager nftables nvmf-autoconnect openvswitch rpc-statd rpcbind \
                       serial-getty@ sshd sssd systemd-journald";
/// Each extension, and a unit that it brings.
const OF_EXTENSIONS: [(&str, &str); 5] = [
    ("ipsec", "ipsec"),
    ("sysstat", "sysstat"),
    ("two-node-ha", "pacemaker"),
    ("two-node-ha", "pcsd"),
    ("usbguard", "usbguard"),
];
const UNIT_FOLDERS: [&str; 2] = ["/etc/systemd/system", "/usr/local/lib/systemd/system"];

/// `source` is the spec of a changed MachineConfig. `before` and `after` are the pool's merged specs.
pub fn unsupplied(
    reference: &ObjectRef,
    source: &Value,
    [before, after]: [&Value; 2],
    release: Release,
) -> Vec<Finding> {
    let is_new = |name: &&str| {
        enabled(after).any(|it| it == *name) && !enabled(before).any(|it| it == *name)
    };
    let outcome = match !release.has(fact::SKIPS_MISSING_UNITS) {
        true => "`systemctl enable` fails and the node is degraded",
        false => {
            "the daemon does not enable it (in the first patch releases with this rule, the node may be degraded)"
        }
    };
    let warning = |name| {
        let summary = format!(
            "It enables {name}, and no config of the pool supplies that unit. Unless RHCOS has it, {outcome}."
        );
        let remedy = "Check the unit's name, or give the unit its `contents`.";
        Finding::new(
            Severity::Warning,
            "missing-unit",
            reference,
            summary,
            remedy,
        )
    };
    let names = enabled(source).filter(is_new);
    names
        .filter(|name| !is_supplied(name, after))
        .map(warning)
        .collect()
}

fn enabled(spec: &Value) -> impl Iterator<Item = &str> {
    let units = spec.list("config.systemd.units").iter();
    units
        .filter(|unit| unit["enabled"] == true)
        .map(|unit| unit.text("name"))
}

fn is_supplied(name: &str, spec: &Value) -> bool {
    let template = regex::regex!(r"@.*\.").replace(name, "@.");
    let is_it = |other: &str| other == name || other == template;
    let is_short_for_it = |short: &str| is_it(short) || is_it(&format!("{short}.service"));
    let is_its_file = |entry: &Value| {
        let parts = entry.text("path").rsplit_once('/');
        parts.is_some_and(|(folder, file)| UNIT_FOLDERS.contains(&folder) && is_it(file))
    };
    let has_contents = |unit: &Value| is_it(unit.text("name")) && !unit.text("contents").is_empty();
    let is_installed = |extension: &str| spec.list("extensions").iter().any(|it| it == extension);
    spec.list("config.systemd.units").iter().any(has_contents)
        || spec.list("config.storage.files").iter().any(is_its_file)
        || SHIPPED.split_whitespace().any(is_short_for_it)
        || OF_EXTENSIONS
            .iter()
            .any(|(extension, unit)| is_installed(extension) && is_short_for_it(unit))
}

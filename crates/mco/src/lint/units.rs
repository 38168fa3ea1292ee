//! Units that a change enables, and that nothing supplies.

use serde_json::Value;

use super::mistake::{Lint, Mistake};
use crate::api::ConfigSpec;
use crate::draft::{draft, quote};
use crate::kind::ObjectRef;
use crate::release::{Release, fact};
use common::json::Json;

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
pub fn missing_units(
    id: &ObjectRef,
    source: &Value,
    [before, after]: [&Value; 2],
    release: Release,
) -> Vec<Lint> {
    let is_new = |name: &&str| {
        enabled(after).any(|it| it == *name) && !enabled(before).any(|it| it == *name)
    };
    let result = match release.has(fact::SKIPS_MISSING_UNITS) {
        true => {
            "the daemon does not enable it (in the first patch releases with this rule, the node may be degraded)"
        }
        false => "`systemctl enable` fails and the node is degraded",
    };
    let warning = |name| {
        let summary = draft!(
            "{} enables {}, but no MachineConfig of the pool supplies that unit. Unless RHCOS has it, {}.",
            id,
            quote(name),
            result
        );
        let remedy = "Check the name of the unit, or give the unit its `contents`.";
        Lint::new(Mistake::MissingUnit, summary, remedy)
    };
    let names = enabled(source).filter(is_new);
    names
        .filter(|name| !is_supplied(name, after))
        .map(warning)
        .collect()
}

fn enabled(spec: &Value) -> impl Iterator<Item = &str> {
    let units = ConfigSpec(spec).units().iter();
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
    let is_installed = |extension: &str| {
        ConfigSpec(spec)
            .extensions()
            .iter()
            .any(|it| it == extension)
    };
    ConfigSpec(spec).units().iter().any(has_contents)
        || ConfigSpec(spec).files().iter().any(is_its_file)
        || SHIPPED.split_whitespace().any(is_short_for_it)
        || OF_EXTENSIONS
            .iter()
            .any(|(extension, unit)| is_installed(extension) && is_short_for_it(unit))
}

//! The small Ignition configs that send a new machine to the config server.

mod pointer;
mod rules;

use super::{CheckResult, PoolFacts, needs};
use crate::diagnosis::{Command, Finding, Severity};
use crate::evidence::{Evidence, Object, Side};
use common::words::{shell_word, some_of};
use mco::api::Resource;
use mco::certs::{self, Certificate};
use mco::kind::Kind;
use pointer::{NAMESPACE, PointerConfig, secret_of, secrets};

pub const ID: &str = "pointer-config";

const SERVER_CERTIFICATE: &str = "/etc/ssl/mcs/tls.crt";
/// The `-managed` Secret has Ignition spec 3, and a machine with an older boot image cannot boot from it.
const BOOT_IMAGE_FIRST: &str = "Use the pool's -user-data-managed Secret only in a MachineSet whose boot image is \
    from this release. An older image may not be able to read it, and then its machines never join.";

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let pointers = pointer::all(evidence);
    let mut findings = missing_secrets(evidence);
    needs(
        !pointers.is_empty() || !findings.is_empty(),
        "the input has no pointer config; must-gather removes their contents",
    )?;
    let server = evidence.bootstrap_files.get(SERVER_CERTIFICATE);
    let server = server.and_then(|pem| certs::parse(pem).into_iter().next());
    findings.extend(server.iter().filter_map(|it| stale_server(evidence, it)));
    for pointer in &pointers {
        let mut own = Vec::from_iter(rules::ignition_spec(evidence, pointer));
        own.extend(rules::urls(evidence, pools, pointer));
        own.extend(rules::authorities(evidence, pointer, server.as_ref()));
        own.extend(rules::same_as_managed(pointer, &pointers));
        let is_its = |pool: &&PoolFacts| {
            pointer
                .name
                .starts_with(&format!("{}-user-data", pool.name))
        };
        let its_pool = pools.iter().find(is_its).map(|pool| &pool.name);
        let own = own.into_iter().map(|it| it.with_pools(its_pool));
        findings.extend(own.map(|it| with_usage(evidence, pointer, it)));
    }
    Ok(findings)
}

/// Shows a MachineSet's boot image, which each platform keeps in another field.
fn show_machine_set(name: &str) -> Command {
    let name = shell_word(name);
    let show = format!("oc get machinesets.machine.openshift.io {name} -n {NAMESPACE} -o yaml");
    Command::new("See the MachineSet's boot image", show)
}

fn missing_secrets(evidence: &Evidence) -> Vec<Finding> {
    if !evidence.has_complete_list_in(Kind::SECRET, NAMESPACE) {
        return Vec::new();
    }
    let secrets = secrets(evidence, Side::Cluster);
    let exists = |name: &str| name.is_empty() || secrets.iter().any(|it| it.name() == name);
    let report = |set: &Object| {
        let name = set.name();
        let summary = format!("MachineSet {name} names this Secret, which does not exist.");
        let remedy =
            format!("Create it again from the install's own pointer config. {BOOT_IMAGE_FIRST}");
        Finding::new(Severity::Error, ID, secret_of(set), summary, remedy)
            .with_class("missing-secret")
            .with_commands(vec![show_machine_set(name)])
    };
    let sets = evidence.all(Side::Cluster, Kind::MACHINE_SET);
    sets.filter(|set| !exists(secret_of(set)))
        .map(report)
        .collect()
}

fn stale_server(evidence: &Evidence, certificate: &Certificate) -> Option<Finding> {
    let problem = rules::out_of_date(evidence, certificate)?;
    let summary = format!("The config server's certificate {problem}.");
    let remedy = "Check the clocks, and install again from a new install directory.";
    let finding = Finding::new(Severity::Error, ID, SERVER_CERTIFICATE, summary, remedy);
    Some(finding.with_class("server-certificate"))
}

/// Adjusts a finding to how the pointer config is used.
fn with_usage(evidence: &Evidence, pointer: &PointerConfig, mut finding: Finding) -> Finding {
    if !pointer.is_secret {
        finding.remedy = "Use the file that the installer wrote for this cluster, with boot images from the same release.".into();
        return finding;
    }
    finding.remedy += &format!(" {BOOT_IMAGE_FIRST}");
    if !pointer.used_by.is_empty() {
        let sets = some_of(&pointer.used_by, 3);
        finding.summary += &format!(" It is used by MachineSet {sets}.");
    } else if evidence.has_complete_list(Side::Cluster, Kind::MACHINE_SET)
        && !pointer.name.contains("master")
    {
        // Only control-plane machines boot from a Secret that no MachineSet names.
        finding.severity = Severity::Warning;
    }
    let users = pointer.used_by.iter().take(3);
    finding.with_commands(users.map(|name| show_machine_set(name)).collect())
}

//! The small Ignition configs that send a new machine to the config server.

mod faults;

use serde_json::Value;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Object, Side};
use common::json::Json;
use common::words::{shell_word, some_of};
use faults::Fault;
use mco::api::Resource;
use mco::certs::{self, Certificate};
use mco::kind::Kind;
use mco::view::{self, Body};

const NAMESPACE: &str = "openshift-machine-api";
const SERVER_CERTIFICATE: &str = "/etc/ssl/mcs/tls.crt";
/// The `-managed` Secret has Ignition spec 3, on which a machine with an older boot image fails at first boot.
const BOOT_IMAGE_FIRST: &str = "Use the pool's -user-data-managed Secret only in a MachineSet whose boot image is of \
    this release: an older image may be unable to read it, and its machines would never join.";

struct Pointer<'a> {
    /// The Secret's name, or the file.
    name: &'a str,
    is_secret: bool,
    spec: String,
    urls: Vec<String>,
    authorities: Vec<Certificate>,
    /// The MachineSets that name it.
    used_by: Vec<&'a str>,
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let pointers = pointers(evidence);
    let mut findings = missing_secrets(evidence);
    needs(
        !pointers.is_empty() || !findings.is_empty(),
        "no pointer config is at hand; must-gather removes their contents",
    )?;
    let server = evidence.bootstrap_files.get(SERVER_CERTIFICATE);
    let server = server.and_then(|pem| certs::parse(pem).into_iter().next());
    findings.extend(server.iter().filter_map(|it| stale_server(evidence, it)));
    for pointer in &pointers {
        let mut faults = Vec::from_iter(faults::of_spec(evidence, &pointer.spec));
        for url in &pointer.urls {
            faults.extend(faults::of_url(evidence, pools, url));
        }
        faults.extend(faults::of_authorities(evidence, pointer, server.as_ref()));
        faults.extend(faults::against_managed(pointer, &pointers));
        findings.extend(faults.into_iter().map(|it| report(evidence, pointer, it)));
    }
    Ok(findings)
}

fn secrets(evidence: &Evidence, side: Side) -> Vec<&Object> {
    let all = evidence.all(side, Kind::SECRET);
    all.filter(|secret| secret.namespace() == NAMESPACE)
        .collect()
}

fn secret_of(machine_set: &Object) -> &str {
    let path = "spec.template.spec.providerSpec.value.userDataSecret.name";
    machine_set.value.text(path)
}

/// The cluster's Secrets, or else the installer's, and an install directory's files.
fn pointers(evidence: &Evidence) -> Vec<Pointer<'_>> {
    let mut held = secrets(evidence, Side::Cluster);
    if held.is_empty() {
        held = secrets(evidence, Side::Bootstrap);
    }
    let in_secrets = held.into_iter().filter_map(|secret| {
        let config = serde_json::from_str(&secret.data_text("userData")?).ok()?;
        let sets = evidence.all(Side::Cluster, Kind::MACHINE_SET);
        let users = sets.filter(|set| secret_of(set) == secret.name());
        Some(Pointer {
            is_secret: true,
            used_by: users.map(Object::name).collect(),
            ..Pointer::new(secret.name(), &config)?
        })
    });
    let in_files = evidence.pointers.iter();
    let in_files = in_files.filter_map(|(file, config)| Pointer::new(file, config));
    in_secrets.chain(in_files).collect()
}

impl<'a> Pointer<'a> {
    fn new(name: &'a str, config: &Value) -> Option<Self> {
        let urls = ["merge", "append"]
            .iter()
            .flat_map(|list| config["ignition"]["config"].list(list))
            .map(|source| source.text("source"))
            .filter(|url| url.contains(":22623/") || url.contains("/config/"));
        let mut authorities = Vec::new();
        for bundle in config.list("ignition.security.tls.certificateAuthorities") {
            if let Body::Bytes(pem) = view::contents(bundle) {
                authorities.extend(certs::parse(&pem));
            }
        }
        Some(Self {
            name,
            is_secret: false,
            spec: config.at("ignition.version").as_str()?.to_owned(),
            urls: urls.map(str::to_owned).collect(),
            authorities,
            used_by: Vec::new(),
        })
    }
}

/// Shows a MachineSet's boot image, which each platform keeps in another field.
fn show_machine_set(name: &str) -> String {
    let name = shell_word(name);
    format!("oc get machinesets.machine.openshift.io {name} -n {NAMESPACE} -o yaml")
}

fn missing_secrets(evidence: &Evidence) -> Vec<Finding> {
    if !evidence.is_whole_in(Kind::SECRET, NAMESPACE) {
        return Vec::new();
    }
    let secrets = secrets(evidence, Side::Cluster);
    let exists = |name: &str| name.is_empty() || secrets.iter().any(|it| it.name() == name);
    let report = |set: &Object| {
        let name = set.name();
        let summary = format!("MachineSet {name} names this Secret, which does not exist.");
        let remedy =
            format!("Create it again from the install's own pointer config. {BOOT_IMAGE_FIRST}");
        Finding {
            class: "missing-secret",
            commands: vec![show_machine_set(name)],
            ..finding(Severity::Error, secret_of(set), summary, remedy)
        }
    };
    let sets = evidence.all(Side::Cluster, Kind::MACHINE_SET);
    sets.filter(|set| !exists(secret_of(set)))
        .map(report)
        .collect()
}

fn stale_server(evidence: &Evidence, certificate: &Certificate) -> Option<Finding> {
    let fault = faults::out_of_date(evidence, certificate)?;
    let summary = format!("The config server's certificate {fault}.");
    let remedy = "Check the clocks, and install again from a fresh directory.";
    Some(Finding {
        class: "server-certificate",
        ..finding(Severity::Error, SERVER_CERTIFICATE, summary, remedy)
    })
}

fn report(evidence: &Evidence, pointer: &Pointer, fault: Fault) -> Finding {
    // Nothing boots from a Secret that no MachineSet names, except for control-plane machines.
    let is_idle = pointer.is_secret
        && evidence.is_whole(Side::Cluster, Kind::MACHINE_SET)
        && pointer.used_by.is_empty()
        && !pointer.name.contains("master");
    let severity = if is_idle {
        Severity::Warning
    } else {
        fault.severity
    };
    let mut summary = format!("{}.", fault.summary);
    if !pointer.used_by.is_empty() {
        let sets = some_of(&pointer.used_by, 3);
        summary += &format!(" It is used by MachineSet {sets}.");
    }
    let remedy = if pointer.is_secret {
        format!("{} {BOOT_IMAGE_FIRST}", fault.remedy)
    } else {
        "Use the file that the installer wrote for this very cluster, with boot images of its release.".into()
    };
    let users = pointer.used_by.iter().take(3);
    Finding {
        class: fault.class,
        commands: users.map(|name| show_machine_set(name)).collect(),
        ..finding(severity, pointer.name, summary, remedy)
    }
}

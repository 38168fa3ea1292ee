//! On-premise platforms: compares keepalived and coredns on the bootstrap host with those on the nodes.
//! The manifests differ by design, so only the values that must agree are compared.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex::regex;
use serde_json::Value;

use super::pods::{self, Files};
use super::{CheckResult, PoolFacts, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Side};
use common::json::Json;
use mco::api::ConfigSpec;
use mco::kind::Kind;
use mco::masks;

pub const ID: &str = "static-pods";
const PODS: [&str; 2] = ["keepalived", "coredns"];
const COREFILE: &str = "/etc/kubernetes/static-pod-resources/coredns/Corefile.tmpl";
const REMEDY: &str = "Set addresses and the domain only in install-config.yaml. Do not change Infrastructure or DNS until the install is complete.";
/// Each virtual address: its name, the pods' flag and Infrastructure's field.
const ADDRESSES: [(&str, &str, &str); 2] = [
    ("API", "--api-vip", "apiServerInternalIP"),
    ("ingress", "--ingress-vip", "ingressIP"),
];

type Values = BTreeSet<String>;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let host = &evidence.bootstrap_files;
    needs(
        host.keys().any(|path| path.starts_with("/etc/kubernetes/")),
        "the input does not include the bootstrap host's static pods",
    )?;
    let render =
        pods::first_render(pools).filter(|config| !ConfigSpec(config.spec()).files().is_empty());
    let nodes = render.map(pods::files_of).unwrap_or_default();
    needs(
        PODS.iter().any(|pod| has(host, pod) || has(&nodes, pod)),
        "this platform has no keepalived or coredns pod",
    )?;
    let infrastructure = evidence.all(Side::Cluster, Kind::INFRASTRUCTURE).next();
    needs(
        render.is_some() || infrastructure.is_some(),
        "the input does not include the cluster's rendered config or its Infrastructure",
    )?;

    let infrastructure = infrastructure.map_or(&Value::Null, |object| &object.value);
    let (on_host, on_nodes) = (pods::in_files(host), pods::in_files(&nodes));
    let mut findings = Vec::new();
    for name in PODS {
        let [ours, theirs] = [&on_host, &on_nodes].map(|all| all.get(name).unwrap_or(&Value::Null));
        findings.extend(addresses(name, ours, theirs, infrastructure));
        if render.is_some() && !evidence.bootstrap_files_damaged {
            findings.extend(on_one_side(name, has(host, name), has(&nodes, name)));
        }
        if !pods::upgraded(evidence) {
            findings.extend(images(name, ours, theirs));
        }
    }
    findings.extend(domain(evidence, &nodes));
    Ok(findings)
}

fn has(files: &Files, pod: &str) -> bool {
    files.contains_key(&format!("{}{pod}.yaml", pods::MANIFESTS))
}

fn addresses(name: &str, ours: &Value, theirs: &Value, infrastructure: &Value) -> Vec<Finding> {
    let of_one = |(what, flag, field): (&str, &str, &str)| {
        let others = [
            ("the nodes' pod", flag_values(theirs, flag)),
            ("Infrastructure", stated(infrastructure, field)),
        ];
        let what = format!("{what} virtual address");
        disagreement("address", name, &what, &flag_values(ours, flag), others)
    };
    ADDRESSES.into_iter().filter_map(of_one).collect()
}

fn domain(evidence: &Evidence, nodes: &Files) -> Option<Finding> {
    let stated = evidence
        .all(Side::Cluster, Kind::DNS)
        .map(|dns| dns.value.text("spec.baseDomain").to_owned())
        .filter(|domain| !domain.is_empty());
    let others = [
        ("the nodes' Corefile", domains(nodes)),
        ("the DNS config", stated.collect()),
    ];
    let ours = domains(&evidence.bootstrap_files);
    disagreement("domain", "coredns", "cluster's domain", &ours, others)
}

/// A side that has no value does not disagree.
fn disagreement(
    class: &'static str,
    pod: &str,
    what: &str,
    ours: &Values,
    others: [(&str, Values); 2],
) -> Option<Finding> {
    let ours = ours.iter().join(", ");
    let mut said = Vec::new();
    for (whose, theirs) in others {
        let theirs = theirs.iter().join(", ");
        if !theirs.is_empty() && theirs != ours && !masks::may_be_equal(&ours, &theirs, true) {
            said.push(format!("{theirs} in {whose}"));
        }
    }
    if ours.is_empty() || said.is_empty() {
        return None;
    }
    let said = said.join(" and ");
    let summary = format!("The {what} is {ours} on the bootstrap host, but {said}.");
    Some(Finding::new(Severity::Error, ID, pod, summary, REMEDY).with_class(class))
}

fn on_one_side(name: &str, on_host: bool, on_nodes: bool) -> Option<Finding> {
    let summary = match (on_host, on_nodes) {
        (true, false) => "This pod is on the bootstrap host, but not on the nodes.",
        (false, true) => "This pod is on the nodes, but not on the bootstrap host.",
        _ => return None,
    };
    let remedy = "Check that Infrastructure's platform, load balancer type and addresses are the same on both sides.";
    Some(Finding::new(Severity::Warning, ID, name, summary, remedy).with_class("one-side"))
}

fn images(name: &str, ours: &Value, theirs: &Value) -> Vec<Finding> {
    let of_one = |container: &Value| {
        let other = pods::container(theirs, container.text("name"))?.text("image");
        let image = container.text("image");
        let summary = format!(
            "Container {} runs {image} on the bootstrap host, but {other} on the nodes.",
            container.text("name")
        );
        let remedy = "Check that the installer and the release payload come from the same build.";
        let finding = Finding::new(Severity::Warning, ID, name, summary, remedy);
        (!pods::same_image(image, other)).then_some(finding.with_class("image"))
    };
    pods::containers(&ours["spec"]).filter_map(of_one).collect()
}

/// The addresses that a pod's containers get by `--api-vip` or `--api-vips`.
fn flag_values(pod: &Value, flag: &str) -> Values {
    let words = pods::containers(&pod["spec"]).flat_map(|container| {
        container
            .list("command")
            .iter()
            .chain(container.list("args"))
    });
    let words: Vec<_> = words
        .flat_map(|word| word.text("").splitn(2, '='))
        .collect();
    let given = words
        .windows(2)
        .filter(|pair| pair[0].trim_end_matches('s') == flag)
        .flat_map(|pair| pair[1].split(','));
    given
        .map(|address| address.trim().to_owned())
        .filter(|address| !address.is_empty())
        .collect()
}

fn stated(infrastructure: &Value, field: &str) -> Values {
    let platforms = infrastructure
        .members("status.platformStatus")
        .map(|(_, platform)| platform);
    let addresses = platforms.flat_map(|platform| {
        platform
            .list(&format!("{field}s"))
            .iter()
            .chain([&platform[field]])
    });
    addresses
        .filter_map(Value::as_str)
        .filter(|address| !address.is_empty())
        .map(str::to_owned)
        .collect()
}

fn domains(files: &Files) -> Values {
    let corefile = files
        .get(COREFILE)
        .map(|bytes| String::from_utf8_lossy(bytes))
        .unwrap_or_default();
    regex!(r"api-int\.([a-z0-9][a-z0-9.-]*[a-z0-9])")
        .captures_iter(&corefile)
        .map(|found| found[1].to_owned())
        .collect()
}

//! On-premise platforms: the bootstrap host's keepalived and coredns against the nodes'.
//! The two are different manifests by design, so only what they have to agree on is compared.

use std::collections::BTreeSet;

use regex::regex;
use serde_json::Value;

use super::pods::{self, Files};
use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::Severity;
use crate::evidence::{Evidence, Side};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::masks;

const COREFILE: &str = "/etc/kubernetes/static-pod-resources/coredns/Corefile.tmpl";
const REMEDY: &str = "Set addresses and the domain in install-config.yaml only, and leave Infrastructure and DNS alone until the install is done.";
/// Each virtual address: its name, the pods' flag and Infrastructure's field.
const ADDRESSES: [(&str, &str, &str); 2] = [
    ("API", "--api-vip", "apiServerInternalIP"),
    ("ingress", "--ingress-vip", "ingressIP"),
];

type Values = BTreeSet<String>;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let host = &evidence.bootstrap_files;
    let has =
        |files: &Files, pod: &str| files.contains_key(&format!("{}{pod}.yaml", pods::MANIFESTS));
    needs(
        host.keys().any(|path| path.starts_with("/etc/kubernetes/")),
        "the bootstrap host's static pods are not at hand",
    )?;
    let render = pods::first_render(pools)
        .filter(|config| !config.spec().list("config.storage.files").is_empty());
    let nodes = render.map(pods::files_of);
    needs(
        [Some(host), nodes.as_ref()]
            .into_iter()
            .flatten()
            .any(|files| has(files, "keepalived") || has(files, "coredns")),
        "this platform has no keepalived or coredns pod",
    )?;
    let infrastructure = evidence.all(Side::Cluster, Kind::INFRASTRUCTURE).next();
    needs(
        nodes.is_some() || infrastructure.is_some(),
        "neither the cluster's rendered config nor its Infrastructure is at hand",
    )?;

    let mut findings = Vec::new();
    let mut disagree = |subject: &str, what: &str, ours: &Values, others: [(&str, Values); 2]| {
        let list = |values: &Values| values.iter().cloned().collect::<Vec<_>>().join(", ");
        let differs = |(_, theirs): &&(&str, Values)| {
            !ours.is_empty()
                && !theirs.is_empty()
                && theirs != ours
                && !masks::may_be_equal(&list(ours), &list(theirs), true)
        };
        let said: Vec<_> = others
            .iter()
            .filter(differs)
            .map(|(whose, theirs)| format!("{} in {whose}", list(theirs)))
            .collect();
        if !said.is_empty() {
            findings.push(finding(
                Severity::Error,
                subject,
                format!(
                    "The {what} is {} on the bootstrap host, but {}.",
                    list(ours),
                    said.join(" and ")
                ),
                REMEDY,
            ));
        }
    };
    let (on_host, on_nodes) = (
        pods::in_files(host),
        nodes.as_ref().map(pods::in_files).unwrap_or_default(),
    );
    for (name, pod) in on_host
        .iter()
        .filter(|(name, _)| matches!(name.as_str(), "keepalived" | "coredns"))
    {
        for (what, flag, field) in ADDRESSES {
            let rendered = on_nodes
                .get(name)
                .map(|pod| flag_values(pod, flag))
                .unwrap_or_default();
            let stated = infrastructure
                .map(|object| stated(&object.value, field))
                .unwrap_or_default();
            disagree(
                name,
                &format!("{what} virtual address"),
                &flag_values(pod, flag),
                [("the nodes' pod", rendered), ("Infrastructure", stated)],
            );
        }
    }
    let stated = evidence
        .all(Side::Cluster, Kind::DNS)
        .map(|dns| dns.value.text("spec.baseDomain").to_owned())
        .filter(|domain| !domain.is_empty());
    disagree(
        "coredns",
        "cluster's domain",
        &domains(host),
        [
            (
                "the nodes' Corefile",
                nodes.as_ref().map(domains).unwrap_or_default(),
            ),
            ("the DNS config", stated.collect()),
        ],
    );

    for name in ["keepalived", "coredns"] {
        if let Some(nodes) = nodes.as_ref().filter(|nodes| {
            has(nodes, name) != has(host, name) && !evidence.bootstrap_files_damaged
        }) {
            let (with, without) = if has(nodes, name) {
                ("the nodes", "the bootstrap host")
            } else {
                ("the bootstrap host", "the nodes")
            };
            let remedy = "Check that Infrastructure's platform, load balancer type and addresses are the same on both sides.";
            findings.push(finding(
                Severity::Warning,
                name,
                format!("This pod is on {with}, but not on {without}."),
                remedy,
            ));
        }
        let Some((ours, theirs)) = on_host
            .get(name)
            .zip(on_nodes.get(name))
            .filter(|_| !pods::upgraded(evidence))
        else {
            continue;
        };
        for container in pods::containers(&ours["spec"]) {
            let image = container.text("image");
            let twin = pods::containers(&theirs["spec"]).find(|twin| {
                twin["name"] == container["name"] && !pods::same_image(twin.text("image"), image)
            });
            findings.extend(twin.map(|twin| {
                let summary = format!(
                    "Container {} runs {image} on the bootstrap host, but {} on the nodes.",
                    container.text("name"),
                    twin.text("image")
                );
                finding(
                    Severity::Warning,
                    name,
                    summary,
                    "Check that the installer and the release payload are of one build.",
                )
            }));
        }
    }
    Ok(findings)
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

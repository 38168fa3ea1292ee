//! Proxy's status, which the installer writes for bootstrap and the network operator writes again in the cluster.

use std::collections::BTreeSet;

use serde_json::Value;

use super::findings::{Findings, InstallOutcome, Issue};
use super::view::{self, Seen, View};
use common::json::Json;
use common::words::some_of;
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::Objects;
use mco::{lint, no_proxy};

const CHECK: &str = "proxy";

/// Gives the cluster's Proxy the status that the network operator gives it.
pub fn recompute(cluster: &mut View, release: Release, findings: &mut Findings) {
    let objects = view::objects(
        cluster
            .iter()
            .filter(|seen| view::has_fixed_files(seen.id.kind)),
    );
    let Some(proxy) = cluster.iter_mut().find(|seen| seen.id.kind == Kind::PROXY) else {
        return;
    };
    let has_install_config = objects
        .named(Kind::CONFIG_MAP, "cluster-config-v1")
        .is_some();
    if has_install_config {
        check_trusted_ca(proxy, &objects, findings);
    }
    match no_proxy::status(&proxy.object["spec"], &Value::Null, &objects, release) {
        Ok(status) if status.is_exact => proxy.edit()["status"] = status.value,
        Ok(_) if !has_install_config => {}
        Ok(_) => {
            let summary = "bootdrift cannot compute the cluster's NO_PROXY from these Infrastructure, Network and cluster-config-v1 manifests.";
            let remedy = "Restore those three as `openshift-install create manifests` wrote them.";
            findings.doubt(Issue::new(CHECK, &proxy.location, summary, remedy));
        }
        Err(invalid) => {
            if let Some((outcome, issue)) =
                Issue::of_lint(&proxy.location, lint::invalid_proxy(invalid))
            {
                let remedy = draft!("{} Make the same change in `status`.", issue.remedy);
                findings.add(outcome, Issue { remedy, ..issue });
            }
        }
    }
}

fn check_trusted_ca(proxy: &Seen, objects: &Objects, findings: &mut Findings) {
    let bundle = proxy.object.text("spec.trustedCA.name");
    if bundle.is_empty() || objects.named(Kind::CONFIG_MAP, bundle).is_some() {
        return;
    }
    let issue = |result: &'static str| {
        let summary = draft!(
            "The `trustedCA` of the Proxy is the ConfigMap {}, but no file creates it in openshift-config. {}",
            quote(bundle),
            result
        );
        let remedy = "Give the certificates as `additionalTrustBundle` in install-config.yaml, and create the manifests again.";
        Issue::new(CHECK, &proxy.location, summary, remedy)
    };
    // The Machine Config Operator does not need this one. The network operator does.
    if bundle == "user-ca-bundle" {
        findings.doubt(issue("The network operator will be degraded."));
    } else {
        findings.fail(
            InstallOutcome::Drifts,
            issue("The cluster renders nothing without it."),
        );
    }
}

/// How the status in the manifest differs from the cluster's, if it does.
pub fn difference(bootstrap: &Seen, cluster: &Seen) -> Option<Issue> {
    let (written, computed) = (&bootstrap.object["status"], &cluster.object["status"]);
    let differs = |field: &str| written.text(field) != computed.text(field);
    let mut parts = Vec::new();
    for field in ["httpProxy", "httpsProxy"]
        .into_iter()
        .filter(|field| differs(field))
    {
        parts.push((
            draft!("`status.{}` differs from `spec.{}`. Bootstrap uses the status, and the cluster uses the spec.", field, field),
            draft!("Set `status.{}` to the value of `spec.{}`.", field, field),
        ));
    }
    if differs("noProxy") {
        let difference = Draft::from(list_difference(written, computed));
        parts.push((
            draft!("Bootstrap uses NO_PROXY from the status as it is written, but the cluster computes it again: {}.", difference),
            list_remedy(written.text("noProxy"), computed.text("noProxy")).into(),
        ));
    }
    let join = |all: (Draft, Draft), next: (Draft, Draft)| {
        (
            draft!("{} {}", all.0, next.0),
            draft!("{} {}", all.1, next.1),
        )
    };
    let (summary, remedy) = parts.into_iter().reduce(join)?;
    Some(Issue::new(CHECK, &bootstrap.location, summary, remedy))
}

fn list_difference(written: &Value, computed: &Value) -> String {
    let [written, computed] = [written, computed]
        .map(|status| BTreeSet::from_iter(no_proxy::entries(status.text("noProxy"))));
    let mut parts = Vec::new();
    for (side, own, other) in [
        ("bootstrap", &written, &computed),
        ("the cluster", &computed, &written),
    ] {
        let extra: Vec<String> = own
            .difference(other)
            .map(|entry| format!("`{entry}`"))
            .collect();
        if !extra.is_empty() {
            parts.push(format!("only {side} has {}", some_of(&extra, 5)));
        }
    }
    if parts.is_empty() {
        return "the cluster sorts the list and removes duplicates".to_owned();
    }
    parts.join("; ")
}

/// Prefers a few edits to the complete list, because a long list is hard to copy from a wrapped report.
fn list_remedy(written: &str, computed: &str) -> String {
    if computed.is_empty() {
        return "Remove `status.noProxy`.".to_owned();
    }
    let [old, new]: [Vec<&str>; 2] = [written, computed].map(|list| list.split(',').collect());
    let (kept, gone): (Vec<&str>, Vec<&str>) = old.iter().partition(|entry| new.contains(entry));
    let mut edits: Vec<String> = gone
        .iter()
        .map(|entry| format!("remove `{entry}`"))
        .collect();
    for (at, entry) in new
        .iter()
        .enumerate()
        .filter(|(_, entry)| !old.contains(entry))
    {
        edits.push(match at {
            0 => format!("add `{entry}` at the start"),
            _ => format!("add `{entry}` after `{}`", new[at - 1]),
        });
    }
    let is_in_order = new.iter().filter(|entry| old.contains(entry)).eq(&kept);
    if is_in_order && edits.len() <= 4 && !gone.contains(&"") {
        format!("In `status.noProxy`, {}.", edits.join(", and "))
    } else {
        format!("Set `status.noProxy` to `{computed}`.")
    }
}

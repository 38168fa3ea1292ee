//! Proxy's status, which the installer writes for bootstrap and the network operator writes again in the cluster.

use std::collections::BTreeSet;

use serde_json::Value;

use super::findings::{Fault, Findings, Outcome};
use super::view::{self, Seen, View};
use common::json::Json;
use common::words::some_of;
use mco::kind::Kind;
use mco::no_proxy;
use mco::release::Release;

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
    let spec = proxy.object["spec"].clone();
    let bundle = spec.text("trustedCA.name");
    let is_whole = objects
        .named(Kind::CONFIG_MAP, "cluster-config-v1")
        .is_some();
    if is_whole && !bundle.is_empty() && objects.named(Kind::CONFIG_MAP, bundle).is_none() {
        let summary = format!(
            "Proxy's `trustedCA` names the ConfigMap {bundle}, which no file creates in openshift-config."
        );
        let remedy = "Give the certificates as `additionalTrustBundle` in install-config.yaml, and make the manifests again.";
        // The machine config operator can do without this one. The network operator cannot.
        if bundle == "user-ca-bundle" {
            findings.doubt(Fault::new(
                CHECK,
                &proxy.place,
                format!("{summary} The network operator will be Degraded."),
                remedy,
            ));
        } else {
            findings.fail(
                Outcome::Drifts,
                Fault::new(
                    CHECK,
                    &proxy.place,
                    format!("{summary} The cluster renders nothing without it."),
                    remedy,
                ),
            );
        }
    }
    if let Some(why) = no_proxy::refusal(&spec) {
        let summary =
            format!("The network operator refuses the Proxy, and will be Degraded: {why}.");
        let remedy = "Fix it in `spec` and `status` alike. A domain with all below it is written .example.com.";
        findings.doubt(Fault::new(CHECK, &proxy.place, summary, remedy));
    } else if let Some(status) = no_proxy::status(&spec, &objects, release) {
        proxy.edit()["status"] = status;
    } else if is_whole {
        let summary = "The cluster's NO_PROXY cannot be computed from Infrastructure, Network and cluster-config-v1 as they are here.";
        let remedy = "Put those three back as `openshift-install create manifests` wrote them.";
        findings.doubt(Fault::new(CHECK, &proxy.place, summary, remedy));
    }
}

/// How the status in the manifest differs from the cluster's, if it does.
pub fn difference(bootstrap: &Seen, cluster: &Seen) -> Option<Fault> {
    let (written, computed) = (&bootstrap.object["status"], &cluster.object["status"]);
    let differs = |field: &str| written.text(field) != computed.text(field);
    let (mut sentences, mut steps) = (Vec::new(), Vec::new());
    for field in ["httpProxy", "httpsProxy"]
        .into_iter()
        .filter(|field| differs(field))
    {
        sentences.push(format!("Bootstrap takes `{field}` from the status and the cluster from the spec, and the two differ."));
        steps.push(format!(
            "Give `status.{field}` the value of `spec.{field}`."
        ));
    }
    if differs("noProxy") {
        sentences.push(format!(
            "Bootstrap takes NO_PROXY from the status as it is written, and the cluster computes it again: {}.",
            list_difference(written, computed)
        ));
        steps.push(list_remedy(
            written.text("noProxy"),
            computed.text("noProxy"),
        ));
    }
    (!sentences.is_empty()).then(|| {
        Fault::new(
            CHECK,
            &bootstrap.place,
            sentences.join(" "),
            steps.join(" "),
        )
    })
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
        return "the cluster's is sorted, and has no entry twice".to_owned();
    }
    parts.join("; ")
}

/// A few edits where they are enough, as a long list does not survive being copied from a wrapped report.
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

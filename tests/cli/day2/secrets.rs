//! Secrets in the places that a preview quotes. The harness fails any run that prints `FAKE-`.

use serde_json::{Value, json};

use super::{Answer, cluster, manifest, motd, preview, source};
use crate::harness::base64;

const PASSWORD: &str = "FAKE-Site-Password-2718";

/// The preview of `objects` beside a Secret with the password. No part of the password may be printed.
fn beside_secret(objects: &[Value]) -> Answer {
    let metadata = json!({"name": "site", "namespace": "shop"});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"password": base64(PASSWORD)}});
    let answer = preview(&cluster(), &[&[secret], objects].concat(), "");
    let printed = answer.json.to_string().to_lowercase();
    assert!(!printed.contains("fake-"), "{printed}");
    answer
}

#[test]
fn a_name_is_redacted_in_every_field() {
    let answer = beside_secret(&[source(PASSWORD, "worker", "/etc/motd")]);
    assert_eq!(answer.checks(), ["invalid"]);
    for name in [
        &answer.json["findings"][0]["subject"],
        &answer.json["objects"][1]["object"],
    ] {
        assert!(
            name.to_string().contains("MachineConfig/REDACTED-"),
            "{name}"
        );
    }
    let widget = manifest("example.test", "Widget", PASSWORD, json!({}));
    assert_eq!(beside_secret(&[widget]).effect("worker"), ("unknown", 3));
}

#[test]
fn a_refusal_shows_the_marker_of_a_value() {
    let mut config = motd();
    config["spec"]["kernelType"] = json!(format!("{} {PASSWORD}", "word ".repeat(400)));
    let answer = beside_secret(&[config]);
    assert_eq!(answer.effect("worker"), ("refused", 1));
    assert!(
        answer.pool("worker")["reason"]
            .to_string()
            .contains("REDACTED-")
    );
}

#[test]
fn a_bad_proxy_entry_is_shown_unless_it_is_secret() {
    for (entry, shown) in [("a b", "a b"), (PASSWORD, "REDACTED-")] {
        let spec = json!({"httpProxy": "http://me:FAKE%2Fother@a.test", "noProxy": format!("a.test,{entry}")});
        let answer = beside_secret(&[manifest("config.openshift.io", "Proxy", "cluster", spec)]);
        assert_eq!(answer.checks(), ["proxy"]);
        assert!(
            answer.json["findings"].to_string().contains(shown),
            "{}",
            answer.json
        );
    }
}

#[test]
fn a_mistake_inside_a_secret_is_still_explained() {
    let mut config = source("60-key", "worker", "/etc/site.key");
    let unpadded = format!(
        "data:;base64,{}",
        base64("FAKE-key!!").trim_end_matches('=')
    );
    config["spec"]["config"]["storage"]["files"][0]["contents"]["source"] = json!(unpadded);
    let answer = beside_secret(&[config]);
    assert!(
        answer.pool("worker")["reason"]
            .to_string()
            .contains("padded base64")
    );
}

#[test]
fn the_suggested_policy_repeats_no_secret_of_the_applied_one() {
    let files = json!([{"path": format!("/etc/{PASSWORD}"), "actions": [{"type": "None"}]}]);
    let spec = json!({"nodeDisruptionPolicy": {"files": files}});
    let policy = manifest(
        "operator.openshift.io",
        "MachineConfiguration",
        "cluster",
        spec,
    );
    let answer = beside_secret(&[policy, motd()]);
    assert!(
        answer.json["avoiding_policy"]
            .to_string()
            .contains("/etc/REDACTED-")
    );
}

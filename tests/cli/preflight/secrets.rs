//! Secrets in the places that a finding quotes. The harness fails any run that prints `FAKE-`.

use serde_json::{Value, json};

use super::{forecast, motd};
use crate::harness::*;

/// The sample's proxy has this password.
const PASSWORD: &str = "FAKE-proxy-password";

/// All summaries and remedies for the sample with one more manifest. No part of the password may be printed.
fn messages(manifest: &str, outcome: &str) -> String {
    let install = Install::new("install");
    install.write("openshift/a.yaml", manifest);
    let (_, report) = forecast(&install, ".");
    let printed = report.to_string().to_lowercase();
    assert!(!printed.contains("fake"), "{printed}");
    assert_eq!(report["outcome"], outcome, "{report}");
    report["findings"].to_string()
}

fn config(spec: Value) -> String {
    let metadata = json!({"name": "50-a", "labels": {format!("{MCO}/role"): "master"}});
    json!({"apiVersion": format!("{MCO}/v1"), "kind": "MachineConfig", "metadata": metadata, "spec": spec}).to_string()
}

fn with_file(contents: Value) -> String {
    let files = json!([{"path": "/etc/site.key", "contents": contents}]);
    config(json!({"config": {"ignition": {"version": "3.2.0"}, "storage": {"files": files}}}))
}

#[test]
fn a_quoted_value_or_key_is_shown_as_its_marker() {
    let long = format!("{} {PASSWORD}", "word ".repeat(400));
    for (spec, outcome) in [
        (json!({"kernelType": PASSWORD}), "render fails"),
        (json!({"kernelType": long}), "render fails"),
        (
            json!({"config": {"ignition": {"version": {"password": "FAKE-other"}}}}),
            "render fails",
        ),
        (json!({PASSWORD: 1}), "installs"),
    ] {
        let messages = messages(&config(spec), outcome);
        assert!(messages.contains("REDACTED-"), "{messages}");
    }
}

#[test]
fn an_encoded_secret_is_not_shown() {
    let encoded = base64(format!("password={PASSWORD}"));
    let found = messages(&config(json!({"kernelType": encoded})), "render fails");
    assert!(!found.contains(&encoded), "{found}");
    let url = "https://me:FAKE%2Dwith%2Fa%2Fslash@files.test";
    messages(&config(json!({"kernelType": url})), "render fails");
}

#[test]
fn a_suggested_name_does_not_show_the_secret_in_lower_case() {
    let named = motd("master", "3.2.0").replace("50-master-motd", PASSWORD);
    assert!(messages(&named, "creation fails").contains("metadata.name"));
}

#[test]
fn a_file_name_is_redacted() {
    let install = Install::new("install");
    install.write(&format!("openshift/{PASSWORD}.yaml"), "a: [");
    let (status, report) = forecast(&install, ".");
    assert_eq!(status, 1);
    assert!(
        report["findings"][0]["file"]
            .to_string()
            .contains("REDACTED-")
    );
}

#[test]
fn a_yaml_error_has_a_line_and_no_text() {
    for text in [
        "password: [FAKE-in-a-list\n",
        "password: *FAKE-alias\n",
        "password: !!int FAKE-number\n",
        "{\"password\": \"FAKE-json",
    ] {
        assert!(messages(text, "render fails").contains("line "), "{text}");
    }
}

#[test]
fn a_mistake_inside_a_secret_is_still_explained() {
    let unpadded = format!(
        "data:;base64,{}",
        base64("FAKE-key!!").trim_end_matches('=')
    );
    let found = messages(&with_file(json!({"source": unpadded})), "render fails");
    assert!(
        found.contains("files[0].contents.source` is not valid, padded base64"),
        "{found}"
    );
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: default}\ndata: {token: FAKE-not base64}\n";
    let found = messages(secret, "creation fails");
    assert!(found.contains("`data.token` is not base64"), "{found}");
}

#[test]
fn a_redacted_hash_hides_no_other_finding() {
    let hash = format!("sha512-{}", "0".repeat(128));
    let second = with_file(json!({"source": "data:,FAKE-key", "verification": {"hash": hash}}));
    let found = messages(
        &format!("{}---\n{second}", motd("worker", "3.2.0")),
        "drifts",
    );
    assert!(found.contains("never gets MachineConfig/50-a"), "{found}");
}

#[test]
fn the_reason_of_a_generator_is_shown() {
    let selector = json!({"matchLabels": {format!("pools.operator.{MCO}/master"): ""}});
    let spec = json!({"machineConfigPoolSelector": selector, "kubeletConfig": {"clusterDomain": PASSWORD}});
    let kubelet = json!({"apiVersion": format!("{MCO}/v1"), "kind": "KubeletConfig", "metadata": {"name": "a"}, "spec": spec});
    let found = messages(&kubelet.to_string(), "render fails");
    assert!(found.to_lowercase().contains("clusterdomain"), "{found}");
}

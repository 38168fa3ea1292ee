//! What the recorded answers cannot show: the limits, and the reasons for "unknown".

use std::time::Duration;

use serde_json::{Value, json};

use super::{Failure, Filling, Templates, is_read, sources};
use crate::data_url::DataUrl;
use crate::release::Release;
use common::json::Json;

fn fill_within(action: &str, limit: Duration) -> Result<String, Failure> {
    let template = format!("path: /etc/sample\ncontents:\n  inline: |-\n    {action}\n");
    let file = |role| {
        let path = format!("{role}/00-{role}/_base/files/sample.yaml");
        (path, template.clone().into_bytes())
    };
    let templates = Templates::new(["master", "worker"].map(file).into()).unwrap();
    let spec: Value = json!({"infra": {"status": {"platformStatus": {"type": "AWS"}}}});
    let filling = Filling {
        release: Release::v4(20),
        spec: &spec,
        pull_secret: None,
        internal_pull_secret: "",
        tls_min_version: "VersionTLS12",
        tls_ciphers: &["a", "b"],
        gates: None,
    };
    let made = sources::within(&templates, &filling, limit)?;
    let url = made[0].list("spec.config.storage.files")[0].text("contents.source");
    Ok(String::from_utf8(DataUrl::parse(url).unwrap().bytes().unwrap()).unwrap())
}

fn fill(action: &str) -> Result<String, Failure> {
    fill_within(action, Duration::from_secs(600))
}

fn assert_unknown(action: &str, part: &str) {
    match fill(action) {
        Err(Failure::Unknown(reason)) => assert!(
            reason.contains(part) && reason.contains("00-master/_base/files/sample.yaml"),
            "{action}: {reason}"
        ),
        other => panic!("{action}: {other:?}"),
    }
}

#[test]
fn what_is_not_known_is_named_and_never_empty() {
    assert_unknown("{{newFunction .}}", "function newFunction");
    assert_unknown("{{.NewField}}", "field NewField");
    assert_unknown("{{if .Infra.Status.NewField}}{{end}}", "field NewField");
    assert_unknown("{{.Images.newImage}}", "field newImage");
    assert_unknown("{{.Proxy.HTTPProxy}}", "field HTTPProxy");
    assert_unknown("{{.PullSecret}}", "the pull secret");
    assert_unknown("{{.RootCAData | toString}}", "the root CA");
    assert_unknown("{{platformType}}", "function platformType");
    assert_unknown("{{if}}", "cannot be run");
    assert_unknown("a\nuser: {name: core}", "field `user`");
}

#[test]
fn a_function_fails_only_if_it_is_called() {
    let guarded = "{{if and .Proxy (onPremPlatformIngressIPs .)}}a{{else}}b{{end}}";
    assert_eq!(fill(guarded).unwrap(), "b");
    let failure = fill("{{onPremPlatformIngressIPs .}}").unwrap_err();
    assert!(matches!(failure, Failure::Refused(_)), "{failure:?}");
}

#[test]
fn output_loops_and_depth_are_limited() {
    let doubled =
        |call: &str| format!("{{{{$x := \"ab\"}}}}{{{{range 99}}}}{{{{$x = {call}}}}}{{{{end}}}}");
    for action in [
        "{{indent 9000000000000000000 \"a\\nb\"}}".to_owned(),
        "{{range 999}}{{indent 99999 \"\"}}{{end}}".to_owned(),
        "{{$x := indent 999999 \"\"}}{{range 999}}{{$x}}{{end}}".to_owned(),
        doubled("print $x $x"),
        doubled("printf \"%[1]s%[1]s\" $x"),
        doubled("js (printf \"%q\" $x)"),
        doubled("join $.TLSCipherSuites (print $x $x)"),
    ] {
        assert_unknown(&action, "over the limit");
    }
    assert_unknown(
        "{{range 999}}{{range 999}}{{end}}{{end}}",
        "loops more than",
    );
    let endless = r#"{{define "a"}}{{template "a"}}{{end}}{{template "a"}}"#;
    assert_unknown(endless, "nested too deeply");
    assert_unknown(&format!("{{{{{}}}}}", "(".repeat(99_999)), "cannot be run");
}

#[test]
fn templates_that_run_too_long_are_given_up() {
    // It would call the last one 2^60 times. Each call prints nothing, and stops once the budget is closed.
    let level = |at| {
        let next = at + 1;
        format!(
            r#"{{{{define "{at}"}}}}{{{{template "{next}"}}}}{{{{template "{next}"}}}}{{{{end}}}}"#
        )
    };
    let levels: String = (0..60).map(level).collect();
    let last = r#"{{define "60"}}{{$x := skip "a"}}{{end}}{{template "0"}}"#;
    let failure = fill_within(&(levels + last), Duration::from_millis(1)).unwrap_err();
    assert!(failure.reason().contains("did not finish"), "{failure:?}");
}

#[test]
fn only_the_fields_that_reach_a_node_are_read() {
    let platform = "infra.status.platformStatus";
    for (path, expected) in [
        ("proxy.noProxy", true),
        ("images.corednsImage", true),
        ("dns.spec.baseDomain", true),
        ("dns.spec.publicZone.id", false),
        ("infra.status.apiServerURL", false),
        ("infra.status.apiServerInternalURI", true),
        ("infra.spec.cloudConfig.name", true),
        ("infra.spec.platformSpec.baremetal.ingressIPs[0]", true),
        (
            "infra.spec.platformSpec.vsphere.failureDomains[0].name",
            false,
        ),
        (&format!("{platform}.baremetal.ingressIPs[1]"), true),
        (&format!("{platform}.aws.resourceTags[0].key"), false),
    ] {
        assert_eq!(is_read(path, Release::v4(20)), expected, "{path}");
        assert!(is_read(path, Release::v4(6)) && is_read(path, Release::v5(99)));
    }
}

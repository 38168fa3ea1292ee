//! A node that is degraded by a changed file, mode or unit; and the cluster's templates as an input.

use serde_json::{Value, json};

use crate::harness::{ALL, CONFIGS, Install, NODES, Report, annotate};

const CHRONY: &str = "nodes/master-0/etc/chrony.conf";
const REASON: &str = r#"content mismatch for file "/etc/chrony.conf""#;

fn degraded(reason: &str) -> Install {
    let install = Install::new("healthy");
    install
        .replace(CHRONY, "ntp.", "time.")
        .items(NODES, |nodes| {
            annotate(&mut nodes[0], "state", "Degraded");
            annotate(&mut nodes[0], "reason", reason);
        });
    install
}

fn rewrite(report: &Report) -> &Value {
    let repair = &report.0["findings"][0]["repairs"][0];
    assert_eq!(repair["way"], "rewrite", "{:#}", report.0["findings"]);
    repair
}

#[test]
fn the_reported_file_is_one_finding_with_its_diff() {
    let report = degraded(REASON).diff(ALL);
    assert_eq!(report.alarms().len(), 1, "{:?}", report.alarms());
    report.says("findings", "+pool time.example.com");
    assert_eq!(rewrite(&report)["verified"], true);
}

#[test]
fn every_kind_of_change_gets_the_repair_without_the_disk() {
    let reasons = [
        REASON,
        r#"mode mismatch for file: "/etc/chrony.conf"; expected: -rw-r--r--/420/0644; received: -rw-------/384/0600"#,
        r#"could not stat file "/etc/chrony.conf": lstat /etc/chrony.conf: no such file or directory"#,
        r#"unit "kubelet.service" expected enabled=true, but systemd reports "disabled""#,
    ];
    for reason in reasons {
        let report = degraded(reason).diff("cluster");
        let repair = rewrite(&report);
        assert_eq!(
            (&repair["verified"], &repair["effect"]),
            (&json!(true), &json!("none")),
            "{reason}"
        );
    }
}

#[test]
fn one_paste_covers_the_pools_nodes_whatever_file_they_report() {
    let install = degraded(REASON);
    install.items(NODES, |nodes| {
        annotate(&mut nodes[2], "state", "Degraded");
        annotate(
            &mut nodes[2],
            "reason",
            r#"content mismatch for file "/etc/mco/proxy.env""#,
        );
    });
    let commands = rewrite(&install.diff("cluster"))["commands"].to_string();
    assert!(
        commands.contains("for node in master-0 master-2;"),
        "{commands}"
    );
}

#[test]
fn the_repair_is_not_verified_if_it_could_hang_or_reboot() {
    let says = |install: &Install, inputs: &str, words: &str| {
        let report = install.diff(inputs);
        assert_eq!(rewrite(&report)["verified"], false, "{words}");
        report.says("findings", words);
    };
    says(
        &degraded(REASON),
        NODES,
        "does not include the cluster's rendered-master-",
    );
    let down = degraded(REASON);
    down.items(NODES, |nodes| {
        nodes[0]["status"]["conditions"] = json!([{"type": "Ready", "status": "Unknown"}])
    });
    says(&down, "cluster", "not ready: master-0");
    let layered = degraded(REASON);
    layered.items(NODES, |nodes| {
        annotate(&mut nodes[0], "currentImage", "registry.example.com/os")
    });
    says(&layered, "cluster", "layered image");
}

#[test]
fn no_script_is_made_from_a_redacted_config() {
    let install = Install::new("healthy");
    install.run("redact . -o small.tar.gz");
    install
        .run("show small.tar.gz --show-secrets --rewrite-script")
        .refuses("must not go on a node");
    install
        .run("show cluster --rewrite-script")
        .refuses("--show-secrets");
}

#[test]
fn the_machine_config_of_an_edit_gives_the_edited_bytes() {
    let install = Install::new("healthy");
    let unit = "/etc/systemd/system/kubelet.service";
    install.write("config.json", install.json(CONFIGS)["items"][6].to_string());
    install
        .write("saved/etc/chrony.conf", b"\xff no newline")
        .write(&format!("saved{unit}"), "  [Service]\n\n");
    install.shell("mkdir saved/etc/mco; ln -s ../../../config.json saved/etc/mco/proxy.env");
    let made = install.run("show config.json --show-secrets --edits saved >edit.yaml");
    assert!(
        made.stderr.contains("proxy.env: it is not a regular file"),
        "{}",
        made.stderr
    );
    for path in ["/etc/chrony.conf", unit] {
        install.run(&format!(
            "show edit.yaml --show-secrets --file {path} >shown"
        ));
        assert_eq!(
            install.bytes("shown"),
            install.bytes(&format!("saved{path}"))
        );
    }
}

fn with_templates() -> Install {
    let install = Install::new("healthy");
    let templates = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/recorded/templates");
    install.shell(&format!(
        "mkdir -p pod/etc/mcc; cp -r '{templates}' pod/etc/mcc"
    ));
    install
}

#[test]
fn templates_with_one_missing_from_the_bundle_are_not_used() {
    let install = with_templates();
    install.shell(
        "bootdrift redact cluster pod -o small.tar.gz; mkdir out; tar -xf small.tar.gz -C out",
    );
    assert!(install.diff("out").0["inputs"][0]["found"]["template"].is_u64());
    install.shell("find out -name welcome.yaml -delete");
    let report = install.diff("out");
    report.says("inputs", "the templates are not used");
    assert!(report.0["inputs"][0]["found"]["template"].is_null());
    assert_eq!(report.verdict(), "clean");
}

#[test]
fn a_secret_in_a_template_does_not_reach_a_bundle() {
    let install = with_templates();
    let templates = [
        (
            "a.yaml",
            "path: /etc/mco/proxy.env\ncontents:\n  inline: |\n    HTTP_PROXY=http://me:FAKE-one@{{.Host}}\n",
        ),
        (
            "b.yaml",
            "mode: 0644\npath: \"/etc/db-password\"\ncontents:\n  inline: FAKE-two\n",
        ),
        (
            "c.yaml",
            "mode: 0600\npath: /etc/site\ncontents:\n  inline: |\n    FAKE-three\n",
        ),
        (
            "d.yaml",
            "name: a.service\ncontents: |\n  Environment=TOKEN=FAKE-four\n",
        ),
        (
            "e.yaml",
            "name: b.service\ncontents: |\n  Environment=TOKEN={{ \"FAKE-five\" }}\n",
        ),
        ("tls.key", "FAKE-six"),
    ];
    for (name, text) in templates {
        install.write(
            &format!("pod/etc/mcc/templates/master/00-master/_base/files/{name}"),
            text,
        );
    }
    // `shell` fails if a secret is printed.
    let shown = install.shell("bootdrift redact pod -o small.tar.gz; tar -xOf small.tar.gz");
    assert_eq!(shown.stdout.matches("REDACTED-").count(), templates.len());
}

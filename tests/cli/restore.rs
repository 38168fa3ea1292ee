//! `restore` from a redacted bundle, and of single objects.

use serde_json::{Value, json};

use crate::harness::*;

const PULL_SECRET: &str = "Secret/pull-secret";

fn bundled(what: &str) -> Install {
    let install = Install::new("drifted");
    assert_eq!(
        install
            .run(&format!("redact {what} -o bundle.tar.gz"))
            .status,
        0
    );
    install
}

/// What `restore` writes to standard output, which the harness would not let a secret into.
#[track_caller]
fn restored(install: &Install, arguments: &str) -> String {
    let done = install.run(&format!("restore {arguments} --output - >out.yaml"));
    assert_eq!(done.status, 0, "{}", done.stderr);
    install.text("out.yaml")
}

#[test]
fn clear_inputs_fill_a_bundles_markers() {
    for what in [
        ALL,
        "bootstrap",
        "--strict bootstrap cluster",
        "--strict nodes",
    ] {
        let install = bundled(what);
        let name = install.bootstrap_name();
        let clear = restored(
            &install,
            &format!("{what} --config {name}").replace("--strict", ""),
        );
        assert!(clear.starts_with("apiVersion: ") && clear.contains("FAKE-"));
        for beside in ["cluster", &format!("- <{CONFIGS}")] {
            let arguments = format!("bundle.tar.gz {beside} --config {name}");
            assert_eq!(restored(&install, &arguments), clear, "{what} {beside}");
        }
    }
}

#[test]
fn nothing_is_written_unless_the_checksum_holds() {
    let install = bundled(ALL);
    install.shell("mkdir other; sed s/FAKE-proxy/FAKE-other/g cluster/machineconfigs.json >other/configs.json");
    for inputs in ["bundle.tar.gz", "bundle.tar.gz other"] {
        let done = install.run(&format!("restore {inputs} --output -"));
        assert_eq!(done.stdout, "");
        done.refuses("/etc/mco/proxy.env");
    }
}

#[test]
fn it_says_what_the_next_step_costs() {
    let said = Install::new("drifted")
        .run(&format!("restore {ALL}"))
        .stdout;
    assert!(
        said.contains("the nodes reboot for file:/etc/mco/proxy.env"),
        "{said}"
    );
}

#[test]
fn an_object_comes_without_what_the_server_sets() {
    let install = Install::new("drifted");
    let mut source = config("99-own", file("/etc/own", "x"));
    source["metadata"] =
        json!({"name": "99-own", "labels": {"a": "b"}, "creationTimestamp": null, "generation": 2});
    source["status"] = json!({"seen": true});
    install.write("manifests/own.json", source.to_string());
    let manifest = restored(&install, "manifests --object machineconfig/99-own");
    assert!(
        manifest.contains("metadata:\n  labels:\n    a: b\n  name: 99-own\nspec:"),
        "{manifest}"
    );
    assert!(!manifest.contains("status"));
    install
        .run("restore manifests cluster --object MachineConfig/00-master")
        .refuses("it has 99-own");
}

fn registry_logins(install: &Install) -> String {
    let show = format!("show {SERVED} --file /var/lib/kubelet/config.json --show-secrets");
    install.run(&show).stdout
}

/// The pull secret as the installer writes it, with the contents that the nodes got.
fn pull_secret(install: &Install) -> Value {
    let contents = registry_logins(install);
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "pull-secret", "namespace": "openshift-config"},
        "data": {".dockerconfigjson": base64(contents)},
    })
}

#[test]
fn an_objects_markers_are_filled_from_checksummed_configs() {
    let install = Install::new("drifted");
    install.write("manifests/secret.json", pull_secret(&install).to_string());
    install.run("redact manifests nodes -o bundle.tar.gz");
    assert_eq!(
        restored(
            &install,
            &format!("bundle.tar.gz {CONFIGS} --object {PULL_SECRET}")
        ),
        restored(&install, &format!("manifests --object {PULL_SECRET}"))
    );
    install
        .run(&format!("restore bundle.tar.gz --object {PULL_SECRET}"))
        .refuses("is redacted");
}

#[test]
fn the_clusters_secret_is_not_passed_off_as_bootstraps() {
    let install = Install::new("drifted");
    let mut secret = pull_secret(&install);
    install.write("manifests/secret.json", secret.to_string());
    install.run("redact manifests nodes -o bundle.tar.gz");
    let contents = registry_logins(&install);
    let other = contents.replace(r#""auth":""#, r#""auth":"b3RoZXI6"#);
    secret["data"][".dockerconfigjson"] = base64(other).into();
    secret["metadata"]["uid"] = "1".into();
    install
        .write("live.json", secret.to_string())
        .run(&format!(
            "restore bundle.tar.gz live.json --object {PULL_SECRET}"
        ))
        .refuses("is redacted");
}

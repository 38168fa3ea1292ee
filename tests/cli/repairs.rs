//! The printed repairs, run by a real shell. `tests/e2e/test_repairs.py` runs them against a real API server.

use serde_json::{Value, json};

use crate::harness::*;

/// Runs the report's repair with an `oc` that logs its verb, and fails at `failing`.
fn run_repair(install: &Install, inputs: &str, way: &str, failing: &str) -> (Outcome, String) {
    let report = install.diff(inputs);
    let repairs = report.pool()["repairs"].as_array().unwrap();
    let repair = repairs.iter().find(|repair| repair["way"] == way).unwrap();
    let oc = format!(
        r#"oc() {{
  echo "$1" >>verbs
  case "$*" in
    {failing}*) return 1 ;;
    "get nodes"*"-o name") echo node/master-0 ;;
    *Ready*) echo True True True ;;
    "get machineconfigs"*) cat {CONFIGS} ;;
    "get machineconfig/{}"*) return 1 ;;
  esac
}}"#,
        install.bootstrap_name()
    );
    install.write("verbs", "");
    let outcome = install.shell(&format!(
        "{oc}\n{}",
        repair["commands"][0].as_str().unwrap()
    ));
    (outcome, install.text("verbs").replace('\n', " "))
}

#[test]
fn restore_runs_as_printed_from_a_redacted_bundle_with_an_odd_name() {
    let install = Install::new("drifted");
    install.run(&format!("redact {ALL} -o \"it's \\$(here).tar.gz\""));
    let (outcome, verbs) = run_repair(&install, "it*.tar.gz", "restore", "never");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert_eq!(verbs.replace("get ", ""), "exec create ");
    assert_eq!(
        install
            .run(&format!(
                "compare bootdrift-repair-*/rendered.yaml {SERVED}"
            ))
            .status,
        0
    );
    assert_eq!(
        install
            .shell("stat -c %a bootdrift-repair-*/rendered.yaml")
            .stdout,
        "600\n"
    );
}

#[test]
fn a_repair_stops_at_its_first_failure() {
    let (outcome, verbs) = run_repair(&Install::new("drifted"), ALL, "restore", "get");
    assert_eq!((outcome.status, verbs.as_str()), (1, "get "));
}

#[test]
fn a_reinstall_writes_the_setting_that_covers_both_sides() {
    let install = Install::new("drifted");
    let (outcome, verbs) = run_repair(&install, ALL, "reinstall", "never");
    assert_eq!((outcome.status, verbs.as_str()), (0, ""));
    assert_eq!(
        install.shell("cat bootdrift-repair-*/*.yaml").stdout,
        "proxy:\n  noProxy: .internal.example.com\n"
    );
}

#[test]
fn no_command_is_given_that_would_need_standard_input_again() {
    let install = Install::new("drifted");
    let report = install
        .shell(&format!("bootdrift diff --format json cluster - <{SERVED}"))
        .report();
    let repairs = report.pool()["repairs"].as_array().unwrap();
    let restore = repairs
        .iter()
        .find(|repair| repair["way"] == "restore")
        .unwrap();
    assert_eq!(
        (
            &restore["verified"],
            restore["commands"].as_array().unwrap().len()
        ),
        (&false.into(), 0)
    );
}

fn repair<'a>(report: &'a Report, way: &str) -> &'a Value {
    let repairs = report.pool()["repairs"].as_array().unwrap();
    let found = repairs.iter().find(|repair| repair["way"] == way);
    found.unwrap_or_else(|| panic!("no {way} in {repairs:#?}"))
}

/// Whether it is verified, after a check that its summary has `words`.
#[track_caller]
fn is_verified(install: &Install, way: &str, words: &str) -> bool {
    let report = install.diff(ALL);
    let repair = repair(&report, way);
    let summary = repair["summary"].as_str().unwrap();
    assert!(summary.contains(words), "{summary}");
    repair["verified"] == true
}

/// Adds objects to the cluster's side.
fn add(install: &Install, objects: impl IntoIterator<Item = Value>) {
    install.items("cluster/inputs.json", |items| {
        items.extend(objects.into_iter().map(|mut object| {
            object["metadata"]["uid"] = object["metadata"]["name"].clone();
            object
        }));
    });
}

fn with_two_masters(install: &Install) {
    install.items(NODES, |nodes| drop(nodes.remove(2)));
    install.items(POOLS, |pools| pools[0]["status"]["machineCount"] = json!(2));
}

fn failed_kubelet_config() -> Value {
    let failure = json!({"type": "Failure", "status": "False", "message": "Error: odd"});
    json!({
        "apiVersion": format!("{MCO}/v1"),
        "kind": "KubeletConfig",
        "metadata": {"name": "dns"},
        "spec": {"machineConfigPoolSelector": {}, "kubeletConfig": {"clusterDomain": "a"}},
        "status": {"conditions": [failure]},
    })
}

#[test]
fn restore_with_a_master_missing_is_not_verified_and_says_what_it_costs() {
    let install = Install::new("drifted");
    assert!(is_verified(&install, "restore", "checksum is valid"));
    with_two_masters(&install);
    assert!(!is_verified(&install, "restore", "Only 2 of 3 masters"));
    let said = install
        .run(&format!("restore {ALL} -o restored.yaml"))
        .stderr;
    assert!(said.contains("etcd can lose quorum"), "{said}");

    let planned = json!({"install-config": "controlPlane:\n  replicas: 2\n"});
    let metadata = json!({"name": "cluster-config-v1", "namespace": "kube-system"});
    let map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": planned});
    add(&install, [map]);
    assert!(is_verified(&install, "restore", "checksum is valid"));
}

#[test]
fn restore_is_not_verified_where_it_would_hang_or_take_two_masters_out() {
    let not_ready = json!([{"type": "Ready", "status": "Unknown"}]);
    for (file, part, key, value, words) in [
        (POOLS, "spec", "paused", json!(true), "is paused"),
        (
            POOLS,
            "spec",
            "maxUnavailable",
            json!(2),
            "2 masters update",
        ),
        (
            POOLS,
            "spec",
            "maxUnavailable",
            json!("100%"),
            "3 masters update",
        ),
        (
            NODES,
            "spec",
            "unschedulable",
            json!(true),
            "cordoned: master-0",
        ),
        (
            NODES,
            "status",
            "conditions",
            not_ready,
            "not ready: master-0",
        ),
    ] {
        let install = Install::new("drifted");
        install.items(file, |items| items[0][part][key] = value);
        assert!(!is_verified(&install, "restore", words), "{key}");
    }
}

#[test]
fn diff_says_that_a_failed_kubelet_config_holds_changes_back() {
    let install = Install::new("healthy");
    let mut waiting = config("60-master-motd", file("/etc/motd", "hello"));
    waiting["metadata"]["labels"] = json!({format!("{MCO}/role"): "master"});
    add(&install, [failed_kubelet_config(), waiting]);
    let report = install.diff("cluster");
    assert!(
        report
            .alarms()
            .contains(&"warning held-back pool master".to_owned())
    );
    report.says("findings", "These MachineConfigs wait: 60-master-motd.");
}

#[test]
fn text_from_a_file_is_no_command_for_a_ci_runner() {
    let install = Install::new("drifted");
    let unit = json!({"name": "a.service", "contents": "[Unit]\n::error::one\nA=##[error]two\n"});
    let mut source = config("70-master-a", file("/etc/a", "a"));
    source["metadata"]["labels"] = json!({format!("{MCO}/role"): "master"});
    source["spec"]["config"]["systemd"] = json!({"units": [unit]});
    install.items(CONFIGS, |configs| {
        let is_render = |config: &&mut Value| {
            let name = config["metadata"]["name"].as_str().unwrap();
            name.starts_with("rendered-master")
        };
        let config = &mut configs.iter_mut().find(is_render).unwrap()["spec"]["config"];
        let files = config["storage"]["files"].as_array_mut().unwrap();
        files.push(file("/etc/a", "a"));
        config["systemd"]["units"]
            .as_array_mut()
            .unwrap()
            .push(unit);
    });
    add(&install, [source]);
    let reinstall = repair(&install.diff(ALL), "reinstall")["commands"].to_string();
    assert!(
        reinstall.contains("machineconfig/70-master-a"),
        "{reinstall}"
    );
    for format in ["text", "markdown", "json", "html", "junit", "gitlab"] {
        let printed = install.run(&format!("diff {ALL} --format {format}")).stdout;
        let is_command = |line: &&str| line.trim().starts_with("::") || line.contains("##[");
        assert_eq!(printed.lines().find(is_command), None, "{format}");
        assert!(
            format == "gitlab" || printed.contains("error]two"),
            "{format}"
        );
    }
}

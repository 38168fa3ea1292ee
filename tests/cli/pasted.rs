//! Pasted text, and pools that are degraded for another reason than drift.

mod faults;

use serde_json::{Value, json};

use crate::harness::{ALL, Install, MCO, Report, annotate};

const A: &str = "rendered-master-0123456789abcdef0123456789abcdef";
const B: &str = "rendered-master-fedcba9876543210fedcba9876543210";
const LOG: &str = "E0302 10:00:01.000000    2044 writer.go:200] Marking Degraded due to: ";
const NODES: &str = "cluster/nodes.json";
const POOLS: &str = "cluster/machineconfigpools.json";
const NONE: [&str; 0] = [];

fn healthy() -> Install {
    Install::new("healthy")
}

fn pasted(text: &str) -> Report {
    healthy().write("pasted.txt", text).diff("pasted.txt")
}

fn not_found() -> String {
    format!("machineconfig.{MCO} \"{A}\" not found")
}

fn stuck_pool(age: &str) -> String {
    format!("$ oc get mcp\nmaster      False   True   True   3   0   0   3   {age}\n")
}

fn degraded(report: &Report) -> Vec<&Value> {
    let findings = report.0["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["check"] == "degraded")
        .collect()
}

/// The severity, class and subject of each finding about a degraded pool.
fn classes(report: &Report) -> Vec<String> {
    let line = |finding: &Value| {
        ["severity", "class", "subject"]
            .map(|key| finding[key].as_str().unwrap())
            .join(" ")
    };
    degraded(report).into_iter().map(line).collect()
}

fn degrade_pool(install: &Install, kind: &str, message: &str) {
    install.items(POOLS, |pools| {
        pools[0]["status"]["conditions"] = json!([
            {"type": kind, "status": "True", "message": message},
            {"type": "Degraded", "status": "True", "message": ""},
        ]);
    });
}

fn degrade_node(install: &Install, reason: &str) {
    install.items(NODES, |nodes| {
        annotate(&mut nodes[0], "state", "Degraded");
        annotate(&mut nodes[0], "reason", reason);
    });
}

#[test]
fn a_mail_with_the_error_and_two_tables_shows_drift() {
    let (start, end) = A.split_at(25);
    let text = format!(
        "level=error msg=Node cp-0 is reporting: \\\"machineconfig.{MCO} \\\\\\\"{start}\n{end}\\\\\\\" not found\\\"\n\
         {}$ oc get mc | grep rendered\n{B}   1b7e0c4   3.4.0   50m\n",
        stuck_pool("52m")
    );
    let mail: String = text
        .lines()
        .map(|line| format!("> {}\r\n", line.replace(' ', "\u{a0}")))
        .collect();
    let report = pasted(&mail);
    assert_eq!(report.verdict(), "drift");
    assert_eq!(
        ["bootstrap", "cluster"].map(|side| &report.pool()[side]["name"]),
        [A, B]
    );
    assert_eq!(classes(&report), NONE);
}

#[test]
fn the_first_minutes_of_an_install_are_no_error() {
    let line = format!("{LOG}{}\n", not_found());
    assert_eq!(pasted(&line).alarms(), NONE);
    assert_eq!(
        pasted(&format!("{line}{}", stuck_pool("70s"))).alarms(),
        NONE
    );
    assert_eq!(
        classes(&pasted(&stuck_pool("70s"))),
        ["warning pool-degraded pool master"]
    );
    let refusal = "couldn't get config for req: {worker 0xc000100000}, error: refusing to serve bootstrap configuration to pool \"worker\"";
    assert_eq!(pasted(&format!("{refusal}\n\n{line}")).alarms(), NONE);
}

#[test]
fn a_slow_healthy_install_is_no_error() {
    let late = "Unable to apply 4.18.2: daemonset machine-config-daemon is not ready. status: (desired: 1, ready: 0)";
    let operator = json!({
        "apiVersion": "config.openshift.io/v1",
        "kind": "ClusterOperator",
        "metadata": {"name": "machine-config", "uid": "1"},
        "status": {"conditions": [{"type": "Degraded", "status": "True", "message": late}]},
    });
    let install = healthy();
    install
        .write("operator.json", operator.to_string())
        .write("daemon.log", format!("{LOG}{}\n", not_found()));
    assert_eq!(
        classes(&install.diff("operator.json")),
        ["warning operator ClusterOperator/machine-config"]
    );
    assert_eq!(install.diff("operator.json daemon.log").alarms(), NONE);

    let retry = "Error syncing Required MachineConfigPools: \"error pool master is not ready, retrying. Status: (pool degraded: true total: 3)\"";
    assert_eq!(
        classes(&pasted(retry)),
        ["warning pool-not-ready pool master"]
    );
}

#[test]
fn a_wait_that_lasts_is_an_error() {
    assert_eq!(
        classes(&pasted(&stuck_pool("2h"))),
        ["error pool-degraded pool master"]
    );
    let gave_up = "Failed to resync 4.18.2 because: timed out waiting for the condition during syncRequiredMachineConfigPools\n";
    for sign in [stuck_pool("2h"), gave_up.into()] {
        let report = pasted(&format!("{sign}{LOG}{}\n", not_found()));
        assert_eq!(report.verdict(), "inconclusive");
        assert_eq!(classes(&report), ["error missing-config pool master"]);
    }
}

#[test]
fn nodes_with_one_fault_share_a_finding() {
    let reports = |node: &str, reason: &str| format!("Node {node} is reporting: {reason:?}");
    let changed = format!(
        "unexpected on-disk state validating against {A}: content mismatch for file \"/etc/motd\""
    );
    let report = pasted(&format!(
        "{}    Message:  {}, {}, {}\n",
        stuck_pool("9d"),
        reports("cp-0", &changed),
        reports("cp-1", "something new"),
        reports("cp-2", &changed),
    ));
    assert_eq!(
        classes(&report),
        [
            "error content-mismatch cp-0, cp-2 (pool master)",
            "error unknown cp-1"
        ]
    );
    report
        .says("findings", "chroot /rootfs stat /etc/motd")
        .says("findings", "something new");
}

#[test]
fn a_degraded_node_or_pool_is_an_error_though_nothing_drifted() {
    let install = healthy();
    degrade_pool(
        &install,
        "RenderDegraded",
        "Failed to render configuration for pool master: odd",
    );
    degrade_node(&install, "failed to drain node: master-0 after 1 hour");
    let outcome = install.run("diff --format json cluster");
    assert_eq!(outcome.status, 1);
    let report = outcome.report();
    assert_eq!(report.verdict(), "clean");
    assert_eq!(
        classes(&report),
        [
            "error drain master-0 (pool master)",
            "error render pool master"
        ]
    );
}

#[test]
fn a_log_gives_way_to_healthy_nodes_and_adds_to_degraded_ones() {
    let install = healthy();
    install.write(
        "old.log",
        format!(
            "{LOG}could not stat file \"/etc/motd\"\n{LOG}{}\n\
             E0302 10:00:02.000000 1 drain_controller.go:110] error when evicting pods/\"db-0\" -n \"shop\" (will retry after 5s)\n",
            not_found()
        ),
    );
    assert_eq!(install.diff("cluster old.log").alarms(), NONE);
    assert_eq!(install.diff("cluster/nodes.json old.log").alarms(), NONE);
    install.items(NODES, |nodes| annotate(&mut nodes[0], "state", "Working"));
    assert_eq!(
        classes(&install.diff("cluster old.log")),
        ["warning drain a node"]
    );
    degrade_node(&install, "failed to drain node: master-0 after 1 hour");
    let report = install.diff("cluster old.log");
    assert_eq!(classes(&report), ["error drain master-0 (pool master)"]);
    report.says("findings", "oc get poddisruptionbudgets,pods -n shop");
}

#[test]
fn a_refused_kubelet_config_is_named() {
    let failure = json!({"type": "Failure", "status": "False", "message": "Error: KubeletConfiguration: clusterDNS is not allowed to be set"});
    let input = json!({
        "apiVersion": format!("{MCO}/v1"),
        "kind": "KubeletConfig",
        "metadata": {"name": "dns", "uid": "1"},
        "status": {"conditions": [failure]},
    });
    let report = healthy()
        .write("cluster/dns.json", input.to_string())
        .diff("cluster");
    assert_eq!(classes(&report), ["error kubelet-config KubeletConfig/dns"]);
}

#[test]
fn an_update_that_waits_gets_an_answer() {
    let report = pasted(&format!(
        "master   {A}   False   True   False   3   1   1   0   9d\n\
         cp-1   NotReady,SchedulingDisabled   master   9d   v1.31.2\n"
    ));
    assert_eq!(
        classes(&report),
        ["warning node-not-ready cp-1", "note updating pool master"]
    );
}

#[test]
fn a_hostile_name_stays_text_in_a_command() {
    let install = healthy();
    // Without it there is no repair, and the finding has commands.
    install.items(crate::harness::NODES, |nodes| {
        nodes
            .iter_mut()
            .for_each(|node| crate::harness::annotate(node, "desiredConfig", ""));
    });
    let path = "/etc/a b;$(touch pwned)'.conf";
    degrade_node(&install, &format!("content mismatch for file {path:?}"));
    let report = install.diff("cluster");
    let commands = degraded(&report)[0]["commands"].as_array().unwrap().iter();
    let script: String = commands
        .map(|command| format!("{}\n", command.as_str().unwrap()))
        .collect();
    let printed = install
        .shell(&format!("oc() {{ printf '%s\\n' \"$@\"; }}\n{script}"))
        .stdout;
    assert!(
        printed.lines().any(|argument| argument == path),
        "{printed}"
    );
    assert!(!install.path("pwned").exists());

    let report = pasted("Node <my-host> is reporting: \"failed to drain node\"\n");
    assert!(
        !degraded(&report)[0]["commands"]
            .to_string()
            .contains("my-host")
    );
}

#[test]
fn a_bundle_keeps_a_pastes_facts_and_not_its_secrets() {
    let install = healthy();
    let reason = "failed to update OS to r.example/os : proxyconnect http://ops:FAKE-pw-1234@proxy.example.com:3128 refused";
    let text = format!(
        "My password is FAKE-other.\n\n{}{LOG}{reason}\n",
        stuck_pool("2h")
    );
    for file in ["pasted.txt", "pasted.log"] {
        let before = install.write(file, &text).diff(file);
        assert_eq!(classes(&before), ["error os-update a node"]);
        assert_eq!(
            install
                .shell(&format!(
                    "bootdrift redact {file} -o {file}.tar.gz && tar xzOf {file}.tar.gz"
                ))
                .status,
            0
        );
        let after = install.diff(&format!("{file}.tar.gz"));
        assert_eq!(
            (classes(&after), &after.0["summary"]),
            (classes(&before), &before.0["summary"])
        );
    }
}

#[test]
fn a_layered_node_runs_the_image_in_its_annotation() {
    let image = |digit: &str| {
        format!(
            "registry.example.com/layered/os@sha256:{}",
            digit.repeat(64)
        )
    };
    let install = healthy();
    let status = json!({"deployments": [{"booted": true, "container-image-reference": format!("ostree-unverified-registry:{}", image("1"))}]});
    install.write(
        "nodes/master-0/commands/rpm-ostree-status.json",
        status.to_string(),
    );
    assert_eq!(install.diff(ALL).alarms(), ["error node-state master-0"]);
    let layer = |current: &str, desired: &str| {
        install.items(NODES, |nodes| {
            annotate(&mut nodes[0], "currentImage", &image(current));
            annotate(&mut nodes[0], "desiredImage", &image(desired));
        });
        install.diff(ALL).alarms()
    };
    assert_eq!(layer("1", "1"), NONE);
    assert_eq!(layer("2", "1"), NONE);
    assert_eq!(layer("2", "2"), ["error node-state master-0"]);
    assert_eq!(install.diff("bootstrap nodes").alarms(), NONE);
}

//! A drain that does not finish.

use serde_json::{Value, json};

use crate::harness::{Install, MCO, NODES, annotate};

/// The input is saved at 12:00.
const NOW: &str = "2026-01-15T12:00:00Z";
const JUST_NOW: &str = "2026-01-15T11:59:30Z";
const LONG_AGO: &str = "2026-01-15T11:40:00Z";

fn draining(since: &str) -> Install {
    let install = Install::new("healthy");
    // Its certificates were made after this time.
    install.remove("cluster/pointers.json");
    install.write("cluster/timestamp", "2026-01-15 12:00:00.1 +0000 UTC\n");
    edit_worker(&install, |node| {
        let config = node["metadata"]["annotations"][format!("{MCO}/desiredConfig")].clone();
        let config = config.as_str().unwrap();
        annotate(node, "desiredDrain", &format!("drain-{config}"));
        annotate(node, "lastAppliedDrain", &format!("uncordon-{config}"));
        annotate(node, "state", "Working");
        let taint = json!({"key": "node.kubernetes.io/unschedulable", "timeAdded": since});
        node["spec"] = json!({"unschedulable": true, "taints": [taint]});
    });
    install
}

fn edit_worker(install: &Install, edit: impl FnOnce(&mut Value)) {
    install.items(NODES, |nodes| edit(nodes.last_mut().unwrap()));
}

fn metadata(name: &str) -> Value {
    json!({"name": name, "namespace": "shop", "uid": name, "resourceVersion": "7"})
}

/// Its secrets are words that no redactor would notice.
fn pod() -> Value {
    let container =
        json!({"name": "db", "args": ["plum"], "env": [{"name": "A", "value": "quince"}]});
    let mut pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": metadata("ledger-0"),
        "spec": {"nodeName": "worker-0", "containers": [container]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    });
    pod["metadata"]["labels"] = json!({"app": "ledger"});
    pod["metadata"]["annotations"] = json!({"note": "medlar"});
    pod
}

fn budget(name: &str, needed: i32, healthy: i32, expected: i32) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata(name),
        "spec": {"selector": {"matchLabels": {"app": "ledger"}}},
        "status": {
            "disruptionsAllowed": (healthy - needed).max(0),
            "desiredHealthy": needed, "currentHealthy": healthy, "expectedPods": expected,
        },
    })
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// The one finding about a drain, if there is any.
fn finding(install: &Install, inputs: &str) -> Value {
    let report = install.diff(inputs).0;
    let findings = report["findings"].as_array().unwrap().iter();
    let drains: Vec<_> = findings.filter(|it| it["class"] == "drain").collect();
    assert!(drains.len() <= 1, "{drains:#?}");
    drains.first().map_or(Value::Null, |it| (*it).clone())
}

fn with_objects(since: &str, objects: &[Value]) -> Value {
    finding(
        draining(since).write("cluster/pods.json", list(objects)),
        "cluster",
    )
}

#[track_caller]
fn is(finding: &Value, severity: &str, words: &[&str]) {
    assert_eq!(finding["severity"], severity, "{finding:#}");
    for word in words {
        assert!(
            finding.to_string().contains(word),
            "no {word} in {finding:#}"
        );
    }
}

#[test]
fn a_budget_that_needs_every_pod_is_an_error_at_once() {
    let install = draining(JUST_NOW);
    install.write("cluster/pods.json", list(&[pod(), budget("keep", 1, 1, 1)]));
    let names = [
        "worker-0",
        "shop/ledger-0",
        "PodDisruptionBudget/keep",
        "add a replica",
    ];
    is(&finding(&install, "cluster"), "error", &names);
    assert_eq!(install.run("diff cluster").status, 1);
}

#[test]
fn a_budget_that_waits_for_other_pods_becomes_an_error_with_time() {
    let objects = [pod(), budget("keep", 2, 2, 3)];
    is(
        &with_objects(JUST_NOW, &objects),
        "warning",
        &["needs 2 ready pods, and has 2 of 3"],
    );
    is(
        &with_objects(LONG_AGO, &objects),
        "error",
        &["at least 20 minutes"],
    );
}

#[test]
fn two_budgets_block_a_pod_whatever_they_allow() {
    let objects = [pod(), budget("one", 1, 3, 3), budget("two", 1, 3, 3)];
    is(
        &with_objects(JUST_NOW, &objects),
        "error",
        &["ledger-0", "one, two"],
    );
}

#[test]
fn a_new_drain_that_nothing_blocks_is_no_alarm() {
    let edits: [fn(&mut Value, &mut Value); 6] = [
        |_, budget| budget["status"]["disruptionsAllowed"] = json!(1),
        |_, budget| budget["metadata"]["namespace"] = json!("other"),
        |pod, _| pod["spec"]["nodeName"] = json!("master-0"),
        |pod, _| pod["status"]["phase"] = json!("Succeeded"),
        |pod, _| pod["metadata"]["ownerReferences"] = json!([{"kind": "DaemonSet", "name": "a"}]),
        |pod, _| pod["metadata"]["deletionTimestamp"] = json!(NOW),
    ];
    for edit in edits {
        let (mut pod, mut budget) = (pod(), budget("keep", 1, 1, 1));
        edit(&mut pod, &mut budget);
        assert_eq!(with_objects(JUST_NOW, &[pod, budget]), Value::Null);
    }
    assert_eq!(draining(JUST_NOW).diff("cluster").alarms(), [""; 0]);
}

#[test]
fn a_node_that_was_cordoned_earlier_drains_from_the_daemons_request_on() {
    let install = draining(LONG_AGO);
    edit_worker(&install, |node| {
        node["metadata"]["managedFields"] =
            json!([{"manager": "machine-config-daemon", "time": JUST_NOW}]);
    });
    assert_eq!(finding(&install, "cluster"), Value::Null);
}

#[test]
fn a_terminating_pod_is_stuck_only_after_its_grace_period() {
    let mut pod = pod();
    pod["metadata"]["finalizers"] = json!(["example.com/backup"]);
    pod["metadata"]["deletionTimestamp"] = json!("2026-01-15T12:40:00Z");
    is(
        &with_objects(LONG_AGO, &[pod.clone()]),
        "warning",
        &["ends at 2026-01-15T12:40:00Z"],
    );
    pod["metadata"]["deletionTimestamp"] = json!("2026-01-15T11:41:00Z");
    is(
        &with_objects(LONG_AGO, &[pod]),
        "error",
        &["stuck terminating", "example.com/backup"],
    );
}

#[test]
fn a_long_drain_is_not_clean_without_its_pods() {
    let install = draining(LONG_AGO);
    is(
        &finding(&install, "cluster"),
        "error",
        &["does not include the node's pods"],
    );
    assert_eq!(install.run("diff cluster").status, 1);

    // Now nothing says when the files were saved.
    install.remove("cluster/timestamp");
    is(
        &finding(&install, "cluster"),
        "warning",
        &["does not show whether"],
    );
    edit_worker(&install, |node| {
        node["status"]["conditions"] =
            json!([{"type": "Ready", "status": "True", "lastHeartbeatTime": NOW}]);
    });
    is(&finding(&install, "cluster"), "error", &["20 minutes"]);
}

#[test]
fn the_controllers_log_and_the_daemons_reason_give_one_finding() {
    let install = draining(LONG_AGO);
    edit_worker(&install, |node| {
        annotate(node, "state", "Degraded");
        annotate(
            node,
            "reason",
            "failed to drain node: worker-0 after 1 hour. Please see machine-config-controller logs for more information",
        );
    });
    install.write(
        "cluster/namespaces/openshift-machine-config-operator/pods/machine-config-controller-1/machine-config-controller/machine-config-controller/logs/current.log",
        "E0115 11:58:00.000000 1 drain_controller.go:153] error when evicting pods/\"ledger-0\" -n \"shop\" (will retry after 5s): Cannot evict pod as it would violate the pod's disruption budget.\n",
    );
    is(
        &finding(&install, "cluster"),
        "error",
        &["worker-0", "shop/ledger-0", "controller's log says"],
    );
    install.write("cluster/pods.json", list(&[pod(), budget("keep", 1, 1, 1)]));
    is(
        &finding(&install, "cluster"),
        "error",
        &["PodDisruptionBudget/keep"],
    );
}

#[test]
fn a_bundle_keeps_the_finding_and_none_of_a_pods_own_text() {
    let must_gather = |install: &Install| {
        let folder = "cluster/namespaces/openshift-shop";
        let pods = json!({"apiVersion": "v1", "kind": "PodList", "items": [pod()]});
        install.write(&format!("{folder}/core/pods.yaml"), format!("---\n{pods}"));
        let budgets = list(&[budget("keep", 1, 1, 1)]);
        install.write(
            &format!("{folder}/policy/poddisruptionbudgets.yaml"),
            budgets,
        );
    };
    let one_list = |install: &Install| {
        install.items(NODES, |items| {
            items.extend([pod(), budget("keep", 1, 1, 1)])
        });
    };
    for save in [must_gather, one_list] {
        let install = draining(LONG_AGO);
        save(&install);
        let found = finding(&install, "cluster");
        is(&found, "error", &["PodDisruptionBudget/keep"]);
        assert_eq!(install.run("redact cluster -o out.tar.gz").status, 0);
        assert_eq!(finding(&install, "out.tar.gz"), found);
        let saved = install
            .shell("tar -xzOf out.tar.gz | grep -a -o -E 'ledger-0|plum|quince|medlar' | sort -u");
        assert_eq!(saved.stdout, "ledger-0\n");
    }
}

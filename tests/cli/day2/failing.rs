//! `preview` of changes that would fail, or would not arrive.

use serde_json::{Value, json};

use super::{
    Answer, POOLS, cluster, column, listed, manifest, motd, named, preview, source, target,
};
use crate::harness::{CONFIGS, Install, MCO, file};

fn kubelet_config(settings: Value) -> Value {
    let selector = json!({"matchLabels": {format!("pools.operator.{MCO}/worker"): ""}});
    let spec = json!({"machineConfigPoolSelector": selector, "kubeletConfig": settings});
    manifest(MCO, "KubeletConfig", "dns", spec)
}

/// A cluster whose workers are held back, with a config that has waited since.
fn held_back() -> Install {
    let install = cluster();
    install.items(POOLS, |items| {
        named(items, "worker")["metadata"]["labels"] =
            json!({format!("pools.operator.{MCO}/worker"): ""});
    });
    let mut failed = kubelet_config(json!({"clusterDomain": "a.test"}));
    failed["status"] =
        json!({"conditions": [{"type": "Failure", "status": "False", "message": "not allowed"}]});
    install.write("cluster/kubeletconfigs.json", listed(failed).to_string());
    install.items(CONFIGS, |items| {
        items.push(listed(motd())["items"][0].take())
    });
    install
}

#[test]
fn a_merge_that_etcd_cannot_store_is_refused() {
    let large = |name: &str| {
        let mut config = source(name, "worker", "/etc/a");
        config["spec"]["config"]["storage"]["files"][0] =
            file(&format!("/etc/{name}"), "a b\n".repeat(160_000));
        config
    };
    let answer = preview(&cluster(), &[large("60-a"), large("60-b")], "");
    assert_eq!(answer.effect("worker"), ("refused", 1));
    assert_eq!(answer.pool("worker")["to"], Value::Null);
    assert!(
        answer.pool("worker")["reason"]
            .to_string()
            .contains("1536 KiB")
    );
}

#[test]
fn a_file_on_a_read_only_path_is_rendered_and_fails_on_the_node() {
    let answer = preview(
        &cluster(),
        &[source("60-tool", "worker", "/usr/bin/tool")],
        "",
    );
    assert_eq!(answer.effect("worker"), ("refused", 1));
    assert!(answer.pool("worker")["to"].is_string());
    let local = preview(
        &cluster(),
        &[source("60-tool", "worker", "/usr/local/bin/tool")],
        "",
    );
    assert_eq!(local.effect("worker"), ("reboot", 0));
}

#[test]
fn binary_data_must_be_base64() {
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "binaryData": {"a": "%%"}});
    assert_eq!(
        preview(&cluster(), &[map], "").json["objects"][0]["outcome"],
        "rejected"
    );
}

#[test]
fn an_enabled_unit_needs_contents_from_somewhere() {
    for (name, path, checks) in [
        ("agent.service", "/etc/motd", &["missing-unit"][..]),
        ("agent@a.service", "/etc/systemd/system/agent@.service", &[]),
        ("iscsid.service", "/etc/motd", &[]),
    ] {
        let mut config = source("60-agent", "worker", path);
        config["spec"]["config"]["systemd"] = json!({"units": [{"name": name, "enabled": true}]});
        assert_eq!(
            preview(&cluster(), &[config], "").checks(),
            checks,
            "{name}"
        );
    }
}

#[test]
fn a_pool_that_is_stuck_is_pointed_out() {
    let install = cluster();
    install.items(POOLS, |items| {
        let condition =
            json!({"type": "NodeDegraded", "status": "True", "message": "failed to drain"});
        named(items, "worker")["status"]["conditions"] = json!([condition]);
    });
    let answer = preview(&install, &[motd()], "");
    assert_eq!(answer.checks(), ["stuck"]);
    assert!(
        answer.json["findings"]
            .to_string()
            .contains("failed to drain")
    );
}

#[test]
fn a_pool_that_is_held_back_gets_no_new_config() {
    let install = held_back();
    let answer = preview(&install, &[source("61-issue", "worker", "/etc/issue")], "");
    assert_eq!(answer.effect("worker"), ("refused", 1));
    assert_eq!(answer.pool("worker")["to"], Value::Null);

    let elsewhere = preview(&install, &[source("61-issue", "master", "/etc/issue")], "");
    assert_eq!(elsewhere.effect("master"), ("reboot", 0));
    assert_eq!(elsewhere.pool("worker")["to"], target(&install, "worker"));
    assert_eq!(elsewhere.checks(), ["held-back"]);
}

#[test]
fn deleting_the_failed_object_releases_what_waited() {
    let install = held_back();
    install.items(CONFIGS, |items| {
        items.retain(|it| it["metadata"]["name"] != "50-worker-chrony")
    });
    let answer = Answer::of(&install, "preview cluster --delete kubeletconfig/dns");
    assert_eq!(answer.effect("worker"), ("reboot", 0));
    let changes = column(&answer.pool("worker")["changes"], "id");
    assert_eq!(
        changes,
        [
            "field:kernelArguments",
            "file:/etc/chrony.conf",
            "file:/etc/motd"
        ]
    );
    assert!(answer.checks().contains(&"released"));
}

#[test]
fn a_kubelet_config_with_an_empty_selector_holds_every_pool_back() {
    let mut config = kubelet_config(json!({"maxPods": 300}));
    config["spec"]["machineConfigPoolSelector"] = json!({});
    assert_eq!(
        preview(&cluster(), &[config], "").effect("master"),
        ("refused", 1)
    );
}

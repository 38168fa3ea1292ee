//! The culprit of a stuck pool, and its repairs.

use serde_json::{Value, json};

use crate::harness::{CONFIGS, Install, MCO, NODES, POOLS, annotate, config, file};

const READ_ONLY: &str = "open /usr/bin/.tool271690148: read-only file system";

pub fn source(name: &str, path: &str) -> Value {
    let mut source = config(name, file(path, "hello\n"));
    source["metadata"]["labels"] = json!({format!("{MCO}/role"): "worker"});
    source["metadata"]["uid"] = name.into();
    source
}

pub fn edit_workers_pool(install: &Install, edit: impl FnOnce(&mut Value)) {
    install.items(POOLS, |pools| edit(&mut pools[1]));
}

fn target(install: &Install) -> String {
    let name = &install.json(POOLS)["items"][1]["spec"]["configuration"]["name"];
    name.as_str().unwrap().to_owned()
}

/// Plays the controller: stores the source, and gives the workers the config that `preview` says it renders to.
fn roll_out(install: &Install, source: &Value) -> String {
    let mut configs = install.json(CONFIGS)["items"].as_array().unwrap().clone();
    let old = target(install);
    let mut rendered = configs
        .iter()
        .find(|it| it["metadata"]["name"] == old)
        .unwrap()
        .clone();
    configs.retain(|it| it["metadata"]["name"] != source["metadata"]["name"]);
    configs.push(source.clone());
    let is_source = |it: &&Value| it["metadata"]["labels"][format!("{MCO}/role")] == "worker";
    let sources = Vec::from_iter(configs.iter().filter(is_source));
    let renderer = mco::render::fit_merge(&[], None, &rendered["spec"], None).0;
    let parsed = Vec::from_iter(
        sources
            .iter()
            .map(|it| mco::merge::Source::new(it, renderer.era)),
    );
    rendered["spec"] = renderer.render(&Vec::from_iter(&parsed));
    let name = format!(
        "rendered-worker-{}",
        mco::name::hash(&rendered["spec"], mco::goyaml::Folding::At80)
    );
    rendered["metadata"] =
        json!({"name": name, "uid": name, "creationTimestamp": "2026-01-15T11:00:00Z"});
    let listed = Vec::from_iter(parsed.iter().map(|it| json!({"name": it.name})));
    edit_workers_pool(install, |pool| {
        pool["spec"]["configuration"] = json!({"name": name, "source": listed})
    });
    configs.push(rendered);
    install.items(CONFIGS, |all| *all = configs);
    name
}

fn degrade_worker(install: &Install, wants: &str, reason: &str) {
    install.items(NODES, |nodes| {
        let node = nodes.last_mut().unwrap();
        annotate(node, "desiredConfig", wants);
        annotate(node, "state", "Degraded");
        annotate(node, "reason", reason);
        node["spec"] = json!({"unschedulable": true});
    });
}

fn broken_by(source: &Value, reason: &str) -> Install {
    let install = Install::new("healthy");
    degrade_worker(&install, &roll_out(&install, source), reason);
    install
}

pub fn refuse_render(install: &Install, message: &str) {
    let message = format!("Failed to render configuration for pool worker: {message}");
    let condition = json!({"type": "RenderDegraded", "status": "True", "message": message});
    edit_workers_pool(install, |pool| {
        pool["status"]["conditions"] = json!([condition])
    });
}

/// The first error's headline, and its best repair as "way verified effect".
fn answer(install: &Install) -> (String, String) {
    let finding = install.diff("cluster").0["findings"][0].take();
    let repair = &finding["repairs"][0];
    let words = ["way", "verified", "effect"].map(|key| repair[key].to_string().replace('"', ""));
    (
        finding["headline"].as_str().unwrap().to_owned(),
        words.join(" "),
    )
}

#[track_caller]
fn is(install: &Install, words: &[&str], repair: &str) {
    let (headline, offered) = answer(install);
    assert!(
        words.iter().all(|word| headline.contains(word)),
        "{headline}"
    );
    assert_eq!(
        offered,
        repair,
        "{:#}",
        install.diff("cluster").0["findings"]
    );
}

#[test]
fn a_source_that_breaks_nodes_is_named_and_removed() {
    let install = broken_by(&source("99-tool", "/usr/bin/tool"), READ_ONLY);
    is(
        &install,
        &[
            "worker-0 is degraded",
            "MachineConfig/99-tool",
            "files[0].path",
        ],
        "remove true drain",
    );
    install
        .diff("cluster")
        .says("findings", "oc delete machineconfig/99-tool")
        .says("findings", "oc annotate");

    let mut unit = source("99-unit", "/etc/unit.conf");
    unit["spec"]["config"]["systemd"] =
        json!({"units": [{"name": "none.service", "enabled": true}]});
    let reason =
        "error enabling units: Failed to enable unit: Unit file none.service does not exist.";
    is(
        &broken_by(&unit, reason),
        &["99-unit", "the unit none.service cannot be enabled"],
        "remove true drain",
    );
}

#[test]
fn a_failure_that_names_no_entry_blames_no_source() {
    let install = broken_by(
        &source("99-motd", "/etc/motd"),
        "write /var/tmp/x: no space left on device",
    );
    is(
        &install,
        &["worker-0 is degraded: the disk is full."],
        "null null null",
    );
}

#[test]
fn a_source_that_nodes_already_use_loses_only_the_bad_entry() {
    let configs = Install::new("healthy").json(CONFIGS);
    let mut all = configs["items"].as_array().unwrap().iter();
    let mut chrony = all
        .find(|it| it["metadata"]["name"] == "50-worker-chrony")
        .unwrap()
        .clone();
    let files = chrony["spec"]["config"]["storage"]["files"]
        .as_array_mut()
        .unwrap();
    files.push(file("/usr/bin/tool", "#!/bin/sh\n"));
    let install = broken_by(&chrony, READ_ONLY);
    is(&install, &["50-worker-chrony"], "revert true drain");
    install
        .diff("cluster")
        .says("findings", "takes `spec.config.storage.files[1]` out")
        .says("findings", "/spec/config/storage/files/1");
}

#[test]
fn a_source_that_would_come_back_is_not_verified() {
    let mut synced = source("99-tool", "/usr/bin/tool");
    synced["metadata"]["annotations"] = json!({"argocd.argoproj.io/tracking-id": "site"});
    let install = broken_by(&synced, READ_ONLY);
    is(&install, &["99-tool"], "remove false drain");
    install.diff("cluster").says("findings", "Argo CD manages");
}

#[test]
fn a_node_that_its_pool_has_left_is_retargeted() {
    let good = Install::new("healthy").json(POOLS)["items"][1].take();
    let install = broken_by(&source("99-tool", "/usr/bin/tool"), READ_ONLY);
    let bad = target(&install);
    let delete = |name: &str| {
        install.items(CONFIGS, |all| {
            all.retain(|it| it["metadata"]["name"] != name)
        });
    };
    delete("99-tool");
    edit_workers_pool(&install, |pool| pool["spec"] = good["spec"].clone());
    is(&install, &["worker-0", "has left"], "retarget true drain");

    delete(&bad);
    degrade_worker(&install, &bad, &format!("missing MachineConfig {bad}"));
    is(
        &install,
        &["worker-0", "was deleted"],
        "retarget true drain",
    );
}

#[test]
fn a_newer_target_with_the_same_fault_is_no_way_out() {
    let install = broken_by(&source("99-tool", "/usr/bin/tool"), READ_ONLY);
    roll_out(&install, &source("99-motd", "/etc/motd"));
    is(&install, &["99-tool"], "remove true reboot");
}

#[test]
fn a_node_can_go_straight_to_a_newer_target_without_the_fault() {
    let install = broken_by(&source("99-tool", "/usr/bin/tool"), READ_ONLY);
    install.items(CONFIGS, |all| {
        all.retain(|it| it["metadata"]["name"] != "99-tool")
    });
    roll_out(&install, &source("99-motd", "/etc/motd"));
    is(&install, &["worker-0", "has left"], "retarget true reboot");
}

#[test]
fn a_refused_render_names_the_source_and_the_field() {
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 4] = [
        (
            |spec| spec["config"]["storage"]["files"][0]["path"] = json!("etc/a"),
            "files[0].path",
        ),
        (
            |spec| spec["extensions"] = json!(["none"]),
            "spec.extensions",
        ),
        (
            |spec| spec["config"]["storage"]["directories"] = json!([{"path": "/var/a"}]),
            "the directory /var/a",
        ),
        (|spec| spec["fips"] = json!(true), "spec.fips"),
    ];
    for (edit, field) in edits {
        let install = Install::new("healthy");
        let mut bad = source("99-bad", "/etc/a");
        edit(&mut bad["spec"]);
        install.items(CONFIGS, |all| all.push(bad));
        refuse_render(&install, "could not generate rendered MachineConfig");
        is(
            &install,
            &[
                "The worker pool cannot render",
                "MachineConfig/99-bad",
                field,
            ],
            "remove true none",
        );
    }
}

#[test]
fn a_deleted_source_that_nodes_cannot_undo_is_named() {
    let install = Install::new("healthy");
    let mut data = source("99-data", "/etc/a");
    data["spec"]["config"]["storage"]["directories"] = json!([{"path": "/var/a"}]);
    roll_out(&install, &data);
    install.items(CONFIGS, |all| {
        all.retain(|it| it["metadata"]["name"] != "99-data")
    });
    refuse_render(&install, "ignition directories section contains changes");
    is(
        &install,
        &["the directory /var/a was removed"],
        "null null null",
    );
    install
        .diff("cluster")
        .says("findings", "again, as it was: 99-data");
}

#[test]
fn removing_a_failed_kubelet_config_says_what_it_releases() {
    let install = Install::new("healthy");
    let selector = json!({"matchLabels": {"pools": "worker"}});
    edit_workers_pool(&install, |pool| {
        pool["metadata"]["labels"] = selector["matchLabels"].clone()
    });
    let failure = json!({"type": "Failure", "status": "False", "message": "Error: KubeletConfiguration: clusterDomain is not allowed to be set"});
    let failed = json!({
        "apiVersion": format!("{MCO}/v1"), "kind": "KubeletConfig", "metadata": {"name": "dns", "uid": "1"},
        "spec": {"machineConfigPoolSelector": selector, "kubeletConfig": {"clusterDomain": "a"}},
        "status": {"conditions": [failure]},
    });
    install.write("cluster/dns.json", failed.to_string());
    install.items(CONFIGS, |all| all.push(source("99-motd", "/etc/motd")));
    is(
        &install,
        &["The worker pool gets no changes", "KubeletConfig/dns"],
        "remove true reboot",
    );
    install
        .diff("cluster")
        .says("findings", "gets these changes: file:/etc/motd");
}

#[test]
fn a_node_in_two_pools_names_both() {
    let install = Install::new("healthy");
    let pool = |name: &str| {
        let spec = json!({"nodeSelector": {"matchLabels": {"node-role.kubernetes.io/worker": ""}}});
        json!({"apiVersion": format!("{MCO}/v1"), "kind": "MachineConfigPool", "metadata": {"name": name, "uid": name}, "spec": spec})
    };
    install.items(POOLS, |pools| pools.extend(["gpu", "infra"].map(pool)));
    is(&install, &["worker-0", "gpu and infra"], "null null null");
}

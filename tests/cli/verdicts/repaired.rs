//! A second `diff`, after a repair.

use serde_json::{Value, json};

use crate::harness::*;

/// The drifted sample after someone has created bootstrap's config in the cluster.
fn restored(edit: impl FnOnce(&mut Value)) -> Install {
    let install = Install::new("drifted");
    let mut config = install.json(SERVED);
    config["metadata"]["uid"] = "1".into();
    config["metadata"]["creationTimestamp"] = "2026-01-15T12:00:00Z".into();
    edit(&mut config);
    install.items(CONFIGS, |items| {
        items[6]["metadata"]["ownerReferences"] = json!([{"kind": "MachineConfigPool"}]);
        items.push(config);
    });
    install
}

fn set_masters(install: &Install, state: &str, reason: &str) {
    install.items(NODES, |nodes| {
        for node in &mut nodes[..3] {
            annotate(node, "state", state);
            annotate(node, "reason", reason);
        }
    });
}

/// The exit code and the class of the `repair` finding.
#[track_caller]
fn stage(install: &Install, inputs: &str) -> (i32, String) {
    let outcome = install.run(&format!("diff --format json {inputs}"));
    let status = outcome.status;
    let report = outcome.report();
    let findings = report.0["findings"].as_array().unwrap();
    let found = findings.iter().find(|finding| finding["check"] == "repair");
    let class = found.map_or("", |finding| finding["class"].as_str().unwrap());
    (status, class.to_owned())
}

#[test]
fn a_repair_is_under_way_until_the_pool_completes() {
    let install = restored(|_| {});
    assert_eq!(stage(&install, "cluster"), (1, "under-way".into()));

    set_masters(&install, "Working", "");
    install.items(POOLS, |pools| {
        pools[0]["status"]["degradedMachineCount"] = 0.into()
    });
    assert_eq!(stage(&install, "cluster"), (1, "under-way".into()));

    set_masters(&install, "Done", "");
    let target = install.json(POOLS)["items"][0]["spec"]["configuration"]["name"].take();
    install
        .replace(NODES, &install.bootstrap_name(), target.as_str().unwrap())
        .items(POOLS, |pools| {
            pools[0]["status"]["configuration"]["name"] = target
        });
    for inputs in ["cluster", ALL] {
        assert_eq!(stage(&install, inputs), (0, "taken".into()));
    }
    assert_eq!(stage(&Install::new("healthy"), ALL), (0, String::new()));
}

#[test]
fn a_repair_fails_on_a_stub_or_on_another_fault() {
    let stub =
        restored(|config| config["spec"]["config"] = json!({"ignition": {"version": "3.4.0"}}));
    assert_eq!(stage(&stub, "cluster"), (1, "failed".into()));

    let refused = restored(|_| {});
    set_masters(
        &refused,
        "Unreconcilable",
        "ignition disks section contains changes",
    );
    assert_eq!(stage(&refused, ALL), (1, "failed".into()));
}

#[test]
fn another_render_with_another_name_is_no_repair() {
    let name = format!("rendered-master-{}", "e".repeat(32));
    let install = restored(|config| config["metadata"]["name"] = name.into());
    assert_eq!(stage(&install, ALL), (1, "not-taken".into()));
    assert_eq!(install.diff(ALL).verdict(), "drift");
}

//! What counts as drift.

mod reach;
mod repaired;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn exit_codes_follow_the_verdict() {
    let (drifted, healthy) = (Install::new("drifted"), Install::new("healthy"));
    assert_eq!(healthy.run("diff .").status, 0);
    assert_eq!(drifted.run("diff .").status, 1);
    drifted.run("diff nowhere").refuses("reading nowhere");
    assert_eq!(drifted.run("diff bootstrap").status, 3);
    assert_eq!(
        drifted
            .shell("(bootdrift diff .; echo $? >status) | true; cat status")
            .stdout,
        "1\n"
    );
}

#[test]
fn folders_may_have_any_name_and_order() {
    let install = Install::new("drifted");
    install.shell("mv cluster x; mv bootstrap cluster; mv nodes bootstrap");
    install.diff("x bootstrap cluster").proves_no_proxy();
}

#[test]
fn a_nodes_copy_stands_in_for_the_bootstrap_host() {
    let report = Install::new("drifted").diff(&format!("cluster {SERVED}"));
    assert_eq!(
        (
            &report.pool()["bootstrap"]["origin"],
            report.changes().len()
        ),
        (&json!("node"), 1)
    );
    assert_eq!(report.causes(), ["proven Proxy/cluster status.noProxy"]);
}

#[test]
fn a_stub_is_never_a_side() {
    let install = Install::new("drifted");
    let stub = json!({"metadata": {"name": install.bootstrap_name()}, "spec": {"config": {"ignition": {"version": "3.4.0"}}}});
    install.remove(SERVED).write(
        "nodes/master-0/etc/machine-config-daemon/currentconfig",
        stub.to_string(),
    );
    // Without the render's inputs, no search can recover the config either.
    install.remove("cluster/inputs.json");
    let report = install.diff("nodes cluster");
    assert_eq!((report.verdict(), report.changes().len()), ("drift", 0));
    report.says(
        "missing",
        "/etc/mcs-machine-config-content.json from master-0",
    );
}

/// A sound master config that is not bootstrap's.
fn later_config() -> Value {
    Install::new("drifted").json(CONFIGS)["items"][6].take()
}

/// The healthy install after its nodes have moved to another config.
fn moved_on(keep_first: bool) -> Install {
    let install = Install::new("healthy");
    let later = later_config();
    for file in ["cluster/nodes.json", "cluster/machineconfigpools.json"] {
        install.replace(
            file,
            &install.bootstrap_name(),
            later["metadata"]["name"].as_str().unwrap(),
        );
    }
    install.items(CONFIGS, |items| {
        drop(items.splice(6..7 - usize::from(keep_first), [later]))
    });
    install
}

#[test]
fn life_after_the_install_is_clean() {
    for keep_first in [true, false] {
        let report = moved_on(keep_first).diff("bootstrap cluster");
        assert_eq!((report.verdict(), report.alarms().len()), ("clean", 0));
        if keep_first {
            report.says("summary", "moved on")
        } else {
            report.says("findings", "pruned")
        };
    }
}

#[test]
fn a_rollout_without_the_list_of_configs_is_not_drift() {
    let install = moved_on(true);
    install
        .remove(CONFIGS)
        .items("cluster/nodes.json", |nodes| {
            annotate(&mut nodes[0], "currentConfig", &install.bootstrap_name())
        });
    assert_eq!(install.diff("bootstrap cluster").verdict(), "clean");
    install.remove(POOLS);
    assert_eq!(install.diff("bootstrap cluster").verdict(), "inconclusive");
}

#[test]
fn a_node_that_moved_on_is_not_stuck() {
    let install = moved_on(false);
    install.write(
        "nodes/master-0/etc/machine-config-daemon/currentconfig",
        install.json(CONFIGS)["items"][6].to_string(),
    );
    assert_eq!(
        install.diff(&format!("nodes {CONFIGS}")).verdict(),
        "inconclusive"
    );
}

#[test]
fn drift_in_the_worker_pool_alone_fails_no_install() {
    let install = Install::new("healthy");
    let mut worker = Install::new("drifted").json(CONFIGS)["items"][7].take();
    worker["metadata"]["uid"].take();
    install.write(
        "bootstrap/etc/mcs/bootstrap/machine-configs/worker.yaml",
        worker.to_string(),
    );
    let report = install.diff(ALL);
    assert_eq!(
        [&report.0["verdict"], &report.0["pools"][1]["verdict"]],
        ["clean", "drift"]
    );
    assert_eq!(install.run("diff . --pool worker").status, 1);
    install
        .run("diff . --pool nope")
        .refuses("the inputs have: master, worker");
}

#[test]
fn a_pasted_error_names_what_to_fetch() {
    let install = Install::new("drifted");
    install.write(
        "paste.txt",
        format!(
            "it says: machineconfig.{MCO} \\\"{}\\\" not found\nproxy http://me:FAKE-x1y2z3@p",
            install.bootstrap_name()
        ),
    );
    let report = install.diff("paste.txt");
    assert_eq!(report.pool()["bootstrap"]["name"], install.bootstrap_name());
    report.says("missing", "/etc/mcs/bootstrap/machine-configs/");
}

#[test]
fn inputs_of_two_clusters_are_called_out() {
    let install = Install::new("healthy");
    let report = install
        .replace("cluster/inputs.json", "demo-x7k2p", "other-11111")
        .diff(ALL);
    assert_eq!(
        (report.verdict(), report.alarms()),
        (
            "inconclusive",
            vec!["warning mixed-inputs infrastructure name".into()]
        )
    );
}

#[test]
fn several_clusters_are_not_blended() {
    let install = Install::new("drifted");
    install.shell("mkdir jobs; cp -r cluster jobs/one; cp -r cluster 'jobs/job 2'");
    install.replace("jobs/job 2/inputs.json", "demo-x7k2p", "other-11111");
    let report = install.diff("jobs/*");
    assert_eq!(
        (report.verdict(), &report.0["pools"]),
        ("inconclusive", &json!([]))
    );
    report.says("findings", "bootdrift triage 'jobs/job 2' jobs/one");
    install
        .diff("jobs/")
        .says("findings", "bootdrift triage jobs/*");
    assert_eq!(install.run("diff jobs").status, 3);
}

#[test]
fn the_newer_copy_of_a_pool_is_used() {
    let install = Install::new("drifted");
    install.items(POOLS, |pools| {
        pools[0]["metadata"]["resourceVersion"] = "7".into()
    });
    let mut copy = install.json(POOLS)["items"][0].take();
    copy["spec"]["configuration"] = json!({});
    copy["metadata"]["resourceVersion"] = "6".into();
    install
        .write("cluster/pool.json", copy.to_string())
        .diff(ALL)
        .proves_no_proxy();
}

#[test]
fn asking_about_one_pool_asks_for_nothing_of_another() {
    let report = Install::new("healthy").diff(". --pool worker");
    assert_eq!(
        (report.verdict(), &report.0["missing"]),
        ("clean", &json!([]))
    );
}

#[test]
fn an_input_that_reaches_no_changed_line_is_no_cause() {
    let install = Install::new("drifted");
    install
        .replace(
            "cluster/inputs.json",
            r#""baseDomain": "demo"#,
            r#""baseDomain": "decoy"#,
        )
        .diff(ALL)
        .proves_no_proxy();
}

#[test]
fn an_edited_config_proves_nothing() {
    let install = Install::new("drifted");
    let report = install
        .replace(CONFIGS, r#""fips": false"#, r#""fips": true"#)
        .diff(ALL);
    assert_eq!(report.pool()["cluster"]["checksum"], "mismatch");
    assert!(
        report
            .causes()
            .contains(&"likely Proxy/cluster status.noProxy".into())
            && !report.causes().concat().contains("proven")
    );
}

#[test]
fn a_hosted_cluster_is_judged_per_node_pool() {
    let install = Install::new("hosted");
    assert_eq!(
        install.diff(".").causes(),
        ["likely MachineConfig/50-chrony"]
    );
    install.items("cluster/objects.json", |items| {
        items.retain(|item| item["kind"] != "Secret")
    });
    install
        .diff(".")
        .says("missing", "A hypershift dump has no Secrets")
        .says("summary", "1 node behind");
    install
        .replace("cluster/objects.json", r#""True""#, r#""False""#)
        .replace("cluster/objects.json", "1a2b3c4d", "5e6f7a8b");
    assert_eq!(
        install
            .replace("guest/nodes.json", "1a2b3c4d", "5e6f7a8b")
            .diff(".")
            .verdict(),
        "clean"
    );
}

#[test]
fn a_pool_that_updates_in_place_is_compared_by_its_payloads() {
    let install = Install::new("hosted");
    install.items("cluster/objects.json", |items| {
        for (at, sample) in [(3, "healthy"), (5, "drifted")] {
            let served =
                Install::new(sample).json(CONFIGS)["items"][6]["spec"]["config"].to_string();
            items[at]["data"]["payload"] = base64(base64(gzip(served.as_bytes()))).into();
        }
        items[5]["data"]["pull-secret-hash"] = base64("ffffffff").into();
    });
    install.run("redact cluster guest -o small.tar.gz");
    for inputs in ["cluster guest", "small.tar.gz"] {
        let report = install.diff(inputs);
        assert_eq!(
            report.changes(),
            ["file:/etc/mco/proxy.env", "input:pull-secret-hash"]
        );
        assert!(
            report
                .causes()
                .contains(&"likely HostedCluster/demo spec.pullSecret".into())
        );
    }
}

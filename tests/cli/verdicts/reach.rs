//! The reach and the age of evidence, and inputs' names.

use serde_json::json;

use super::{later_config, moved_on};
use crate::harness::*;

/// The drifted sample before the cluster has rendered anything, when it looks like any install.
fn installing() -> Install {
    let install = Install::new("drifted");
    install
        .items(CONFIGS, |items| items.truncate(6))
        .items(POOLS, |pools| {
            for pool in pools {
                pool["spec"]["configuration"] = json!({});
                pool["status"] = json!({});
            }
        })
        .items(NODES, |nodes| nodes.truncate(3));
    install
}

/// The verdict and the exit code, which a bundle of the same inputs has to give too.
#[track_caller]
fn answer(install: &Install, inputs: &str) -> (String, i32) {
    let of = |inputs: &str| {
        let outcome = install.run(&format!("diff --format json {inputs}"));
        let status = outcome.status;
        (outcome.report().verdict().to_owned(), status)
    };
    let redacted = install.run(&format!("redact {inputs} -o small.tar.gz --force"));
    assert_eq!(redacted.status, 0, "{}", redacted.stderr);
    assert_eq!(of("small.tar.gz"), of(inputs), "the bundle of {inputs}");
    of(inputs)
}

#[test]
fn waiting_nodes_are_only_half_of_drift() {
    let install = installing();
    for inputs in [ALL, "cluster", NODES] {
        let report = install.diff(inputs);
        assert_eq!(
            report.says("summary", "still installing").verdict(),
            "inconclusive"
        );
    }
    let with_their_pool = Install::new("drifted").diff(&format!("{NODES} {POOLS}"));
    assert_eq!(with_their_pool.verdict(), "drift");
}

#[test]
fn a_name_is_absent_only_from_a_whole_list() {
    let install = Install::new("drifted");
    let whole = format!("bootstrap {CONFIGS}");
    assert_eq!(answer(&install, &whole).0, "drift");
    install.write("one.json", later_config().to_string());
    assert_eq!(answer(&install, "bootstrap one.json").0, "inconclusive");
    let mut first_page = install.json(CONFIGS);
    first_page["metadata"] = json!({"continue": "next"});
    install.write(CONFIGS, first_page.to_string());
    assert_eq!(answer(&install, &whole).0, "inconclusive");
}

#[test]
fn a_damaged_file_weakens_only_what_it_would_have_held() {
    let install = Install::new("drifted");
    let scope = format!("theirs/cluster-scoped-resources/{MCO}");
    for item in install.json(CONFIGS)["items"].as_array().unwrap() {
        let name = item["metadata"]["name"].as_str().unwrap();
        install.write(
            &format!("{scope}/machineconfigs/{name}.yaml"),
            item.to_string(),
        );
    }
    install.write(&format!("{scope}/kubeletconfigs/small.yaml"), "");
    assert_eq!(answer(&install, "bootstrap theirs").0, "drift");
    let born = format!("{scope}/machineconfigs/{}.yaml", install.bootstrap_name());
    install.write(&born, "{\"kind\": \"MachineConfig\", \"spec");
    assert_eq!(answer(&install, "bootstrap theirs").0, "inconclusive");
    let report = install.diff("bootstrap theirs");
    report.says("missing", "all of the cluster's machineconfigs");

    let healthy = Install::new("healthy");
    healthy
        .remove("nodes/master-0/etc/chrony.conf")
        .write("cluster/kubeletconfigs.json", "");
    assert_eq!(
        healthy.diff(".").alarms(),
        ["error on-disk master-0:/etc/chrony.conf"]
    );
}

#[test]
fn nodes_that_were_saved_after_the_list_wait_for_nothing() {
    let install = Install::new("healthy");
    let later = later_config()["metadata"]["name"].take();
    install.replace(NODES, &install.bootstrap_name(), later.as_str().unwrap());
    assert_eq!(answer(&install, "bootstrap cluster"), ("clean".into(), 0));
}

#[test]
fn an_old_log_gives_way_to_the_nodes() {
    let install = moved_on(false);
    let line = format!(
        "Marking Degraded due to: machineconfig.{MCO} \"{}\" not found\n",
        install.bootstrap_name()
    );
    install.write("daemon.log", line);
    assert_eq!(answer(&install, "cluster daemon.log"), ("clean".into(), 0));
    assert_eq!(answer(&install, "daemon.log").0, "inconclusive");
}

#[test]
fn the_first_render_is_compared_and_without_times_the_closest() {
    let install = Install::new("drifted");
    let close = later_config()["metadata"]["name"].take();
    let far = format!("rendered-master-{}", "f".repeat(32));
    install.items(CONFIGS, |items| {
        let mut first = config(&far, file("/etc/motd", "Welcome"));
        first["metadata"]["uid"] = "1".into();
        first["metadata"]["creationTimestamp"] = "2026-01-15T09:59:00Z".into();
        items.push(first);
    });
    let report = install.diff(ALL);
    assert_eq!(
        report.says("summary", "oldest").pool()["cluster"]["name"],
        far
    );
    let report = install
        .replace(CONFIGS, "creationTimestamp", "removed")
        .diff(ALL);
    assert_eq!(
        report.says("summary", "most similar").pool()["cluster"]["name"],
        close
    );
}

#[test]
fn an_inputs_own_name_changes_nothing() {
    let install = Install::new("drifted");
    for item in install.json(POOLS)["items"].as_array().unwrap() {
        let name = item["metadata"]["name"].as_str().unwrap();
        let path = format!("cluster/cluster-scoped-resources/{MCO}/machineconfigpools/{name}.yaml");
        install.write(&path, item.to_string());
    }
    install.shell(&format!(
        "rm {POOLS}; mkdir all; mv bootstrap nodes cluster/* all; tar -cf all.tar -C all ."
    ));
    let mut was = "all";
    for name in [
        "hostedcluster-prod",
        "cluster-api",
        "etc",
        "namespaces",
        "metrics",
    ] {
        install.shell(&format!("mv {was} {name}; cp all.tar {name}.log"));
        for input in [name, &format!("{name}.log")] {
            let report = install.diff(input);
            report
                .proves_no_proxy()
                .says("inputs", "MachineConfigPool (cluster)");
        }
        was = name;
    }
    let install = Install::new("drifted");
    for name in [
        "configs.log",
        "timestamp",
        "watermark.txt",
        "._x",
        "a.redacted",
        "pods.json",
    ] {
        install.write(name, install.bytes(CONFIGS));
        assert_eq!(
            answer(&install, &format!("bootstrap {name}")).0,
            "drift",
            "{name}"
        );
    }
}

#[test]
fn an_error_that_is_pasted_around_objects_counts() {
    let install = Install::new("drifted");
    let mut pool = install.json(POOLS)["items"][0].take();
    pool["status"]["conditions"] = json!([]);
    let error = format!("missing MachineConfig {}", install.bootstrap_name());
    install.write(
        "mail.txt",
        format!("We get: {error}\n$ oc get mcp master -o json\n{pool:#}\n"),
    );
    install.write(
        "bug.md",
        format!("The pool:\n```\n{pool:#}\n```\nThe log:\n{error}\n"),
    );
    for input in ["mail.txt", "bug.md"] {
        assert_eq!(answer(&install, input), ("drift".into(), 1));
    }
}

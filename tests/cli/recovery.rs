//! A lost config from its name, and `restore`.

use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

const MANIFESTS: &str = "bootstrap/etc/mcc/bootstrap/manifests.yaml";

#[test]
fn the_installers_values_recover_the_config() {
    let report = Install::new("drifted").diff(&format!("cluster {MANIFESTS}"));
    assert_eq!(
        report.proves_no_proxy().pool()["bootstrap"]["origin"],
        "recovered"
    );
}

#[test]
fn a_list_without_an_item_recovers_the_config_from_the_cluster_alone() {
    let report = Install::new("drifted").diff("cluster");
    assert_eq!(
        report.proves_no_proxy().pool()["bootstrap"]["origin"],
        "recovered"
    );
}

#[test]
fn a_failed_search_says_what_it_tried() {
    let install = Install::new("drifted");
    let lost = "rendered-master-0123456789abcdef0123456789abcdef";
    let report = install
        .replace("cluster/nodes.json", &install.bootstrap_name(), lost)
        .diff("cluster");
    assert_eq!(report.pool()["bootstrap"]["origin"], "absent");
    report.says("pools", "dropping up to 3 of the 3 sources");
}

#[test]
fn a_redacted_bundle_remembers_what_needed_clear_bytes() {
    let install = Install::new("drifted");
    assert_eq!(
        install
            .run(&format!("redact cluster {MANIFESTS} -o small.tar.gz"))
            .status,
        0
    );
    let report = install.diff("small.tar.gz");
    let sides =
        ["bootstrap", "cluster"].map(|side| &report.proves_no_proxy().pool()[side]["checksum"]);
    assert_eq!(sides, ["ok", "ok"]);
    install
        .run("restore small.tar.gz")
        .refuses("--keep-secrets");
}

#[test]
fn restore_writes_the_config_that_ends_the_drift() {
    for inputs in [ALL, &format!("cluster {MANIFESTS}"), SERVED] {
        let install = Install::new("drifted");
        assert!(
            install
                .run(&format!("restore {inputs} -o 'a b.yaml'"))
                .stdout
                .contains("oc create -f 'a b.yaml'")
        );
        assert_eq!(
            install
                .path("a b.yaml")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
        assert_eq!(
            install.run(&format!("compare 'a b.yaml' {SERVED}")).status,
            0
        );
        install
            .run(&format!("restore {inputs} -o 'a b.yaml'"))
            .refuses("--force");
    }
}

#[test]
fn restore_refuses_a_config_that_fails_its_checksum() {
    let install = Install::new("drifted");
    install
        .replace(SERVED, "nosmt", "smt")
        .run("restore nodes")
        .refuses("does not hash to");
    Install::new("healthy")
        .run("restore .")
        .refuses("no node waits");
}

#[test]
fn a_search_that_runs_out_of_time_says_so() {
    let install = Install::new("drifted");
    let report = install
        .shell("BOOTDRIFT_SEARCH_SECONDS=0 bootdrift diff cluster --format json")
        .report();
    assert_eq!(report.pool()["bootstrap"]["origin"], "absent");
    report
        .says("pools", "None of 0 candidates")
        .says("pools", "ended at its time limit of 0 s");
    install
        .shell("BOOTDRIFT_SEARCH_SECONDS=long bootdrift diff cluster")
        .refuses("BOOTDRIFT_SEARCH_SECONDS");
}

//! `compare`, `show`, and what the binary says about itself.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::*;

#[test]
fn compare_takes_two_runs_or_two_names() {
    let install = Install::new("drifted");
    install.write("good/configs.json", Install::new("healthy").bytes(CONFIGS));
    let changes = |operands: &str| {
        install
            .run(&format!("compare {operands} --format json"))
            .report()
            .changes()
    };
    assert_eq!(changes("good cluster"), ["file:/etc/mco/proxy.env"]);
    assert_eq!(
        changes("good:00-worker cluster:00-worker"),
        ["file:/etc/mco/proxy.env"]
    );
    assert_eq!(
        changes("rendered-master rendered-worker --in good").len(),
        3
    );
    assert_eq!(
        install
            .run("compare good:99-master-ssh cluster:99-master-ssh")
            .status,
        0
    );
    install
        .run("compare 00- 99-master --in cluster")
        .refuses("several configs start with 00-");
}

#[test]
fn markers_of_two_bundles_cannot_be_compared() {
    let install = Install::new("healthy");
    install.shell("bootdrift redact cluster -o a.tar.gz; bootdrift redact cluster -o b.tar.gz");
    let report = install
        .run("compare a.tar.gz:00-master b.tar.gz:00-master --format json")
        .report();
    assert_eq!(
        (report.verdict(), report.changes().len()),
        ("inconclusive", 0)
    );
}

#[test]
fn show_lists_decodes_and_extracts() {
    let install = Install::new("healthy");
    assert!(
        install
            .run("show cluster")
            .stdout
            .contains(&install.bootstrap_name())
    );
    let listing = install.run("show cluster --pool master").stdout;
    assert!(
        listing.lines().any(
            |line| line.contains("file:/etc/chrony.conf") && line.ends_with("50-master-chrony")
        )
    );
    assert_eq!(
        install.run("show cluster --file /etc/chrony.conf").stdout,
        install.text("nodes/master-0/etc/chrony.conf")
    );
    assert!(
        install
            .run("show cluster --file /var/lib/kubelet/config.json")
            .stdout
            .contains(r#""auth":"REDACTED-"#)
    );
    install.run("show cluster --extract tree --show-secrets");
    assert_eq!(
        install
            .shell("diff -r -x 'mcs-*' -x machine-config-daemon tree nodes/master-0")
            .status,
        0
    );
    assert_eq!(
        install
            .path("tree/usr/local/bin/node-ip.sh")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o755
    );
    install
        .run("show cluster --extract tree")
        .refuses("not empty");
}

#[test]
fn configs_without_specs_are_not_the_same() {
    let install = Install::new("hosted");
    for (side, digit) in [("a", "1"), ("b", "2")] {
        let mut stub = config(&format!("rendered-master-{}", digit.repeat(32)), json!({}));
        stub.as_object_mut().unwrap().remove("spec");
        install.write(&format!("{side}.json"), stub.to_string());
    }
    assert_eq!(install.run("compare a.json b.json").status, 2);
}

#[test]
fn extraction_fails_when_a_write_does() {
    let install = Install::new("hosted");
    let large = config("a", file("/etc/large", "x".repeat(100_000)));
    install.write("large.json", large.to_string());
    install
        .shell("trap '' XFSZ; ulimit -f 8; bootdrift show large.json --extract tree")
        .refuses("writing file:/etc/large");
    assert!(!install.path("tree/etc/large").exists());
}

#[test]
fn extraction_stays_inside_its_folder() {
    let install = Install::new("hosted");
    let mut hostile = config("a", file("/../escaped", "x"));
    hostile["spec"]["config"]["storage"]["links"] =
        json!([{"path": "/a", "target": install.path("cluster")}]);
    hostile["spec"]["config"]["storage"]["files"]
        .as_array_mut()
        .unwrap()
        .push(file("/a/through-link", "x"));
    hostile["spec"]["config"]["systemd"] =
        json!({"units": [{"name": "../../../../unit", "contents": "x"}]});
    install
        .write("hostile.json", hostile.to_string())
        .run("show hostile.json --extract tree");
    assert_eq!(
        install
            .shell("find . -name escaped -o -name through-link -o -name unit")
            .stdout,
        "./tree/a/through-link\n"
    );
}

#[test]
fn it_works_as_a_plugin_of_oc() {
    let usage = Install::new("hosted")
        .shell("ln -s $(command -v bootdrift) oc-bootdrift; ./oc-bootdrift diff --help")
        .stdout;
    assert!(usage.contains("Usage: oc bootdrift diff") && usage.contains("Examples:"));
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let install = Install::new("hosted");
    assert!(
        install
            .run("completions bash")
            .stdout
            .contains("--hosted-cluster")
    );
    install.run("man pages");
    assert!(
        install
            .text("pages/bootdrift-gather.1")
            .contains(r"hosted\-cluster")
    );
}

#[test]
fn gather_checks_its_flags_before_it_starts() {
    let install = Install::new("hosted");
    install.run("gather").refuses("nothing to gather from");
    install
        .run("gather --kubeconfig nowhere")
        .refuses("reading the kubeconfig nowhere");
    install
        .run("gather --local --key guest/nodes.json")
        .refuses("guest/nodes.json: it is not a private key");
    install
        .run("gather --local --profile hypershift")
        .refuses("needs --hosted-cluster");
}

#[test]
fn gather_reads_a_local_disk() {
    let install = Install::new("drifted");
    assert_eq!(
        install
            .run("gather --local --root bootstrap -o host.tar.gz")
            .status,
        0
    );
    install
        .diff("host.tar.gz cluster")
        .says("pools", "file:/etc/mco/proxy.env")
        .says("missing", "are in one bundle");
    // The same file holds a password, which is a marker on one side only.
    assert_eq!(
        install.diff("host.tar.gz cluster").causes(),
        ["likely Proxy/cluster status.noProxy"]
    );
}

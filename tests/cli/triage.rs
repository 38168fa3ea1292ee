//! Signatures, and `triage` over several installs.

use serde_json::{Value, json};

use crate::harness::{ALL, CONFIGS, Install, gzip, tar};

fn bundle(install: &Install) -> Vec<u8> {
    gzip(&tar(&install.members("bootstrap cluster", "job/")))
}

fn signature(install: &Install) -> String {
    let report = install.diff(ALL);
    report.0["signature"].as_str().unwrap().to_owned()
}

fn of_another_release() -> Install {
    let install = Install::new("drifted");
    install.replace("cluster/inputs.json", "4.16.0", "4.18.9");
    install
}

/// A healthy install whose node's disk was edited.
fn edited(file: &str) -> Install {
    let install = Install::new("healthy");
    install.write(&format!("nodes/master-0{file}"), "edited\n");
    install
}

#[test]
fn a_signature_names_the_kind_of_failure_and_nothing_of_the_install() {
    let drifted = Install::new("drifted");
    let expected = "MachineConfig drift: Proxy status.noProxy differs";
    assert_eq!(signature(&drifted), expected);
    assert_eq!(signature(&of_another_release()), expected);
    let stderr = drifted.run(&format!("diff {ALL}")).stderr;
    assert!(stderr.contains(&format!("error: {expected}\n")), "{stderr}");

    assert_eq!(signature(&Install::new("healthy")), "clean");
    let on_disk = signature(&edited("/etc/chrony.conf"));
    assert_eq!(on_disk, signature(&edited("/usr/local/bin/node-ip.sh")));
    assert!(on_disk.starts_with("MachineConfig fault"), "{on_disk}");

    let deleted = Install::new("healthy");
    deleted.items(CONFIGS, |items| {
        let is_workers = |it: &Value| it["metadata"]["name"].to_string().contains("rendered-w");
        items.retain(|it| !is_workers(it));
    });
    assert_ne!(signature(&deleted), on_disk);
}

#[test]
fn inputs_are_grouped_and_an_unreadable_one_stops_nothing() {
    let jobs = Install::new("healthy");
    jobs.write("a.tgz", bundle(&of_another_release()))
        .write("b.tgz", bundle(&jobs))
        .write("c.tgz", b"\x1f\x8b\x08\x00")
        .write("d.tgz", bundle(&Install::new("drifted")));
    let run = |flags: &str| jobs.run(&format!("triage d.tgz c.tgz b.tgz a.tgz none {flags}"));
    let outcome = run("--format json");
    assert_eq!(outcome.status, 1);
    assert_eq!(outcome.stdout, run("--format json --jobs 1").stdout);

    let report = outcome.report().0;
    let [drift, clean] = report["groups"].as_array().unwrap().as_slice() else {
        panic!("{report:#}");
    };
    assert_eq!(drift["inputs"], json!(["d.tgz", "a.tgz"]));
    assert_eq!(drift["releases"], json!({"4.16": 1, "4.18": 1}));
    assert_eq!(drift["platforms"], json!({"BareMetal": 2}));
    assert_eq!(drift["example"]["input"], "d.tgz");
    assert_eq!(clean["verdict"], "clean");
    assert_eq!(report["unreadable"][0]["input"], "c.tgz");
    assert_eq!(report["unreadable"][1]["input"], "none");
    assert!(run("").stdout.contains("bootdrift diff -- d.tgz"));

    assert_eq!(jobs.run("triage b.tgz cluster").status, 0);
    assert_eq!(jobs.run("triage b.tgz c.tgz").status, 1);
}

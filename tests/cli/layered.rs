//! From 4.21 the config server writes a layered pool's image into the copy of the config that it serves.

use crate::harness::*;

const LAYERED: &str = "registry.example.com/site/os@sha256:0123456789abcdef";
const ANNOTATIONS: &str = "nodes/master-0/etc/machine-config-daemon/node-annotation.json.bak";

/// With the image that its config was rendered with.
fn served_with_a_layered_image(version: &str) -> (Install, String) {
    let install = Install::new("drifted");
    let own = install.json(SERVED)["spec"]["osImageURL"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut annotations = install.json(ANNOTATIONS);
    annotations[format!("{MCO}/currentImage")] = LAYERED.into();
    install
        .replace(SERVED, &own, LAYERED)
        .write(ANNOTATIONS, annotations.to_string())
        .replace("cluster/inputs.json", "4.16.0", version);
    (install, own)
}

#[test]
fn the_copy_is_not_edited_and_its_image_is_no_drift() {
    let (install, _) = served_with_a_layered_image("4.21.0");
    assert_eq!(install.run("redact cluster nodes -o b.tar.gz").status, 0);
    for inputs in ["cluster nodes", "b.tar.gz"] {
        let report = install.diff(inputs);
        assert_eq!(report.changes(), ["file:/etc/mco/proxy.env"]);
        let side = &report.pool()["bootstrap"];
        assert_eq!([&side["origin"], &side["checksum"]], ["node", "ok"]);
        assert!(!report.alarms().join(" ").contains("checksum"));
    }
}

#[test]
fn restore_writes_the_image_that_the_config_was_rendered_with() {
    let (install, own) = served_with_a_layered_image("4.21.0");
    assert_eq!(install.run("restore cluster nodes -o out.yaml").status, 0);
    assert!(install.text("out.yaml").contains(&own) && !install.text("out.yaml").contains(LAYERED));
}

#[test]
fn without_that_image_the_checksum_is_unknown_and_nothing_is_restored() {
    let (install, own) = served_with_a_layered_image("4.21.0");
    install.replace(CONFIGS, &own, "registry.example.com/release@sha256:ff");
    let inputs = format!("cluster/inputs.json {CONFIGS} {NODES} {POOLS} nodes");
    let report = install
        .write(
            "cluster/inputs.json",
            install.text("cluster/inputs.json").replace(&own, ""),
        )
        .diff(&inputs);
    assert_eq!(report.pool()["bootstrap"]["checksum"], "unknown");
    assert_eq!(report.changes(), ["file:/etc/mco/proxy.env"]);
    report.says("findings", "layered OS image");
    assert!(
        !report.pool()["repairs"]
            .to_string()
            .contains("bootdrift restore")
    );
    assert_eq!(
        install.run(&format!("restore {inputs} -o out.yaml")).status,
        2
    );
    assert!(!install.path("out.yaml").exists());
}

#[test]
fn before_4_21_such_a_copy_was_edited() {
    let (install, _) = served_with_a_layered_image("4.20.0");
    install
        .diff("cluster nodes")
        .says("findings", "It was edited");
}

#[test]
fn a_copy_that_also_differs_elsewhere_was_edited() {
    let (install, _) = served_with_a_layered_image("4.21.0");
    install.replace(SERVED, "nosmt", "smt");
    install.diff(ALL).says("findings", "It was edited");
}

//! Each check where it has to fire, and where it must not.

use serde_json::{Value, json};

use crate::harness::*;

const POINTERS: &str = "cluster/pointers.json";
const NONE: [&str; 0] = [];

fn healthy() -> Install {
    Install::new("healthy")
}

fn on_node(path: &str) -> String {
    format!("nodes/master-0{path}")
}

#[test]
fn a_healthy_install_raises_nothing_and_skips_nothing() {
    let report = healthy().diff(ALL);
    assert_eq!(report.0["findings"], json!([]));
    assert!(
        report.0["checks"]
            .as_array()
            .unwrap()
            .iter()
            .all(|check| check["skipped"].is_null())
    );
    healthy()
        .diff("cluster")
        .says("checks", "gather with --profile node-disk");
}

#[test]
fn deleted_config() {
    let install = healthy();
    let later = Install::new("drifted").json(CONFIGS)["items"][6].take();
    let name = later["metadata"]["name"].as_str().unwrap();
    install.items(NODES, |nodes| {
        ["currentConfig", "desiredConfig"]
            .iter()
            .for_each(|key| annotate(&mut nodes[0], key, name));
        annotate(&mut nodes[0], "state", "Degraded");
        annotate(
            &mut nodes[0],
            "reason",
            &format!("missing MachineConfig {name}"),
        );
    });
    install.write(
        "master-0/etc/machine-config-daemon/currentconfig",
        later.to_string(),
    );
    let report = install.diff("bootstrap cluster master-0");
    assert_eq!(
        (report.verdict(), report.alarms()),
        ("clean", vec![format!("error deleted-config {name}")])
    );
    assert_eq!(install.run("diff cluster").status, 1);
    assert_eq!(report.0["findings"][0]["repairs"][0]["way"], "restore");
    let restore = format!("restore bootstrap cluster master-0 --config {name}");
    assert_eq!(install.run(&restore).status, 0);
    assert!(install.text(&format!("{name}.yaml")).contains(name));
    let beside_the_manifest = install.diff(&format!("bootstrap cluster {name}.yaml"));
    assert_eq!(beside_the_manifest.verdict(), "clean");
    assert_eq!(Install::new("drifted").diff(ALL).alarms(), NONE);
}

#[test]
fn node_state() {
    assert_eq!(
        healthy()
            .write(&on_node("/run/machine-config-daemon-force"), "")
            .diff(ALL)
            .alarms(),
        ["warning node-state master-0"]
    );
    assert_eq!(
        healthy()
            .write(&on_node("/proc/cmdline"), "ro nosmt\n")
            .diff(ALL)
            .alarms(),
        NONE
    );
    healthy()
        .write(&on_node("/proc/cmdline"), "ro\n")
        .diff(ALL)
        .says("findings", "without these kernel arguments");

    let odd =
        json!({format!("{MCO}/currentConfig"): format!("rendered-master-{}", "0".repeat(32))})
            .to_string();
    healthy()
        .write(
            "nodes/master-1/etc/machine-config-daemon/node-annotations.json",
            odd,
        )
        .diff(ALL)
        .says("findings", "first booted from different configs");
}

#[test]
fn rewritten_annotations_do_not_hide_drift() {
    let install = Install::new("drifted");
    let made = install.json(CONFIGS)["items"][6]["metadata"]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let settle = |node: &mut Value| {
        [("state", "Done"), ("reason", "")]
            .iter()
            .for_each(|(key, value)| annotate(node, key, value))
    };
    install
        .replace(NODES, &install.bootstrap_name(), &made)
        .items(NODES, |nodes| nodes.iter_mut().for_each(settle));
    assert_eq!(
        install.diff(ALL).proves_no_proxy().alarms(),
        ["error node-state master-0"]
    );
}

#[test]
fn on_disk() {
    let install = healthy();
    install
        .replace(&on_node("/etc/chrony.conf"), "ntp.", "time.")
        .remove(&on_node(
            "/etc/systemd/system/kubelet.service.d/10-proxy.conf",
        ));
    install.shell("chmod 600 nodes/master-0/etc/mco/proxy.env");
    let report = install.diff(ALL);
    assert_eq!(report.alarms().len(), 3);
    report
        .says("findings", "+pool time.example.com")
        .says("findings", "it is missing")
        .says("findings", "its mode is 0600, not 0644");
    install.items(NODES, |nodes| annotate(&mut nodes[0], "state", "Working"));
    assert_eq!(install.diff(ALL).alarms(), NONE);
}

#[test]
fn the_remedy_for_a_file_gives_its_real_bytes_even_from_a_redacted_bundle() {
    let install = healthy();
    let path = on_node("/etc/mco/proxy.env");
    let wanted = install.bytes(&path);
    install.replace(&path, "localhost", "elsewhere");
    // `rewrite` would not heal a node with another fault.
    install.items(NODES, |nodes| {
        annotate(&mut nodes[0], "state", "Unreconcilable")
    });
    install.run("redact . -o small.tar.gz");
    let report = install.diff("small.tar.gz");
    let mut findings = report.0["findings"].as_array().unwrap().iter();
    let finding = findings.find(|it| it["check"] == "on-disk").unwrap();
    let command = finding["commands"][0].as_str().unwrap();
    install.write("config.json", install.json(CONFIGS)["items"][6].to_string());
    install.shell(&format!("oc() {{ cat config.json; }}; {command}"));
    assert_eq!(install.bytes("wanted-proxy.env"), wanted, "{command}");
}

#[test]
fn the_bootstrap_hosts_fips_stub_is_no_node() {
    let stub = json!({"metadata": {"name": "bootstrap-fips"}, "spec": {"fips": true}});
    let install = healthy();
    install.write(
        "bootstrap/etc/ignition-machine-config-encapsulated.json",
        stub.to_string(),
    );
    let report = install.diff("bootstrap");
    assert!(report.0["inputs"][0]["found"]["node disk"].is_null());
}

#[test]
fn a_few_files_are_not_a_disk() {
    let install = healthy();
    install.shell("cd nodes/master-0 && rm -r usr var etc/kubernetes etc/systemd");
    assert_eq!(install.diff(ALL).alarms(), NONE);
}

/// The healthy install after an edit of the pointer config in `worker-user-data`.
fn pointing(edit: impl FnOnce(&mut Value)) -> Install {
    let install = healthy();
    install.items(POINTERS, |items| {
        let stored = &mut items[1]["data"]["userData"];
        let text = base64::Engine::decode(
            &base64::engine::general_purpose::STANDARD,
            stored.as_str().unwrap(),
        )
        .unwrap();
        let mut pointer: Value = serde_json::from_slice(&text).unwrap();
        edit(&mut pointer["ignition"]);
        *stored = base64(pointer.to_string()).into();
    });
    install
}

fn with_pointer(edit: impl FnOnce(&mut Value)) -> Report {
    pointing(edit).diff(ALL)
}

#[test]
fn pointer_config() {
    let url =
        |url: &str| with_pointer(|pointer| pointer["config"]["merge"][0]["source"] = url.into());
    with_pointer(|pointer| pointer["version"] = "2.2.0".into())
        .says("findings", "the boot images of 4.16 reject");
    url("https://api-int.old.example.com:22623/config/worker")
        .says("findings", "It points at api-int.old")
        .says("findings", "disagrees with");
    url("https://api-int.demo.example.com:22623/config/gpu")
        .says("findings", "the pool gpu, which does not exist");
    assert_eq!(url("https://192.0.2.5:22623/config/worker").alarms(), NONE);
    healthy()
        .items(POINTERS, |items| drop(items.remove(1)))
        .diff(ALL)
        .says("findings", "names this Secret, which does not exist");

    let mut stranger = rcgen::CertificateParams::default();
    stranger.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let stranger = stranger
        .self_signed(&rcgen::KeyPair::generate().unwrap())
        .unwrap()
        .pem();
    let report = with_pointer(|pointer| {
        pointer["security"]["tls"]["certificateAuthorities"][0] =
            file("", stranger)["contents"].take()
    });
    report
        .says("findings", "did not sign the config server's certificate")
        .says("findings", "expired at 2001");
}

#[test]
fn a_pointer_may_hold_a_load_balancers_address() {
    let at = |address: &str, platform: &str| {
        let install = pointing(|pointer| {
            pointer["config"]["merge"][0]["source"] =
                format!("https://{address}:22623/config/worker").into()
        });
        install.replace("cluster/inputs.json", "apiServerInternalIPs", platform);
        install.diff("cluster").alarms()
    };
    assert_eq!(at("10.0.0.4", "resourceGroupNames"), NONE);
    assert_eq!(at("[fd00::4]", "resourceGroupNames"), NONE);
    assert_eq!(
        at("10.0.0.4", "apiServerInternalIPs"),
        ["error pointer-config worker-user-data"]
    );
}

#[test]
fn an_old_pointer_is_found_without_a_version_and_its_remedy_minds_the_boot_image() {
    let install = pointing(|pointer| pointer["version"] = "2.2.0".into());
    install.items("cluster/inputs.json", |items| {
        items.last_mut().unwrap()["status"].take();
    });
    let report = install.diff(ALL);
    assert_eq!(report.alarms(), ["error pointer-config worker-user-data"]);
    report.says("findings", "boot image and its userDataSecret together");
}

#[test]
fn the_version_operator_runs_the_release_image() {
    let release = "registry.example.com/ocp-release:4.16.0-x86_64";
    let with = |name: &str| {
        let containers = json!([{"name": name, "image": release}]);
        let install = healthy();
        let pod = json!({"kind": "Pod", "spec": {"containers": containers}});
        install.write(
            "bootstrap/etc/kubernetes/manifests/bootstrap-pod.yaml",
            pod.to_string(),
        );
        let hosted = Install::new("hosted");
        hosted.items("cluster/objects.json", |items| {
            let spec = json!({"template": {"spec": {"containers": containers}}});
            let metadata = json!({"name": name, "namespace": "clusters-demo", "uid": "1"});
            items.push(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}));
        });
        [install.diff(ALL), hosted.diff(".")]
            .map(|it| it.0["findings"].to_string().contains(release))
    };
    assert_eq!(with("cluster-version-operator"), [false, false]);
    assert_eq!(with("etcd"), [true, true]);
}

#[test]
fn certificates_are_judged_at_the_time_of_gathering() {
    healthy()
        .write("cluster/timestamp", "2020-01-01 10:00:00 +0000 UTC")
        .diff(ALL)
        .says("findings", "is not valid until");
}

#[test]
fn image_references() {
    let with = |image: &str| {
        healthy()
            .replace(
                "bootstrap/etc/mcc/bootstrap/manifests.yaml",
                "corednsImage: ",
                &format!("corednsImage: {image} #"),
            )
            .diff(ALL)
    };
    with("''").says("findings", "is empty");
    with("tbd").says("findings", "is the placeholder tbd");
    with("registry.example.com/coredns:latest")
        .says("findings", "a tag from outside the release payload");
    assert_eq!(
        with("registry.example.com/release@sha256:00").alarms(),
        ["warning image-references coredns"]
    );
    let mirrored = healthy()
        .replace(
            "bootstrap/etc/kubernetes/manifests/coredns.yaml",
            "registry.example",
            "mirror.example",
        )
        .diff(ALL);
    assert_eq!(mirrored.alarms(), NONE);

    let payload = json!({"kind": "ImageStream", "metadata": {"name": "4.16.0"}, "spec": {"tags": [{"from": {"name": "a@sha256:00"}}]}});
    healthy()
        .write(
            "bootstrap/opt/openshift/image-references",
            payload.to_string(),
        )
        .diff(ALL)
        .says("findings", "the release payload does not have");
}

#[test]
fn static_pods() {
    let (pod, corefile) = (
        "bootstrap/etc/kubernetes/manifests/keepalived.yaml",
        "bootstrap/etc/kubernetes/static-pod-resources/coredns/Corefile.tmpl",
    );
    healthy()
        .replace(pod, "192.0.2.5", "192.0.2.7")
        .diff(ALL)
        .says(
            "findings",
            "192.0.2.7 on the bootstrap host, but 192.0.2.5 in",
        );
    assert_eq!(
        healthy()
            .replace(corefile, "demo.", "old.")
            .diff(ALL)
            .alarms(),
        ["error static-pods coredns"]
    );
    healthy()
        .remove(pod)
        .diff(ALL)
        .says("findings", "on the nodes, but not on the bootstrap host");
    assert_eq!(
        healthy()
            .replace(pod, "- render\n", "- render\n    - --verbose\n")
            .diff(ALL)
            .alarms(),
        NONE
    );
}

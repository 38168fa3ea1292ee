//! Archives, and the layouts of other collectors.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::harness::*;

fn zip(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in members {
        writer
            .start_file(path.as_str(), zip::write::SimpleFileOptions::default())
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut writer =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

#[test]
fn every_format_by_its_first_bytes_and_on_standard_input() {
    let install = Install::new("drifted");
    let mut members = install.members(ALL, "./case 123/");
    members.push((
        "./case 123/cluster/._machineconfigs.json".into(),
        b"\0\x05\x16\x07Mac OS X".into(),
    ));
    let plain = tar(&members);
    let nested = zip(&[("inner/all.tar.xz".into(), xz(&plain))]);
    for archive in [
        gzip(&plain),
        xz(&plain),
        zstd::encode_all(plain.as_slice(), 1).unwrap(),
        zip(&members),
        nested,
        plain,
    ] {
        install.write("download", archive);
        for input in ["download", "- <download"] {
            assert_eq!(
                install.diff(input).proves_no_proxy().0["inputs"][0]["warnings"],
                json!([])
            );
        }
    }
}

/// The cluster's objects, each in the file that `place` gives it, and nothing else of the cluster.
fn laid_out(sample: &str, place: impl Fn(&str, &str, &mut Value) -> Option<String>) -> Install {
    let install = Install::new(sample);
    for (_, bytes) in install.members("cluster", "") {
        for mut item in serde_json::from_slice::<Value>(&bytes).unwrap()["items"]
            .as_array()
            .unwrap()
            .clone()
        {
            let kind = item["kind"].as_str().unwrap().to_lowercase();
            let plural = kind.strip_suffix('y').map_or(
                format!("{kind}{}", if kind == "dns" { "es" } else { "s" }),
                |stem| format!("{stem}ies"),
            );
            let name = item["metadata"]["name"].as_str().unwrap().to_owned();
            if let Some(path) = place(&plural, &name, &mut item) {
                install.write(&format!("theirs/{path}"), item.to_string());
            }
        }
    }
    install
}

fn must_gather(plural: &str, name: &str, item: &mut Value) -> Option<String> {
    let group = item["apiVersion"]
        .as_str()?
        .split_once('/')
        .map_or("core", |(group, _)| group);
    let scope = item["metadata"]["namespace"]
        .as_str()
        .map_or("cluster-scoped-resources".into(), |namespace| {
            format!("namespaces/{namespace}")
        });
    Some(format!(
        "image-sha256-0/{scope}/{group}/{plural}/{name}.yaml"
    ))
}

#[test]
fn a_must_gather_with_a_degraded_nodes_copy() {
    let install = laid_out("drifted", must_gather);
    let copy =
        "theirs/image-sha256-0/machine_config_ondisk/master-0/mcs-machine-config-content.json";
    install
        .write(copy, install.bytes(SERVED))
        .diff("theirs")
        .proves_no_proxy()
        .says("inputs", "must-gather");
    let report = install
        .write(copy, &install.bytes(SERVED)[..2000])
        .diff("theirs");
    assert_eq!(report.says("inputs", "cut short").verdict(), "drift");
    assert_eq!(report.pool()["bootstrap"]["origin"], "recovered");
}

#[test]
fn a_must_gather_gives_what_the_render_needs_from_any_namespace() {
    let install = laid_out("drifted", must_gather);
    let objects = [
        (
            "config.openshift.io/v1",
            "ImagePolicy",
            "imagepolicies",
            "openshift-etcd",
            "signed",
        ),
        (
            "config.openshift.io/v1",
            "ImagePolicy",
            "imagepolicies",
            "shop",
            "signed",
        ),
        (
            "operator.openshift.io/v1",
            "MachineConfiguration",
            "machineconfigurations",
            "",
            "cluster",
        ),
        (
            "v1",
            "ConfigMap",
            "configmaps",
            "openshift-config",
            "cloud-provider-config",
        ),
        (
            "v1",
            "ConfigMap",
            "configmaps",
            "openshift-config-managed",
            "kube-cloud-config",
        ),
        (
            "v1",
            "ConfigMap",
            "configmaps",
            "kube-system",
            "cluster-config-v1",
        ),
        ("v1", "ConfigMap", "configmaps", "kube-system", "unrelated"),
    ];
    for (version, kind, plural, namespace, name) in objects {
        let mut item = json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}});
        if !namespace.is_empty() {
            item["metadata"]["namespace"] = namespace.into();
        }
        let path = must_gather(plural, name, &mut item).unwrap();
        install.write(&format!("theirs/{path}"), item.to_string());
    }
    let report = install.diff("theirs");
    let found = |kind: &str| &report.0["inputs"][0]["found"][format!("{kind} (cluster)")];
    let kinds = ["ImagePolicy", "MachineConfiguration", "ConfigMap"];
    assert_eq!(kinds.map(found), [2, 1, 3]);
}

#[test]
fn the_installers_log_bundle_and_bootstrap_ign_hold_manifests() {
    let install = Install::new("drifted");
    let manifests = install.bytes("bootstrap/etc/mcc/bootstrap/manifests.yaml");
    let mut members = vec![(
        "log-bundle-1/rendered-assets/openshift/manifests/all.yaml".into(),
        manifests.clone(),
    )];
    members.extend(
        install
            .members("cluster", "")
            .into_iter()
            .map(|(path, bytes)| (path.replace("cluster/", "log-bundle-1/resources/"), bytes)),
    );
    install
        .write("logs.tar.gz", gzip(&tar(&members)))
        .diff("logs.tar.gz")
        .proves_no_proxy()
        .says("inputs", "installer log bundle");
    let ignition =
        config("", file("/opt/openshift/manifests/all.yaml", manifests))["spec"]["config"].take();
    install
        .write("bootstrap.ign", ignition.to_string())
        .diff("bootstrap.ign cluster")
        .proves_no_proxy();
}

#[test]
fn ci_artifacts_are_gzip_under_plain_names_or_empty() {
    let install = Install::new("drifted");
    install
        .write(CONFIGS, gzip(&install.bytes(CONFIGS)))
        .write("cluster/nodes.json", "");
    install
        .diff(ALL)
        .proves_no_proxy()
        .says("inputs", "nodes.json: the file is empty");
}

#[test]
fn a_sosreport_is_a_node_with_most_files_left_out() {
    let install = Install::new("healthy");
    install
        .write("nodes/master-0/sos_reports/manifest.json", "{}")
        .remove("nodes/master-0/etc/chrony.conf");
    install.replace(
        "nodes/master-0/etc/mco/proxy.env",
        "FAKE-proxy-7c1d9e40",
        "********",
    );
    install.write(
        "sosreport.tar.xz",
        xz(&tar(&install.members("nodes", "sosreport-"))),
    );
    assert!(
        install
            .diff("sosreport.tar.xz cluster")
            .says("inputs", r#""sosreport"]"#)
            .alarms()
            .is_empty()
    );
}

#[test]
fn insights_withholds_files() {
    let install = laid_out("drifted", |plural, name, item| {
        item.pointer_mut("/spec/config/storage/files")
            .map(Value::take);
        item.as_object_mut()?.remove("kind");
        (plural.starts_with("machineconfig") || plural == "nodes")
            .then(|| format!("config/{}/{name}.json", plural.replace("nodes", "node")))
    });
    let report = install.diff("bootstrap theirs");
    assert_eq!(
        (
            report.says("inputs", "Insights").verdict(),
            report.changes().len()
        ),
        ("drift", 0)
    );
    report.says("pools", "the collector removed this list");
}

#[test]
fn a_healthy_cluster_that_others_redacted_raises_no_alarm() {
    type Mask = fn(&mut Value);
    let masks: [Mask; 4] = [
        |item| {
            item.get_mut("data")
                .and_then(Value::as_object_mut)
                .into_iter()
                .flatten()
                .for_each(|(_, value)| *value = "120 bytes long".into())
        },
        |item| {
            *item = serde_json::from_str(
                &item
                    .to_string()
                    .replace("FAKE-proxy-7c1d9e40", &"X".repeat(19)),
            )
            .unwrap()
        },
        |item| {
            *item = serde_json::from_str(
                &item
                    .to_string()
                    .replace("192.0.2.5", "x-ipv4-0000000001-x")
                    .replace("example.com", "domain0000000001"),
            )
            .unwrap()
        },
        |item| {
            let files = item
                .pointer_mut("/spec/config/storage/files")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            files.for_each(|file| file["contents"] = json!({"_REDACTED": "gone", "length": 5}));
        },
    ];
    for mask in masks {
        let install = laid_out("healthy", |plural, name, item| {
            mask(item);
            must_gather(plural, name, item)
        });
        let report = install.diff("bootstrap nodes theirs");
        assert_eq!(
            (report.verdict(), report.alarms()),
            ("clean", Vec::new()),
            "{}",
            report.0["findings"]
        );
    }
}

#[test]
fn a_hypershift_dump_says_what_it_lacks() {
    let install = laid_out("hosted", |plural, name, item| {
        must_gather(plural, name, item).filter(|_| plural != "secrets")
    });
    install.write(
        "theirs/hostedcluster-demo/cluster-scoped-resources/core/nodes.yaml",
        install.bytes("guest/nodes.json"),
    );
    install
        .diff("theirs")
        .says("inputs", "hypershift dump")
        .says("summary", "1 node behind")
        .says("missing", "token-demo-workers-*");
}

#[test]
fn an_archive_cut_anywhere_is_never_clean() {
    let install = Install::new("drifted");
    let members = install.members(ALL, "");
    for archive in [gzip(&tar(&members)), zip(&members), tar(&members)] {
        for percent in (5..100).step_by(9) {
            let outcome = install
                .write("cut", &archive[..archive.len() * percent / 100])
                .run("diff cut");
            assert!(
                outcome.status != 0 && outcome.stderr.contains("cut"),
                "{percent}: {}",
                outcome.stderr
            );
        }
    }
}

#[test]
fn a_bundle_of_format_1_opens_whole() {
    let install = Install::new("bundles");
    let report = install.diff("format-1.tar.gz");
    assert_eq!(
        report.proves_no_proxy().0["inputs"][0]["warnings"],
        json!([])
    );
    assert!(
        report.0["checks"]
            .as_array()
            .unwrap()
            .iter()
            .all(|check| check["skipped"].is_null())
    );
    install.shell("tar -xzf format-1.tar.gz --strip-components=1 && rm format-1.tar.gz nodes/master-2/commands/hostname && echo >>settled.json");
    install
        .diff(".")
        .says("inputs", "in the manifest, but not in the bundle")
        .says("inputs", "changed since it was gathered");
    install
        .replace("manifest.json", r#""version": 1"#, r#""version": 2"#)
        .diff(".")
        .says("inputs", "needs a newer bootdrift");
}

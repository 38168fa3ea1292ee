//! `preview` gives no all-clear for what it did not read.

use serde_json::{Value, json};

use super::{Answer, INPUTS, POLICIES, POOLS, cluster, column, manifest, motd, preview, source};
use crate::harness::{CONFIGS, Install, MCO};

const GATE: &str = "preview cluster --apply site --fail-on reboot";
const NAMESPACE: &str = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";

fn policy_of(inner: Value) -> Value {
    let spec = json!({"object-templates": [{"objectDefinition": inner}]});
    manifest(
        "policy.open-cluster-management.io",
        "ConfigurationPolicy",
        "site",
        spec,
    )
}

/// A change that the default policies let through without a reboot.
fn harmless() -> Value {
    source("60-nmstate", "worker", "/etc/nmstate/openshift/a.yml")
}

fn cut_short(install: &Install, file: &str) {
    let text = install.text(file);
    install.write(file, &text[..text.len() - 40]);
}

#[test]
fn a_wrapped_config_leaves_only_its_pool_unknown() {
    let answer = preview(&cluster(), &[policy_of(motd())], "--fail-on reboot");
    assert_eq!(answer.effect("worker"), ("unknown", 3));
    assert_eq!(answer.pool("worker")["to"], Value::Null);
    assert_eq!(answer.pool("master")["effect"], "none");
    assert_eq!(column(&answer.json["objects"], "judgement"), ["not-judged"]);
    assert_eq!(answer.json["findings"][0]["file"], "change.json");
}

#[test]
fn a_sure_reboot_still_fails_the_gate_beside_what_is_not_judged() {
    let change = [manifest("example.test", "Widget", "a", json!({})), motd()];
    assert_eq!(
        preview(&cluster(), &change, "").effect("worker"),
        ("unknown", 3)
    );
    let gated = preview(&cluster(), &change, "--fail-on reboot");
    assert_eq!(gated.effect("worker"), ("unknown", 1));
    assert_eq!(gated.pool("worker")["judged_part"]["effect"], "reboot");
}

#[test]
fn no_file_in_a_folder_is_passed_over() {
    let config = motd().to_string();
    for (file, text) in [
        ("a.bu", "variant: openshift\nversion: 4.20.0\n"),
        ("butane.yaml", "variant: openshift\nversion: 4.20.0\n"),
        ("A.YAML", &config),
        ("no-extension", &config),
        (".hidden/a.yaml.orig", &config),
        (
            "templates/a.yaml",
            "{{- if .Values.a }}\nkind: MachineConfig\n{{- end }}\n",
        ),
        ("values.yaml", "replicas: 1\n"),
        (
            "kustomization.yaml",
            "kind: Kustomization\nresources: [../base]\n",
        ),
        ("a.zip", "PK\x03\x04...."),
    ] {
        let install = cluster();
        install
            .write("site/shop.yaml", NAMESPACE)
            .write(&format!("site/{file}"), text);
        let answer = Answer::of(&install, GATE);
        assert_eq!(answer.effect("worker"), ("unknown", 3), "{file}");
        let files = answer.json["other_files"].as_array().unwrap().iter();
        let doubted: Value = files
            .filter(|it| it["judgement"] != "unrelated")
            .cloned()
            .collect();
        assert_eq!(column(&doubted, "file"), [format!("site/{file}")]);
    }
}

#[test]
fn hidden_manifests_and_links_count() {
    let install = cluster();
    install
        .write("site/shop.yaml", NAMESPACE)
        .write("base/motd.json", motd().to_string());
    for (setup, effect) in [
        ("ln -s ../base site/link", ("unknown", 3)),
        ("mkfifo site/link", ("unknown", 3)),
        ("ln -s gone site/link", ("unknown", 3)),
        ("ln -s ../base/motd.json site/.link.json", ("reboot", 1)),
    ] {
        assert_eq!(
            install.shell(&format!("rm -f site/link; {setup}")).status,
            0
        );
        assert_eq!(
            Answer::of(&install, GATE).effect("worker"),
            effect,
            "{setup}"
        );
    }
}

#[test]
fn a_repository_of_workloads_passes() {
    let install = cluster();
    install
        .write("site/shop.yaml", NAMESPACE)
        .write("site/README.md", motd().to_string())
        .write("site/.git/config", "[core]\n")
        .write("site/.github/workflows/a.yml", "on: push\n")
        .write("site/.yamllint.yaml", "extends: default\n")
        .write("site/empty.yaml", "# nothing yet\n");
    let answer = Answer::of(&install, &format!("{GATE} --delete deployment/old"));
    assert_eq!(answer.effect("worker"), ("none", 0));
    assert_eq!(
        column(&answer.json["other_files"], "judgement"),
        ["unrelated"; 5]
    );
    assert_eq!(
        column(&answer.json["objects"], "judgement"),
        ["unrelated"; 2]
    );
}

#[test]
fn what_goes_around_the_render_is_not_judged() {
    let install = cluster();
    let mut other_version = harmless();
    other_version["apiVersion"] = json!(format!("{MCO}/v2"));
    let rendered = source(
        &format!("rendered-worker-{}", "0".repeat(32)),
        "worker",
        "/etc/motd",
    );
    let metadata =
        json!({"name": "worker-0", "annotations": {format!("{MCO}/desiredConfig"): "other"}});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata});
    let config = |kind, spec| manifest("config.openshift.io", kind, "cluster", spec);
    let network = config("Network", json!({"serviceNetwork": ["fd02::/112"]}));
    let proxy = config("Proxy", json!({"trustedCA": {"name": "not-given"}}));
    for object in [other_version, rendered, node, network, proxy] {
        assert_eq!(
            preview(&install, &[object], "").effect("worker"),
            ("unknown", 3)
        );
    }
    for target in ["performanceprofile/a", "clusterversion/version", "ns/shop"] {
        let answer = Answer::of(&install, &format!("preview cluster --delete {target}"));
        assert_eq!(answer.effect("worker"), ("unknown", 3), "{target}");
    }
}

#[test]
fn the_policies_are_needed_for_a_file_and_not_for_a_kernel_argument() {
    let install = cluster();
    assert_eq!(
        preview(&install, &[harmless()], "").effect("worker"),
        ("none", 0)
    );
    cut_short(&install, POLICIES);
    let answer = preview(&install, &[harmless()], "--fail-on reboot");
    assert_eq!(answer.effect("worker"), ("unknown", 3));
    assert!(
        answer.pool("worker")["reason"]
            .to_string()
            .contains("cut short")
    );
    assert_eq!(answer.pool("master")["effect"], "none");
    let mut argument = harmless();
    argument["spec"]["kernelArguments"] = json!(["quiet"]);
    assert_eq!(
        preview(&install, &[argument], "").effect("worker"),
        ("reboot", 0)
    );

    install.remove(POLICIES);
    assert_eq!(
        preview(&install, &[harmless()], "").effect("worker"),
        ("unknown", 3)
    );
    let rebooting = preview(&install, &[motd()], "");
    assert_eq!(rebooting.effect("worker"), ("reboot", 0));
    assert_eq!(rebooting.json["avoiding_policy"], Value::Null);
}

#[test]
fn a_damaged_list_weakens_only_the_changes_that_rest_on_it() {
    let selector = json!({"nodeSelector": {"matchLabels": {"other": ""}}});
    let moving = manifest(MCO, "MachineConfigPool", "worker", selector);
    let proxy = manifest(
        "config.openshift.io",
        "Proxy",
        "cluster",
        json!({"httpProxy": "http://a.test"}),
    );
    for (file, change, effect) in [
        (POOLS, harmless(), ("unknown", 3)),
        (CONFIGS, harmless(), ("unknown", 3)),
        (INPUTS, proxy, ("unknown", 3)),
        ("cluster/nodes.json", moving, ("unknown", 3)),
        ("cluster/nodes.json", harmless(), ("none", 0)),
    ] {
        let install = cluster();
        cut_short(&install, file);
        let answer = preview(&install, &[change], "");
        assert_eq!(answer.effect("worker"), effect, "{file}");
        assert!(answer.checks().contains(&"unread"), "{file}");
    }
}

#[test]
fn unread_kubelet_configs_may_hold_a_pool_back_and_a_stray_broken_file_may_not() {
    for (file, effect) in [("kubeletconfigs", ("unknown", 3)), ("stray", ("none", 0))] {
        let install = cluster();
        install.write(&format!("cluster/{file}.json"), "{\"kind\": \"Proxy\", ");
        let answer = preview(&install, &[harmless()], "");
        assert_eq!(answer.effect("worker"), effect, "{file}");
        assert_eq!(answer.pool("master")["effect"], "none");
    }
}

#[test]
fn a_change_past_the_limits_is_refused() {
    let install = cluster();
    install
        .write("site/a.json", "{}")
        .write("site/b.json", "{}");
    assert_eq!(
        install
            .shell("truncate -s 17M site/a.json site/b.json")
            .status,
        0
    );
    install.run(GATE).refuses("limit of 32 MiB");
    let maps = format!("{{\"items\": [{}{{}}]}}", "{\"a\":1},".repeat(60_000));
    let list = maps.replace(
        "{\"items\"",
        "{\"apiVersion\":\"v1\",\"kind\":\"Node\",\"metadata\":{\"name\":\"a\"},\"spec\"",
    );
    install
        .write("site/a.json", &list)
        .write("site/b.json", &list);
    install.run(GATE).refuses("limit of 64 MiB");
}

use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::data_url::{deflate, escape, to_base64};
use crate::document;
use crate::kind::Kind;
use crate::release::Release;
use crate::render::{Objects, pools};

const RELEASE: Release = Release::v4(18);
const CONFIG: &str = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: a\n  \
                      labels: {machineconfiguration.openshift.io/role: worker}\nspec: {kernelArguments: [nosmt]}\n";
const BUTANE: &str = "variant: openshift\nversion: 4.18.0\nmetadata:\n  name: a\n  \
                      labels: {machineconfiguration.openshift.io/role: master}\n";
const EVERY_POOL: &str = "master worker infra";

fn made(version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": "a", "namespace": "shop"}, "spec": spec})
}

fn with_data(kind: &str, text: &str) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "namespace": "shop"}, "data": {"a": text}})
}

fn policy(inner: Value) -> Value {
    let version = "policy.open-cluster-management.io/v1";
    let rule = made(
        version,
        "ConfigurationPolicy",
        json!({"object-templates": [{"objectDefinition": inner}]}),
    );
    made(
        version,
        "Policy",
        json!({"policy-templates": [{"objectDefinition": rule}]}),
    )
}

/// The pools that it could reach without being judged, in a cluster with one node in each.
fn unknown_pools(reach: Reach) -> String {
    let mut objects = Objects::default();
    for name in EVERY_POOL.split(' ') {
        let labels = json!({format!("node-role.kubernetes.io/{name}"): ""});
        let mut pool = pools::usual(name);
        pool["spec"]["nodeSelector"] = json!({"matchLabels": labels});
        objects.push(Kind::POOL, pool);
        objects.push(
            Kind::NODE,
            json!({"metadata": {"name": format!("{name}-0"), "labels": labels}}),
        );
    }
    let all = Vec::from_iter(objects.all(Kind::POOL).cloned());
    match reach {
        Reach::NotJudged(found) => found.scope.pools(&all, &objects).join(" "),
        Reach::Unrelated => String::new(),
        Reach::Judged(kind) => panic!("judged as {kind}"),
    }
}

fn reached(value: &Value) -> String {
    unknown_pools(object(value, RELEASE))
}

#[test]
fn ordinary_workloads_are_unrelated() {
    let container = json!({"command": ["oc", "get", "mcp"], "image": format!("a.test/b@sha256:{}", "ab12".repeat(16))});
    let rule = json!({"groups": [{"rules": [{"annotations": {"action": "Run oc adm drain for the MachineConfigPool"}}]}]});
    for value in [
        made("v1", "Namespace", Value::Null),
        made(
            "apps/v1",
            "Deployment",
            json!({"template": {"spec": {"containers": [container]}}}),
        ),
        made(
            "route.openshift.io/v1",
            "Route",
            json!({"to": {"kind": "Service", "name": "a"}}),
        ),
        made(
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            json!({"apiGroups": ["machineconfiguration.openshift.io"]}),
        ),
        made("monitoring.coreos.com/v1", "PrometheusRule", rule),
        made(
            "operators.coreos.com/v1alpha1",
            "Subscription",
            json!({"name": "loki-operator"}),
        ),
        with_data("ConfigMap", "apiVersion: v1\nkind: Config\nclusters: []\n"),
        with_data("Secret", &to_base64(b"a password that is long enough")),
        policy(made("v1", "Namespace", Value::Null)),
    ] {
        assert_eq!(object(&value, RELEASE), Reach::Unrelated, "{value}");
    }
}

#[test]
fn some_kinds_are_unrelated_by_their_settings() {
    let registry = |spec| made("imageregistry.operator.openshift.io/v1", "Config", spec);
    let removed = registry(json!({"managementState": "Removed"}));
    assert_eq!(reached(&removed), "");
    let in_old_release = |value| unknown_pools(object(value, Release::v4(14)));
    assert_eq!(in_old_release(&removed), EVERY_POOL);
    assert_eq!(in_old_release(&registry(json!({"replicas": 3}))), "");

    let mut secret = made(
        "external-secrets.io/v1",
        "ExternalSecret",
        json!({"target": {"name": "pull-secret"}}),
    );
    assert_eq!(reached(&secret), "");
    secret["metadata"]["namespace"] = "openshift-config".into();
    assert_eq!(reached(&secret), EVERY_POOL);

    let mut scans = made(
        "compliance.openshift.io/v1alpha1",
        "ScanSetting",
        Value::Null,
    );
    assert_eq!(reached(&scans), "");
    scans["autoApplyRemediations"] = true.into();
    assert_eq!(reached(&scans), EVERY_POOL);
}

#[test]
fn a_kind_that_nobody_listed_could_reach_every_pool() {
    for (version, kind) in [
        ("example.test/v1", "Widget"),
        ("example.test/v1", "Deployment"),
        ("v1", "MachineConfig"),
        ("monitoring.coreos.com/v1", "MachineConfig"),
        ("machineconfiguration.openshift.io/v1", "MachineConfg"),
        ("argoproj.io/v1alpha1", "Application"),
        ("operators.coreos.com/v1alpha1", "Subscription"),
    ] {
        assert_eq!(
            reached(&made(version, kind, json!({}))),
            EVERY_POOL,
            "{kind}"
        );
    }
}

#[test]
fn a_held_config_reaches_its_pools_in_any_encoding() {
    let config = document::first(CONFIG).unwrap();
    assert_eq!(
        object(&config, RELEASE),
        Reach::Judged(Kind::MACHINE_CONFIG)
    );
    for holder in [
        policy(config.clone()),
        with_data("ConfigMap", CONFIG),
        with_data("ConfigMap", &config.to_string()),
        with_data("Secret", &to_base64(CONFIG.as_bytes())),
        with_data(
            "Secret",
            &to_base64(to_base64(&deflate(CONFIG.as_bytes())).as_bytes()),
        ),
    ] {
        assert_eq!(reached(&holder), "worker infra", "{holder}");
    }
    assert_eq!(reached(&with_data("ConfigMap", BUTANE)), "master");
}

#[test]
fn templates_scripts_and_packed_data_could_reach_every_pool() {
    let job = |command: Value| {
        made(
            "batch/v1",
            "Job",
            json!({"template": {"spec": {"containers": [{"command": command}]}}}),
        )
    };
    for holder in [
        with_data(
            "ConfigMap",
            &format!("{{{{ range .Pools }}}}\n{CONFIG}{{{{ end }}}}"),
        ),
        with_data("ConfigMap", &CONFIG.replace("worker", "'${ROLE}'")),
        with_data(
            "ConfigMap",
            &format!("- get data:,{} now", escape(CONFIG.as_bytes())),
        ),
        with_data("Secret", &to_base64(&deflate(&vec![b'a'; 1 << 20]))),
        job(json!(["oc", "patch", "mcp/worker", "-p", "{}"])),
        job(json!(["sh", "-c", "kubectl apply \\\n -f /manifests"])),
    ] {
        assert_eq!(reached(&holder), EVERY_POOL, "{holder}");
    }
}

#[test]
fn a_policy_that_names_only_a_kind_and_text_within_text_could_reach_every_pool() {
    let mut holder = with_data("ConfigMap", CONFIG);
    for _ in 0..3 {
        holder = with_data("ConfigMap", &holder.to_string());
    }
    assert_eq!(reached(&holder), EVERY_POOL);
    let all_configs =
        json!({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig"});
    let templates = [all_configs, made("v1", "Namespace", Value::Null)]
        .map(|it| json!({"objectDefinition": it}));
    let rule = made(
        "policy.open-cluster-management.io/v1",
        "ConfigurationPolicy",
        json!({"object-templates": templates}),
    );
    assert_eq!(reached(&rule), EVERY_POOL);
}

#[test]
fn an_operators_object_reaches_the_pools_that_it_selects() {
    let on = |role: &str| json!({"nodeSelector": {format!("node-role.kubernetes.io/{role}"): ""}});
    let profile = made(
        "performance.openshift.io/v2",
        "PerformanceProfile",
        on("worker"),
    );
    assert_eq!(reached(&profile), "worker infra");
    assert_eq!(unknown_pools(object(&profile, Release::v4(14))), EVERY_POOL);
    let nic = |spec| {
        made(
            "sriovnetwork.openshift.io/v1",
            "SriovNetworkNodePolicy",
            spec,
        )
    };
    assert_eq!(reached(&nic(on("infra"))), "infra");
    assert_eq!(
        reached(&nic(json!({"nodeSelector": {"set-later": "true"}}))),
        EVERY_POOL
    );
    let maintenance = made(
        "nodemaintenance.medik8s.io/v1beta1",
        "NodeMaintenance",
        json!({"nodeName": "master-0"}),
    );
    assert_eq!(reached(&maintenance), "master");
}

#[test]
fn a_file_is_unrelated_only_if_that_is_known() {
    for (name, text, pools) in [
        ("README.md", CONFIG, ""),
        ("LICENSE", "MIT", ""),
        (".gitkeep", "", ""),
        ("notes.txt", "Ask the storage team first.", ""),
        (
            "SHOP.YAML",
            "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}",
            "",
        ),
        ("notes.txt", CONFIG, "worker infra"),
        ("A.YAML", CONFIG, "worker infra"),
        ("a.bu", BUTANE, "master"),
        ("a.yaml.j2", "{% include 'b' %}", EVERY_POOL),
        ("chrony.conf", "server a.test", ""),
        ("Makefile", "lint:\n\tyamllint .\n", ""),
        ("Makefile", "apply:\n\toc apply -k .\n", EVERY_POOL),
        ("values-prod.yaml", "maxPods: 400", EVERY_POOL),
        ("site.jsonnet", "import 'nodes.libsonnet'", EVERY_POOL),
        ("kustomization.yaml", "resources: [a]", EVERY_POOL),
    ] {
        let reach = file(Path::new(name), text.as_bytes(), RELEASE);
        assert_eq!(unknown_pools(reach), pools, "{name}");
    }
}

#[test]
fn only_some_resources_are_harmless_to_delete() {
    for resource in [
        "deploy",
        "Route",
        "networkpolicies",
        "deployments.apps",
        "rolebinding",
    ] {
        assert!(is_harmless_resource(resource), "{resource}");
    }
    for resource in [
        "namespace",
        "crd",
        "performanceprofile",
        "deployments.example.test",
    ] {
        assert!(!is_harmless_resource(resource), "{resource}");
    }
}

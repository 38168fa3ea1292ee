//! No `installs` beside something that could reach a node and was not judged.

use super::*;

const BUTANE: &str = "variant: openshift\nversion: 4.20.0\nmetadata: {name: 50-master-motd}\n";

#[test]
fn an_object_that_may_reach_a_node_leaves_the_outcome_unknown() {
    let holder = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a, namespace: default}}\ndata: {{a: {:?}}}\n",
        motd("master", "a")
    );
    let ipsec = "defaultNetwork: {ovnKubernetesConfig: {ipsecConfig: {mode: Full}}}";
    let stores =
        format!("containerRuntimeConfig: {{additionalImageStores: [{{path: /a}}]}}, {MASTERS}");
    for text in [
        object(
            "tuned.openshift.io/v1",
            "Tuned",
            "name: a, namespace: default",
            r#"profile: [{name: a, data: "[bootloader]\ncmdline=nosmt"}], recommend: [{profile: a, machineConfigLabels: {a: b}}]"#,
        ),
        object(
            "operator.openshift.io/v1",
            "Network",
            "name: cluster",
            ipsec,
        ),
        object(
            "operator.openshift.io/v1",
            "NewInThisRelease",
            "name: cluster",
            "",
        ),
        mco("ControllerConfig", "machine-config-controller", ""),
        mco("ContainerRuntimeConfig", "a", &stores),
        holder,
    ] {
        assert_eq!(
            one(&text).result(22),
            "unknown; warning not-judged a.yaml",
            "{text}"
        );
    }
}

#[test]
fn the_installers_own_manifests_install_in_every_release() {
    let machine_api = "name: a, namespace: openshift-machine-api";
    let pointer = r#"{"ignition":{"version":"3.2.0","config":{"merge":[{"source":"https://api-int.example.test:22623/config/master"}]}}}"#;
    let user_data = format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: master-user-data, namespace: openshift-machine-api}}\nstringData: {{userData: '{pointer}'}}\n"
    );
    let mut all = one(user_data);
    for (api_version, kind, metadata) in [
        ("machine.openshift.io/v1beta1", "Machine", machine_api),
        ("machine.openshift.io/v1beta1", "MachineSet", machine_api),
        (
            "machine.openshift.io/v1",
            "ControlPlaneMachineSet",
            machine_api,
        ),
        ("metal3.io/v1alpha1", "BareMetalHost", machine_api),
        (
            "metal3.io/v1alpha1",
            "Provisioning",
            "name: provisioning-configuration",
        ),
        (
            "ipam.cluster.x-k8s.io/v1beta1",
            "IPAddressClaim",
            machine_api,
        ),
        ("config.openshift.io/v1", "Ingress", "name: cluster"),
        ("config.openshift.io/v1", "Authentication", "name: cluster"),
        ("operator.openshift.io/v1", "Network", "name: cluster"),
        ("operator.openshift.io/v1", "ClusterCSIDriver", "name: a"),
        (
            "operator.openshift.io/v1",
            "MachineConfiguration",
            "name: cluster",
        ),
        (
            "operator.openshift.io/v1",
            "IngressController",
            "name: default, namespace: openshift-ingress-operator",
        ),
        (
            "rbac.authorization.k8s.io/v1",
            "Role",
            "name: a, namespace: kube-system",
        ),
        (
            "v1",
            "ConfigMap",
            "name: machine-config-server-ca, namespace: openshift-machine-config-operator",
        ),
        (
            "v1",
            "Secret",
            "name: machine-config-server-tls, namespace: openshift-machine-config-operator",
        ),
    ] {
        all = all.with(
            &format!("openshift/{kind}.yaml"),
            object(api_version, kind, metadata, ""),
        );
    }
    for release in (12..=23).map(Release::v4).chain([Release::v5(0)]) {
        assert_eq!(all.result_in(release), "installs", "{release}");
    }
}

#[test]
fn a_source_for_another_tool_is_not_judged_until_its_output_is_here() {
    let template = motd("master", "a").replace("50-master-motd", "{{ name }}");
    for (path, text) in [
        ("openshift/a.bu", BUTANE),
        ("openshift/src/a.yaml", BUTANE),
        ("openshift/a.yaml.j2", &template),
    ] {
        let name = path.rsplit('/').next().unwrap();
        assert_eq!(
            install().with(path, text).result(20),
            format!("unknown; warning unread-file {name}")
        );
    }
    let translated = one(motd("master", "a")).with("openshift/a.bu", BUTANE);
    assert_eq!(translated.result(20), "installs");
}

#[test]
fn in_a_repository_a_file_that_the_installer_would_not_read_may_still_be_added() {
    let repository = Install(Vec::new()).with("openshift/a.yaml", motd("worker", "a"));
    let result = |path| {
        repository
            .clone()
            .with(path, motd("master", "a"))
            .result(20)
    };
    assert_eq!(
        result("openshift/site/b.yaml"),
        "unknown; warning unread-file b.yaml"
    );
    assert_eq!(
        result("openshift/b c.yaml"),
        "installs; warning refused-file b c.yaml"
    );
}

#[test]
fn a_config_that_the_cluster_cannot_store_never_comes() {
    let result = |role, kibibytes: usize| {
        let half = motd(role, &"a".repeat(kibibytes << 9));
        two(&half, &half.replace("motd", "issue")).result(20)
    };
    assert_eq!(result("master", 1600), "drifts; error too-large b.yaml");
    assert_eq!(result("master", 1400), "unknown; warning too-large b.yaml");
    assert_eq!(result("worker", 1600), "unknown; warning too-large b.yaml");
    assert_eq!(result("master", 1000), "installs");
}

#[test]
fn a_file_that_no_node_can_write_is_no_all_clear() {
    let read_only = motd("master", "a").replace("/etc/motd", "/usr/bin/tool");
    assert_eq!(
        one(read_only).result(20),
        "unknown; warning fails-on-node a.yaml"
    );
}

//! What changes from 4.21 to 5.0.

use super::*;

const REFUSED: &str = "render fails; error refused-input a.yaml";
const FIVE: Release = Release::v5(0);

fn masters_pool(roles: &str, more: &str) -> String {
    let selector =
        format!("{{key: machineconfiguration.openshift.io/role, operator: In, values: [{roles}]}}");
    mco(
        "MachineConfigPool",
        "master, labels: {pools.operator.machineconfiguration.openshift.io/master: ''}",
        &format!("machineConfigSelector: {{matchExpressions: [{selector}]}}, {more}"),
    )
}

fn stream(name: &str) -> String {
    mco(
        "OSImageStream",
        "cluster",
        &format!("defaultStream: {name}"),
    )
}

#[test]
fn a_layered_pool_needs_an_image_that_is_built() {
    let layered = |pool: &str, image: &str| {
        let name = format!(
            "{pool}, annotations: {{machineconfiguration.openshift.io/pre-built-image: '{image}'}}"
        );
        one(mco(
            "MachineOSConfig",
            &name,
            &format!("machineConfigPool: {{name: {pool}}}"),
        ))
    };
    let image = format!("registry.test/os@sha256:{}", "0".repeat(64));
    assert_eq!(layered("worker", "").result(21), REFUSED);
    assert_eq!(
        layered("worker", "registry.test/os:latest").result(21),
        REFUSED
    );
    assert_eq!(layered("infra", &image).result(21), REFUSED);
    assert_eq!(
        layered("worker", &image).result(21),
        "unknown; warning not-judged a.yaml"
    );
    assert_eq!(
        layered("worker", "").result(20),
        "unknown; warning only-cluster a.yaml"
    );
}

#[test]
fn from_4_22_a_users_pool_replaces_the_operators() {
    let own = two(&masters_pool("master, site", ""), &motd("site", "a"))
        .with("openshift/c.yaml", pods("pods", MASTERS));
    assert_eq!(own.result(22), "installs");
    assert_eq!(own.judged(21).outcome, InstallOutcome::RenderFails);
}

#[test]
fn from_4_21_bootstrap_decodes_the_core_kinds() {
    for (kind, data) in [("ConfigMap", "{a: 1}"), ("Secret", "{a: not base64}")] {
        let bad = one(format!(
            "apiVersion: v1\nkind: {kind}\nmetadata: {{name: a, namespace: default}}\ndata: {data}\n"
        ));
        assert_eq!(
            bad.result(20),
            "creation fails; error refused-object a.yaml"
        );
        assert_eq!(bad.result(21), "render fails; error wrong-type a.yaml");
    }
}

#[test]
fn rhel_10_has_no_runc() {
    let runc = mco(
        "ContainerRuntimeConfig",
        "a",
        &format!("containerRuntimeConfig: {{defaultRuntime: runc}}, {MASTERS}"),
    );
    assert_eq!(one(&runc).result(23), "installs");
    assert_eq!(one(&runc).result_in(FIVE), REFUSED);
    assert_eq!(two(&runc, &stream("rhel-10")).result(23), REFUSED);
    assert_eq!(two(&runc, &stream("rhel-9")).result_in(FIVE), "installs");
    let own_stream = masters_pool("master", "osImageStream: {name: rhel-9}");
    assert_eq!(two(&runc, &own_stream).result_in(FIVE), "installs");
    let own_image = config("50-os", "master", "osImageURL: registry.test/os");
    assert_eq!(
        two(&runc, &own_image).result_in(FIVE),
        "unknown; warning refused-input a.yaml"
    );

    let drop_in = |text| motd("worker", text).replace("/etc/motd", "/etc/crio/crio.conf.d/99-site");
    assert_eq!(
        one(drop_in("crio.runtime.default_runtime=%22runc%22")).result_in(FIVE),
        REFUSED
    );
    assert_eq!(
        one(drop_in("default_runtime=crun")).result_in(FIVE),
        REFUSED
    );
    assert_eq!(
        one(drop_in("crio.runtime.default_runtime=%22crun%22")).result_in(FIVE),
        "installs"
    );
}

#[test]
fn a_stream_must_exist_and_rules_out_an_own_image() {
    assert_eq!(one(stream("rhel-10")).result_in(FIVE), "installs");
    assert_eq!(one(stream("rhel10")).result_in(FIVE), REFUSED);
    let pool = masters_pool("master", "osImageStream: {name: rhel-9}");
    let own_image = config("50-os", "master", "osImageURL: registry.test/os");
    assert_eq!(two(&pool, &own_image).result(22), REFUSED);
}

#[test]
fn the_newer_controllers_refuse_more_settings() {
    let kubelet = |setting| one(pods("a", MASTERS).replace("maxPods: 300", setting));
    assert_eq!(
        kubelet("systemReservedCgroup: /a.slice").result(21),
        "installs"
    );
    assert_eq!(
        kubelet("systemReservedCgroup: /a.slice").result(22),
        REFUSED
    );
    assert_eq!(kubelet("staticPodPath: ''").result(22), "installs");
    assert_eq!(kubelet("staticPodPath: ''").result(23), REFUSED);
    let stores =
        format!("containerRuntimeConfig: {{additionalImageStores: [{{path: a}}]}}, {MASTERS}");
    assert_eq!(
        one(mco("ContainerRuntimeConfig", "a", &stores)).result(22),
        REFUSED
    );
}

#[test]
fn a_kind_that_no_bootstrap_render_reads_names_no_release() {
    let provider = one(cluster_wide(
        "CRIOCredentialProviderConfig",
        "cluster",
        "matchImages: [a.test]",
    ));
    assert_eq!(
        provider.result(22),
        "creation fails; error unknown-kind a.yaml"
    );
    assert_eq!(provider.result(23), "unknown; warning only-cluster a.yaml");
    assert!(
        provider.judged(23).list[0]
            .summary
            .unredacted()
            .contains("never reads that kind")
    );
}

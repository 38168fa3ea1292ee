//! `preview` of the objects that other operators act on: by the field, and by the pool.

use serde_json::{Value, json};

use crate::harness::{Install, MCO, POOLS};

pub fn object(api: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// The effects on the masters and on the workers.
fn effects(install: &Install, objects: &[Value]) -> String {
    install.write(
        "change.json",
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    );
    let (_, report) = install.ask("preview cluster --apply change.json");
    ["master", "worker"]
        .map(|pool| report.named_pool(pool)["effect"].as_str().unwrap())
        .join(" ")
}

fn network(spec: Value) -> Value {
    object("operator.openshift.io/v1", "Network", "cluster", spec)
}

fn profile(reserved: &str) -> Value {
    let spec = json!({"cpu": {"reserved": reserved, "isolated": "4-7"}, "nodeSelector": {"node-role.kubernetes.io/worker": ""}});
    object(
        "performance.openshift.io/v2",
        "PerformanceProfile",
        "fast",
        spec,
    )
}

#[test]
fn only_some_fields_reach_the_nodes() {
    let version = |spec| object("config.openshift.io/v1", "ClusterVersion", "version", spec);
    let ipsec =
        json!({"defaultNetwork": {"ovnKubernetesConfig": {"ipsecConfig": {"mode": "Full"}}}});
    for (change, expected) in [
        (version(json!({"channel": "fast-4.16"})), "none none"),
        (
            version(json!({"desiredUpdate": {"version": "4.16.9"}})),
            "reboot reboot",
        ),
        (network(json!({"useMultiNetworkPolicy": true})), "none none"),
        (network(ipsec), "reboot reboot"),
        (
            network(json!({"migration": {"mtu": {"machine": {"to": 9000}}}})),
            "reboot reboot",
        ),
        (
            network(json!({"newInThisRelease": true})),
            "unknown unknown",
        ),
    ] {
        assert_eq!(
            effects(&Install::new("healthy"), std::slice::from_ref(&change)),
            expected,
            "{change}"
        );
    }
}

#[test]
fn a_profile_reboots_its_pool_unless_the_cluster_has_it_already() {
    let install = Install::new("healthy");
    install.items(POOLS, |pools| {
        pools[1]["metadata"]["labels"] = json!({format!("{MCO}/role"): "worker"})
    });
    assert_eq!(effects(&install, &[profile("0-3")]), "none reboot");
    let mut served = profile("0-3");
    served["metadata"]["uid"] = json!("1");
    install.write("cluster/profile.json", served.to_string());
    assert_eq!(effects(&install, &[profile("0-3")]), "none none");
    assert_eq!(effects(&install, &[profile("0-1")]), "none reboot");
}

#[test]
fn doubt_stays_in_the_pool_that_an_object_names() {
    let layered = object(
        &format!("{MCO}/v1"),
        "MachineOSConfig",
        "worker",
        json!({"machineConfigPool": {"name": "worker"}}),
    );
    assert_eq!(
        effects(&Install::new("healthy"), &[layered]),
        "none unknown"
    );
}

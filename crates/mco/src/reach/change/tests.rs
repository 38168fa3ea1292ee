use serde_json::{Value, json};

use super::*;
use crate::api::{ROLE_LABEL, Resource};
use crate::release::Release;
use crate::render::pools;
use common::json;

const RELEASE: Release = Release::v4(20);

fn made(kind: Kind, name: &str, spec: Value) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": {"name": name}, "spec": spec})
}

fn config(name: &str, role: &str, spec: Value) -> Value {
    let mut config = made(Kind::MACHINE_CONFIG, name, spec);
    config["metadata"]["labels"] = json!({ROLE_LABEL: role});
    config
}

fn with(object: &Value, path: &str, value: Value) -> Value {
    let mut object = object.clone();
    json::set(&mut object, &Vec::from_iter(path.split(' ')), Some(value));
    object
}

/// A cluster of 4.20.0 with the pools master, worker and rt, which inherits from worker.
#[derive(Clone)]
struct Cluster {
    objects: Objects,
    release: Release,
}

impl Cluster {
    fn with(more: &[&Value]) -> Self {
        let mut objects = Objects::default();
        for name in ["master", "worker", "rt"] {
            let mut pool = pools::usual(name);
            let role = json!({format!("node-role.kubernetes.io/{name}"): ""});
            pool["spec"]["nodeSelector"] = json!({"matchLabels": role});
            objects.push(Kind::POOL, pool);
            objects.push(
                Kind::NODE,
                json!({"metadata": {"name": name, "labels": role}}),
            );
        }
        let mut version = made(Kind::CLUSTER_VERSION, "version", json!({"clusterID": "a"}));
        version["status"] = json!({"desired": {"version": "4.20.0", "image": "a.test/now"}});
        let network = json!({"networkType": "OVNKubernetes", "serviceNetwork": ["172.30.0.0/16"]});
        let network = made(Kind::NETWORK, "cluster", network);
        for object in [&version, &network].into_iter().chain(more.iter().copied()) {
            objects.put(Kind::of(object).unwrap(), object.clone());
        }
        let release = RELEASE;
        Self { objects, release }
    }

    fn apply(&self, new: &Value) -> String {
        self.answer(new, None, Some(new))
    }

    fn delete(&self, old: &Value) -> String {
        self.answer(old, None, None)
    }

    /// Such as "reboot: worker rt; unknown: master".
    fn answer(&self, object: &Value, base: Option<&Value>, new: Option<&Value>) -> String {
        let (kind, name) = (Kind::of(object).unwrap(), object.name());
        let mut after = self.objects.clone();
        after.retain(|id, _| (id.kind, id.name.as_str()) != (kind, name));
        new.into_iter().for_each(|it| after.push(kind, it.clone()));
        let change = Change {
            kind,
            name,
            copy: self.objects.named(kind, name),
            is_listed: self.objects.only(kind).is_some(),
            base,
            new,
            before: &self.objects,
            after: &after,
            release: self.release,
        };
        let all_pools = Vec::from_iter(after.all(Kind::POOL).cloned());
        let line = |consequence| {
            let (effect, scope) = match consequence {
                Consequence::Reboot { scope, .. } => ("reboot", scope),
                Consequence::NotJudged(found) => ("unknown", found.scope),
            };
            format!("{effect}: {}", scope.pools(&all_pools, &after).join(" "))
        };
        Vec::from_iter(consequences(&change).into_iter().map(line)).join("; ")
    }
}

const ALL_REBOOT: &str = "reboot: master worker rt";
const ALL_UNKNOWN: &str = "unknown: master worker rt";

#[test]
fn only_an_update_of_the_cluster_version_reaches_nodes() {
    let cluster = Cluster::with(&[]);
    let today = cluster.objects.only(Kind::CLUSTER_VERSION).unwrap();
    for (path, value, answer) in [
        ("spec channel", json!("fast-4.21"), ""),
        ("spec desiredUpdate", json!({"version": "4.20.0"}), ""),
        ("spec desiredUpdate", json!({"image": "a.test/now"}), ""),
        (
            "spec desiredUpdate",
            json!({"version": "4.20.9"}),
            ALL_REBOOT,
        ),
        (
            "spec desiredUpdate",
            json!({"image": "a.test/b"}),
            ALL_UNKNOWN,
        ),
        (
            "spec desiredUpdate",
            json!({"version": "4.20.0", "architecture": "Multi"}),
            ALL_UNKNOWN,
        ),
        ("spec overrides", json!([{"unmanaged": true}]), ALL_UNKNOWN),
    ] {
        assert_eq!(
            cluster.apply(&with(today, path, value.clone())),
            answer,
            "{value}"
        );
    }
    assert_eq!(cluster.delete(today), ALL_UNKNOWN);
}

fn network(spec: Value) -> Value {
    made(Kind::NETWORK_OPERATOR, "cluster", spec)
}

fn ovn(settings: Value) -> Value {
    network(json!({"defaultNetwork": {"type": "OVNKubernetes", "ovnKubernetesConfig": settings}}))
}

#[test]
fn most_network_settings_reach_no_node() {
    let migration = json!({"mtu": {"network": {"from": 1400, "to": 8900}}});
    for (new, answer) in [
        (
            network(json!({"useMultiNetworkPolicy": true, "managementState": "Managed"})),
            "",
        ),
        (network(json!({"serviceNetwork": ["172.30.0.0/16"]})), ""),
        (ovn(json!({"gatewayConfig": {"routingViaHost": true}})), ""),
        (ovn(json!({"ipsecConfig": {"mode": "Disabled"}})), ""),
        (ovn(json!({"ipsecConfig": {}})), ALL_REBOOT),
        (
            ovn(json!({"ipsecConfig": {"mode": "External"}})),
            ALL_REBOOT,
        ),
        (network(json!({"migration": migration})), ALL_REBOOT),
        (
            network(json!({"migration": {"networkType": "Other"}})),
            ALL_UNKNOWN,
        ),
        (
            network(json!({"serviceNetwork": ["fd02::/112"]})),
            ALL_UNKNOWN,
        ),
        (network(json!({"newInThisRelease": 1})), ALL_UNKNOWN),
    ] {
        assert_eq!(Cluster::with(&[]).apply(&new), answer, "{new}");
    }
}

#[test]
fn ipsec_reboots_only_when_it_is_turned_on_or_off() {
    let mode = |mode: &str| ovn(json!({"ipsecConfig": {"mode": mode}}));
    let extension = json!({"extensions": ["ipsec"]});
    let operators = config("80-ipsec-worker-extensions", "worker", extension.clone());
    for cluster in [
        Cluster::with(&[&mode("Full")]),
        Cluster::with(&[&operators]),
    ] {
        assert_eq!(cluster.apply(&mode("External")), "");
        assert_eq!(cluster.apply(&mode("Disabled")), ALL_REBOOT);
    }
    let dropped = ovn(json!({}));
    let cluster = Cluster::with(&[&operators]);
    assert_eq!(cluster.apply(&dropped), "");
    assert_eq!(
        cluster.answer(&dropped, Some(&mode("Full")), Some(&dropped)),
        ALL_REBOOT
    );
    let own = Cluster::with(&[&config("50-ipsec", "worker", extension)]);
    assert_eq!(own.apply(&mode("Full")), ALL_UNKNOWN);
}

fn profile(pool: &str) -> Value {
    let nodes = json!({format!("node-role.kubernetes.io/{pool}"): ""});
    let spec = json!({"cpu": {"reserved": "0-1", "isolated": "2-7"}, "nodeSelector": nodes});
    made(Kind::PERFORMANCE_PROFILE, "a", spec)
}

#[test]
fn a_new_profile_reboots_its_pool_and_those_that_inherit() {
    let mut cluster = Cluster::with(&[]);
    for (pool, answer) in [
        ("worker", "reboot: worker rt"),
        ("rt", "reboot: rt"),
        ("master", "reboot: master"),
        ("nowhere", ""),
        ("$mcp", ALL_UNKNOWN),
    ] {
        assert_eq!(cluster.apply(&profile(pool)), answer, "{pool}");
    }
    cluster.release = Release::v4(14);
    assert_eq!(
        cluster.apply(&profile("rt")),
        "reboot: rt; unknown: master worker"
    );
}

#[test]
fn an_edit_of_a_profile_is_judged_by_its_field() {
    let old = profile("rt");
    let cluster = Cluster::with(&[&old]);
    let kubelet = "metadata annotations kubeletconfig.experimental";
    for (path, value, answer) in [
        ("metadata labels team", json!("a"), ""),
        ("spec globallyDisableIrqLoadBalancing", json!(true), ""),
        ("spec net userLevelNetworking", json!(true), ""),
        ("spec cpu isolated", json!("4-7,2,3-5"), ""),
        ("spec realTimeKernel enabled", json!(false), ""),
        ("spec workloadHints realTime", json!(true), ""),
        (kubelet, json!(r#"{"cpuManagerPolicy": "none"}"#), ""),
        (kubelet, json!(r#"{"maxPods": 400}"#), "reboot: rt"),
        ("spec cpu isolated", json!("2-9"), "reboot: rt"),
        ("spec cpu reserved", json!("0,1"), "reboot: rt"),
        ("spec workloadHints realTime", json!(false), "reboot: rt"),
        (
            "spec hugepages pages",
            json!([{"size": "1G", "count": 4}]),
            "reboot: rt",
        ),
        (
            "spec hardwareTuning isolatedCpuFreq",
            json!(2_500_000),
            "unknown: rt",
        ),
        (
            "metadata annotations performance.openshift.io/enable-rps",
            json!("true"),
            "unknown: rt",
        ),
    ] {
        assert_eq!(
            cluster.apply(&with(&old, path, value.clone())),
            answer,
            "{path} {value}"
        );
    }
    assert_eq!(
        cluster.apply(&profile("master")),
        "reboot: master; reboot: rt"
    );
    assert_eq!(cluster.delete(&old), "reboot: rt");
}

#[test]
fn a_profiles_machine_config_shows_that_the_cluster_has_it() {
    let cluster = Cluster::with(&[&config("50-performance-a", "rt", json!({}))]);
    let old = profile("rt");
    assert_eq!(cluster.apply(&old), "unknown: rt");
    assert_eq!(cluster.delete(&old), "reboot: rt");
    let new = with(&old, "spec net userLevelNetworking", json!(true));
    assert_eq!(cluster.answer(&new, Some(&old), Some(&new)), "");
    assert_eq!(Cluster::with(&[]).delete(&old), ALL_UNKNOWN);
}

fn tuned(role: &str, more: &str) -> Value {
    let data = format!("[main]\ninclude=openshift-node\n{more}");
    let rule = json!({"profile": "p", "priority": 19, "machineConfigLabels": {ROLE_LABEL: role}});
    made(
        Kind::TUNED,
        "a",
        json!({"profile": [{"name": "p", "data": data}], "recommend": [rule]}),
    )
}

const SYSCTL: &str = "[sysctl]\nvm.swappiness=1\n";
const NOSMT: &str = "[bootloader]\ncmdline_a=+nosmt\n";

#[test]
fn a_tuned_reaches_nodes_only_with_kernel_arguments_for_a_pool() {
    let by_label = json!({"profile": "p", "priority": 19, "match": [{"label": "a"}]});
    for (new, answer) in [
        (tuned("rt", SYSCTL), ""),
        (tuned("rt", NOSMT), "reboot: rt"),
        (
            tuned("rt", "[boot]\ncmdline: nosmt\ntype=bootloader\n"),
            "reboot: rt",
        ),
        (tuned("nowhere", NOSMT), ""),
        (with(&tuned("rt", NOSMT), "spec recommend 0", by_label), ""),
        (
            with(&tuned("rt", NOSMT), "metadata namespace", json!("default")),
            "",
        ),
        (
            with(&tuned("rt", NOSMT), "spec recommend 0 priority", json!(50)),
            "unknown: rt",
        ),
        (tuned("rt", "include=cpu-partitioning\n"), "unknown: rt"),
        (
            tuned("rt", "[bootloader]\ncmdline=isolcpus=${cores}\n"),
            "unknown: rt",
        ),
        (tuned("worker", NOSMT), "unknown: worker rt"),
    ] {
        assert_eq!(Cluster::with(&[]).apply(&new), answer, "{new}");
    }
}

#[test]
fn a_tuned_is_compared_with_the_arguments_that_the_pool_has() {
    let old = tuned("rt", NOSMT);
    let current = config("50-nto-rt", "rt", json!({"kernelArguments": ["nosmt"]}));
    let cluster = Cluster::with(&[&old, &current]);
    assert_eq!(cluster.apply(&tuned("rt", &format!("{NOSMT}{SYSCTL}"))), "");
    assert_eq!(cluster.apply(&tuned("rt", SYSCTL)), "reboot: rt");
    assert_eq!(cluster.delete(&old), "reboot: rt");
    let without_copy = Cluster::with(&[&current]);
    assert_eq!(without_copy.apply(&old), "");
    assert_eq!(without_copy.apply(&tuned("rt", SYSCTL)), "unknown: rt");
    let behind_a_profile = with(&old, "spec recommend 0 priority", json!(25));
    assert_eq!(
        Cluster::with(&[&profile("rt")]).apply(&behind_a_profile),
        "unknown: rt"
    );
}

#[test]
fn a_node_policy_reaches_the_pools_of_both_its_selectors() {
    let on = |role: &str| {
        let nodes = json!({format!("node-role.kubernetes.io/{role}"): "", "has-nic": "true"});
        made(Kind::SRIOV_NODE_POLICY, "a", json!({"nodeSelector": nodes}))
    };
    let cluster = Cluster::with(&[&on("rt")]);
    assert_eq!(
        cluster.apply(&with(&on("rt"), "metadata labels a", json!("b"))),
        ""
    );
    assert_eq!(cluster.apply(&on("master")), "unknown: master rt");
    assert_eq!(cluster.delete(&on("rt")), "unknown: rt");
}

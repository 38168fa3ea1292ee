use serde_json::{Value, json};

use super::super::fixture::{Cluster, template};
use super::{CONF, GENERATOR};
use crate::kind::Kind;
use crate::release::Release;
use crate::render::generator::Fit;
use common::json::Json;

const SIZING: &str = "/etc/node-sizing-enabled.env";

fn with_spec(cluster: Cluster, spec: Value) -> Cluster {
    cluster.with_selecting(Kind::KUBELET_CONFIG, "mine", spec)
}

fn with_settings(minor: u32, settings: Value) -> Cluster {
    with_spec(Cluster::of(minor), json!({"kubeletConfig": settings}))
}

fn with_node(cluster: Cluster, spec: Value) -> Cluster {
    cluster.with(Kind::NODE_CONFIG, "cluster", spec)
}

fn with_latency(cluster: Cluster, profile: &str) -> Cluster {
    with_node(cluster, json!({"workerLatencyProfile": profile}))
}

fn conf(cluster: &Cluster) -> Value {
    crate::document::first(&cluster.file(&GENERATOR, CONF)).unwrap()
}

fn kernel_arguments(cluster: &Cluster) -> String {
    let made = cluster.run(&GENERATOR).unwrap();
    let all = made
        .iter()
        .flat_map(|source| source.list("spec.kernelArguments"));
    all.map(|argument| argument.text(""))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn writes_json_in_gos_order_until_4_16() {
    let text = with_settings(
        16,
        json!({"maxPods": 300, "evictionHard": {"memory.available": "<5%"}}),
    )
    .file(&GENERATOR, CONF);
    let start = "{\n  \"kind\": \"KubeletConfiguration\",\n  \"apiVersion\": \"kubelet.config.k8s.io/v1beta1\",\n  \"syncFrequency\": \"0s\",\n";
    let middle = "  \"maxPods\": 300,\n  \"podPidsLimit\": 2048,\n  \"evictionHard\": {\n    \"memory.available\": \"\\u003c5%\"\n  },\n";
    assert!(text.starts_with(start) && text.contains(middle), "{text}");
    assert!(
        text.contains("\n  \"memorySwap\": {},\n")
            && text.ends_with("  \"containerRuntimeEndpoint\": \"\"\n}\n")
    );
}

#[test]
fn writes_sorted_yaml_from_4_17() {
    let text = with_settings(20, json!({"memoryThrottlingFactor": 0.9})).file(&GENERATOR, CONF);
    assert!(text.starts_with("apiVersion: kubelet.config.k8s.io/v1beta1\nauthentication:\n  anonymous:\n    enabled: false\n"));
    assert!(
        text.contains("\ncrashLoopBackOff: {}\n")
            && text.contains("\nmemoryThrottlingFactor: 0.9\n")
    );
    assert!(
        text.contains("    text:\n      infoBufferSize: \"0\"\n")
            && text.ends_with("volumeStatsAggPeriod: 0s\n")
    );
}

#[test]
fn a_number_or_a_boolean_counts_as_a_string_from_4_20() {
    for (given, text) in [
        (json!(2), "2"),
        (json!(2.0), "2"),
        (json!(0.5), "0.5"),
        (json!(0.123456789), "0.12345679"),
        (json!(0.00001), "1e-05"),
        (json!(10000000.5), "1e+07"),
        (json!(true), "true"),
    ] {
        let settings = json!({"kubeReserved": {"cpu": given}});
        assert_eq!(
            conf(&with_settings(20, settings.clone()))["kubeReserved"]["cpu"],
            text
        );
        let refusal = with_settings(19, settings).refusal(&GENERATOR);
        assert!(refusal.ends_with("the value of kubeReserved"), "{refusal}");
    }
}

#[test]
fn a_malformed_quantity_is_refused() {
    let settings = json!({"reservedMemory": [{"numaNode": 0, "limits": {"memory": "1GB"}}]});
    let refusal = with_settings(16, settings).refusal(&GENERATOR);
    assert!(refusal.ends_with("reservedMemory.limits"), "{refusal}");
}

#[test]
fn a_taints_time_is_known_only_in_gos_own_form() {
    let tainted = |time| {
        with_settings(
            16,
            json!({"registerWithTaints": [{"key": "a", "timeAdded": time}]}),
        )
    };
    let time = "2024-01-01T01:00:00Z";
    assert_eq!(
        conf(&tainted(time))["registerWithTaints"][0]["timeAdded"],
        time
    );
    assert!(tainted("2024-01-01T01:00:00+02:00").is_unknown(&GENERATOR));
}

#[test]
fn each_release_has_only_its_own_fields() {
    let settings = json!({"imageMaximumGCAge": "90m", "misspelt": 1, "MAXPODS": 7});
    assert_eq!(
        conf(&with_settings(16, settings.clone()))["imageMaximumGCAge"],
        "1h30m0s"
    );
    let older = conf(&with_settings(12, settings.clone()));
    assert_eq!(
        [
            &older["imageMaximumGCAge"],
            &older["misspelt"],
            &older["maxPods"]
        ],
        [&Value::Null, &Value::Null, &json!(7)]
    );

    let mut unread = with_settings(23, settings);
    unread.release = Release::v5(9);
    assert!(unread.is_unknown(&GENERATOR));
}

#[test]
fn zero_overrides_nothing_that_the_template_sets() {
    let settings = json!({"maxPods": 0, "podPidsLimit": 0, "cpuCFSQuota": false, "runOnce": false, "protectKernelDefaults": false});
    let values = |minor| {
        let conf = conf(&with_settings(minor, settings.clone()));
        [
            "maxPods",
            "podPidsLimit",
            "cpuCFSQuota",
            "runOnce",
            "protectKernelDefaults",
        ]
        .map(|key| conf[key].clone())
    };
    assert_eq!(json!(values(12)), json!([110, 2048, false, null, true]));
    assert_eq!(json!(values(13)), json!([110, 2048, false, null, null]));
}

#[test]
fn maps_and_structs_merge_and_lists_replace() {
    let settings = json!({
        "kubeReserved": {"memory": "1024Mi"},
        "tlsCipherSuites": ["OWN"],
        "authentication": {"webhook": {"cacheTTL": "120s"}},
        "reservedMemory": [{"limits": {"memory": "1024Mi"}}],
        "logging": {"flushFrequency": "5000ms", "options": {"json": {"infoBufferSize": "1Mi"}}},
    });
    let conf = conf(&with_settings(16, settings));
    assert_eq!(
        conf["kubeReserved"],
        json!({"cpu": "100m", "memory": "1024Mi"})
    );
    assert_eq!(conf["tlsCipherSuites"], json!(["OWN"]));
    assert_eq!(
        conf["authentication"],
        json!({"x509": {}, "webhook": {"cacheTTL": "2m0s"}, "anonymous": {"enabled": false}})
    );
    assert_eq!(
        conf["reservedMemory"],
        json!([{"numaNode": 0, "limits": {"memory": "1Gi"}}])
    );
    assert_eq!(
        conf["logging"],
        json!({"flushFrequency": "5s", "verbosity": 0, "options": {"json": {"infoBufferSize": "0"}}})
    );
}

#[test]
fn reservations_and_the_log_level_get_files_of_their_own() {
    let cluster = with_spec(
        Cluster::of(16),
        json!({"logLevel": 4, "kubeletConfig": {"systemReserved": {"cpu": "2", "pid": "9"}}}),
    );
    let logging = "/etc/systemd/system/kubelet.service.d/20-logging.conf";
    assert_eq!(cluster.paths(&GENERATOR), [SIZING, logging, CONF]);
    assert_eq!(
        cluster.file(&GENERATOR, logging),
        "[Service]\nEnvironment=\"KUBELET_LOG_LEVEL=4\"\n"
    );
    assert_eq!(
        cluster.file(&GENERATOR, SIZING),
        "NODE_SIZING_ENABLED=false\nSYSTEM_RESERVED_MEMORY=1Gi\nSYSTEM_RESERVED_CPU=2\nSYSTEM_RESERVED_ES=1Gi\n"
    );
    assert_eq!(conf(&cluster)["systemReserved"], json!({"pid": "9"}));
}

#[test]
fn the_template_shows_which_reservations_a_build_has() {
    let mut cluster = with_spec(Cluster::of(11), json!({"autoSizingReserved": true}));
    cluster
        .base
        .push(template(SIZING, "SYSTEM_RESERVED_CPU=500m\n"));
    assert_eq!(
        cluster.file(&GENERATOR, SIZING),
        "NODE_SIZING_ENABLED=true\nSYSTEM_RESERVED_MEMORY=1Gi\nSYSTEM_RESERVED_CPU=500m\n"
    );
}

#[test]
fn reserved_cpus_end_the_enforcement_from_4_22() {
    let mut cluster = with_settings(22, json!({"reservedSystemCPUs": "0-1"}));
    cluster.base[0] = template(
        CONF,
        "systemReservedCgroup: /s\nenforceNodeAllocatable: [system-reserved-compressible]\n",
    );
    let conf = conf(&cluster);
    assert_eq!(
        (
            &conf["systemReservedCgroup"],
            &conf["enforceNodeAllocatable"]
        ),
        (&Value::Null, &json!(["pods"]))
    );
}

#[test]
fn refuses_what_the_controller_refuses() {
    for (minor, spec, word) in [
        (
            20,
            json!({"kubeletConfig": {"clusterDNS": ["10.0.0.1"]}}),
            "clusterDNS",
        ),
        (
            20,
            json!({"kubeletConfig": {"featureGates": {"A": false}}}),
            "featureGates",
        ),
        (20, json!({"kubeletConfig": {"maxPods": "many"}}), "maxPods"),
        (
            16,
            json!({"kubeletConfig": {"systemReserved": {"cpu": 1}}}),
            "systemReserved",
        ),
        (
            20,
            json!({"kubeletConfig": {"syncFrequency": "1d"}}),
            "syncFrequency",
        ),
        (20, json!({"kubeletConfig": "maxPods: 1"}), "not a map"),
        (
            20,
            json!({"autoSizingReserved": true, "kubeletConfig": {"systemReserved": {"cpu": "1"}}}),
            "together",
        ),
        (20, json!({"logLevel": 0}), "logLevel"),
        (
            21,
            json!({"kubeletConfig": {"failSwapOn": false}}),
            "failSwapOn",
        ),
        (
            10,
            json!({"kubeletConfig": {"runtimeRequestTimeout": "1m"}}),
            "runtimeRequestTimeout",
        ),
    ] {
        let refusal = with_spec(Cluster::of(minor), spec).refusal(&GENERATOR);
        assert!(
            refusal.starts_with("KubeletConfig/mine: ") && refusal.contains(word),
            "{refusal}"
        );
    }
    assert_eq!(
        conf(&with_settings(20, json!({"failSwapOn": false})))["failSwapOn"],
        false
    );
}

#[test]
fn a_bad_object_stops_bootstrap_whatever_its_pool() {
    let cluster = with_spec(Cluster::of(20), json!({"logLevel": 11})).for_pool("master");
    assert_eq!(
        cluster.names(&GENERATOR),
        ["97-master-generated-kubelet", "98-master-generated-kubelet"]
    );
    assert!(
        cluster
            .at_bootstrap()
            .refusal(&GENERATOR)
            .contains("logLevel")
    );
}

#[test]
fn an_object_that_the_cluster_has_refused_is_skipped() {
    let spec =
        json!({"logLevel": 11, "machineConfigPoolSelector": {"matchLabels": {"pool": "worker"}}});
    let object = json!({"metadata": {"name": "bad"}, "spec": spec, "status": {"conditions": [{"type": "Failure"}]}});
    assert_eq!(
        Cluster::of(20)
            .with_object(Kind::KUBELET_CONFIG, object)
            .names(&GENERATOR)
            .len(),
        2
    );
}

#[test]
fn a_later_object_takes_the_next_suffix() {
    let add =
        |cluster: Cluster, name| cluster.with_selecting(Kind::KUBELET_CONFIG, name, json!({}));
    let two = add(add(Cluster::of(12), "z").reconciled(&GENERATOR), "a");
    assert_eq!(
        two.names(&GENERATOR),
        [
            "99-worker-generated-kubelet",
            "99-worker-generated-kubelet-1"
        ]
    );
    assert_eq!(
        add(two.clone().reconciled(&GENERATOR), "m").names(&GENERATOR)[2],
        "99-worker-generated-kubelet-2"
    );
    assert!(add(two.clone(), "m").is_unknown(&GENERATOR));
    assert!(two.at_bootstrap().refusal(&GENERATOR).contains("only one"));

    let metadata = json!({"name": "last", "annotations": {"machineconfiguration.openshift.io/mc-name-suffix": "9"}});
    let last = json!({"metadata": metadata, "spec": {"machineConfigPoolSelector": {"matchLabels": {"pool": "worker"}}}});
    let full = Cluster::of(12).with_object(Kind::KUBELET_CONFIG, last);
    assert_eq!(full.names(&GENERATOR), ["99-worker-generated-kubelet-9"]);
    assert!(
        add(full, "more")
            .refusal(&GENERATOR)
            .starts_with("KubeletConfig/more")
    );
}

#[test]
fn owns_no_source_of_another_pool_or_of_a_user() {
    for (name, owned) in [
        ("97-worker-generated-kubelet", true),
        ("99-worker-generated-kubelet-3", true),
        (
            "99-worker-0f0f0f0f-0000-4000-8000-0f0f0f0f0f0f-kubelet",
            true,
        ),
        ("99-worker-cnf-generated-kubelet", false),
        ("99-worker-kubelet", false),
        ("01-worker-kubelet", false),
    ] {
        assert_eq!((GENERATOR.owns)(name, "worker"), owned, "{name}");
    }
}

#[test]
fn the_cgroup_mode_follows_the_release() {
    let v1 = "systemd.unified_cgroup_hierarchy=0 systemd.legacy_systemd_cgroup_controller=1";
    let v2 = "systemd.unified_cgroup_hierarchy=1 cgroup_no_v1=\"all\"";
    let with_mode = |minor, mode: &str| with_node(Cluster::of(minor), json!({"cgroupMode": mode}));
    for (minor, mode, expected) in [
        (12, "v2", String::new()),
        (13, "", v1.to_owned()),
        (14, "", format!("{v2} psi=1")),
        (16, "", format!("{v2} psi=0")),
        (18, "v1", v1.to_owned()),
        (21, "v2", v2.to_owned()),
    ] {
        assert_eq!(
            kernel_arguments(&with_mode(minor, mode)),
            expected,
            "4.{minor}"
        );
    }
    assert_eq!(
        with_mode(19, "v1").refusal(&GENERATOR),
        "Node/cluster: 4.19 has no cgroupMode v1"
    );
}

#[test]
fn only_bootstrap_gives_a_custom_pool_kernel_arguments_of_its_own() {
    let custom = Cluster::of(20).for_pool("infra");
    assert_eq!(kernel_arguments(&custom), "");
    assert!(kernel_arguments(&custom.at_bootstrap()).contains("psi=0"));
}

#[test]
fn a_latency_profile_reaches_workers_only() {
    let frequency = |cluster| {
        conf(&with_latency(cluster, "LowUpdateSlowReaction"))["nodeStatusUpdateFrequency"].clone()
    };
    assert_eq!(frequency(Cluster::of(20)), "1m0s");
    assert_eq!(frequency(Cluster::of(20).for_pool("master")), "10s");
    let names = |pool| with_latency(Cluster::of(12).for_pool(pool), "Default").names(&GENERATOR);
    assert_eq!(
        (names("worker"), names("master")),
        (vec!["97-worker-generated-kubelet".to_owned()], vec![])
    );
    assert!(
        with_latency(Cluster::of(20), "Slow")
            .refusal(&GENERATOR)
            .contains("Slow")
    );
}

#[test]
fn a_running_cluster_slows_down_in_two_steps() {
    let usual = Cluster::of(20).reconciled(&GENERATOR);
    assert!(
        with_latency(usual.clone(), "LowUpdateSlowReaction")
            .refusal(&GENERATOR)
            .contains("in one step")
    );
    let medium = with_latency(usual, "MediumUpdateAverageReaction").reconciled(&GENERATOR);
    assert_eq!(
        conf(&with_latency(medium, "LowUpdateSlowReaction"))["nodeStatusUpdateFrequency"],
        "1m0s"
    );
}

#[test]
fn a_reconciled_object_keeps_what_it_inherited() {
    let settled = |minor| with_settings(minor, json!({"maxPods": 5})).reconciled(&GENERATOR);
    let slowed = |cluster| with_latency(cluster, "MediumUpdateAverageReaction");
    let frequency = |cluster: Cluster| conf(&cluster)["nodeStatusUpdateFrequency"].clone();
    assert_eq!(frequency(slowed(settled(20))), "10s");
    assert_eq!(frequency(slowed(settled(12))), "20s");
    assert_eq!(frequency(slowed(settled(20)).at_bootstrap()), "20s");
    assert_eq!(
        frequency(slowed(settled(20)).with_gates(&["New"], &[])),
        "20s"
    );
    assert_eq!(
        frequency(slowed(settled(16)).with_gates(&["New"], &[])),
        "10s"
    );
}

#[test]
fn gates_come_from_the_status_of_the_clusters_version() {
    let lists = json!([{"version": "4.16.0", "enabled": [{"name": "Stale"}]},
        {"version": "4.16.1", "enabled": [{"name": "On"}], "disabled": [{"name": "Steady"}]}]);
    let gate = json!({"metadata": {"name": "cluster"}, "status": {"featureGates": lists}});
    let cluster = Cluster::of(16).with_object(Kind::FEATURE_GATE, gate);
    assert_eq!(
        conf(&cluster)["featureGates"],
        json!({"On": true, "Steady": false})
    );
    assert!(
        cluster
            .reconciled(&GENERATOR)
            .with(Kind::FEATURE_GATE, "cluster", json!({}))
            .is_unknown(&GENERATOR)
    );
}

#[test]
fn before_4_14_gates_come_from_the_feature_set() {
    let with_set = |minor, spec| Cluster::of(minor).with(Kind::FEATURE_GATE, "cluster", spec);
    let custom = |lists| {
        with_set(
            12,
            json!({"featureSet": "CustomNoUpgrade", "customNoUpgrade": lists}),
        )
    };
    assert!(
        custom(json!({"enabled": ["Steady", "ExternalCloudProvider"]}))
            .names(&GENERATOR)
            .is_empty()
    );
    assert_eq!(
        conf(&custom(json!({"disabled": ["Steady"]})))["featureGates"],
        json!({"Steady": false})
    );

    let preview = json!({"featureSet": "TechPreviewNoUpgrade"});
    assert_eq!(
        with_set(12, preview.clone()).names(&GENERATOR),
        ["98-worker-generated-kubelet"]
    );
    assert_eq!(
        conf(&with_set(12, preview.clone()))["featureGates"]["CGroupsV2"],
        true
    );
    assert!(with_set(10, preview).is_unknown(&GENERATOR));
}

#[test]
fn before_4_17_only_a_clusters_kubelet_config_takes_the_api_servers_profile() {
    let old = json!({"tlsSecurityProfile": {"type": "Old"}});
    let cluster = with_settings(16, json!({})).with(Kind::API_SERVER, "cluster", old);
    assert_eq!(conf(&cluster)["tlsMinVersion"], "VersionTLS10");
    assert_eq!(conf(&cluster).list("tlsCipherSuites").len(), 18);
    assert_eq!(
        conf(&cluster.clone().at_bootstrap())["tlsMinVersion"],
        "VersionTLS12"
    );

    let modern = conf(&with_spec(
        cluster,
        json!({"tlsSecurityProfile": {"type": "Modern"}}),
    ));
    assert_eq!(
        (&modern["tlsMinVersion"], &modern["tlsCipherSuites"]),
        (&json!("VersionTLS13"), &Value::Null)
    );
}

#[test]
fn the_self_check_finds_the_rules_and_sees_a_wrong_byte() {
    let mut cluster = with_settings(16, json!({"maxPods": 5})).reconciled(&GENERATOR);
    assert_eq!(cluster.fit(&GENERATOR), Fit::Reproduces(Release::v4(16)));
    cluster.release = Release::v4(17);
    assert_eq!(cluster.fit(&GENERATOR), Fit::Reproduces(Release::v4(16)));

    let mut edited = cluster.objects.only(Kind::KUBELET_CONFIG).unwrap().clone();
    edited["spec"]["kubeletConfig"]["maxPods"] = 6.into();
    cluster.release = Release::v4(16);
    assert_eq!(
        cluster
            .with_object(Kind::KUBELET_CONFIG, edited)
            .fit(&GENERATOR),
        Fit::Differs(
            Release::v4(16),
            "it does not reproduce 99-worker-generated-kubelet".into()
        )
    );
    assert_eq!(
        Cluster::of(12).fit(&GENERATOR),
        Fit::Untried(Release::v4(12))
    );
    assert!(
        matches!(Cluster::of(20).fit(&GENERATOR), Fit::Differs(_, why) if why.contains("does not have 97-"))
    );
}

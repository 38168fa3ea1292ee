"""The inputs of the kubelet controller: KubeletConfig, Node, FeatureGate and APIServer."""

from random import Random
from typing import Any

from .objects import CONFIG, MCO, Object, feature_gate, make, pool_selector, some


def _each(names: str, *values: object) -> dict[str, list[Any]]:
    return {name: list(values) for name in names.split()}


# Every setting that a KubeletConfig may have in some release. The first value is never empty.
SETTINGS: dict[str, list[Any]] = {
    **_each(
        """enableServer rotateCertificates serverTLSBootstrap enableDebuggingHandlers enableContentionProfiling
        cgroupsPerQOS singleProcessOOMKill runOnce cpuCFSQuota serializeImagePulls mergeDefaultEvictionSettings
        enableControllerAttachDetach protectKernelDefaults makeIPTablesUtilChains kernelMemcgNotification
        enableSystemLogHandler enableSystemLogQuery enableProfilingHandler enableDebugFlagsHandler seccompDefault
        registerNode localStorageCapacityIsolation failCgroupV1""",
        True,
        False,
    ),
    **_each(
        """port readOnlyPort registryPullQPS registryBurst eventRecordQPS eventBurst healthzPort oomScoreAdj
        nodeLeaseDurationSeconds imageGCHighThresholdPercent imageGCLowThresholdPercent maxPods podPidsLimit
        nodeStatusMaxImages maxOpenFiles kubeAPIQPS kubeAPIBurst maxParallelImagePulls evictionMaxPodGracePeriod
        podsPerCore iptablesMasqueradeBit iptablesDropBit containerLogMaxFiles containerLogMaxWorkers""",
        42,
        0,
        -1,
        2000000,
    ),
    **_each(
        """syncFrequency fileCheckFrequency httpCheckFrequency streamingConnectionIdleTimeout nodeStatusUpdateFrequency
        nodeStatusReportFrequency imageMinimumGCAge imageMaximumGCAge volumeStatsAggPeriod cpuManagerReconcilePeriod
        runtimeRequestTimeout cpuCFSQuotaPeriod evictionPressureTransitionPeriod containerLogMonitorInterval
        shutdownGracePeriod shutdownGracePeriodCriticalPods""",
        "90s",
        "0s",
        "1.5h",
        "2500us",
    ),
    **_each(
        """podLogsDir staticPodURL address tlsCertFile tlsPrivateKeyFile tlsMinVersion healthzBindAddress kubeletCgroups
        imagePullCredentialsVerificationPolicy cgroupRoot cpuManagerPolicy memoryManagerPolicy topologyManagerPolicy
        topologyManagerScope hairpinMode podCIDR resolvConf contentType containerLogMaxSize reservedSystemCPUs
        configMapAndSecretChangeDetectionStrategy showHiddenMetricsForVersion kubeReservedCgroup volumePluginDir
        providerID containerRuntimeEndpoint imageServiceEndpoint""",
        "text",
        "",
        "0-3,8",
        "1.20",
        "<a> & b",
    ),
    **_each(
        """cpuManagerPolicyOptions topologyManagerPolicyOptions qosReserved evictionHard evictionSoft
        evictionSoftGracePeriod evictionMinimumReclaim kubeReserved""",
        {"memory.available": "500Mi", "nodefs.available": "10%"},
        {},
        {"a10": "true", "a9": "1", "B": ""},
    ),
    **_each("tlsCipherSuites preloadedImagesVerificationAllowlist allowedUnsafeSysctls", ["net.*", "b"], []),
    **_each("systemCgroups systemReservedCgroup", "/sample.slice", ""),
    "enforceNodeAllocatable": [["pods"], ["system-reserved", "kube-reserved"], ["none"], []],
    "systemReserved": [{"cpu": "1", "memory": "2Gi", "pid": "9"}, {"ephemeral-storage": "5Gi"}, {"pid": "9"}, {}],
    "staticPodURLHeader": [{"b": ["1", "2"], "a": []}, {}],
    "authentication": [{"webhook": {"enabled": True, "cacheTTL": "2m"}, "anonymous": {"enabled": True}}, {"x509": {}}],
    "authorization": [{"mode": "Webhook", "webhook": {"cacheAuthorizedTTL": "5m"}}, {}],
    "logging": [
        {"format": "json", "verbosity": 3, "flushFrequency": 5000000000},
        {"vmodule": [{"filePattern": "a*", "verbosity": 2}]},
        {"options": {"json": {"splitStream": True, "infoBufferSize": "1024Ki"}, "text": {"splitStream": True}}},
    ],
    "shutdownGracePeriodByPodPriority": [[{"priority": 0, "shutdownGracePeriodSeconds": 60}, {"priority": 9}], []],
    "crashLoopBackOff": [{"maxContainerRestartPeriod": "100s"}, {}],
    "reservedMemory": [[{"numaNode": 0, "limits": {"memory": "1124Mi", "hugepages-1Gi": "2048Mi"}}], [{"numaNode": 1}]],
    "memoryThrottlingFactor": [0.75, 0, 1],
    "registerWithTaints": [[{"key": "a", "value": "b", "effect": "NoSchedule"}, {"key": "c"}], []],
    "tracing": [{"endpoint": "localhost:4317", "samplingRatePerMillion": 0}, {}],
    "userNamespaces": [{"idsPerPod": 131072}, {}],
}

CIPHERS = [
    "TLS_AES_128_GCM_SHA256",
    "ECDHE-RSA-AES128-GCM-SHA256",
    "ECDHE-ECDSA-CHACHA20-POLY1305",
    "DHE-RSA-AES256-GCM-SHA384",
    "ECDHE-RSA-AES256-SHA384",
    "ECDHE-RSA-DES-CBC3-SHA",
    "AES128-SHA",
    "unknown",
]
PROFILES = ["Old", "Intermediate", "Modern", "Custom", "Custom"]


def tls_profile(rng: Random) -> Object:
    kind = rng.choice(PROFILES)
    custom = {"ciphers": rng.sample(CIPHERS, rng.randint(1, 6)), "minTLSVersion": f"VersionTLS1{rng.randint(0, 3)}"}
    return {"type": kind, kind.lower(): custom if kind == "Custom" else {}}


def kubelet_config(pool: str, spec: Object, name: str = "own") -> Object:
    return make(f"{MCO}/v1", "KubeletConfig", f"{name}-{pool}", pool_selector(pool) | spec)


def draw_kubelet_config(rng: Random, pool: str, most: int) -> Object:
    fields: dict[str, list[Any]] = {
        "logLevel": [1, 4, 10],
        "autoSizingReserved": [True, False],
        "tlsSecurityProfile": [tls_profile(rng)],
    }
    return kubelet_config(pool, some(rng, fields, 0, 2) | {"kubeletConfig": some(rng, SETTINGS, 1, most)})


def node(spec: Object) -> Object:
    return make(CONFIG, "Node", "cluster", spec)


def draw_node(rng: Random) -> Object:
    fields = {
        "cgroupMode": ["v2", "v2", "v2", "v1"],
        "workerLatencyProfile": ["Default", "MediumUpdateAverageReaction", "LowUpdateSlowReaction"],
    }
    return node(some(rng, fields, 1, 2))


def api_server(profile: Object, name: str = "cluster") -> Object:
    return make(CONFIG, "APIServer", name, {"tlsSecurityProfile": profile})


def draw_feature_gate(rng: Random) -> Object:
    names = ["SampleOn", "FromTemplate", "NodeSwap", "Gate9", "Gate10", "ExternalCloudProvider"]
    enabled, disabled = names[: rng.randint(0, 6)], []
    rng.shuffle(enabled)
    if enabled and rng.random() < 0.7:
        disabled.append(enabled.pop())
    spec: Object = {"featureSet": rng.choice(["TechPreviewNoUpgrade", "LatencySensitive", "CustomNoUpgrade"])}
    if spec["featureSet"] == "CustomNoUpgrade":
        spec["customNoUpgrade"] = {"enabled": enabled, "disabled": disabled}
    return feature_gate(spec, enabled, disabled)


def _settings(**settings: object) -> list[Object]:
    return [kubelet_config("worker", {"kubeletConfig": settings})]


def _every_setting(at: int) -> list[Object]:
    settings = {name: values[at % len(values)] for name, values in SETTINGS.items()}
    return [kubelet_config("all", {"kubeletConfig": settings})]


_PREVIEW = feature_gate({"featureSet": "TechPreviewNoUpgrade"}, ["NodeSwap"], [])

CASES: dict[str, list[Object]] = {
    **{f"every-setting-{at}": _every_setting(at) for at in range(3)},
    "no-settings": [kubelet_config("worker", {})],
    "unknown-setting": _settings(colour="red", maxPods=9),
    "other-case": _settings(MaxPods=9, KUBEAPIQPS=8),
    "own-kind": _settings(kind="KubeletConfiguration", apiVersion="kubelet.config.k8s.io/v1beta1", maxPods=9),
    "number-as-text": _settings(maxPods="9"),
    "text-as-number": _settings(systemReserved={"cpu": 1}, kubeReserved={"cpu": 0.5}),
    "number-too-large": _settings(maxPods=2**31),
    "bad-duration": _settings(syncFrequency="1d"),
    "flush-as-duration": _settings(logging={"flushFrequency": "90s"}),
    "cgroup-driver": _settings(cgroupDriver="systemd"),
    "cluster-dns": _settings(clusterDNS=["192.0.2.1"]),
    "cluster-domain": _settings(clusterDomain="other.test"),
    "feature-gates": _settings(featureGates={"SampleOn": True}),
    "static-pods": _settings(staticPodPath="/etc/pods"),
    "fail-swap-on": _settings(failSwapOn=True),
    "swap-behavior": _settings(memorySwap={"swapBehavior": "LimitedSwap"}),
    "kernel-defaults-off": _settings(protectKernelDefaults=False),
    "reserved-cpus": _settings(reservedSystemCPUs="0-1"),
    "other-reserved-cgroup": _settings(systemReservedCgroup="/other.slice"),
    "other-system-cgroup": _settings(systemCgroups="/other.slice"),
    "pods-enforced-only": _settings(enforceNodeAllocatable=["pods"]),
    "sizing-twice": [
        kubelet_config("worker", {"autoSizingReserved": True, "kubeletConfig": {"systemReserved": {"cpu": "1"}}})
    ],
    **{f"log-level-{level}": [kubelet_config("master", {"logLevel": level})] for level in (0, 11)},
    "two-for-one-pool": [kubelet_config("worker", {"logLevel": 2}, name) for name in ("a", "b")],
    "no-such-pool": [kubelet_config("absent", {"logLevel": 2})],
    "invalid-for-no-pool": [kubelet_config("absent", {"logLevel": 11})],
    "empty-selector": [kubelet_config("worker", {"logLevel": 2, "machineConfigPoolSelector": {}})],
    "empty-node": [node({})],
    "preview-empty-node": [_PREVIEW, node({})],
    "unknown-latency": [node({"workerLatencyProfile": "Fast"})],
    "unknown-cgroup-mode": [node({"cgroupMode": "v3"})],
    **{
        f"preview-cgroup-{mode}": [_PREVIEW, node({"cgroupMode": mode}), *_settings(maxPods=9)] for mode in ("v1", "v2")
    },
    "unknown-feature-set": [feature_gate({"featureSet": "Everything"}, [], [])],
    "misnamed-api-server": [api_server({"type": "Old", "old": {}}, "other")],
    "custom-tls-without-details": [api_server({"type": "Custom"})],
    **{f"tls-{kind.lower()}": [api_server({"type": kind, kind.lower(): {}})] for kind in ("Old", "Modern")},
}

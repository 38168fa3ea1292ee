//! The fields of KubeletConfiguration (k8s.io/kubelet/config/v1beta1), in the order in which Go writes them.

use Type::{
    Bool, Duration, Float, Int32, Int64, Interval, List, Map, Optional, Quantity, Struct, Text,
    Time,
};

use crate::release::Release;

#[derive(Clone, Copy)]
pub enum Type {
    Bool,
    Int32,
    Int64,
    Float,
    Text,
    Duration,
    /// Nanoseconds, or from 4.15 also a duration.
    Interval,
    Quantity,
    Time,
    /// A pointer: false and 0 are not the same as nothing.
    Optional(&'static Type),
    List(&'static Type),
    Map(&'static Type),
    Struct(&'static [Field]),
}

pub struct Field {
    pub name: &'static str,
    pub kind: Type,
    /// It is written even when it is empty. Structs, durations and quantities always are.
    pub always: bool,
    /// The first release that has it.
    pub since: Release,
}

const fn field(name: &'static str, kind: Type) -> Field {
    Field {
        name,
        kind,
        always: false,
        since: Release::v4(0),
    }
}

impl Field {
    const fn always(self) -> Self {
        Self {
            always: true,
            ..self
        }
    }

    const fn since(self, major: u32, minor: u32) -> Self {
        Self {
            since: Release { major, minor },
            ..self
        }
    }
}

pub const CONFIGURATION: &[Field] = &[
    field("kind", Text),
    field("apiVersion", Text),
    field("enableServer", Optional(&Bool)),
    field("staticPodPath", Text),
    field("podLogsDir", Text).since(4, 17),
    field("syncFrequency", Duration),
    field("fileCheckFrequency", Duration),
    field("httpCheckFrequency", Duration),
    field("staticPodURL", Text),
    field("staticPodURLHeader", Map(&List(&Text))),
    field("address", Text),
    field("port", Int32),
    field("readOnlyPort", Int32),
    field("tlsCertFile", Text),
    field("tlsPrivateKeyFile", Text),
    field("tlsCipherSuites", List(&Text)),
    field("tlsCurvePreferences", List(&Int32)).since(4, 23),
    field("tlsMinVersion", Text),
    field("rotateCertificates", Bool),
    field("serverTLSBootstrap", Bool),
    field("authentication", Struct(AUTHENTICATION)),
    field("authorization", Struct(AUTHORIZATION)),
    field("registryPullQPS", Optional(&Int32)),
    field("registryBurst", Int32),
    field("imagePullCredentialsVerificationPolicy", Text).since(4, 20),
    field("preloadedImagesVerificationAllowlist", List(&Text)).since(4, 20),
    field("eventRecordQPS", Optional(&Int32)),
    field("eventBurst", Int32),
    field("enableDebuggingHandlers", Optional(&Bool)),
    field("enableContentionProfiling", Bool),
    field("healthzPort", Optional(&Int32)),
    field("healthzBindAddress", Text),
    field("oomScoreAdj", Optional(&Int32)),
    field("clusterDomain", Text),
    field("clusterDNS", List(&Text)),
    field("streamingConnectionIdleTimeout", Duration),
    field("nodeStatusUpdateFrequency", Duration),
    field("nodeStatusReportFrequency", Duration),
    field("nodeLeaseDurationSeconds", Int32),
    field("imageMinimumGCAge", Duration),
    field("imageMaximumGCAge", Duration).since(4, 16),
    field("imageGCHighThresholdPercent", Optional(&Int32)),
    field("imageGCLowThresholdPercent", Optional(&Int32)),
    field("volumeStatsAggPeriod", Duration),
    field("kubeletCgroups", Text),
    field("systemCgroups", Text),
    field("cgroupRoot", Text),
    field("cgroupsPerQOS", Optional(&Bool)),
    field("cgroupDriver", Text),
    field("cpuManagerPolicy", Text),
    field("singleProcessOOMKill", Optional(&Bool)).since(4, 19),
    field("cpuManagerPolicyOptions", Map(&Text)).since(4, 9),
    field("cpuManagerReconcilePeriod", Duration),
    field("memoryManagerPolicy", Text).since(4, 8),
    field("topologyManagerPolicy", Text),
    field("topologyManagerScope", Text).since(4, 7),
    field("topologyManagerPolicyOptions", Map(&Text)).since(4, 13),
    field("qosReserved", Map(&Text)),
    field("runtimeRequestTimeout", Duration),
    field("hairpinMode", Text),
    field("maxPods", Int32),
    field("podCIDR", Text),
    field("podPidsLimit", Optional(&Int64)),
    field("resolvConf", Optional(&Text)),
    field("runOnce", Bool),
    field("cpuCFSQuota", Optional(&Bool)),
    field("cpuCFSQuotaPeriod", Optional(&Duration)),
    field("nodeStatusMaxImages", Optional(&Int32)),
    field("maxOpenFiles", Int64),
    field("contentType", Text),
    field("kubeAPIQPS", Optional(&Int32)),
    field("kubeAPIBurst", Int32),
    field("serializeImagePulls", Optional(&Bool)),
    field("maxParallelImagePulls", Optional(&Int32)).since(4, 14),
    field("evictionHard", Map(&Text)),
    field("evictionSoft", Map(&Text)),
    field("evictionSoftGracePeriod", Map(&Text)),
    field("evictionPressureTransitionPeriod", Duration),
    field("evictionMaxPodGracePeriod", Int32),
    field("evictionMinimumReclaim", Map(&Text)),
    field("mergeDefaultEvictionSettings", Optional(&Bool)).since(4, 20),
    field("podsPerCore", Int32),
    field("enableControllerAttachDetach", Optional(&Bool)),
    field("protectKernelDefaults", Bool),
    field("makeIPTablesUtilChains", Optional(&Bool)),
    field("iptablesMasqueradeBit", Optional(&Int32)),
    field("iptablesDropBit", Optional(&Int32)),
    field("featureGates", Map(&Bool)),
    field("failSwapOn", Optional(&Bool)),
    field("memorySwap", Struct(&[field("swapBehavior", Text)])).since(4, 9),
    field("containerLogMaxSize", Text),
    field("containerLogMaxFiles", Optional(&Int32)),
    field("containerLogMaxWorkers", Optional(&Int32)).since(4, 17),
    field("containerLogMonitorInterval", Optional(&Duration)).since(4, 17),
    field("configMapAndSecretChangeDetectionStrategy", Text),
    field("systemReserved", Map(&Text)),
    field("kubeReserved", Map(&Text)),
    field("reservedSystemCPUs", Text),
    field("showHiddenMetricsForVersion", Text),
    field("systemReservedCgroup", Text),
    field("kubeReservedCgroup", Text),
    field("enforceNodeAllocatable", List(&Text)),
    field("allowedUnsafeSysctls", List(&Text)),
    field("volumePluginDir", Text),
    field("providerID", Text),
    field("kernelMemcgNotification", Bool),
    field("logging", Struct(LOGGING)),
    field("enableSystemLogHandler", Optional(&Bool)),
    field("enableSystemLogQuery", Optional(&Bool)).since(4, 14),
    field("shutdownGracePeriod", Duration).since(4, 7),
    field("shutdownGracePeriodCriticalPods", Duration).since(4, 7),
    field(
        "shutdownGracePeriodByPodPriority",
        List(&Struct(SHUTDOWN_PERIOD)),
    )
    .since(4, 10),
    field("crashLoopBackOff", Struct(CRASH_LOOP)).since(4, 19),
    field("reservedMemory", List(&Struct(MEMORY_RESERVATION))).since(4, 8),
    field("enableProfilingHandler", Optional(&Bool)).since(4, 8),
    field("enableDebugFlagsHandler", Optional(&Bool)).since(4, 8),
    field("seccompDefault", Optional(&Bool)).since(4, 9),
    field("memoryThrottlingFactor", Optional(&Float)).since(4, 9),
    field("memoryReservationPolicy", Text).since(4, 23),
    field("registerWithTaints", List(&Struct(TAINT))).since(4, 10),
    field("registerNode", Optional(&Bool)).since(4, 10),
    field("tracing", Optional(&Struct(TRACING))).since(4, 12),
    field("localStorageCapacityIsolation", Optional(&Bool)).since(4, 12),
    field("containerRuntimeEndpoint", Text)
        .always()
        .since(4, 14),
    field("imageServiceEndpoint", Text).since(4, 14),
    field("failCgroupV1", Optional(&Bool)).since(4, 18),
    field("userNamespaces", Optional(&Struct(USER_NAMESPACES))).since(4, 20),
];

const AUTHENTICATION: &[Field] = &[
    field("x509", Struct(&[field("clientCAFile", Text)])),
    field(
        "webhook",
        Struct(&[
            field("enabled", Optional(&Bool)),
            field("cacheTTL", Duration),
        ]),
    ),
    field("anonymous", Struct(&[field("enabled", Optional(&Bool))])),
];

const AUTHORIZATION: &[Field] = &[
    field("mode", Text),
    field(
        "webhook",
        Struct(&[
            field("cacheAuthorizedTTL", Duration),
            field("cacheUnauthorizedTTL", Duration),
        ]),
    ),
];

const LOGGING: &[Field] = &[
    field("format", Text),
    field("flushFrequency", Interval).always().since(4, 10),
    field("verbosity", Int64).always().since(4, 10),
    field("vmodule", List(&Struct(LOG_MODULE))).since(4, 10),
    field("options", Struct(LOG_FORMATS)).since(4, 10),
];

const LOG_MODULE: &[Field] = &[
    field("filePattern", Text).always(),
    field("verbosity", Int64).always(),
];

const LOG_FORMATS: &[Field] = &[
    field("text", Struct(LOG_OUTPUT)).since(4, 17),
    field("json", Struct(LOG_OUTPUT)),
];

const LOG_OUTPUT: &[Field] = &[
    field("splitStream", Bool),
    field("infoBufferSize", Quantity),
];

const SHUTDOWN_PERIOD: &[Field] = &[
    field("priority", Int32).always(),
    field("shutdownGracePeriodSeconds", Int64).always(),
];

const CRASH_LOOP: &[Field] = &[field("maxContainerRestartPeriod", Optional(&Duration))];

const MEMORY_RESERVATION: &[Field] = &[
    field("numaNode", Int32).always(),
    field("limits", Map(&Quantity)).always(),
];

const TAINT: &[Field] = &[
    field("key", Text).always(),
    field("value", Text),
    field("effect", Text).always(),
    field("timeAdded", Optional(&Time)),
];

const TRACING: &[Field] = &[
    field("endpoint", Optional(&Text)),
    field("samplingRatePerMillion", Optional(&Int32)),
];

const USER_NAMESPACES: &[Field] = &[field("idsPerPod", Optional(&Int64))];

//! Everything that depends on the OpenShift release: a row for each release, and the releases that have each rule.
//!
//! No other product code names a release, except the kubelet's list of fields. `docs/architecture.md` explains how to
//! add a release.

use super::row::Checked::{Clusters, Recorded, Source};
use super::row::{Row, Spec, row};
use super::span::{Fact, before, facts, since};

/// Every release whose source was read, oldest first. A later release is assumed to be like the last one.
///
/// The three Ignition specs are the one that it renders, the newest that it accepts in a MachineConfig, and the newest
/// that its boot images read.
#[rustfmt::skip]
pub(super) const RELEASES: &[Row] = &[
    row(4, 1,  Spec(2, 2), Spec(2, 2), Spec(2, 4), Source),
    row(4, 2,  Spec(2, 2), Spec(2, 2), Spec(2, 4), Source),
    row(4, 3,  Spec(2, 2), Spec(2, 2), Spec(2, 4), Clusters).assumed(),
    row(4, 4,  Spec(2, 2), Spec(2, 2), Spec(2, 4), Source),
    row(4, 5,  Spec(2, 2), Spec(2, 2), Spec(2, 4), Source),
    row(4, 6,  Spec(3, 1), Spec(3, 1), Spec(3, 1), Clusters).assumed(),
    row(4, 7,  Spec(3, 2), Spec(3, 2), Spec(3, 2), Source),
    row(4, 8,  Spec(3, 2), Spec(3, 2), Spec(3, 2), Source),
    row(4, 9,  Spec(3, 2), Spec(3, 2), Spec(3, 3), Source).assumed(),
    row(4, 10, Spec(3, 2), Spec(3, 2), Spec(3, 3), Source),
    row(4, 11, Spec(3, 2), Spec(3, 2), Spec(3, 3), Source),
    row(4, 12, Spec(3, 2), Spec(3, 2), Spec(3, 3), Recorded).assumed(),
    row(4, 13, Spec(3, 2), Spec(3, 4), Spec(3, 4), Source),
    row(4, 14, Spec(3, 4), Spec(3, 4), Spec(3, 4), Recorded),
    row(4, 15, Spec(3, 4), Spec(3, 4), Spec(3, 4), Source),
    row(4, 16, Spec(3, 4), Spec(3, 4), Spec(3, 4), Recorded).assumed(),
    row(4, 17, Spec(3, 4), Spec(3, 4), Spec(3, 4), Source),
    row(4, 18, Spec(3, 4), Spec(3, 4), Spec(3, 5), Recorded),
    row(4, 19, Spec(3, 5), Spec(3, 5), Spec(3, 5), Source),
    row(4, 20, Spec(3, 5), Spec(3, 5), Spec(3, 5), Recorded).assumed(),
    row(4, 21, Spec(3, 5), Spec(3, 5), Spec(3, 9), Recorded),
    row(4, 22, Spec(3, 5), Spec(3, 5), Spec(3, 9), Recorded),
    row(4, 23, Spec(3, 5), Spec(3, 5), Spec(3, 9), Source),
    row(5, 0,  Spec(3, 5), Spec(3, 5), Spec(3, 9), Source),
    row(5, 1,  Spec(3, 5), Spec(3, 5), Spec(3, 9), Source),
    row(5, 2,  Spec(3, 5), Spec(3, 5), Spec(3, 9), Source),
];

facts! {
    // The merge of a pool's MachineConfigs

    /// Configs are Ignition spec 3, whose lists are merged by key. Spec 2 is translated.
    IGNITION_3 = since(4, 6);
    /// `overwrite` defaults to true, a source may set both OS images, and repeated kernel arguments are dropped.
    OS_IMAGES_IN_SOURCES = since(4, 12);
    /// Ignition's own kernel arguments count too.
    IGNITION_KERNEL_ARGUMENTS = since(4, 13);
    /// Repeated kernel arguments are kept.
    REPEATED_KERNEL_ARGUMENTS = since(4, 14);
    /// The sources of the worker role are merged first.
    WORKER_SOURCES_FIRST = since(4, 15);
    /// A file that overrides another does not inherit its `compression`.
    OVERRIDE_DROPS_COMPRESSION = since(4, 20);
    /// Generated sources do not set the OS images.
    OS_IMAGES_ONLY_FROM_USERS = since(4, 21);
    /// The YAML that is hashed for a config's name usually has no folded lines.
    NAME_FROM_UNFOLDED_YAML = since(4, 6).until(4, 8);

    // What the render controller accepts

    /// The render fails on an unknown extension.
    CHECKS_EXTENSIONS = since(4, 16);
    /// It also does if the MachineConfig has no `spec.config`.
    CHECKS_EXTENSIONS_WITHOUT_CONFIG = since(4, 16).until(4, 18);
    /// The controller refuses a config to which nodes cannot update. Before, each daemon does.
    CONTROLLER_CHECKS_UPDATES = since(4, 16);
    /// A failed KubeletConfig or ContainerRuntimeConfig stops all rendering of its pools.
    FAILED_CONFIG_STOPS_RENDER = since(4, 14);
    /// `kernelType` can be `64k-pages`.
    KERNEL_64K_PAGES = since(4, 15);
    /// A file's mode cannot have the setuid, setgid or sticky bit.
    REFUSES_SPECIAL_MODE_BITS = since(4, 10);
    /// Those bits are dropped from a config that is older than spec 3.4.
    DROPS_SPECIAL_MODE_BITS = since(4, 14);
    /// A file cannot be where a unit of the same config is written.
    REFUSES_FILE_OVER_UNIT = since(4, 13);
    /// A config of spec 2 is first decoded as spec 3, so its files cannot have `append`.
    REFUSES_SPEC_2_APPEND = since(4, 6).until(4, 13);
    /// The extensions `usbguard` and `kernel-devel`.
    EXTENSIONS_USBGUARD_AND_KERNEL_DEVEL = since(4, 6);
    /// The extension `sandboxed-containers`.
    EXTENSION_SANDBOXED_CONTAINERS = since(4, 8);
    /// The extension `kerberos`.
    EXTENSION_KERBEROS = since(4, 11);
    /// The extension `ipsec`.
    EXTENSION_IPSEC = since(4, 14);
    /// The extension `wasm`.
    EXTENSION_WASM = since(4, 14).until(4, 22);
    /// The extension `sysstat`.
    EXTENSION_SYSSTAT = since(4, 18);
    /// The extension `two-node-ha`.
    EXTENSION_TWO_NODE_HA = since(4, 19);

    // What the bootstrap render reads

    /// ImageContentSourcePolicy.
    BOOTSTRAP_READS_CONTENT_SOURCE_POLICY = since(4, 2);
    /// Image.
    BOOTSTRAP_READS_IMAGE = since(4, 6);
    /// FeatureGate.
    BOOTSTRAP_READS_FEATURE_GATE = since(4, 9);
    /// KubeletConfig and ContainerRuntimeConfig.
    BOOTSTRAP_READS_POOL_SETTINGS = since(4, 10);
    /// OSImageStream.
    BOOTSTRAP_READS_OS_IMAGE_STREAM = since(4, 22);
    /// MachineOSConfig.
    BOOTSTRAP_READS_MACHINE_OS_CONFIG = since(4, 21);
    /// The kinds of the core group and of `image.openshift.io`.
    BOOTSTRAP_DECODES_CORE_KINDS = since(4, 21);
    /// A file that starts with a brace and is not JSON.
    BOOTSTRAP_READS_YAML_IN_BRACES = since(4, 20);
    /// It refuses a source that another version of the controller generated.
    BOOTSTRAP_CHECKS_CONTROLLER_VERSION = since(4, 10);
    /// It refuses node settings without `workerLatencyProfile`.
    BOOTSTRAP_NEEDS_LATENCY_PROFILE = since(4, 11).until(4, 12);
    /// It refuses empty node settings, with TechPreviewNoUpgrade.
    BOOTSTRAP_NEEDS_NODE_SETTINGS = since(4, 12).until(4, 13);
    /// A manifest's pool replaces the operator's pool of that name, and keeps its selector in the cluster.
    MANIFEST_REPLACES_POOL = since(4, 22);

    // The kinds that the API serves

    /// ImageContentPolicy.
    IMAGE_CONTENT_POLICY = since(4, 10);
    /// The Node of `config.openshift.io`.
    NODE_SETTINGS = since(4, 11);
    /// InsightsDataGather.
    INSIGHTS_DATA_GATHER = since(4, 12);
    /// ImageDigestMirrorSet and ImageTagMirrorSet. Each mirror says whether it serves only digests.
    MIRROR_SETS = since(4, 13);
    /// Backup.
    BACKUP = since(4, 14);
    /// MachineConfigNode.
    MACHINE_CONFIG_NODE = since(4, 15);
    /// ClusterImagePolicy, which is rendered, and ImagePolicy.
    CLUSTER_IMAGE_POLICY = since(4, 16);
    /// MachineOSConfig, MachineOSBuild and PinnedImageSet.
    MACHINE_OS_CONFIG = since(4, 16);
    /// ClusterMonitoring.
    CLUSTER_MONITORING = since(4, 18);
    /// InternalReleaseImage.
    INTERNAL_RELEASE_IMAGE = since(4, 21);
    /// OSImageStream, and the feature gate for OS streams.
    OS_IMAGE_STREAM = since(4, 21);
    /// CRIOCredentialProviderConfig and PKI.
    CREDENTIAL_PROVIDER_CONFIG = since(4, 22);
    /// ClusterImagePolicy and ImagePolicy are `v1alpha1`, and need a feature set.
    IMAGE_POLICIES_ARE_PREVIEW = before(4, 20);
    /// CRIOCredentialProviderConfig, InternalReleaseImage and OSImageStream need a feature set.
    NEW_INPUTS_ARE_PREVIEW = before(4, 23);
    /// Kubernetes' old `v1beta1` versions are gone.
    BETA_APIS_REMOVED = since(4, 12);

    // What the API server stores

    /// It drops the fields of `spec.config` that the CRD does not list.
    CRD_DESCRIBES_IGNITION = since(4, 6).until(4, 15);
    /// The CRD lists `passwordHash`.
    CRD_HAS_PASSWORD_HASH = since(4, 13);
    /// `spec.config` must have `ignition`.
    CRD_NEEDS_IGNITION_SECTION = before(4, 15);
    /// A ContainerRuntimeConfig's sizes must be strings.
    CRD_NEEDS_SIZES_AS_STRINGS = before(4, 15);
    /// `defaultRuntime` must be crun or runc.
    CRD_LISTS_RUNTIMES = since(4, 20);
    /// `featureSet` must be a known one.
    CRD_LISTS_FEATURE_SETS = since(4, 20);
    /// Image cannot have both `allowedRegistries` and `blockedRegistries`.
    CRD_REFUSES_BOTH_REGISTRY_LISTS = since(4, 19);
    /// APIServer's encryption cannot be `aesgcm`.
    CRD_REFUSES_AESGCM = before(4, 13);
    /// crun needs TechPreviewNoUpgrade.
    CRUN_IS_PREVIEW = since(4, 12).until(4, 13);

    // Feature gates

    /// LatencySensitive and CustomNoUpgrade set the kubelet's gates.
    FEATURE_SETS_REACH_KUBELET = since(4, 9);
    /// bootdrift knows every feature set, so the controller refuses any other.
    FEATURE_SETS_KNOWN = since(4, 12);
    /// TechPreviewNoUpgrade has the gates for crun, cgroup v2 and CSI migration.
    PREVIEW_HAS_CRUN_GATES = since(4, 12).until(4, 13);
    /// TechPreviewNoUpgrade has the gates for pod security, eviction and resource allocation.
    PREVIEW_HAS_POD_GATES = since(4, 13).until(4, 14);
    /// A render reads the gates from FeatureGate's status, and not from its spec.
    GATES_IN_STATUS = since(4, 14);
    /// The gate ExternalCloudProvider is not passed to the kubelet.
    HIDES_EXTERNAL_CLOUD_GATE = before(4, 15);
    /// The templates do not read the gates for external cloud providers.
    TEMPLATES_IGNORE_GATES = since(4, 16);

    // The template controller

    /// bootdrift knows its functions, and the fields that its templates read.
    TEMPLATES_KNOWN = since(4, 12);
    /// The folder `sno` applies to a single node.
    TEMPLATES_FOR_ONE_NODE = since(4, 13);
    /// The platform External has a folder, and may have a cloud controller.
    TEMPLATES_FOR_EXTERNAL = since(4, 14);
    /// The platform AlibabaCloud has a folder.
    TEMPLATES_FOR_ALIBABA = before(4, 17);
    /// There are folders for an arbiter, for two nodes with fencing, for extensions, and for a cloud without its DNS.
    TEMPLATES_FOR_TWO_NODES_AND_OWN_DNS = since(4, 19);
    /// A template that prints only white space gives no entry.
    TEMPLATES_SKIP_BLANK_OUTPUT = since(4, 14);
    /// `01-*-kubelet` has the kernel arguments of cgroup v1.
    TEMPLATES_SET_CGROUP = since(4, 13).until(4, 14);
    /// The cloud controllers of vSphere and Nutanix run outside the kubelet.
    EXTERNAL_CLOUD_ON_PREMISES = since(4, 13);
    /// That of AWS does.
    EXTERNAL_CLOUD_ON_AWS = since(4, 14);
    /// The kubelet has a credential provider on Azure and GCP, and not only on AWS.
    CREDENTIAL_PROVIDERS_ON_ALL_CLOUDS = since(4, 16);
    /// A cluster on AWS can serve the names of its load balancers itself.
    OWN_DNS_ON_AWS = since(4, 18);
    /// One on Azure can.
    OWN_DNS_ON_AZURE = since(4, 21);
    /// The operator removes a CA bundle from ControllerConfig when its ConfigMap no longer has it.
    OPERATOR_CLEARS_BUNDLES = since(4, 15);
    /// The network operator copies the API and ingress addresses from Infrastructure's spec to its status.
    ADDRESSES_FROM_SPEC = since(4, 16);
    /// ControllerConfig says whether IPv6 is the first of two address families.
    IPV6_FIRST_IN_DUAL_STACK = since(4, 13);

    // Generated sources

    /// Their names have `-generated-`, and not the pool's uid.
    GENERATED_IN_NAMES = since(4, 6);
    /// A pool's second KubeletConfig or ContainerRuntimeConfig gets a source of its own.
    NUMBERED_SOURCES = since(4, 7);
    /// Their files are in base64.
    GENERATED_FILES_IN_BASE64 = since(4, 11);
    /// The master and worker pools have sources that set CRI-O's ulimits and turn off automatic node sizing.
    FIXED_SOURCES = since(4, 20).until(4, 21);
    /// The templates are filled with APIServer's TLS profile.
    TLS_PROFILE_IN_TEMPLATES = since(4, 17);
    /// The lists of ciphers have those of TLS 1.3.
    TLS_13_CIPHERS = since(4, 18);
    /// One more cipher of the profile Old is kept.
    TLS_EXTRA_CIPHER = since(4, 22);

    // The kubelet controller

    /// bootdrift knows the kubelet's settings.
    KUBELET_SETTINGS_KNOWN = since(4, 6);
    /// `logLevel` gives a drop-in.
    KUBELET_LOG_LEVEL = since(4, 7);
    /// `tlsSecurityProfile` is applied.
    KUBELET_TLS_PROFILE = since(4, 8);
    /// Reserved resources go to the node sizing script.
    NODE_SIZING = since(4, 8);
    /// That script usually reserves ephemeral storage too.
    NODE_SIZING_HAS_STORAGE = since(4, 9);
    /// `runtimeRequestTimeout` may be set.
    KUBELET_REQUEST_TIMEOUT = since(4, 11);
    /// `protectKernelDefaults: false` overrides the template.
    KUBELET_KERNEL_DEFAULTS_OFF = since(4, 13);
    /// `logging.flushFrequency` may be a duration.
    KUBELET_INTERVAL_AS_TEXT = since(4, 15);
    /// `kubelet.conf` is YAML, and not JSON.
    KUBELET_CONF_IN_YAML = since(4, 17);
    /// Settings that do not decode as JSON are tried as YAML.
    KUBELET_SETTINGS_AS_YAML = since(4, 20);
    /// A change of the gates regenerates each KubeletConfig's source.
    KUBELET_SOURCES_FOLLOW_GATES = since(4, 20);
    /// A change of the latency profile regenerates them.
    KUBELET_SOURCES_FOLLOW_LATENCY = before(4, 14);
    /// The swap settings may not be set.
    KUBELET_REFUSES_SWAP = since(4, 21);
    /// `logLevel` may be 0.
    KUBELET_LOG_LEVEL_ZERO = since(4, 22);
    /// `systemReservedCgroup` is checked against the other settings.
    KUBELET_RESERVED_CGROUP = since(4, 22);
    /// `staticPodPath` may be set, within limits.
    KUBELET_STATIC_POD_PATH = since(4, 23);
    /// Every pool has the source `98-`, for the gates.
    GATES_SOURCE_ALWAYS = since(4, 16);
    /// `98-` has the workers' latency profile, whatever the pool.
    GATES_SOURCE_HAS_LATENCY = since(4, 12).until(4, 14);
    /// `98-` has the kernel arguments for the cgroup mode.
    GATES_SOURCE_HAS_CGROUP = before(4, 13);
    /// Every pool has the source `97-`, for the node settings.
    NODE_SOURCE_ALWAYS = since(4, 13);
    /// Custom pools get the latency profile too.
    LATENCY_IN_CUSTOM_POOLS = since(4, 12);
    /// With TechPreviewNoUpgrade, `cgroupMode` gives kernel arguments.
    CGROUP_MODE_AS_PREVIEW = since(4, 12);
    /// `cgroupMode` always gives kernel arguments, and defaults to v1.
    CGROUP_MODE = since(4, 13);
    /// `cgroupMode` defaults to v2.
    CGROUP_V2_BY_DEFAULT = since(4, 14);
    /// Only `97-` has those arguments, and in the cluster only for the operator's own pools.
    CGROUP_ONLY_IN_NODE_SOURCE = since(4, 14);
    /// `cgroupMode` cannot be v1.
    CGROUP_V1_REMOVED = since(4, 19);
    /// cgroup v2 comes with `psi=0`, and not `psi=1`.
    PSI_OFF = since(4, 16);
    /// cgroup v2 comes with no `psi=` argument.
    PSI_UNSET = since(4, 21);
    /// A PerformanceProfile switches the whole cluster to cgroup v1.
    PERFORMANCE_PROFILE_SETS_CGROUP = since(4, 13).until(4, 16);
    /// At bootstrap, a PerformanceProfile that does not select exactly one pool fails the render.
    PERFORMANCE_PROFILE_NEEDS_A_POOL = since(4, 14);
    /// There it also finds the master and worker pools if they are not among the manifests.
    PERFORMANCE_PROFILE_FINDS_BUILT_IN_POOLS = since(4, 15);
    /// The network operator installs IPsec with MachineConfigs.
    IPSEC_MACHINE_CONFIGS = since(4, 15);
    /// The rendered config has the internal registry's pull secret.
    REGISTRY_SECRET_IN_CONFIG = since(4, 14).until(4, 16);

    // The registries controller

    /// `containerRuntimeSearchRegistries` gives a drop-in.
    SEARCH_REGISTRIES = since(4, 7);
    /// A registry may be `*.domain`, and each entry is checked.
    WILDCARD_REGISTRIES = since(4, 9);
    /// Blocked registries come before insecure ones.
    BLOCKED_REGISTRIES_FIRST = since(4, 9);
    /// `registries.conf` has `short-name-mode`.
    SHORT_NAME_MODE = since(4, 9);
    /// The release's own repository stays allowed when its registry is blocked.
    BLOCKING_SPARES_RELEASE = since(4, 11);
    /// A repository inside a mirrored one gets its mirrors.
    NESTED_SCOPES_INHERIT_MIRRORS = since(4, 11);
    /// A source or mirror may not be empty.
    REFUSES_EMPTY_MIRRORS = since(4, 11);
    /// The transport `atomic` leaves out scopes of more than three parts.
    POLICY_SKIPS_DEEP_SCOPES = since(4, 14);
    /// A source or mirror must be a valid repository.
    CHECKS_MIRROR_NAMES = since(4, 16);
    /// `policy.json` is indented.
    POLICY_INDENTED = since(4, 17);
    /// A ClusterImagePolicy may cover the release's repository.
    SIGNATURES_FOR_RELEASE = since(4, 17);
    /// CRI-O looks for signatures on mirrors too.
    SIGNATURES_FROM_MIRRORS = since(4, 17);
    /// ImagePolicy is rendered.
    NAMESPACE_POLICIES = since(4, 18);
    /// Its files are indented by two spaces, and not one.
    NAMESPACE_POLICIES_INDENTED = since(4, 19);
    /// Those files have a fixed order.
    NAMESPACE_POLICIES_SORTED = since(4, 20);
    /// A policy's root of trust may be `PKI`.
    SIGNATURES_BY_PKI = since(4, 19);
    /// `registries.conf` has `additional-layer-store-auth-helper`.
    LAYER_STORE_AUTH_HELPER = since(4, 19);

    // The container runtime controller

    /// It writes drop-ins, and not all of `crio.conf`.
    CRIO_DROP_INS = since(4, 5);
    /// `pidsLimit: 0` is written, and a negative one is refused.
    PIDS_LIMIT_IS_OPTIONAL = since(4, 8);
    /// `logLevel` may be `trace`.
    CRIO_TRACE_LEVEL = since(4, 8);
    /// `defaultRuntime` is read.
    DEFAULT_RUNTIME = since(4, 12);
    /// bootdrift knows how `storage.conf` is written.
    STORAGE_CONF_KNOWN = since(4, 12);
    /// There are settings for additional stores.
    ADDITIONAL_STORES = since(4, 22);

    // OS streams and layered images

    /// The cluster's config server puts a pool's layered image into the config that it serves.
    SERVES_LAYERED_IMAGE = since(4, 21);
    /// Every change of a layered pool builds an image and reboots.
    LAYERED_POOLS_ALWAYS_REBUILD = before(4, 20);
    /// The bootstrap render reads OSImageStream `v1alpha1`.
    OS_STREAM_V1ALPHA1 = since(4, 22).until(4, 23);
    /// A pool cannot have both an OS stream and its own `osImageURL`.
    OS_STREAM_EXCLUDES_OWN_IMAGE = since(4, 22);
    /// OS streams are on, and OSImageStream is `v1`.
    OS_STREAMS_BY_DEFAULT = since(4, 23);
    /// A custom pool with no OS stream has the worker pool's.
    OS_STREAM_FROM_WORKERS = since(4, 22);
    /// The default OS stream is RHEL 10.
    RHEL_10_BY_DEFAULT = since(5, 0);

    // The updates that the daemon refuses

    /// A change of `ignition.version`.
    REFUSES_OTHER_IGNITION_VERSION = before(4, 5);
    /// A change of `networkd`.
    REFUSES_NETWORKD = before(4, 6);
    /// A wrong first user. Before, users are checked only if there was one.
    CHECKS_FIRST_USER = since(4, 7);
    /// Removing the user core.
    REFUSES_REMOVING_CORE = since(4, 7).until(4, 14);
    /// A config that contains the force file.
    REFUSES_FORCE_FILE = since(4, 12);
    /// The user core may have a password hash.
    ALLOWS_PASSWORD_HASH = since(4, 13);
    /// A change of Ignition's own kernel arguments.
    REFUSES_IGNITION_KERNEL_ARGUMENTS = since(4, 14);

    // How the daemon applies an update

    /// SSH keys, the pull secret, the kubelet's CA and `registries.conf` need no reboot.
    UPDATES_WITHOUT_REBOOT = since(4, 7);
    /// Some changes of `registries.conf` need no drain.
    MIRRORS_WITHOUT_DRAIN = since(4, 8);
    /// That check knows a registry by its prefix.
    DRAIN_CHECK_READS_PREFIX = since(4, 9);
    /// It skips unchanged registries.
    DRAIN_CHECK_SKIPS_UNCHANGED = since(4, 10);
    /// `policy.json` and the GPG keys need only a reload of CRI-O.
    RELOADS_SIGNATURE_POLICY = since(4, 10);
    /// The user's CA bundle needs only a restart of CRI-O.
    RESTARTS_FOR_CA_BUNDLE = since(4, 14);
    /// The internal registry's pull secret needs nothing.
    IGNORES_INTERNAL_PULL_SECRET = since(4, 14).until(4, 16);
    /// The sigstore settings need only a reload of CRI-O.
    RELOADS_SIGSTORE = since(4, 16);
    /// The nmstate files need nothing.
    IGNORES_NMSTATE = since(4, 16);
    /// Node disruption policies work with a feature set.
    DISRUPTION_POLICIES_AS_PREVIEW = since(4, 16);
    /// Node disruption policies always work.
    DISRUPTION_POLICIES = since(4, 17);
    /// The namespaces' signature policies need only a reload of CRI-O.
    RELOADS_NAMESPACE_POLICIES = since(4, 18);
    /// Credential providers and the internal release image need only restarts of services.
    RESTARTS_FOR_NEW_INPUTS = since(4, 22);
    /// An enabled unit that has no unit file is skipped, and does not degrade the node.
    SKIPS_MISSING_UNITS = since(4, 20);
    /// The OS is updated with `rpm-ostree rebase`, and not with `pivot`.
    OS_AS_CONTAINER_IMAGE = since(4, 12);
    /// The force file makes the daemon try the OS update again.
    FORCE_FILE_UPDATES_OS = since(4, 14);
    /// A node is served its complete rendered config, and keeps it.
    SERVES_WHOLE_CONFIG = since(4, 4);

    // The network operator's NO_PROXY

    /// It has the names of the etcd members.
    NO_PROXY_HAS_ETCD = before(4, 7);
    /// It has every service network, and not only the first.
    NO_PROXY_HAS_ALL_SERVICE_NETWORKS = since(4, 8);
    /// Outside Azure's public cloud it has 168.63.129.16.
    NO_PROXY_HAS_AZURE_WIRE_SERVER = since(4, 12);
    /// It leaves out a machine network of 0.0.0.0/0.
    NO_PROXY_SKIPS_DEFAULT_ROUTE = since(4, 14);

    // What `preflight` covers

    /// Its rules were read from the source of these releases, up to the last row.
    PREFLIGHT_KNOWS = since(4, 6);
    /// It tries these releases when nothing names one.
    PREFLIGHT_TRIES = since(4, 12);
}

/// True in every release.
pub const ALWAYS: Fact = since(4, 0);
/// True in no release.
pub const NEVER: Fact = before(4, 0);

//! How the kubelet controller applies a KubeletConfig. Follows `syncKubeletConfig` and `generateKubeletIgnFiles`.

use serde_json::Value;

use super::super::per_pool::{self, PerPool};
use super::super::source::{self, File, strings};
use super::super::tls;
use super::conf::{self, Conf, Undecodable};
use super::node::{FREQUENCY, NodeConfig};
use super::{CONF, Defaults, GATES, codec};
use crate::api::{MachineConfig, Pool};
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure, Generated};
use common::json::Json;

const NODE_SIZING: &str = "/etc/node-sizing-enabled.env";
const LOGGING: &str = "/etc/systemd/system/kubelet.service.d/20-logging.conf";

/// What `systemReserved` may set for the node sizing script: the key, its variable and its default.
const RESERVED: [(&str, &str, &str); 3] = [
    ("memory", "SYSTEM_RESERVED_MEMORY", "1Gi"),
    ("cpu", "SYSTEM_RESERVED_CPU", "500m"),
    ("ephemeral-storage", "SYSTEM_RESERVED_ES", "1Gi"),
];

/// The settings that a KubeletConfig's source takes from other inputs.
const INHERITED: [&str; 4] = [GATES, FREQUENCY, "tlsMinVersion", "tlsCipherSuites"];

const RESERVED_CGROUP: &str = "systemReservedCgroup";
const STATIC_PODS: &str = "staticPodPath";
const ENFORCED: &str = "enforceNodeAllocatable";

pub const KUBELET_CONFIGS: PerPool = PerPool {
    kind: Kind::KUBELET_CONFIG,
    what: "kubelet",
    validate,
};

fn refused(object: &Value, why: String) -> Failure {
    Failure::Refused(ObjectRef::to(Kind::KUBELET_CONFIG, object), why)
}

fn settings(context: &Context, object: &Value) -> Result<Conf, Failure> {
    let given = object.at("spec.kubeletConfig");
    if given.is_null() {
        return Ok(Conf::new());
    }
    codec(context).decode(given).map_err(|error| match error {
        Undecodable::WrongType(path) if path.is_empty() => {
            refused(object, "spec.kubeletConfig is not a map".to_owned())
        }
        Undecodable::WrongType(path) => refused(
            object,
            format!("the kubelet cannot read the value of {path}"),
        ),
        Undecodable::Unknown(path) => Failure::Unknown(format!(
            "how {} writes the kubelet's {path} is not known",
            context.release
        )),
    })
}

fn validate(context: &Context, object: &Value) -> Result<(), Failure> {
    let lowest = i64::from(!context.has(fact::KUBELET_LOG_LEVEL_ZERO));
    if object
        .at("spec.logLevel")
        .as_i64()
        .is_some_and(|level| !(lowest..=10).contains(&level))
    {
        return Err(refused(
            object,
            format!("logLevel must be from {lowest} to 10"),
        ));
    }
    let settings = Value::Object(settings(context, object)?);
    let is_set = |path| !settings.at(path).is_null();
    let mut forbidden = vec![
        "cgroupDriver",
        "clusterDNS",
        "clusterDomain",
        "featureGates",
    ];
    if !context.has(fact::KUBELET_STATIC_POD_PATH) {
        forbidden.push(STATIC_PODS);
    }
    if !context.has(fact::KUBELET_REQUEST_TIMEOUT) {
        forbidden.push("runtimeRequestTimeout");
    }
    if context.has(fact::KUBELET_REFUSES_SWAP) {
        forbidden.extend(["failSwapOn", "memorySwap.swapBehavior"]);
    }
    if let Some(path) = forbidden.into_iter().find(|path| is_set(path)) {
        return Err(refused(object, format!("{path} is not allowed to be set")));
    }
    if is_set("systemReserved") && *object.at("spec.autoSizingReserved") == true {
        return Err(refused(
            object,
            "autoSizingReserved and systemReserved cannot be set together".to_owned(),
        ));
    }
    let cgroups = [RESERVED_CGROUP, "systemCgroups"];
    if context.has(fact::KUBELET_RESERVED_CGROUP)
        && cgroups.into_iter().all(is_set)
        && settings[cgroups[0]] != settings[cgroups[1]]
    {
        return Err(refused(
            object,
            format!("{RESERVED_CGROUP} must match systemCgroups"),
        ));
    }
    Ok(())
}

/// From 4.23 a pool outside the control plane may set it, and only to "", which turns static pods off.
fn check_static_pods(context: &Context, object: &Value) -> Result<(), Failure> {
    const MASTER: &str = "node-role.kubernetes.io/master";
    let Some(path) = object.at("spec.kubeletConfig").get(STATIC_PODS) else {
        return Ok(());
    };
    let nodes = Pool(context.pool).node_selector();
    let wants_masters =
        |it: &Value| it["key"] == MASTER && matches!(it.text("operator"), "Exists" | "In");
    let is_control_plane = matches!(context.role(), "master" | "arbiter")
        || nodes["matchLabels"].get(MASTER).is_some()
        || nodes.list("matchExpressions").iter().any(wants_masters);
    Err(if is_control_plane {
        refused(
            object,
            format!("{STATIC_PODS} is not allowed to be set for the control plane"),
        )
    } else if !path.text("").is_empty() {
        refused(object, format!("{STATIC_PODS} may only be empty"))
    } else {
        Failure::Unknown(format!(
            "bootdrift cannot render a KubeletConfig that turns off static pods with {STATIC_PODS}"
        ))
    })
}

pub fn generate(
    context: &Context,
    node: &NodeConfig,
    defaults: &Defaults,
) -> Result<Vec<Generated>, Failure> {
    KUBELET_CONFIGS.generate(context, |object, observed| {
        if context.has(fact::KUBELET_STATIC_POD_PATH) {
            check_static_pods(context, object)?;
        }
        let mut defaults = defaults.conf()?;
        if context.role() == "worker" {
            node.set_latency(&mut defaults);
        }
        if let Some(files) =
            observed.and_then(|observed| unchanged_files(context, object, observed, &defaults))
        {
            return Ok(files);
        }
        set_tls(context, object, &mut defaults)?;
        files(context, object, defaults)
    })
}

/// The controller writes a KubeletConfig's source again when that object changes; before 4.14 also when the latency
/// profile does, and from 4.20 when the gates do. Until then the source keeps the values that it inherited. This
/// returns its files, if the object with those values still gives exactly what the cluster has.
fn unchanged_files(
    context: &Context,
    object: &Value,
    observed: &Value,
    current: &Conf,
) -> Option<Vec<File>> {
    if context.at_bootstrap() || per_pool::has_succeeded(object) != Some(true) {
        return None;
    }
    let stored = super::read(context, &source::text_of(observed, CONF)?)?;
    let has_changed = |key| stored.get(key) != current.get(key);
    if (context.has(fact::KUBELET_SOURCES_FOLLOW_GATES) && has_changed(GATES))
        || (context.has(fact::KUBELET_SOURCES_FOLLOW_LATENCY) && has_changed(FREQUENCY))
    {
        return None;
    }
    let mut defaults = current.clone();
    for key in INHERITED {
        defaults.remove(key);
        defaults.extend(stored.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    if !object.at("spec.tlsSecurityProfile").is_null() {
        set_tls(context, object, &mut defaults).ok()?;
    }
    let files = files(context, object, defaults).ok()?;
    let is_same = files.len() == MachineConfig(observed).spec().files().len()
        && files
            .iter()
            .all(|(path, text)| source::text_of(observed, path).as_ref() == Some(text));
    is_same.then_some(files)
}

/// The object's own profile. Before the templates had APIServer's, the cluster's controller took that here.
fn set_tls(context: &Context, object: &Value, conf: &mut Conf) -> Result<(), Failure> {
    let (own, of_cluster) = (
        object.at("spec.tlsSecurityProfile"),
        tls::cluster_profile(context.objects),
    );
    let takes_the_clusters =
        !context.at_bootstrap() && !context.rules.has(fact::TLS_PROFILE_IN_TEMPLATES);
    if !context.has(fact::KUBELET_TLS_PROFILE) || (own.is_null() && !takes_the_clusters) {
        return Ok(());
    }
    let known =
        tls::Ciphers::of(context.rules).corrected_by(&source::template(context, CONF)?, of_cluster);
    let settings = known.settings(if own.is_null() { of_cluster } else { own });
    conf.insert("tlsCipherSuites".to_owned(), settings.ciphers.into());
    match settings.min_version {
        "" => conf.remove("tlsMinVersion"),
        version => conf.insert("tlsMinVersion".to_owned(), version.into()),
    };
    Ok(())
}

fn files(context: &Context, object: &Value, mut conf: Conf) -> Result<Vec<File>, Failure> {
    let mut settings = settings(context, object)?;
    let mut files = Vec::new();
    if let Some(text) = node_sizing(context, object, &mut settings) {
        files.push((NODE_SIZING.to_owned(), text));
    }
    if let Some(level) = object
        .at("spec.logLevel")
        .as_i64()
        .filter(|_| context.has(fact::KUBELET_LOG_LEVEL))
    {
        files.push((
            LOGGING.to_owned(),
            format!("[Service]\nEnvironment=\"KUBELET_LOG_LEVEL={level}\"\n"),
        ));
    }
    // This is the only `false` that overrides the template.
    if context.has(fact::KUBELET_KERNEL_DEFAULTS_OFF)
        && *object.at("spec.kubeletConfig.protectKernelDefaults") == false
    {
        conf.remove("protectKernelDefaults");
    }
    // The encoder writes its own.
    settings.retain(|key, _| key != "kind" && key != "apiVersion");
    let stops_enforcing = !settings.contains_key(RESERVED_CGROUP)
        && settings
            .get(ENFORCED)
            .is_some_and(|list| !strings(list).into_iter().any(is_for_system));
    conf::merge(&mut conf, settings);
    if context.has(fact::KUBELET_RESERVED_CGROUP) {
        adjust_reserved_cgroup(&mut conf, stops_enforcing).map_err(|why| refused(object, why))?;
    }
    files.push((CONF.to_owned(), codec(context).encode(&conf)));
    Ok(files)
}

/// Moves what the node sizing script reserves out of the settings, into that script's environment.
fn node_sizing(context: &Context, object: &Value, settings: &mut Conf) -> Option<String> {
    if !context.has(fact::NODE_SIZING) {
        return None;
    }
    // Patch releases of 4.9 to 4.11 added the last variable, to both the template and the controller.
    let has_last = source::template(context, NODE_SIZING)
        .map_or(context.has(fact::NODE_SIZING_HAS_STORAGE), |text| {
            text.contains(RESERVED[2].1)
        });
    let known = &RESERVED[..2 + usize::from(has_last)];
    let mut reserved = settings
        .get_mut("systemReserved")
        .and_then(Value::as_object_mut);
    let amounts: Vec<_> = known
        .iter()
        .map(|(key, ..)| reserved.as_mut()?.remove(*key))
        .collect();
    let is_automatic = if amounts.iter().any(Option::is_some) {
        false
    } else {
        object.at("spec.autoSizingReserved").as_bool()?
    };
    let mut text = format!("NODE_SIZING_ENABLED={is_automatic}\n");
    for ((_, variable, default), amount) in known.iter().zip(&amounts) {
        let amount = amount
            .as_ref()
            .and_then(Value::as_str)
            .filter(|amount| !amount.is_empty());
        text += &format!("{variable}={}\n", amount.unwrap_or(default));
    }
    Some(text)
}

fn is_for_system(enforcement: &str) -> bool {
    matches!(
        enforcement,
        "system-reserved" | "system-reserved-compressible"
    )
}

/// From 4.22 the template enforces the system's reservation, which is not possible with reserved CPUs.
fn adjust_reserved_cgroup(conf: &mut Conf, stops_enforcing: bool) -> Result<(), String> {
    let reserves_cpus = conf.contains_key("reservedSystemCPUs");
    if stops_enforcing || reserves_cpus {
        conf.remove(RESERVED_CGROUP);
    }
    if reserves_cpus {
        let mut enforced = conf.get(ENFORCED).map_or_else(Vec::new, strings);
        enforced.retain(|enforcement| !is_for_system(enforcement));
        if !enforced.contains(&"pods") {
            enforced.insert(0, "pods");
        }
        let enforced = enforced.into();
        conf.insert(ENFORCED.to_owned(), enforced);
    }
    match (conf.get(RESERVED_CGROUP), conf.get("systemCgroups")) {
        (Some(reserved), Some(system)) if reserved != system => {
            Err(format!("{RESERVED_CGROUP} must match systemCgroups"))
        }
        _ => Ok(()),
    }
}

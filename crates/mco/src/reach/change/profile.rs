//! A PerformanceProfile becomes a MachineConfig, a KubeletConfig and a Tuned with kernel arguments.
//!
//! Follows `pkg/performanceprofile/controller/performanceprofile/components` of the node tuning operator.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::edit::{Change, Consequence};
use crate::api::Resource;
use crate::draft::{draft, field};
use crate::kind::Kind;
use crate::reach::performance::{PerformanceProfile, Unplaced};
use crate::reach::scope::{PoolChoice, Scope};
use crate::release::fact;
use crate::render::Objects;
use common::json::{Json, leaves};

const KUBELET_SETTINGS: &str = "kubeletconfig.experimental";
const OWN_ANNOTATIONS: &str = "performance.openshift.io/";
const PAUSE: &str = "performance.openshift.io/pause-reconcile";

/// The fields that go into the MachineConfig or the KubeletConfig, each with its default as JSON.
const IN_CONFIGS: [(&str, &str); 5] = [
    ("cpu.offlined", "null"),
    ("cpu.reserved", "null"),
    ("kernelPageSize", r#""4k""#),
    ("numa.topologyPolicy", r#""best-effort""#),
    ("realTimeKernel.enabled", "false"),
];
/// The fields that go into the kernel arguments.
const IN_ARGUMENTS: [(&str, &str); 7] = [
    ("additionalKernelArgs", "[]"),
    ("cpu.balanceIsolated", "true"),
    ("cpu.isolated", "null"),
    ("hugepages", "null"),
    ("workloadHints.highPowerConsumption", "false"),
    ("workloadHints.perPodPowerManagement", "false"),
    ("workloadHints.realTime", "true"),
];
/// TuneD applies these to a running node.
const HARMLESS: [&str; 2] = ["globallyDisableIrqLoadBalancing", "net"];
const SELECTORS: [&str; 3] = [
    "machineConfigLabel",
    "machineConfigPoolSelector",
    "nodeSelector",
];

pub fn consequences(change: &Change) -> Vec<Consequence> {
    let config_name = PerformanceProfile::config_name(change.name);
    let config = change.before.named(Kind::MACHINE_CONFIG, &config_name);
    let is_placed = |it: &Value| pools_of(it, change.before).is_ok();
    let is_in_effect = config.is_some() || change.copy.is_some_and(is_placed);
    let of_old = change.old().and_then(|it| pools_of(it, change.after).ok());
    let of_config = config.map(|it| Scope::of_source(it).known_pools(change.after));
    let old_pools = of_old.or(of_config).filter(|_| is_in_effect);
    let old_pools = old_pools.unwrap_or_default();
    let Some(new) = change.new else {
        return Vec::from_iter(deletion(change, &old_pools));
    };
    let doubt = |reason| vec![Consequence::doubt(reason, Scope::of(new, change.release))];
    let new_pools = match pools_of(new, change.after) {
        _ if new.annotations()[PAUSE] == "true" => {
            return doubt("is paused, and changes the nodes when the pause ends");
        }
        Ok(pools) => pools,
        Err(Unplaced::NoSelector) => return doubt("has no valid `nodeSelector`"),
        Err(_) if change.after.named(Kind::POOL, "worker").is_none() => {
            return doubt("may select a pool that the input does not include");
        }
        // The operator leaves everything as it is. A lint says why.
        Err(_) => return Vec::new(),
    };
    let scope = |pools: BTreeSet<&String>| (!pools.is_empty()).then(|| Scope::named(pools));
    let added = scope(new_pools.difference(&old_pools).collect()).map(|scope| {
        let reason = "adds kernel arguments, a MachineConfig and a KubeletConfig";
        Consequence::reboot(reason, scope)
    });
    let left = scope(old_pools.difference(&new_pools).collect())
        .map(|scope| Consequence::reboot("no longer selects this pool", scope));
    let kept = scope(new_pools.intersection(&old_pools).collect())
        .and_then(|scope| edit(change, scope, new_pools.len()));
    let cgroups = cgroup_switch(change, &new_pools).filter(|_| !is_in_effect);
    [added, left, kept, cgroups].into_iter().flatten().collect()
}

/// The pools that take its MachineConfig or its KubeletConfig.
pub fn pools_of<'a>(
    profile: &Value,
    objects: &'a Objects,
) -> Result<BTreeSet<String>, Unplaced<'a>> {
    let profile = PerformanceProfile(profile);
    let pool = profile.pool(&objects.all(Kind::POOL).collect_vec())?;
    let choices = vec![
        PoolChoice::Source(profile.config_labels().unwrap_or_default()),
        PoolChoice::Pools(profile.kubelet_selector(pool)),
    ];
    Ok(Scope::Some(choices).known_pools(objects))
}

fn deletion(change: &Change, pools: &BTreeSet<String>) -> Option<Consequence> {
    if !pools.is_empty() {
        let reason = "is deleted, with its kernel arguments, MachineConfig and KubeletConfig";
        return Some(Consequence::reboot(reason, Scope::named(pools)));
    }
    (!change.is_listed && change.copy.is_none()).then(|| {
        let scope = change.old().map(|it| Scope::of(it, change.release));
        let reason = "is deleted, and the input does not include the cluster's copy";
        Consequence::doubt(reason, scope.unwrap_or(Scope::All))
    })
}

/// What happens in the pools that have the profile before and after. `pool_count` is of all that it reaches.
fn edit(change: &Change, scope: Scope, pool_count: usize) -> Option<Consequence> {
    let (Some(old), Some(new)) = (change.old(), change.new) else {
        let reason = "may differ from the cluster's copy, which the input does not include";
        return Some(Consequence::doubt(reason, scope));
    };
    let changed = |fields: &[(&'static str, &str)]| {
        let differs = |(path, default): &&(&str, &str)| {
            let [old, new] = change.values(path).map(|it| meaning(path, it, default));
            old != new
        };
        fields.iter().find(differs).map(|(path, _)| *path)
    };
    let reboot = |path: &str, what: &'static str| {
        let path = field(format!("spec.{path}"));
        Consequence::reboot(
            draft!("changes {}, and with it {}", path, what),
            scope.clone(),
        )
    };
    if let Some(path) = changed(&IN_CONFIGS) {
        return Some(reboot(path, "its MachineConfig or KubeletConfig"));
    }
    if kubelet_settings(old) != kubelet_settings(new) {
        return Some(Consequence::reboot("changes its KubeletConfig", scope));
    }
    match changed(&IN_ARGUMENTS) {
        Some(path) if pool_count == 1 => return Some(reboot(path, "the kernel arguments")),
        // The operator does not update kernel arguments that several pools would take.
        Some(path) => return Some(Consequence::of_field(path, scope)),
        None => {}
    }
    if switches(old) != switches(new) {
        let reason = "changes an annotation that the node tuning operator reads";
        return Some(Consequence::doubt(reason, scope));
    }
    let judged = IN_CONFIGS.iter().chain(&IN_ARGUMENTS).map(|it| it.0);
    let known = judged.chain(HARMLESS).chain(SELECTORS).collect_vec();
    let other = change.fields_except(&known).into_iter().next()?;
    Some(Consequence::of_field(&other, scope))
}

/// A value in a form that is the same for all ways to write it.
fn meaning(path: &str, value: &Value, default: &str) -> Value {
    match (path, value) {
        ("hugepages", _) => json!(leaves("", value)),
        (_, Value::Null) => serde_json::from_str(default).unwrap_or_default(),
        // The reserved CPUs are copied as they are written.
        ("cpu.isolated" | "cpu.offlined", Value::String(list)) => {
            cpu_set(list).map_or_else(|| value.clone(), |set| json!(set))
        }
        _ => value.clone(),
    }
}

/// The numbers in a list such as `2-5,8`.
fn cpu_set(list: &str) -> Option<BTreeSet<u16>> {
    /// The most that the kernel supports.
    const MOST_CPUS: u16 = 8192;
    let number = |text: &str| text.trim().parse::<u16>().ok().filter(|it| *it < MOST_CPUS);
    let mut ranges = Vec::new();
    for range in list.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        ranges.push((number(first)?, number(last)?));
    }
    ranges.sort_unstable();
    let mut set = BTreeSet::new();
    for (first, last) in ranges {
        let next = set.last().map_or(first, |it: &u16| first.max(it + 1));
        set.extend(next..=last);
    }
    Some(set)
}

/// The settings that an annotation adds to the KubeletConfig, without those that the operator always overwrites.
fn kubelet_settings(profile: &Value) -> Value {
    const OVERWRITTEN: [&str; 4] = [
        "cpuManagerPolicy",
        "cpuManagerReconcilePeriod",
        "reservedSystemCPUs",
        "topologyManagerPolicy",
    ];
    let text = profile.annotations()[KUBELET_SETTINGS].as_str();
    let text = text.unwrap_or("{}");
    let mut settings = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    if let Some(settings) = settings.as_object_mut() {
        settings.retain(|key, _| !OVERWRITTEN.contains(&key.as_str()));
    }
    settings
}

fn switches(profile: &Value) -> Vec<(&String, &Value)> {
    let all = profile.annotations().members("");
    let own = all.filter(|(key, _)| key.starts_with(OWN_ANNOTATIONS));
    own.sorted_by_key(|(key, _)| *key).collect()
}

/// In some releases a new profile also switches the other pools to cgroup v1.
fn cgroup_switch(change: &Change, own_pools: &BTreeSet<String>) -> Option<Consequence> {
    let config = change.before.only(Kind::NODE_CONFIG);
    let is_switched = config.is_some_and(|it| it.text("spec.cgroupMode") == "v1");
    let all = change.after.all(Kind::POOL).map(|pool| pool.name());
    let others = all.filter(|name| !own_pools.contains(*name)).collect_vec();
    let switches = change.release.has(fact::PERFORMANCE_PROFILE_SETS_CGROUP) && !is_switched;
    (switches && !others.is_empty()).then(|| {
        let reason = "may switch the whole cluster to cgroup v1";
        Consequence::doubt(reason, Scope::named(others))
    })
}

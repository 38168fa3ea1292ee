//! TuneD applies a profile to a running node. Only its kernel arguments need a reboot.
//!
//! They reach a node only through a rule with `machineConfigLabels`: the operator then writes them into the
//! MachineConfig `50-nto-POOL`. Follows `pkg/operator/controller.go` of the node tuning operator.

use itertools::Itertools;
use serde_json::Value;

use super::edit::{Change, Consequence};
use super::tuned_profile::{Arguments, settings};
use crate::api::Resource;
use crate::kind::Kind;
use crate::reach::performance::{PerformanceProfile, has_placeholder};
use crate::reach::scope::{PoolChoice, Scope};
use crate::render::Objects;
use common::json::Json;

const NAMESPACE: &str = "openshift-cluster-node-tuning-operator";
const CONFIG_PREFIX: &str = "50-nto-";
/// The operator's own Tuned. It has no kernel arguments.
const DEFAULT: &str = "default";
/// The best priority in that Tuned. A lower number wins.
const DEFAULT_PRIORITY: u64 = 30;
/// The priority of the Tuned that is made from a PerformanceProfile.
const PERFORMANCE_PRIORITY: u64 = 20;

pub fn consequences(change: &Change) -> Vec<Consequence> {
    let is_elsewhere = |it: &Value| ![NAMESPACE, ""].contains(&it.namespace());
    let [old, new] = [change.old(), change.new].map(|it| it.map(boot_settings));
    if change.new.is_none() && change.old().is_none() && !change.is_absent() {
        let reason = "is deleted, and the input does not include the cluster's copy";
        return vec![Consequence::doubt(reason, Scope::All)];
    }
    if old == new || change.copies().all(is_elsewhere) {
        return Vec::new();
    }
    let all_labels = change.copies().flat_map(rules).filter_map(labels_of);
    let mut all: Vec<_> = (all_labels.unique())
        .filter_map(|labels| for_labels(change, labels))
        .collect();
    if all.is_empty() {
        all.extend(as_included(change));
    }
    all
}

/// Whether a Tuned could give a pool kernel arguments.
pub fn may_set_arguments(tuned: &Value) -> bool {
    let mut profiles = tuned.list("spec.profile").iter();
    let has_arguments = |it: &Value| Arguments::of(it.text("data")) != Arguments::NONE;
    let is_plain = |rule: &Value| Arguments::of_rule(tuned, rule) == Arguments::NONE;
    profiles.any(has_arguments) || !rules(tuned).iter().all(is_plain)
}

pub fn selects_a_pool(tuned: &Value, objects: &Objects) -> bool {
    let mut all = rules(tuned).iter().filter_map(labels_of);
    all.any(|labels| !scope_of(labels).known_pools(objects).is_empty())
}

fn scope_of(labels: &Value) -> Scope {
    Scope::Some(vec![PoolChoice::Source(labels.clone())])
}

/// What happens to the MachineConfig with these labels.
fn for_labels(change: &Change, labels: &Value) -> Option<Consequence> {
    let scope = scope_of(labels);
    let pools = scope.known_pools(change.after);
    if pools.is_empty() && !has_placeholder(labels) {
        return None;
    }
    if has_profile(change.after, labels) && !had_profile(change, labels) {
        // It can do no more than the reboot for the profile.
        let reason = "tunes a pool that gets a new PerformanceProfile";
        return Some(Consequence::reboot(reason, scope));
    }
    let current = configs(change, CONFIG_PREFIX).filter(|it| it.labels() == labels);
    let current = current.flat_map(|it| it.list("spec.kernelArguments"));
    let current = current.filter_map(Value::as_str).collect_vec();
    let own = change.new.map_or(&[][..], rules).iter();
    let rule = own
        .filter(|rule| labels_of(rule) == Some(labels))
        .min_by_key(|rule| priority(rule));
    let wanted = match (change.new, rule) {
        (Some(tuned), Some(rule)) => Arguments::of_rule(tuned, rule),
        _ => Arguments::NONE,
    };
    let rival = best_rival(change, labels);
    let is_same = wanted.is_complete && wanted.known == current;
    if is_same && (rival.is_none() || change.old().is_none()) {
        return None;
    }
    // Arguments that no known object explains come from a Tuned that the input does not include.
    let has_unseen_rival =
        !current.is_empty() && !change.is_listed && change.old().is_none() && rival.is_none();
    let decides = match rule {
        Some(rule) => {
            priority(rule) < rival.unwrap_or(u64::MAX).min(DEFAULT_PRIORITY)
                && rule["match"].is_null()
        }
        None => rival.is_none(),
    };
    let adds = wanted.known.iter().any(|it| !current.contains(it));
    let differs = adds || wanted.is_complete && !is_same;
    // The operator writes no MachineConfig that several pools would take.
    Some(
        match differs && decides && !has_unseen_rival && pools.len() == 1 {
            true => Consequence::reboot("changes the kernel arguments", scope),
            false => Consequence::doubt("may change the kernel arguments", scope),
        },
    )
}

/// A profile that its own Tuned does not give to a pool may be included by one that does.
fn as_included(change: &Change) -> Option<Consequence> {
    let profiles = change.copies().flat_map(|it| it.list("spec.profile"));
    let names = profiles.map(|it| it.text("name")).collect_vec();
    let others = change.after.all(Kind::TUNED);
    let mut others = others.filter(|it| ![change.name, DEFAULT].contains(&it.name()));
    let is_used = others.any(|other| {
        let text = other["spec"].to_string();
        names.iter().any(|name| text.contains(name))
    });
    let may_be_used = !change.is_listed && change.copies().any(|it| rules(it).is_empty());
    (change.copies().any(may_set_arguments) && (is_used || may_be_used)).then(|| {
        let reason = "has a profile whose kernel arguments another Tuned may include";
        Consequence::doubt(reason, Scope::All)
    })
}

/// The best priority with which another object may give the same nodes another profile.
fn best_rival(change: &Change, labels: &Value) -> Option<u64> {
    let is_same = |tuned: &Value| tuned.name() == change.name;
    let all = change.after.all(Kind::TUNED);
    let all = all.filter(|it| it.name() != DEFAULT && !is_same(it));
    let own = change.new.map_or(&[][..], rules).iter();
    let own = own.filter(|rule| labels_of(rule) != Some(labels));
    let competes = |rule: &&Value| {
        !rule["match"].is_null() || labels_of(rule).is_none_or(|other| other == labels)
    };
    let priorities = all.flat_map(rules).chain(own).filter(competes);
    (priorities.map(priority))
        .chain(had_profile(change, labels).then_some(PERFORMANCE_PRIORITY))
        .min()
}

/// Whether a PerformanceProfile makes a MachineConfig with these labels.
fn has_profile(objects: &Objects, labels: &Value) -> bool {
    let all_pools = objects.all(Kind::POOL).collect_vec();
    let mut all = objects
        .all(Kind::PERFORMANCE_PROFILE)
        .map(PerformanceProfile);
    all.any(|it| it.config_labels().as_ref() == Some(labels) && it.pool(&all_pools).is_ok())
}

fn had_profile(change: &Change, labels: &Value) -> bool {
    has_profile(change.before, labels)
        || configs(change, &PerformanceProfile::config_name("")).any(|it| it.labels() == labels)
}

fn configs<'a>(change: &Change<'a>, prefix: &str) -> impl Iterator<Item = &'a Value> {
    let all = change.before.all(Kind::MACHINE_CONFIG);
    all.filter(move |it| it.name().starts_with(prefix))
}

fn rules(tuned: &Value) -> &[Value] {
    tuned.list("spec.recommend")
}

fn labels_of(rule: &Value) -> Option<&Value> {
    Some(&rule["machineConfigLabels"]).filter(|it| it.is_object())
}

fn priority(rule: &Value) -> u64 {
    rule["priority"].as_u64().unwrap_or(u64::MAX)
}

/// All in a Tuned that can make a difference to kernel arguments.
fn boot_settings(tuned: &Value) -> Value {
    let of_profile = |profile: &Value| {
        let all = settings(profile.text("data")).into_iter();
        let kept = all.filter(|it| it.is_about_boot() || it.section == "variables");
        let lines = kept.map(|it| [it.section, it.key, it.value]).collect_vec();
        serde_json::json!([profile["name"], lines])
    };
    let of_rule = |rule: &Value| {
        let keys = ["machineConfigLabels", "match", "priority", "profile"];
        Value::from_iter(keys.map(|key| rule[key].clone()))
    };
    let profiles = tuned.list("spec.profile").iter().map(of_profile);
    profiles.chain(rules(tuned).iter().map(of_rule)).collect()
}

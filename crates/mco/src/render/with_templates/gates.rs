//! The feature gates of an install.
//!
//! The installer writes only the name of the feature set. The bootstrap host then lists that set's gates in
//! FeatureGate's status, and the release image has the same lists.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::kind::Kind;
use crate::release::{Release, fact};
use crate::render::Objects;
use crate::render::generators::gates::{self, TECH_PREVIEW};
use crate::render::generators::source::strings;
use common::json::Json;

const CUSTOM: &str = "CustomNoUpgrade";
const PROFILE_PREFIX: &str = "include.release.openshift.io/";
const INSTALLERS_PROFILE: &str = "self-managed-high-availability";

/// The gates that are on, as far as templates ask for them. None if they are not known.
pub(super) fn enabled(objects: &Objects, release: Release) -> Option<BTreeSet<&str>> {
    if release.has(fact::GATES_IN_STATUS) {
        let listed = gates::listed(objects, release).ok()?.into_iter();
        return Some(listed.filter(|(_, on)| *on).map(|(name, _)| name).collect());
    }
    let spec = spec(objects);
    let mut on = BTreeSet::new();
    match spec.text("featureSet") {
        TECH_PREVIEW => on.extend(["ExternalCloudProvider"]),
        CUSTOM => {
            let off = strings(spec.at("customNoUpgrade.disabled"));
            on.extend(strings(spec.at("customNoUpgrade.enabled")));
            on.retain(|name| !off.contains(name));
        }
        _ => {}
    }
    Some(on)
}

fn spec(objects: &Objects) -> &Value {
    let gate = objects.named(Kind::FEATURE_GATE, "cluster");
    gate.map_or(&Value::Null, |gate| &gate["spec"])
}

/// FeatureGate with the status that the bootstrap host writes. `known` are FeatureGates that have a status: those of
/// the release image, or a cluster's. None if the manifest stays as it is.
pub fn at_bootstrap(objects: &Objects, known: &[Value], release: Release) -> Option<Value> {
    let spec = spec(objects);
    let is_custom = spec["featureSet"] == CUSTOM;
    let own = objects.named(Kind::FEATURE_GATE, "cluster");
    let is_listed = own.is_some_and(|own| !own.list("status.featureGates").is_empty());
    if !release.has(fact::GATES_IN_STATUS) || (is_custom && is_listed) {
        return None;
    }
    let of_set = |set: &str| {
        let is_it = |gate: &&Value| gate.text("spec.featureSet") == set && applies(gate, release);
        known
            .iter()
            .filter(is_it)
            .find_map(|gate| list_of(gate, release))
    };
    let mut list = match is_custom {
        // A cluster's own list has the custom gates already, and a release's is empty.
        true => of_set("").or_else(|| of_set(CUSTOM))?,
        false => of_set(spec.text("featureSet"))?,
    }
    .clone();
    for (state, other) in [("enabled", "disabled"), ("disabled", "enabled")] {
        let forced = strings(&spec["customNoUpgrade"][state]);
        if is_custom {
            let is_forced = |gate: &&Value| forced.contains(&gate.text("name"));
            let others = list.list(other).iter().filter(|gate| !is_forced(gate));
            list[other] = others.cloned().collect();
            let kept = list.list(state).iter().filter(|gate| !is_forced(gate));
            let added = forced.iter().map(|name| json!({"name": name}));
            list[state] = kept.cloned().chain(added).collect();
        }
    }
    Some(json!({
        "apiVersion": Kind::FEATURE_GATE.api_version(),
        "kind": Kind::FEATURE_GATE.name,
        "metadata": {"name": "cluster"},
        "spec": spec,
        "status": {"featureGates": [list]},
    }))
}

/// A release image also has lists for hosted clusters, and for other major versions.
fn applies(gate: &Value, release: Release) -> bool {
    let annotations = gate.at("metadata.annotations");
    let keys = annotations.members("").map(|(key, _)| key);
    let profiles = Vec::from_iter(keys.filter_map(|key| key.strip_prefix(PROFILE_PREFIX)));
    let majors = annotations["release.openshift.io/major-version"].as_str();
    let major = release.major.to_string();
    (profiles.is_empty() || profiles.contains(&INSTALLERS_PROFILE))
        && majors.is_none_or(|majors| majors.split(',').any(|one| one.trim() == major))
}

/// A release image's lists have no version.
fn list_of(gate: &Value, release: Release) -> Option<&Value> {
    let lists = gate.list("status.featureGates").iter();
    let mut filled = lists.filter(|list| !list.list("enabled").is_empty());
    filled.find(|list| Release::parse(list.text("version")).is_none_or(|own| own == release))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(set: &str, profile: &str, on: &[&str], off: &[&str]) -> Value {
        let named = |names: &[&str]| Vec::from_iter(names.iter().map(|name| json!({"name": name})));
        json!({
            "metadata": {"name": "cluster", "annotations": {format!("{PROFILE_PREFIX}{profile}"): "true"}},
            "spec": {"featureSet": set},
            "status": {"featureGates": [{"version": "", "enabled": named(on), "disabled": named(off)}]},
        })
    }

    fn enabled_for(spec: Value) -> Option<String> {
        let known = [
            gate("", "ibm-cloud-managed", &["Hosted"], &[]),
            gate("", INSTALLERS_PROFILE, &["A", "B"], &["C"]),
            gate(TECH_PREVIEW, INSTALLERS_PROFILE, &["A", "B", "C"], &[]),
        ];
        let manifest = json!({"metadata": {"name": "cluster"}, "spec": spec});
        let mut objects = Objects::from_iter([(Kind::FEATURE_GATE, manifest)]);
        let release = Release::v4(20);
        objects.put(Kind::FEATURE_GATE, at_bootstrap(&objects, &known, release)?);
        Some(enabled(&objects, release)?.into_iter().collect())
    }

    #[test]
    fn the_release_images_list_for_the_feature_set_is_used() {
        assert_eq!(enabled_for(json!({})).unwrap(), "AB");
        assert_eq!(
            enabled_for(json!({"featureSet": TECH_PREVIEW})).unwrap(),
            "ABC"
        );
        let custom = json!({"enabled": ["C", "D"], "disabled": ["A"]});
        let spec = json!({"featureSet": CUSTOM, "customNoUpgrade": custom});
        assert_eq!(enabled_for(spec).unwrap(), "BCD");
        assert_eq!(
            enabled_for(json!({"featureSet": "DevPreviewNoUpgrade"})),
            None
        );
    }
}

//! The feature gates that a render sees.
//!
//! From 4.14 they are listed in FeatureGate's status. Before, the operator had each feature set built in.

use std::collections::BTreeMap;

use serde_json::Value;

use super::source::strings;
use crate::kind::{Kind, ObjectRef};
use crate::release::{Release, fact};
use crate::render::Objects;
use crate::render::generator::{Context, Failure};
use common::json::{Json, is_blank};

const EXTERNAL_CLOUD: &str = "ExternalCloudProvider";
pub const TECH_PREVIEW: &str = "TechPreviewNoUpgrade";

/// What TechPreviewNoUpgrade enables in every release that reads the spec. The next two lists are for one release each.
const PREVIEW: [&str; 6] = [
    "BuildCSIVolumes",
    "CSIDriverSharedResource",
    EXTERNAL_CLOUD,
    "InsightsConfigAPI",
    "MachineAPIProviderOpenStack",
    "NodeSwap",
];
const CRUN_GATES: &[&str] = &[
    "CGroupsV2",
    "CSIMigrationAzureFile",
    "CSIMigrationvSphere",
    "Crun",
];
const POD_GATES: &[&str] = &[
    "DynamicResourceAllocation",
    "MatchLabelKeysInPodTopologySpread",
    "OpenShiftPodSecurityAdmission",
    "PDBUnhealthyPodEvictionPolicy",
    "RetroactiveDefaultStorageClass",
];

/// Whether each gate is enabled.
pub type Gates<'a> = BTreeMap<&'a str, bool>;

fn feature_gate(objects: &Objects) -> &Value {
    objects
        .named(Kind::FEATURE_GATE, "cluster")
        .unwrap_or(&Value::Null)
}

pub fn feature_set(objects: &Objects) -> &str {
    feature_gate(objects).text("spec.featureSet")
}

/// The gates that override those in the kubelet's template.
pub fn for_kubelet<'a>(context: &Context<'a>) -> Result<Gates<'a>, Failure> {
    let mut gates = if context.has(fact::GATES_IN_STATUS) {
        match listed(context.objects, context.release) {
            // Before an install the status is empty. Both sides will get the same gates.
            Err(_) if context.observed.is_empty() => Gates::new(),
            gates => gates?,
        }
    } else {
        of_feature_set(context.objects, context.rules)?
    };
    if context.has(fact::HIDES_EXTERNAL_CLOUD_GATE) {
        gates.remove(EXTERNAL_CLOUD);
    }
    Ok(gates)
}

/// The gates in FeatureGate's status. During an upgrade it has a list for each version.
pub fn listed(objects: &Objects, release: Release) -> Result<Gates<'_>, Failure> {
    let lists = feature_gate(objects).list("status.featureGates");
    let version = objects
        .only(Kind::CLUSTER_VERSION)
        .map(|object| object.text("status.desired.version"));
    let exact = lists
        .iter()
        .find(|list| Some(list.text("version")) == version);
    let near = || {
        lists
            .iter()
            .find(|list| Release::parse(list.text("version")) == Some(release))
    };
    let sole = lists.first().filter(|_| lists.len() == 1);
    let Some(list) = exact.or_else(near).or(sole) else {
        return Err(Failure::Unknown(format!(
            "the input does not include a FeatureGate whose status lists the gates of {release}"
        )));
    };
    let with_state = |state, on| {
        list.list(state)
            .iter()
            .map(move |gate| (gate.text("name"), on))
    };
    Ok(with_state("disabled", false)
        .chain(with_state("enabled", true))
        .collect())
}

/// The gates in which a feature set differs from the default one. The template has the default gates.
fn of_feature_set(objects: &Objects, release: Release) -> Result<Gates<'_>, Failure> {
    let enabled =
        |names: &[&'static str]| names.iter().map(|name| (*name, true)).collect::<Gates>();
    match feature_set(objects) {
        "" => Ok(Gates::new()),
        TECH_PREVIEW if release.has(fact::PREVIEW_HAS_CRUN_GATES) => {
            Ok(enabled(&[&PREVIEW, CRUN_GATES].concat()))
        }
        TECH_PREVIEW if release.has(fact::PREVIEW_HAS_POD_GATES) => {
            Ok(enabled(&[&PREVIEW, POD_GATES].concat()))
        }
        "LatencySensitive" if release.has(fact::FEATURE_SETS_REACH_KUBELET) => {
            Ok(enabled(&["TopologyManager"]))
        }
        "CustomNoUpgrade" if release.has(fact::FEATURE_SETS_REACH_KUBELET) => {
            let custom = feature_gate(objects).at("spec.customNoUpgrade");
            let with_state = |state: &str, on| {
                strings(&custom[state])
                    .into_iter()
                    .map(move |name| (name, on))
            };
            Ok(with_state("enabled", true)
                .chain(with_state("disabled", false))
                .collect())
        }
        other if release.has(fact::FEATURE_SETS_KNOWN) => Err(Failure::Refused(
            ObjectRef::new(Kind::FEATURE_GATE, "cluster"),
            format!("{release} has no feature set {other}"),
        )),
        other => Err(Failure::Unknown(format!(
            "the gates of the feature set {other} in {release} are not known"
        ))),
    }
}

/// FeatureGate's `Refill`. It rewrites nothing, and fails if the new gates would change a template.
pub fn refill(
    spec: &mut Value,
    from: &Objects,
    to: &Objects,
    release: Release,
) -> Result<(), String> {
    let gates = |objects| {
        if release.has(fact::GATES_IN_STATUS) {
            listed(objects, release).ok()
        } else {
            of_feature_set(objects, release).ok()
        }
    };
    let (old, new) = (gates(from), gates(to));
    if release.has(fact::GATES_IN_STATUS) && old == new && choice(from) != choice(to) {
        return Err(
            "the gates of the new feature set are not known, because another operator sets them"
                .to_owned(),
        );
    }
    if !release.has(fact::TEMPLATES_IGNORE_GATES)
        && external_clouds(&old) != external_clouds(&new)
        && names_a_cloud(spec)
    {
        return Err(
            "the templates fill the kubelet's --cloud-provider from the feature gates".to_owned(),
        );
    }
    Ok(())
}

/// What the user asks for.
fn choice(objects: &Objects) -> (&str, Option<&Value>) {
    let custom = feature_gate(objects).at("spec.customNoUpgrade");
    (
        feature_set(objects),
        Some(custom).filter(|custom| !is_blank(custom)),
    )
}

fn external_clouds<'a>(gates: &Option<Gates<'a>>) -> Option<Vec<&'a str>> {
    let external = gates
        .as_ref()?
        .iter()
        .filter(|(name, on)| **on && name.starts_with(EXTERNAL_CLOUD));
    Some(external.map(|(name, _)| *name).collect())
}

fn names_a_cloud(spec: &Value) -> bool {
    spec.list("config.systemd.units").iter().any(|unit| {
        let flag = unit.text("contents").split_once("--cloud-provider=");
        flag.is_some_and(|(_, value)| value.starts_with(char::is_alphabetic))
    })
}

//! A failed KubeletConfig or ContainerRuntimeConfig stops all rendering of its pools, and no condition of a pool says so.
//!
//! Follows `AreMCGeneratingSubControllersCompletedForPool` upstream.

use serde_json::Value;

use crate::api::{Pool, Resource};
use crate::kind::ObjectRef;
use crate::release::{Release, fact};
use crate::render::{Objects, pools};
use common::json::{Json, is_blank};

/// Earlier releases render a pool without the failed object.
pub fn can_be_held_back(release: Release) -> bool {
    release.has(fact::FAILED_CONFIG_STOPS_RENDER)
}

/// A KubeletConfig or ContainerRuntimeConfig whose last condition is a failure.
#[derive(Clone, Debug, PartialEq)]
pub struct Failed {
    pub object: ObjectRef,
    /// What its controller says.
    pub message: String,
}

impl Failed {
    pub fn of(reference: &ObjectRef, object: &Value) -> Option<Self> {
        let last = object.conditions().next_back()?;
        // From 5.0 a KubeletConfig has one type of condition, which is true or false.
        let is_failure = last.kind() == "Failure" || (last.kind() == "Accepted" && last.is_false());
        let has_failed = is_failure && pools::OWNERS.contains(&reference.kind);
        has_failed.then(|| Self {
            object: reference.clone(),
            message: last.message().to_owned(),
        })
    }
}

/// The failed objects that keep the controller from rendering `pool`, a MachineConfigPool.
pub fn held_back(objects: &Objects, pool: &Value, release: Release) -> Vec<Failed> {
    if !can_be_held_back(release) {
        return Vec::new();
    }
    let selects_pool = |object: &Value| {
        let stated = object.at("spec.machineConfigPoolSelector");
        // Only here does the operator treat an empty selector as "all pools".
        let is_empty = stated.is_object()
            && stated.members("matchLabels").next().is_none()
            && is_blank(&stated["matchExpressions"]);
        is_empty || Pool(pool).is_selected_by(stated)
    };
    objects
        .iter()
        .filter(|(_, object)| selects_pool(object))
        .filter_map(|(reference, object)| Failed::of(reference, object))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kind::Kind;

    fn holds(selector: &Value, conditions: &[&str], minor: u32) -> bool {
        let condition = |text: &&str| {
            let (kind, status) = text.split_once('=').unwrap_or((text, "True"));
            json!({"type": kind, "status": status})
        };
        let conditions: Vec<_> = conditions.iter().map(condition).collect();
        let config = json!({
            "metadata": {"name": "pods"},
            "spec": {"machineConfigPoolSelector": selector},
            "status": {"conditions": conditions},
        });
        let objects = Objects::from_iter([(Kind::KUBELET_CONFIG, config)]);
        !held_back(&objects, &pools::usual("master"), Release::v4(minor)).is_empty()
    }

    fn selecting(pool: &str) -> Value {
        json!({"matchLabels": pools::usual(pool)["metadata"]["labels"]})
    }

    #[test]
    fn only_the_last_condition_counts_and_only_from_4_14() {
        let masters = selecting("master");
        assert!(holds(&masters, &["Success", "Failure"], 14));
        assert!(!holds(&masters, &["Success", "Failure"], 13));
        assert!(!holds(&masters, &["Failure", "Success"], 14));
        assert!(!holds(&masters, &[], 14));
        assert!(holds(&masters, &["Accepted=False"], 23));
        assert!(!holds(&masters, &["Failure", "Accepted"], 23));
    }

    #[test]
    fn an_empty_selector_stops_every_pool_and_none_stops_no_pool() {
        assert!(holds(&json!({}), &["Failure"], 20));
        assert!(!holds(&Value::Null, &["Failure"], 20));
        assert!(!holds(&selecting("worker"), &["Failure"], 20));
    }
}

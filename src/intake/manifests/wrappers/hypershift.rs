//! The ConfigMaps that a HyperShift NodePool names in `spec.config` and `spec.tuningConfig`.

use serde_json::{Value, json};

use super::{Part, Wrapping};
use crate::intake::manifests::manifest::{Action, Delivery};
use crate::intake::manifests::objects;
use common::json::{self, Json};
use mco::api::{ROLE_LABEL, Resource};
use mco::kind::Kind;

/// The one pool of a hosted cluster.
const POOL: &str = "worker";

pub fn parts(map: &Value, outer: &Wrapping) -> Option<Vec<Part>> {
    let is_its_key = |key: &String| key == "config" || key == "tuning";
    if map.namespace() == "openshift-config" || !map.members("data").all(|(key, _)| is_its_key(key))
    {
        return None;
    }
    let wrapping = outer.by(Delivery::NodePool);
    let mut parts = Vec::new();
    for (_, text) in map.members("data") {
        for (object, _) in objects::documents(text.as_str()?.as_bytes()).ok()? {
            parts.push(wrapping.around(for_the_pool(object)?, Action::Replace));
        }
    }
    Some(parts).filter(|parts| !parts.is_empty())
}

/// HyperShift ignores which pool an object selects. None for a kind that it does not take.
fn for_the_pool(mut object: Value) -> Option<Value> {
    match Kind::of(&object) {
        Some(Kind::MACHINE_CONFIG) => {
            json::set(
                &mut object,
                &["metadata", "labels", ROLE_LABEL],
                Some(POOL.into()),
            );
        }
        Some(Kind::KUBELET_CONFIG | Kind::CONTAINER_RUNTIME_CONFIG) => {
            let label = format!("pools.operator.{}{POOL}", mco::PREFIX);
            let selector = json!({"matchLabels": {label: ""}});
            json::set(
                &mut object,
                &["spec", "machineConfigPoolSelector"],
                Some(selector),
            );
        }
        Some(
            Kind::IMAGE_CONTENT_SOURCE_POLICY
            | Kind::IMAGE_DIGEST_MIRROR_SET
            | Kind::CLUSTER_IMAGE_POLICY,
        ) => {}
        _ if ["Tuned", "PerformanceProfile"].contains(&object.kind_name()) => {}
        _ => return None,
    }
    Some(object)
}

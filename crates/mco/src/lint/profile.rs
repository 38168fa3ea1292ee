//! A PerformanceProfile that does not do what it says.

use itertools::Itertools;
use serde_json::Value;

use super::mistake::{Lint, Mistake};
use crate::api::{Pool, Resource};
use crate::draft::{Draft, draft, quote, quotes};
use crate::kind::{Kind, ObjectRef};
use crate::reach::{PerformanceProfile, Unplaced};
use common::json::Json;

/// A clause on why the operator makes nothing from a profile, and the remedy.
pub fn why_unplaced(unplaced: &Unplaced, all_pools: &[&Value]) -> (Draft, Draft) {
    let select_one = draft!(
        "Set its `nodeSelector` to the label by which one pool selects its nodes, or add such a pool. The pools are {}.",
        quotes(all_pools.iter().map(|pool| pool.name()).unique(), 8)
    );
    match unplaced {
        Unplaced::NoSelector | Unplaced::NoPool => {
            ("its `nodeSelector` matches no pool".into(), select_one)
        }
        Unplaced::SeveralPools(names) => (
            draft!("its `nodeSelector` matches several pools ({})", quotes(names, 4)),
            select_one,
        ),
        Unplaced::PoolWithoutLabels(pool) => (
            draft!("the {} pool has no labels", quote(pool.name())),
            draft!(
                "Give the pool the label `pools.operator.machineconfiguration.openshift.io/{}: \"\"`.",
                quote(pool.name())
            ),
        ),
        Unplaced::OtherRole(pool) => (
            draft!("the {} pool does not select its MachineConfig", quote(pool.name())),
            "Set its `machineConfigLabel` to a label that the pool's `machineConfigSelector` matches.".into(),
        ),
    }
}

/// The KubeletConfigs among `configs` that share a pool with the one that is made from a profile for `pool`.
pub fn rival_kubelet_configs<'a>(
    profile: &Value,
    pool: &Value,
    all_pools: &[&Value],
    configs: impl Iterator<Item = &'a Value>,
) -> Vec<&'a Value> {
    let own_selector = PerformanceProfile(profile).kubelet_selector(pool);
    let shares_a_pool = |config: &&Value| {
        let selectors = [&own_selector, config.at("spec.machineConfigPoolSelector")];
        let is_shared = |pool: &&Value| selectors.iter().all(|it| Pool(pool).is_selected_by(it));
        all_pools.iter().any(is_shared)
    };
    configs.filter(shares_a_pool).collect()
}

/// What is wrong with a profile in a running cluster, which has these pools and KubeletConfigs.
pub fn performance_profile<'a>(
    profile: &Value,
    all_pools: &[&Value],
    kubelet_configs: impl Iterator<Item = &'a Value>,
) -> Option<Lint> {
    let id = ObjectRef::to(Kind::PERFORMANCE_PROFILE, profile);
    let pool = match PerformanceProfile(profile).pool(all_pools) {
        Ok(pool) => pool,
        Err(Unplaced::NoSelector) => return None,
        Err(unplaced) => {
            let (why, remedy) = why_unplaced(&unplaced, all_pools);
            let summary = draft!("{} reaches no node: {}.", id, why);
            return Some(Lint::new(Mistake::NoPool, summary, remedy));
        }
    };
    let own_name = format!("performance-{}", profile.name());
    let others = kubelet_configs.filter(|it| it.name() != own_name);
    let rivals = rival_kubelet_configs(profile, pool, all_pools, others);
    let summary = draft!(
        "{} adds a KubeletConfig to a pool that also has {}. They are not merged: the newer one replaces the other.",
        id,
        ObjectRef::to(Kind::KUBELET_CONFIG, rivals.first()?)
    );
    Some(Lint::new(
        Mistake::Overridden,
        summary,
        MOVE_KUBELET_SETTINGS,
    ))
}

pub const MOVE_KUBELET_SETTINGS: &str = "Move the settings of the KubeletConfig into the profile's annotation \
    `kubeletconfig.experimental`, as JSON, and delete the KubeletConfig.";

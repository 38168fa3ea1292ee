//! The node tuning operator renders each PerformanceProfile on the bootstrap host, before the render reads the folder.
//!
//! Follows `pkg/performanceprofile/cmd/render` of that operator.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::preflight::findings::Issue;
use crate::preflight::folder::Folder;
use crate::preflight::location::Location;
use mco::api::Resource;
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::lint::{self, title};
use mco::reach::{PerformanceProfile, Unplaced};
use mco::release::{Release, fact};
use mco::render::pools;

/// Why the render fails on `object`, if it is a profile.
pub fn of_profile(
    object: &Value,
    location: &Location,
    folder: &Folder,
    release: Release,
) -> Option<Issue> {
    if !is_rendered(object) || !release.has(fact::PERFORMANCE_PROFILE_NEEDS_A_POOL) {
        return None;
    }
    let refuse = |why: Draft, remedy: Draft| {
        let summary = draft!("The bootstrap render fails on {}: {}.", title(object), why);
        Some(Issue::new("performance-profile", location, summary, remedy))
    };
    let of_kind = |kind| {
        folder
            .objects()
            .filter(move |it| Kind::of(it) == Some(kind))
    };
    let built_in = ["master", "worker"].map(built_in_pool);
    let is_replaced = |pool: &Value| of_kind(Kind::POOL).any(|own| own.name() == pool.name());
    let all_pools = of_kind(Kind::POOL).chain(built_in.iter().filter(|it| !is_replaced(it)));
    let all_pools = all_pools.collect_vec();
    let pool = match placed(object, &all_pools) {
        Ok(pool) => pool,
        Err(unplaced) => {
            let (why, remedy) = lint::why_unplaced(&unplaced, &all_pools);
            return refuse(why, remedy);
        }
    };
    if !is_replaced(pool) && !release.has(fact::PERFORMANCE_PROFILE_FINDS_BUILT_IN_POOLS) {
        let why = draft!("in {} its pool must be among the manifests", release);
        let remedy = "Move the file out of the folder, and apply it after the install.";
        return refuse(why, remedy.into());
    }
    let one_for_a_pool = |other: &Value| {
        draft!(
            "it becomes a second KubeletConfig for the {} pool, beside {}",
            quote(pool.name()),
            title(other)
        )
    };
    let rivals =
        lint::rival_kubelet_configs(object, pool, &all_pools, of_kind(Kind::KUBELET_CONFIG));
    if let Some(config) = rivals.first() {
        return refuse(one_for_a_pool(config), lint::MOVE_KUBELET_SETTINGS.into());
    }
    let mut others = folder
        .objects()
        .filter(|it| is_rendered(it) && it.name() < object.name());
    let other = others.find(|it| placed(it, &all_pools) == Ok(pool))?;
    refuse(
        one_for_a_pool(other),
        "Keep one profile for each pool.".into(),
    )
}

/// The operator skips the older versions here.
fn is_rendered(object: &Value) -> bool {
    Kind::of(object) == Some(Kind::PERFORMANCE_PROFILE)
        && object.api_version() == Kind::PERFORMANCE_PROFILE.api_version()
}

/// Here the operator does not check that the pool takes what it makes.
fn placed<'a>(profile: &Value, all_pools: &[&'a Value]) -> Result<&'a Value, Unplaced<'a>> {
    match PerformanceProfile(profile).pool(all_pools) {
        Err(Unplaced::PoolWithoutLabels(pool) | Unplaced::OtherRole(pool)) => Ok(pool),
        other => other,
    }
}

fn built_in_pool(name: &str) -> Value {
    let mut pool = pools::usual(name);
    let role = format!("node-role.kubernetes.io/{name}");
    pool["spec"]["nodeSelector"] = json!({"matchLabels": {role: ""}});
    pool
}

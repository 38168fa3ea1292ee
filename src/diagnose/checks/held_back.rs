//! Pools that the controller no longer renders, because of a failed KubeletConfig or ContainerRuntimeConfig.

use itertools::Itertools;

use super::{CheckResult, PoolFacts, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Object, Side};
use common::words::some_of;
use mco::api::{Pool, Resource};
use mco::kind::Kind;
use mco::render::pools::{self, Failed};

pub const ID: &str = "held-back";

pub fn is_held_back(finding: &Finding) -> bool {
    finding.check == ID
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    needs(
        evidence.release().is_some() && pools.iter().any(|pool| pool.object.is_some()),
        "the input does not include the cluster's pools and its release",
    )?;
    let findings = pools.iter().filter_map(|pool| of_pool(evidence, pool));
    Ok(findings.collect())
}

/// The failed objects that stop the rendering of this pool.
pub fn failed_for(evidence: &Evidence, pool: &PoolFacts) -> Vec<Failed> {
    let Some(release) = evidence.release() else {
        return Vec::new();
    };
    let objects = pools::OWNERS
        .into_iter()
        .flat_map(|kind| evidence.all(Side::Cluster, kind))
        .map(|object| (object.kind, object.value.clone()))
        .collect();
    match pool.object {
        Some(object) => pools::held_back(&objects, &object.value, release),
        None => pools::held_back(&objects, &pools::usual(&pool.name), release),
    }
}

fn of_pool(evidence: &Evidence, pool: &PoolFacts) -> Option<Finding> {
    let definition = pool.object?;
    let failed = failed_for(evidence, pool);
    if failed.is_empty() {
        return None;
    }
    let names = failed.iter().map(|it| it.object.to_string()).collect_vec();
    let mut summary = format!(
        "All changes to this pool are held back. The controller renders no new config for it until this is fixed or deleted: {}.",
        some_of(&names, 5)
    );
    let waiting = unrendered_sources(evidence, definition);
    if !waiting.is_empty() {
        summary += &format!(" These MachineConfigs wait: {}.", some_of(&waiting, 5));
    }
    let remedy = "Fix or delete the failed object. All waiting changes then roll out together, and nodes may reboot.";
    let headline = format!(
        "The {} pool gets no changes: {} has failed.",
        pool.name, names[0]
    );
    let finding = Finding::new(Severity::Warning, ID, pool.title(), summary, remedy);
    Some(
        finding
            .with_headline(headline)
            .with_pools([&pool.name])
            .with_blocker(&names[0]),
    )
}

/// The MachineConfigs that the pool selects, but that are not in its last rendered config.
fn unrendered_sources<'a>(evidence: &'a Evidence, pool: &Object) -> Vec<&'a str> {
    let rendered = Pool(&pool.value).target_sources();
    if rendered.is_empty() {
        return Vec::new();
    }
    evidence
        .all(Side::Cluster, Kind::MACHINE_CONFIG)
        .filter(|config| pools::selects(&pool.value, &config.value))
        .map(Object::name)
        .filter(|name| rendered.iter().all(|source| source["name"] != *name))
        .collect()
}

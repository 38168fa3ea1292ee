//! Which sources a pool has rendered, which are in the input, and which change.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::unread;
use crate::evidence::{Config, Evidence, LIVE_CLUSTER, Side};
use crate::rollout;
use common::json::Json;
use mco::api::Pool;
use mco::draft::{Draft, ToDraft, draft, quotes};
use mco::entries::Entries;
use mco::kind::Kind;
use mco::merge::Source;
use mco::render::Objects;

/// In the order of their names.
pub fn changed_sources(before: &[Arc<Source>], after: &[Arc<Source>]) -> Vec<String> {
    let is_in = |source: &Source, others: &[Arc<Source>]| {
        let mut others = others.iter();
        others.any(|other| other.name == source.name && other.spec == source.spec)
    };
    let gone = before.iter().filter(|source| !is_in(source, after));
    let come = after.iter().filter(|source| !is_in(source, before));
    let names = gone.chain(come).map(|source| source.name.clone());
    names.sorted().dedup().collect()
}

pub fn listed_sources(pool: &Value) -> Vec<&str> {
    let sources = Pool(pool).target_sources().iter();
    sources.map(|source| source.text("name")).collect()
}

/// The user's sources that the pool selects, and that its target was not rendered from.
pub fn unrendered<'a>(
    pool: &'a Value,
    selected: &'a [Arc<Source>],
) -> impl Iterator<Item = &'a str> {
    let listed = listed_sources(pool);
    let users = selected.iter().filter(|source| !source.generated);
    users
        .map(|source| source.name.as_str())
        .filter(move |name| !listed.is_empty() && !listed.contains(name))
}

/// Why the sources in the input are not all of the pool's.
pub fn missing_sources(
    evidence: &Evidence,
    objects: &Objects,
    pool: &Value,
    given: &[Arc<Source>],
) -> Option<Draft> {
    let mut missing = listed_sources(pool);
    missing.retain(|name| objects.named(Kind::MACHINE_CONFIG, name).is_none());
    let lead = "the input does not include the MachineConfigs";
    if !missing.is_empty() {
        return Some(draft!("{} {} of the pool", lead, quotes(missing, 3)));
    }
    let has_base = given.iter().any(|source| source.name.starts_with("00-"));
    (!has_base).then(|| {
        draft!(
            "{} of the pool; {}",
            lead,
            why_configs_are_missing(evidence)
        )
    })
}

/// Whether the step between two merges of some of the sources only adds entries that the `complete` config does not have.
/// No other source can then override them.
pub fn only_adds(before: &Value, after: &Value, complete: &Value) -> bool {
    let [before, after, complete] = [before, after, complete].map(Entries::of);
    let is_new =
        |id| before.get(id).is_empty() && complete.get(id).is_empty() && !complete.withholds(id);
    before.differing(&after).iter().all(is_new)
}

/// A clause on why MachineConfigs are missing, or on how to get them.
pub fn why_configs_are_missing(evidence: &Evidence) -> Draft {
    match unread::of(evidence, Kind::MACHINE_CONFIG) {
        Some(unread) => unread.to_draft(),
        None if evidence.inputs.iter().any(|it| it.path == LIVE_CLUSTER) => {
            "the cluster does not list them".into()
        }
        None => "give `--kubeconfig`, a must-gather or a bundle".into(),
    }
}

/// The config that the cluster last rendered for a pool.
pub fn current<'a>(evidence: &'a Evidence, pool: &str) -> Option<&'a Config> {
    let object = evidence.named(Side::Cluster, Kind::POOL, pool);
    match object.map_or("", |it| Pool(&it.value).target_config()) {
        "" => rollout::rendered(evidence, pool).pop(),
        name => evidence.config(name),
    }
}

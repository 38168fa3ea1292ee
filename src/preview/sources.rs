//! Which sources a pool has rendered, which are in the inputs, and which change.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use common::json::Json;
use common::words::some_of;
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
    let sources = pool.list("spec.configuration.source").iter();
    sources.map(|source| source.text("name")).collect()
}

/// Why the sources in the inputs are not all of the pool's. `why` is a clause on the cause.
pub fn lacking_sources(
    objects: &Objects,
    pool: &Value,
    given: &[Arc<Source>],
    why: &str,
) -> Option<String> {
    let mut lacking = listed_sources(pool);
    lacking.retain(|name| objects.named(Kind::MACHINE_CONFIG, name).is_none());
    if !lacking.is_empty() {
        let names = some_of(&lacking, 3);
        return Some(format!(
            "the inputs do not include the pool's sources {names}"
        ));
    }
    let has_base = given.iter().any(|source| source.name.starts_with("00-"));
    (!has_base).then(|| format!("the inputs do not include the pool's sources; {why}"))
}

/// Whether the step between two merges of some of the sources only adds entries that the `whole` config lacks.
/// No other source can then override them.
pub fn only_adds(before: &Value, after: &Value, whole: &Value) -> bool {
    let [before, after, whole] = [before, after, whole].map(Entries::of);
    let is_new = |id| before.get(id).is_empty() && whole.get(id).is_empty() && !whole.withholds(id);
    before.differing(&after).iter().all(is_new)
}

pub fn is_render_degraded(pool: &Value) -> bool {
    let mut conditions = pool.list("status.conditions").iter();
    conditions.any(|it| it["type"] == "RenderDegraded" && it["status"] == "True")
}

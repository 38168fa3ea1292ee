//! What the cluster has rendered for a pool, and whether the lists of configs are complete.

use jiff::Timestamp;
use serde_json::Value;

use super::PoolFacts;
use crate::evidence::{Evidence, Origin, Side};
use crate::messages::Message;
use crate::paste::Listing;
use mco::api::Resource;
use mco::kind::Kind;
use mco::name::{is_first_source, pool_of};

/// The controller renders every pool within minutes of making its template sources.
const FIRST_RENDER_SECONDS: i64 = 30 * 60;
/// The installer gives up well before this.
const INSTALL_SECONDS: u64 = 3 * 60 * 60;

/// Whether the pool's oldest rendered config in the input is its first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum OldestRender {
    /// It dates from the install.
    First,
    /// The pool must have been rendered before it.
    Later,
    #[default]
    Undated,
}

/// Fills in `exists` and `oldest`, and orders `rendered`.
pub fn fill_in<'a>(evidence: &'a Evidence, pool: &mut PoolFacts<'a>) {
    pool.rendered.sort_by_key(|config| {
        let (created, revision) = (config.created(), config.object.revision());
        (
            created.is_empty(),
            created,
            revision,
            &config.name,
            config.rank(),
        )
    });
    let in_input = pool.rendered.iter().map(|config| config.name.as_str());
    let names: Vec<_> = in_input.chain(stated(pool)).collect();
    pool.exists.extend(names);

    let in_tables = evidence.listings.iter().map(dates_in_table);
    pool.oldest = std::iter::once(dates_of_objects(evidence))
        .chain(in_tables)
        .map(|dates| oldest(&pool.name, &dates))
        .chain([oldest_by_nodes(pool)])
        .find(|oldest| *oldest != OldestRender::Undated)
        .unwrap_or_default();
}

/// The names that the pool's spec and messages give as rendered. The controller recreates its current render at
/// once if that is deleted.
fn stated<'a>(pool: &PoolFacts<'a>) -> Vec<&'a str> {
    let of_pool = pool.object.iter().flat_map(|object| &object.messages);
    let of_nodes = pool.nodes.iter().filter_map(|node| node.object);
    let logged = (pool.log_messages.iter().copied())
        .chain(of_pool)
        .chain(of_nodes.flat_map(|node| &node.messages));
    let in_messages = logged.filter_map(|logged| match &logged.message {
        Message::Rendered(name) if pool_of(name) == Some(&pool.name) => Some(name.as_str()),
        _ => None,
    });
    pool.target().into_iter().chain(in_messages).collect()
}

/// Whether `name` is missing from a complete list of configs that is not known to be older than the pool's last render.
pub fn is_unlisted(evidence: &Evidence, pool: &PoolFacts, name: &str) -> bool {
    // A list without any render of the pool is older than all of them, or was filtered by label.
    let is_current = |names: Vec<&str>| match pool.target() {
        Some(target) => names.contains(&target),
        None => names.iter().any(|name| pool_of(name) == Some(&pool.name)),
    };
    let objects = pool.rendered.iter().map(|config| config.name.as_str());
    let by_objects = evidence.has_complete_list(Side::Cluster, Kind::MACHINE_CONFIG)
        && is_current(objects.collect());
    let by_table = evidence.listings.iter().any(|table| {
        let rows = table.configs.iter().map(|row| row.name.as_str());
        table.covers(name) && is_current(rows.collect())
    });
    !pool.exists.contains(name) && (by_objects || by_table)
}

/// Whether the cluster has rendered the pool under a name that is not bootstrap's.
pub fn has_other_name(evidence: &Evidence, pool: &PoolFacts) -> bool {
    let is_other = |name: &&str| Some(*name) != pool.bootstrap;
    // A config that was saved by itself may be months newer than a log.
    if pool.only_from_logs && !evidence.has_complete_list(Side::Cluster, Kind::MACHINE_CONFIG) {
        let rows = evidence.listings.iter().flat_map(|table| &table.configs);
        let mut names = rows.map(|row| row.name.as_str()).chain(stated(pool));
        return names.any(|name| pool.exists.contains(name) && is_other(&name));
    }
    pool.exists.iter().any(is_other)
}

/// Whether a pasted table shows that the cluster is still within hours of its install.
pub fn is_young(evidence: &Evidence) -> bool {
    evidence.listings.iter().any(|table| {
        let templates = table
            .configs
            .iter()
            .filter(|row| is_first_source(&row.name));
        let age = templates.filter_map(|row| row.age).max();
        age.is_some_and(|age| age < INSTALL_SECONDS)
    })
}

/// MachineConfigs' names, each with the second at which it was created.
type Dates<'a> = Vec<(&'a str, i64)>;

fn dates_of_objects(evidence: &Evidence) -> Dates<'_> {
    let sources = evidence.all(Side::Cluster, Kind::MACHINE_CONFIG);
    let configs = evidence.configs.iter();
    let configs = configs.filter(|config| config.origin == Origin::Cluster);
    sources
        .map(|source| &source.value)
        .chain(configs.map(|config| &config.object))
        .filter_map(|object| Some((object.name(), created(object)?)))
        .collect()
}

fn dates_in_table(table: &Listing) -> Dates<'_> {
    let rows = table.configs.iter();
    rows.filter_map(|row| Some((row.name.as_str(), -i64::try_from(row.age?).ok()?)))
        .collect()
}

/// Without other configs, the creation times of the pool's nodes give the time of the install.
fn oldest_by_nodes(pool: &PoolFacts) -> OldestRender {
    let nodes = pool.nodes.iter().filter_map(|node| node.object);
    let joined = nodes.filter_map(|node| created(&node.value)).min();
    let rendered = pool
        .rendered
        .first()
        .and_then(|config| created(&config.object));
    match joined.zip(rendered) {
        Some((joined, rendered)) if rendered - joined > FIRST_RENDER_SECONDS => OldestRender::Later,
        _ => OldestRender::Undated,
    }
}

fn created(object: &Value) -> Option<i64> {
    let time: Timestamp = object.created().parse().ok()?;
    Some(time.as_second())
}

fn oldest(pool: &str, dates: &Dates) -> OldestRender {
    let earliest = |wanted: &dyn Fn(&str) -> bool| {
        let dated = dates.iter().filter(|(name, _)| wanted(name));
        dated.map(|(_, second)| *second).min()
    };
    let own = earliest(&|name| pool_of(name) == Some(pool));
    let of_others = earliest(&|name| pool_of(name).is_some_and(|other| other != pool));
    let began = earliest(&is_first_source)
        .into_iter()
        .chain(of_others)
        .min();
    let (Some(own), Some(began)) = (own, began) else {
        return OldestRender::Undated;
    };
    // Pools are first rendered together.
    // If a source was created between two pools' oldest configs, it caused the later one.
    let follows_a_change = of_others.is_some_and(|others| {
        let mut sources = dates.iter().filter(|(name, _)| pool_of(name).is_none());
        sources.any(|(_, created)| others < *created && *created <= own)
    });
    if follows_a_change || own.saturating_sub(began) > FIRST_RENDER_SECONDS {
        OldestRender::Later
    } else {
        OldestRender::First
    }
}

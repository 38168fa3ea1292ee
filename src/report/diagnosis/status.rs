//! The tables of the pools, and of the nodes that are not well. They fit one screen for a cluster of any size.

use itertools::Itertools;

use crate::report::outline::{Block, Section};
use crate::report::phrase::Phrase;
use crate::status::{NodeStatus, PoolStatus, Progress, Status};
use common::words::{brief, count};

const MOST_ROWS: usize = 4;
/// In characters.
const LONGEST_BLOCKER: usize = 60;
const SHORT_HASH: usize = 7;
const POOL_COLUMNS: [&str; 7] = [
    "pool",
    "state",
    "updated",
    "current",
    "desired",
    "for",
    "blocked by",
];
const NODE_COLUMNS: [&str; 7] = [
    "node",
    "state",
    "current",
    "desired",
    "cordon",
    "for",
    "blocked by",
];

pub fn tables(status: &Status) -> impl Iterator<Item = Section> + use<> {
    [pools(&status.pools), nodes(&status.nodes)]
        .into_iter()
        .flatten()
}

/// A row for every pool and every node, for those that `tables` leaves out.
pub fn complete_tables(status: &Status) -> impl Iterator<Item = Section> + use<> {
    let pools = Block::table(&POOL_COLUMNS, status.pools.iter().map(pool_row));
    let nodes = Block::table(
        &NODE_COLUMNS,
        status.nodes.iter().map(|node| node_row(&[node])),
    );
    let tables = [
        ("All pools", status.pools.len(), pools),
        ("All nodes that are not well", status.nodes.len(), nodes),
    ];
    let long = tables.into_iter().filter(|(_, rows, _)| *rows > MOST_ROWS);
    long.map(|(label, _, table)| Section::new(label).folded().verbose().with(table))
}

fn pools(all: &[PoolStatus]) -> Option<Section> {
    let (shown, rest) = all.split_at(all.len().min(MOST_ROWS));
    let states = rest.iter().map(|pool| pool.state).dedup_with_count();
    let more = match states.map(|(n, state)| format!("{n} {state}")).join(", ") {
        none if none.is_empty() => none,
        states => format!("not shown: {states}"),
    };
    let table = Block::table(&POOL_COLUMNS, shown.iter().map(pool_row));
    Section::new("Pools").aside(more).with(table).unless_empty()
}

fn pool_row(pool: &PoolStatus) -> Vec<Phrase> {
    let updated = pool.updated_nodes.zip(pool.nodes);
    let updated = updated.map(|(updated, all)| format!("{updated}/{all}"));
    let [current, desired, length, blocker] = cells(&pool.progress);
    let (name, state) = (Phrase::name(&pool.name), Phrase::words(pool.state));
    vec![
        name,
        state,
        updated.unwrap_or_default().into(),
        current,
        desired,
        length,
        blocker,
    ]
}

/// In a long list, nodes that are alike share a row.
fn nodes(all: &[NodeStatus]) -> Option<Section> {
    let mut groups: Vec<Vec<&NodeStatus>> = Vec::new();
    for node in all {
        let is_shared =
            |group: &&mut Vec<&NodeStatus>| all.len() > MOST_ROWS && are_alike(group[0], node);
        match groups.iter_mut().take(MOST_ROWS).find(is_shared) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    let more = match groups.len().saturating_sub(MOST_ROWS) {
        0 => String::new(),
        more => format!("--verbose shows {}", count(more, "more node")),
    };
    let rows = groups.iter().take(MOST_ROWS).map(|group| node_row(group));
    let section = Section::new("Nodes that are not well").aside(more);
    section
        .with(Block::table(&NODE_COLUMNS, rows))
        .unless_empty()
}

fn are_alike(a: &NodeStatus, b: &NodeStatus) -> bool {
    let (one, other) = (&a.progress, &b.progress);
    (&a.state, a.cordoned) == (&b.state, b.cordoned)
        && (&one.current, &one.desired, &one.blocker)
            == (&other.current, &other.desired, &other.blocker)
}

/// The time is that of the group's first node.
fn node_row(group: &[&NodeStatus]) -> Vec<Phrase> {
    let (first, names) = (group[0], group.iter().map(|node| &node.name).collect_vec());
    let [current, desired, length, blocker] = cells(&first.progress);
    let state = Phrase::words(brief(first.state.as_deref().unwrap_or_default(), 14));
    let cordon = if first.cordoned { "yes" } else { "no" };
    vec![
        Phrase::names(&names, 1),
        state,
        current,
        desired,
        cordon.into(),
        length,
        blocker,
    ]
}

fn cells(progress: &Progress) -> [Phrase; 4] {
    let short = |config: &Option<String>| {
        let name = config.as_deref().unwrap_or_default();
        let hash = mco::name::split(name).map_or(name, |(_, hash)| hash);
        Phrase::name(hash.chars().take(SHORT_HASH).collect::<String>())
    };
    let length = progress.minutes.map(|minutes| match minutes {
        0 => "<1m".to_owned(),
        1..120 => format!("{minutes}m"),
        120..2880 => format!("{}h", minutes / 60),
        _ => format!("{}d", minutes / 1440),
    });
    [
        short(&progress.current),
        short(&progress.desired),
        length.unwrap_or_default().into(),
        Phrase::words(brief(&progress.blocker, LONGEST_BLOCKER)),
    ]
}

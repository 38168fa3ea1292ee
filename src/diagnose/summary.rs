//! A pool's verdict in one sentence or two.

use super::pools::PoolFacts;
use super::verdict::{Name, Progress, Row};
use common::words::count;

pub fn of(pool: &PoolFacts) -> String {
    let name = &pool.name;
    let nodes_wait = who_waits(pool);
    match pool.row {
        Row::NameExists => {
            let has_moved = pool.target().is_some() && pool.target() != pool.bootstrap;
            let is_listed = pool.bootstrap.is_some_and(|it| pool.exists.contains(it));
            let has = if is_listed { "has" } else { "has had" };
            let moved = if has_moved {
                " The pool has moved on since."
            } else {
                ""
            };
            format!("The cluster {has} the {name} config that bootstrap rendered.{moved}")
        }
        Row::LaterConfigDeleted => format!(
            "The {name} pool did not drift, but nodes wait for a config that was deleted later."
        ),
        Row::Completed if pool.facts.name == Name::Absent => format!(
            "The {name} pool has completed a config, though the cluster no longer has the one that bootstrap rendered."
        ),
        Row::Completed => {
            let annotated = pool.nodes.iter().filter(|node| node.object.is_some());
            let nodes = match annotated.count() {
                0 => String::new(),
                some => format!(" ({})", count(some, "node")),
            };
            format!("The {name} pool{nodes} has completed a config, so it is not stuck on drift.")
        }
        Row::NodesWaitInVain => {
            format!("{nodes_wait} for a {name} config that the cluster never rendered.")
        }
        Row::UnbootedPoolDiffers | Row::NeverRendered if !pool.is_decisive() => format!(
            "The cluster renders the {name} pool differently, but no node boots from bootstrap's render of it."
        ),
        Row::UnbootedPoolDiffers | Row::NeverRendered => {
            format!("The cluster never rendered the {name} config that bootstrap did.")
        }
        Row::StillInstalling if pool.was_heard_incomplete() => format!(
            "{nodes_wait} for a {name} config, and the pool has never completed one. Nothing in the input names what \
             the cluster rendered: this is drift, unless the cluster is still installing."
        ),
        Row::StillInstalling => format!(
            "{nodes_wait} for a {name} config, and nothing shows that the cluster has rendered the pool yet. \
             It may be still installing: every install passes through this for a few minutes."
        ),
        Row::MayHaveMovedOn if pool.facts.nodes_wait => format!(
            "{nodes_wait} for a {name} config, but the pool shows signs of having got further. \
             Nothing in the input tells drift from a config that was deleted later."
        ),
        Row::MayHaveMovedOn if pool.facts.name == Name::Absent => format!(
            "The cluster lacks bootstrap's {name} config, but the pool seems to have moved on. It may have been pruned."
        ),
        Row::MayHaveMovedOn | Row::Unsettled => unsettled(pool),
    }
}

fn who_waits(pool: &PoolFacts) -> String {
    let first = pool.awaited.first().copied();
    let nodes = pool.nodes.iter();
    match nodes
        .filter(|node| first.is_some() && node.awaits == first)
        .count()
    {
        0 => "Nodes wait".to_owned(),
        1 => "1 node waits".to_owned(),
        many => format!("{many} nodes wait"),
    }
}

/// Names the first thing that is not known.
fn unsettled(pool: &PoolFacts) -> String {
    let name = &pool.name;
    if pool.exists.is_empty() {
        let never = if pool.facts.progress == Progress::Never {
            " The pool has never completed a config, and may be still installing."
        } else {
            ""
        };
        format!("The input does not show what the cluster rendered for the {name} pool.{never}")
    } else if pool.bootstrap.is_none() {
        format!(
            "The input does not show which {name} config bootstrap rendered, or that the nodes found it."
        )
    } else if pool.facts.name == Name::Absent {
        format!(
            "The cluster lacks bootstrap's {name} config, and the input does not show whether it was pruned."
        )
    } else {
        format!(
            "Bootstrap's {name} config is not in the input, but no list of the cluster's is whole and recent."
        )
    }
}

//! A pool's verdict in one or two sentences.

use super::pools::PoolFacts;
use super::verdict::{BootstrapName, Rollout, VerdictRow};
use common::words::count;

pub fn of(pool: &PoolFacts) -> String {
    let name = &pool.name;
    let nodes_wait = who_waits(pool);
    let is_absent = pool.facts.name == BootstrapName::Absent;
    match pool.row {
        VerdictRow::NameExists => {
            let is_listed = pool.bootstrap.is_some_and(|it| pool.exists.contains(it));
            let has = if is_listed { "has" } else { "had" };
            let mut summary =
                format!("The cluster {has} the {name} config that bootstrap rendered.");
            if pool.target().is_some() && pool.target() != pool.bootstrap {
                summary += " The pool has moved on to a newer config.";
            }
            summary
        }
        VerdictRow::LaterConfigDeleted => format!(
            "The {name} pool did not drift, but nodes wait for a rendered config that was deleted later."
        ),
        VerdictRow::Completed if is_absent => format!(
            "The {name} pool has finished a rollout. The cluster no longer has the config that bootstrap rendered."
        ),
        VerdictRow::Completed => {
            let annotated = pool.nodes.iter().filter(|node| node.object.is_some());
            let nodes = match annotated.count() {
                0 => String::new(),
                some => format!(" ({})", count(some, "node")),
            };
            format!("The {name} pool{nodes} has finished a rollout, so drift does not block it.")
        }
        VerdictRow::NodesStuckOnDrift => {
            format!("{nodes_wait} for a {name} config that the cluster never rendered.")
        }
        VerdictRow::UnbootedPoolDiffers | VerdictRow::NeverRendered if !pool.is_decisive() => {
            format!(
                "The cluster and bootstrap rendered different {name} configs, but no node boots from bootstrap's."
            )
        }
        VerdictRow::UnbootedPoolDiffers | VerdictRow::NeverRendered => {
            format!("The cluster never rendered the {name} config that bootstrap rendered.")
        }
        VerdictRow::StillInstalling if pool.reported_never_completed() => format!(
            "{nodes_wait} for a {name} config, and the pool has never finished a rollout. The input does not show \
             what the cluster rendered. This is drift, unless the cluster is still installing."
        ),
        VerdictRow::StillInstalling => format!(
            "{nodes_wait} for a {name} config, and the input shows no rendered config for the pool yet. \
             The cluster may be still installing: this is normal for a few minutes in every install."
        ),
        VerdictRow::MayHaveMovedOn if pool.facts.nodes_wait => format!(
            "{nodes_wait} for a {name} config, but the pool seems to have worked before. \
             The input does not show whether this is drift, or the config was deleted later."
        ),
        VerdictRow::MayHaveMovedOn if is_absent => format!(
            "The cluster does not have bootstrap's {name} config, but the pool seems to have moved on to a newer one. \
             The config may have been pruned."
        ),
        VerdictRow::MayHaveMovedOn | VerdictRow::Unknown => first_unknown(pool),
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

/// Names the first thing that the input does not show.
fn first_unknown(pool: &PoolFacts) -> String {
    let name = &pool.name;
    if pool.exists.is_empty() {
        let mut summary =
            format!("The input does not show what the cluster rendered for the {name} pool.");
        if pool.facts.progress == Rollout::Never {
            summary +=
                " The pool has never finished a rollout. The cluster may be still installing.";
        }
        summary
    } else if pool.bootstrap.is_none() {
        format!(
            "The input does not show which {name} config bootstrap rendered, or whether the nodes found it."
        )
    } else if pool.facts.name == BootstrapName::Absent {
        format!(
            "The cluster does not have bootstrap's {name} config. The input does not show whether it was pruned."
        )
    } else {
        format!(
            "The input does not show whether the cluster has bootstrap's {name} config. \
             It has no complete and recent list of the cluster's MachineConfigs."
        )
    }
}

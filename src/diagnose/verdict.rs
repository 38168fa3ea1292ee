//! What counts as drift. This is decided by names alone, before any config is compared.

use super::pools::PoolFacts;
use crate::diagnosis::Verdict;
use crate::evidence::Evidence;
use crate::json::Json;
use crate::words::count;

pub struct Ruling<'a> {
    pub verdict: Verdict,
    pub summary: String,
    /// The name that bootstrap rendered, as far as it is known.
    pub bootstrap: Option<&'a str>,
    pub decisive: bool,
    /// The cluster no longer has that config, and no node needs it.
    pub pruned: bool,
}

pub fn rule<'a>(evidence: &Evidence, pool: &PoolFacts<'a>) -> Ruling<'a> {
    let name = &pool.name;
    let decisive = pool.is_control_plane() || !pool.awaited.is_empty();
    let ruling = |verdict, summary: String| Ruling {
        verdict,
        summary,
        bootstrap: pool.born,
        decisive,
        pruned: false,
    };
    if let Some(awaited) = pool.never_rendered() {
        let who = match pool
            .nodes
            .iter()
            .filter(|node| node.awaits == Some(awaited))
            .count()
        {
            0 => "Nodes wait".to_owned(),
            1 => "1 node waits".to_owned(),
            many => format!("{many} nodes wait"),
        };
        let summary = format!("{who} for a {name} config that the cluster never rendered.");
        return Ruling {
            bootstrap: Some(awaited),
            ..ruling(Verdict::Drift, summary)
        };
    }
    if !pool.awaited.is_empty() {
        return ruling(
            Verdict::Clean,
            format!(
                "The {name} pool did not drift, but nodes wait for a config that was deleted later."
            ),
        );
    }
    let healthy = is_healthy(evidence, pool);
    match pool.born {
        Some(born) if pool.exists.contains(born) => {
            let moved = if pool.target().is_some_and(|target| target != born) {
                " The pool has moved on since."
            } else {
                ""
            };
            ruling(
                Verdict::Clean,
                format!("The cluster has the {name} config that bootstrap rendered.{moved}"),
            )
        }
        Some(_) if healthy && !pool.unpruned && !pool.rendered.is_empty() => {
            let summary = format!(
                "The {name} pool is healthy, though the cluster no longer has the config that bootstrap rendered."
            );
            Ruling {
                pruned: true,
                ..ruling(Verdict::Clean, summary)
            }
        }
        born if healthy && (born.is_none() || pool.rendered.is_empty()) => {
            let nodes = if pool.nodes.is_empty() {
                String::new()
            } else {
                format!(" ({})", count(pool.nodes.len(), "node"))
            };
            ruling(
                Verdict::Clean,
                format!("The {name} pool{nodes} runs configs that the cluster has."),
            )
        }
        _ if pool.exists.is_empty() => ruling(
            Verdict::Inconclusive,
            format!("Nothing at hand shows what the cluster rendered for the {name} pool."),
        ),
        Some(_) if pool.rendered.is_empty() && pool.completed().is_some() => ruling(
            Verdict::Inconclusive,
            format!(
                "The {name} pool has moved on, and the list of the cluster's rendered configs is not at hand."
            ),
        ),
        Some(_) if pool.object.is_none() && pool.has_applied_a_known_config() => ruling(
            Verdict::Inconclusive,
            format!(
                "The cluster lacks bootstrap's {name} config, but a node has moved on. It may have been pruned."
            ),
        ),
        // The name may stand in the part that could not be read.
        Some(_)
            if evidence.is_damaged()
                && (pool.object.is_none() || pool.completed().is_some())
                && pool.is_control_plane() =>
        {
            ruling(
                Verdict::Inconclusive,
                format!(
                    "Bootstrap's {name} config is not among the cluster's, but some files could not be read."
                ),
            )
        }
        Some(_) if decisive => ruling(
            Verdict::Drift,
            format!("The cluster never rendered the {name} config that bootstrap did."),
        ),
        Some(_) => ruling(
            Verdict::Drift,
            format!(
                "The cluster renders the {name} pool differently, but no node boots from bootstrap's render of it."
            ),
        ),
        None if !decisive && pool.nodes.is_empty() => ruling(
            Verdict::Inconclusive,
            format!("The {name} pool has no nodes, and bootstrap's render of it is not at hand."),
        ),
        None => ruling(
            Verdict::Inconclusive,
            format!(
                "Nothing at hand shows which {name} config bootstrap rendered, or that the nodes found it."
            ),
        ),
    }
}

/// Whether every node of the pool is known to have found its config.
fn is_healthy(evidence: &Evidence, pool: &PoolFacts) -> bool {
    if pool.nodes.iter().any(|node| node.contradicted_by.is_some()) {
        return false;
    }
    let counted = |field| {
        pool.object
            .and_then(|object| object.value["status"].at(field).as_u64())
    };
    let nodes: Vec<_> = pool
        .nodes
        .iter()
        .filter(|node| node.object.is_some())
        .collect();
    let machines = counted("machineCount");
    // The pool's own status speaks for the nodes that are not at hand.
    let by_status = pool
        .completed()
        .is_some_and(|name| pool.exists.contains(name))
        && machines.is_some_and(|machines| machines > 0)
        && counted("degradedMachineCount").unwrap_or(0) == 0;
    let all_at_hand = machines.map_or(!evidence.is_damaged(), |machines| {
        nodes.len() as u64 >= machines
    });
    let found = nodes.iter().all(|node| {
        node.annotation("currentConfig")
            .is_some_and(|name| pool.exists.contains(name))
    });
    found && (by_status || (all_at_hand && !nodes.is_empty()))
}

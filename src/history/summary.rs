//! The history in a few sentences: what was rendered, and which reboots are on record.

use itertools::Itertools;

use super::{History, Reboot};
use common::words::{count, some_of};

pub fn of(history: &History) -> String {
    let since = history.since.map(|time| format!(" since {time}"));
    let since = since.unwrap_or_default();
    let steps = history.pools.iter().flat_map(|pool| &pool.steps);
    let changes = match steps.filter(|step| step.from.is_some()).count() {
        0 => format!("No change of a rendered config was found{since}."),
        changes => format!("{} found{since}.", count(changes, "change")),
    };
    format!("{changes} {}", reboots(history))
}

fn reboots(history: &History) -> String {
    let Some(last) = history.reboots.last() else {
        return match history.reboot_sources.iter().any(|source| source.read) {
            true => "The records that were read show no reboot, but they do not cover all times.",
            false => {
                "The input has no record of reboots, so it does not show whether nodes rebooted."
            }
        }
        .into();
    };
    let (node, time, why) = (&last.node, last.time, reason(history, last));
    match history.reboots.len() {
        1 => format!("1 reboot is on record: {node} at {time}{why}."),
        many => {
            let nodes = history.reboots.iter().unique_by(|it| &it.node).count();
            let nodes = count(nodes, "node");
            format!("{many} reboots of {nodes} are on record. The last was {node} at {time}{why}.")
        }
    }
}

/// The step that it belongs to. It also applied the earlier steps that the node had skipped.
fn reason(history: &History, reboot: &Reboot) -> String {
    let Some(config) = &reboot.config else {
        return String::new();
    };
    let mut steps = history.pools.iter().flat_map(|pool| &pool.steps);
    let step = steps.rfind(|step| step.to == *config && step.rebooted.contains(&reboot.node));
    match step {
        Some(step) if step.returned => format!(", for a rollback to {config}"),
        Some(step) if step.upgrade.is_some() => ", for an upgrade".into(),
        Some(step) if !step.causes.is_empty() => {
            let causes: Vec<_> = step
                .causes
                .iter()
                .map(|it| it.object.to_string())
                .unique()
                .collect();
            format!(", into the config that came with {}", some_of(&causes, 3))
        }
        _ => format!(", into {config}"),
    }
}

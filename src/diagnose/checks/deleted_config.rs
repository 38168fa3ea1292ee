//! Nodes that wait for a rendered config which the cluster once had. The error reads as drift's does.

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnose::verdict::Row;
use crate::diagnosis::{Checksum, Finding, Severity};
use crate::evidence::{Config, Evidence};
use common::words::{shell_word, some_of};
use mco::CURRENT_CONFIG;

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let is_known = |pool: &PoolFacts| {
        pool.object.is_some() || !pool.awaited.is_empty() || !pool.nodes.is_empty()
    };
    needs(
        pools.iter().any(is_known),
        "the cluster's pools and Nodes are not at hand",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        match pool.row {
            Row::LaterConfigDeleted => {
                findings.extend(pool.awaited.iter().map(|name| needed(evidence, pool, name)));
            }
            Row::NameExists | Row::Completed => findings.extend(pruned(evidence, pool)),
            _ => {}
        }
    }
    Ok(findings)
}

fn needed(evidence: &Evidence, pool: &PoolFacts, name: &str) -> Finding {
    let waiting = pool.nodes.iter().filter(|node| node.awaits == Some(name));
    let nodes: Vec<_> = waiting.map(|node| node.name).collect();
    let who = if nodes.is_empty() {
        format!("the {} pool", pool.name)
    } else {
        some_of(&nodes, 5)
    };
    if pool.by_hearsay && !pool.has_degraded_nodes() {
        let summary = format!(
            "A message says that {who} could not find it. Nothing at hand shows whether that is still so."
        );
        let remedy = "Look at the pool. If it is degraded, give `diff` the cluster's MachineConfigs, pools and Nodes.";
        return Finding {
            class: "reported",
            commands: vec![format!(
                "oc get machineconfigpool {}",
                shell_word(&pool.name)
            )],
            ..finding(Severity::Warning, name, summary, remedy)
        };
    }
    let summary = format!("It was deleted after the install, and is still needed by {who}.");
    let (remedy, commands) = remedy(evidence, name, nodes.first().copied());
    Finding {
        class: "deleted",
        commands,
        ..finding(Severity::Error, name, summary, remedy)
    }
}

fn remedy(evidence: &Evidence, name: &str, node: Option<&str>) -> (String, Vec<String>) {
    let is_sound = |config: &Config| config.checksum == Checksum::Ok;
    let file = format!("{name}.yaml");
    let restore = |inputs: &str| {
        let (name, file) = (shell_word(name), shell_word(&file));
        [
            format!("bootdrift restore {inputs} --config {name} -o {file} --force"),
            format!("oc get machineconfig {name} || oc create -f {file}"),
        ]
    };
    let create = "The last command creates it in the cluster, and the nodes then go on to the pool's config. \
                  First remove /run/machine-config-daemon-force from every node that has it, or those nodes all reboot at once.";
    if evidence.config(name).is_some_and(is_sound)
        && let Some(inputs) = evidence.arguments()
    {
        let remedy = format!("Write it out again. {create}");
        return (remedy, restore(&inputs).into());
    }
    let on_node = CURRENT_CONFIG[0];
    let Some(node) = node else {
        let remedy = format!(
            "Fetch {on_node} from a node that runs it, and give that file to `bootdrift restore`."
        );
        return (remedy, Vec::new());
    };
    let copy = shell_word(&format!("{name}.currentconfig.json"));
    let node = shell_word(&format!("node/{node}"));
    let mut commands = vec![format!(
        "(umask 077; oc debug -q {node} -- cat /host{on_node} >{copy})"
    )];
    commands.extend(restore(&copy));
    let remedy = format!(
        "A node that runs it has a whole copy, which holds the pull secret. The first command starts a debug pod to fetch it. {create}"
    );
    (remedy, commands)
}

fn pruned(evidence: &Evidence, pool: &PoolFacts) -> Option<Finding> {
    let born = pool.bootstrap?;
    let summary = "Bootstrap rendered it and the cluster does not have it. No node needs it; it was probably pruned.";
    pool.list_lacks(evidence, born).then(|| Finding {
        class: "pruned",
        ..finding(Severity::Note, born, summary, "Nothing.")
    })
}

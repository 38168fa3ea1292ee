//! Nodes that wait for a rendered config that was deleted. They report the same error as after drift.

use super::{CheckResult, PoolFacts, needs};
use crate::diagnose::verdict::VerdictRow;
use crate::diagnosis::{Checksum, Finding, Severity};
use crate::evidence::{Config, Evidence};
use common::words::{shell_word, some_of};
use mco::CURRENT_CONFIG;

pub const ID: &str = "deleted-config";

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> CheckResult {
    let is_known = |pool: &PoolFacts| {
        pool.object.is_some() || !pool.awaited.is_empty() || !pool.nodes.is_empty()
    };
    needs(
        pools.iter().any(is_known),
        "the input does not include the cluster's pools or Nodes",
    )?;
    let mut findings = Vec::new();
    for pool in pools {
        match pool.row {
            VerdictRow::LaterConfigDeleted => {
                findings.extend(pool.awaited.iter().map(|name| needed(evidence, pool, name)));
            }
            VerdictRow::NameExists | VerdictRow::Completed => {
                findings.extend(pruned(evidence, pool))
            }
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
    if pool.only_from_logs && !pool.has_degraded_nodes() {
        let summary = format!(
            "A message says that {who} could not find this config. The input does not show whether that is still true."
        );
        let remedy = "Check the pool. If it is degraded, run `diff` on the cluster's MachineConfigs, pools and Nodes.";
        let command = format!("oc get machineconfigpool {}", shell_word(&pool.name));
        return Finding::new(Severity::Warning, ID, name, summary, remedy)
            .with_class("reported")
            .with_commands(vec![command]);
    }
    let summary =
        format!("This config was deleted after the install, but is still needed by {who}.");
    let (remedy, commands) = remedy(evidence, name, nodes.first().copied());
    Finding::new(Severity::Error, ID, name, summary, remedy)
        .with_class("deleted")
        .with_commands(commands)
}

fn remedy(evidence: &Evidence, name: &str, node: Option<&str>) -> (String, Vec<String>) {
    let is_intact = |config: &Config| config.checksum == Checksum::Ok;
    let file = format!("{name}.yaml");
    let restore = |inputs: &str| {
        let (name, file) = (shell_word(name), shell_word(&file));
        [
            format!("bootdrift restore {inputs} --config {name} -o {file} --force"),
            format!("oc get machineconfig {name} || oc create -f {file}"),
        ]
    };
    let create = "The last command creates it in the cluster, and the nodes then update to the pool's config. \
                  First remove /run/machine-config-daemon-force from every node that has it. Otherwise those nodes all reboot at the same time.";
    if evidence.config(name).is_some_and(is_intact)
        && let Some(inputs) = evidence.arguments()
    {
        let remedy = format!("Restore the config. {create}");
        return (remedy, restore(&inputs).into());
    }
    let on_node = CURRENT_CONFIG[0];
    let Some(node) = node else {
        let remedy = format!(
            "Copy {on_node} from a node that runs this config. Then run `bootdrift restore` on that file."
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
        "A node that runs this config has a complete copy, which contains the pull secret. The first command starts a debug pod to get it. {create}"
    );
    (remedy, commands)
}

fn pruned(evidence: &Evidence, pool: &PoolFacts) -> Option<Finding> {
    let name = pool.bootstrap?;
    let summary = "Bootstrap rendered this config, and the cluster does not have it. No node needs it. It was probably pruned.";
    let finding = Finding::new(Severity::Note, ID, name, summary, "No action is needed.");
    pool.is_unlisted(evidence, name)
        .then_some(finding.with_class("pruned"))
}

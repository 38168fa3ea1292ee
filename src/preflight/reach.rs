//! What installs without a word, and then does nothing, or not what was meant.

use super::findings::{Fault, Findings, Outcome};
use super::view::{self, Seen, View};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::release::{Release, fact};
use mco::render::{Input, pools};
use mco::{PREFIX, selector, validate};

const CHECK: &str = "reaches-no-node";
const POOL_SELECTOR: &str = "spec.machineConfigPoolSelector";
const SELECT_A_POOL: &str = "Let `machineConfigPoolSelector.matchLabels` be \
    `pools.operator.machineconfiguration.openshift.io/worker: \"\"`, quotes included, or the same for master.";

/// The pools of both sides. One that only bootstrap has is reported as that, and not again for each of its configs.
pub fn pools(bootstrap: &View, cluster: &View) -> View {
    let both = view::of_kind(cluster, Kind::POOL).chain(view::of_kind(bootstrap, Kind::POOL));
    both.cloned().collect()
}

/// From 4.14 one controller takes an empty selector for no pool, and another for every pool.
pub fn check_selectors(cluster: &View, release: Release, findings: &mut Findings) {
    for seen in cluster
        .iter()
        .filter(|seen| pools::OWNERS.contains(&seen.id.kind))
    {
        let selector = seen.object.at(POOL_SELECTOR);
        let is_empty = selector.is_object()
            && selector.members("matchLabels").next().is_none()
            && selector.list("matchExpressions").is_empty();
        if is_empty && release.has(fact::FAILED_CONFIG_STOPS_RENDER) {
            let summary = format!(
                "In the cluster {} has an empty selector; a label without a value is dropped. It is never applied, and every pool's render waits for it.",
                seen.id
            );
            findings.fail(
                Outcome::Drifts,
                Fault::new("empty-selector", &seen.place, summary, SELECT_A_POOL),
            );
        }
    }
}

/// Warns of each object that does less than it says, unless it fails the install anyway.
pub fn check(cluster: &View, pools: &View, release: Release, findings: &mut Findings) {
    for seen in cluster {
        if seen.place.is_built_in() || findings.has_failed(&seen.place) {
            continue;
        }
        let lead = format!("Part of {} has no effect", seen.id);
        for problem in validate::ignored(&seen.object) {
            findings.warn(Fault::of_problem(
                "ignored-field",
                &seen.place,
                &lead,
                problem,
            ));
        }
        match seen.id.kind {
            Kind::MACHINE_CONFIG => config(seen, pools, release, findings),
            kind if pools::OWNERS.contains(&kind) => settings(seen, pools, findings),
            _ => named(seen, findings),
        }
    }
}

fn config(seen: &Seen, pools: &View, release: Release, findings: &mut Findings) {
    let takes = |pool: &&Seen| pools::selects(&pool.object, &seen.object);
    let takers = Vec::from_iter(pools.iter().filter(takes).map(|pool| pool.id.name.as_str()));
    if !takers.is_empty() {
        // A custom pool has no node until one is labelled for it.
        let has_nodes = takers
            .iter()
            .any(|pool| pools::template_role(pool) == *pool);
        let lead = format!("{} is rendered, and a node then cannot apply it", seen.id);
        for problem in validate::at_boot(&seen.object, release) {
            let fault = Fault::of_problem("fails-on-node", &seen.place, &lead, problem);
            match has_nodes {
                true => findings.doubt(fault),
                false => findings.warn(fault),
            }
        }
        return;
    }
    let (why, other_way) = match pools::role(&seen.object) {
        "" => ("it has no role".to_owned(), ""),
        role => (
            format!("no pool takes the role `{role}`"),
            ", or add a MachineConfigPool that selects it",
        ),
    };
    let summary = format!("{} reaches no node: {why}.", seen.id);
    let remedy = format!("Set the label `{PREFIX}role` to master or worker{other_way}.");
    findings.warn(Fault::new(CHECK, &seen.place, summary, remedy));
}

/// A KubeletConfig or a ContainerRuntimeConfig, which picks its pools by their labels.
fn settings(seen: &Seen, pools: &View, findings: &mut Findings) {
    let selects =
        |pool: &Seen| selector::matches(seen.object.at(POOL_SELECTOR), pool.object.labels());
    if !pools.iter().any(selects) {
        let summary = format!(
            "{} reaches no node: no pool has the labels that it selects.",
            seen.id
        );
        findings.warn(Fault::new(CHECK, &seen.place, summary, SELECT_A_POOL));
    }
}

fn named(seen: &Seen, findings: &mut Findings) {
    let only = Input::find(seen.id.kind).and_then(|input| input.only_named);
    if let Some(only) = only.filter(|only| *only != seen.id.name) {
        let summary = format!(
            "The cluster ignores {}: of this kind it reads only the one named {only}.",
            seen.id
        );
        let remedy =
            format!("Name it {only}. If another file has that object, move the settings there.");
        findings.warn(Fault::new(CHECK, &seen.place, summary, remedy));
    }
}

//! Which evidence would say more, and where to get it.

use crate::diagnosis::{Confidence, Missing, Origin, Pool, Verdict};
use crate::evidence::{Evidence, Side};
use crate::mco::SERVED_CONFIG;
use crate::mco::kind::Kind;
use crate::mco::release::Release;

const CLUSTER: &str = "Run `bootdrift gather --kubeconfig FILE`, or save `oc get machineconfigs,machineconfigpools,controllerconfigs,nodes -o json`.";
const HOST: &str = "Run `bootdrift gather --bootstrap HOST` while that host lives, or add the installer's log bundle or the install directory.";

pub fn for_pools(evidence: &Evidence, pools: &[Pool]) -> Vec<Missing> {
    let mut missing = Vec::new();
    let mut add = |what: String, how: String| {
        let item = Missing { what, how };
        if !missing.contains(&item) {
            missing.push(item);
        }
    };
    for pool in pools
        .iter()
        .filter(|pool| pool.decisive && pool.verdict != Verdict::Clean)
    {
        if pool.bootstrap.origin == Origin::Absent {
            let name = pool
                .bootstrap
                .name
                .clone()
                .unwrap_or_else(|| format!("rendered-{}-*", pool.name));
            let node = pool
                .stuck_nodes()
                .first()
                .map_or("a control-plane node", |node| node);
            let on_node = match evidence.release() {
                Some(release) if release < Release::v4(4) => String::new(),
                _ => format!(", or {SERVED_CONFIG} from {node}"),
            };
            add(
                format!("{name}, as bootstrap rendered it"),
                format!(
                    "Fetch /etc/mcs/bootstrap/machine-configs/{name}.yaml from the bootstrap host{on_node}."
                ),
            );
        }
        if pool.cluster.origin == Origin::Absent || pool.verdict == Verdict::Inconclusive {
            add(
                "the cluster's MachineConfigs, pools and Nodes".into(),
                CLUSTER.into(),
            );
        } else if !pool.uncompared.is_empty() {
            add(
                "two configs that are not redacted, or are in one bundle".into(),
                "Run `bootdrift gather` for both sides at once.".into(),
            );
        }
        let doubt = !pool.unexplained.is_empty()
            || pool
                .causes
                .iter()
                .any(|cause| cause.confidence == Confidence::Likely);
        if doubt
            && evidence
                .all(Side::Bootstrap, Kind::CONTROLLER_CONFIG)
                .next()
                .is_none()
        {
            add(
                "the inputs of bootstrap's render (/etc/mcc/bootstrap)".into(),
                HOST.into(),
            );
        }
        if doubt
            && evidence
                .all(Side::Cluster, Kind::CONTROLLER_CONFIG)
                .next()
                .is_none()
        {
            add("the inputs of the cluster's render".into(), CLUSTER.into());
        }
    }
    if !pools.iter().any(|pool| pool.decisive)
        && evidence
            .all(Side::Cluster, Kind::NODE_POOL)
            .next()
            .is_none()
    {
        add("the master pool".into(), CLUSTER.into());
    }
    let mut by_reason: std::collections::BTreeMap<&str, Vec<&str>> =
        std::collections::BTreeMap::new();
    evidence
        .not_collected
        .iter()
        .for_each(|(what, why)| by_reason.entry(why).or_default().push(what));
    for (why, what) in by_reason {
        add(
            crate::words::some_of(&what, 4),
            format!("Gather again. It was not collected: {why}"),
        );
    }
    missing
}

//! HyperShift: for each NodePool, the config that its nodes run against the target.

use regex::regex;

use super::pools::{NODE_POOL_LABEL, NodeFacts};
use crate::diagnosis::{Checksum, Missing, Node, Origin, Pool, Rendered, Verdict};
use crate::evidence::{Evidence, Object, Side};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::words::count;

const PREFIX: &str = "hypershift.openshift.io/";

fn annotation<'a>(object: &'a Object, key: &str) -> &'a str {
    object.value["metadata"]["annotations"][format!("{PREFIX}{key}")].text("")
}

/// The namespace of the control plane of a NodePool's or HostedCluster's cluster.
pub fn control_plane_namespace(object: &Object) -> String {
    let cluster = object.value["spec"]["clusterName"]
        .as_str()
        .unwrap_or(object.name());
    crate::mco::control_plane_namespace(object.namespace(), cluster)
}

pub fn judge(evidence: &Evidence, missing: &mut Vec<Missing>) -> Vec<Pool> {
    evidence
        .all(Side::Cluster, Kind::NODE_POOL)
        .map(|node_pool| judge_one(evidence, node_pool, missing))
        .collect()
}

fn judge_one(evidence: &Evidence, node_pool: &Object, missing: &mut Vec<Missing>) -> Pool {
    let name = node_pool.name();
    let namespace = control_plane_namespace(node_pool);
    let tokens: Vec<_> = evidence
        .tokens
        .iter()
        .filter(|token| token.namespace == namespace && token.node_pool == name)
        .collect();
    let token = |version: &str| {
        tokens
            .iter()
            .copied()
            .find(|token| token.version == version)
    };
    let condition = |kind: &str| {
        node_pool
            .value
            .list("status.conditions")
            .iter()
            .find(|condition| condition["type"] == kind)
    };
    let holds =
        |kind, status| condition(kind).is_some_and(|condition| condition["status"] == status);
    let updating = holds("UpdatingConfig", "True") || holds("UpdatingVersion", "True");
    let current = Some(annotation(node_pool, "nodePoolCurrentConfigVersion"))
        .filter(|version| !version.is_empty());
    // The condition names the hash of the config without its release, which is not always the Secret's suffix.
    let stated = condition("UpdatingConfig")
        .and_then(|condition| regex!("[0-9a-f]{8}").find(condition.text("message")))
        .map(|hash| hash.as_str());
    let newest = tokens
        .iter()
        .filter(|token| Some(token.version.as_str()) != current && !token.expiring)
        .max_by_key(|token| &token.created);
    let target = match updating || current.is_none() {
        true => stated
            .and_then(token)
            .or(newest.copied())
            .map(|token| token.version.as_str())
            .or(stated),
        false => current,
    };

    let members = evidence
        .all(Side::Cluster, Kind::NODE)
        .filter(|node| node.labels()[NODE_POOL_LABEL] == name);
    let row = |object| {
        let node = super::drift::node(&NodeFacts {
            name: Object::name(object),
            object: Some(object),
            ..NodeFacts::default()
        });
        // A node that is replaced rather than updated keeps the rendered name that it was born with, not a version.
        let version = node.current.as_deref().filter(|version| version.len() == 8);
        Node {
            stuck: version.is_some_and(|version| Some(version) != target),
            ..node
        }
    };
    let nodes: Vec<_> = members.map(row).collect();
    let lagging = nodes
        .iter()
        .find(|node| node.stuck)
        .and_then(|node| node.current.clone());
    let running = current
        .filter(|_| updating)
        .or(lagging.as_deref())
        .or(current);
    let rendered = |version: Option<&str>| match version.and_then(token) {
        Some(token) => Rendered {
            name: Some(token.version.clone()),
            origin: Origin::Cluster,
            checksum: Checksum::Unknown,
            file: Some(token.file.clone()),
        },
        None => Rendered::absent(version),
    };
    let mut pool = Pool {
        bootstrap: rendered(running),
        cluster: rendered(target),
        ..Pool::new(name, crate::diagnosis::Mode::Hosted)
    };
    let invalid = ["ValidMachineConfig", "ValidGeneratedPayload"]
        .into_iter()
        .find(|kind| holds(kind, "False"));
    let lag = nodes.iter().filter(|node| node.stuck).count();
    (pool.verdict, pool.summary) = match (invalid, running) {
        _ if lag > 0 => (
            Verdict::Drift,
            format!(
                "NodePool {name} has {} behind its target config.",
                count(lag, "node")
            ),
        ),
        (_, Some(_)) if updating => (
            Verdict::Drift,
            format!("NodePool {name} has not reached its target config."),
        ),
        (Some(kind), _) => (
            Verdict::Inconclusive,
            format!(
                "NodePool {name} reports {kind}=False: {}",
                condition(kind).map_or("", |c| c.text("message"))
            ),
        ),
        (None, Some(_)) if condition("UpdatingConfig").is_some() || !nodes.is_empty() => (
            Verdict::Clean,
            format!("NodePool {name} runs its target config."),
        ),
        _ => (
            Verdict::Inconclusive,
            format!("NodePool {name} does not say yet which config its nodes run."),
        ),
    };
    let how = format!(
        "Run `bootdrift gather --hosted-cluster {}`.",
        crate::words::shell_word(&format!(
            "{}/{}",
            node_pool.namespace(),
            node_pool.value.text("spec.clusterName")
        ))
    );
    match (running.and_then(token), target.and_then(token)) {
        _ if pool.verdict != Verdict::Drift => {}
        (Some(running), Some(target)) => super::cause::explain_versions(&mut pool, node_pool, running, target),
        _ => missing.push(Missing {
            what: format!("the Secrets token-{name}-* in {namespace}, which hold the two configs"),
            how: format!("{how} A hypershift dump has no Secrets, and an old version's Secret is deleted two hours after a rollout starts."),
        }),
    }
    if nodes.is_empty() {
        missing.push(Missing {
            what: format!("the guest cluster's Nodes of NodePool {name}"),
            how: format!("{how} The guest's API has to be reachable."),
        });
    }
    Pool { nodes, ..pool }
}

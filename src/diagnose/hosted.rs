//! HyperShift: for each NodePool, the config that its nodes run against the target.

use regex::regex;
use serde_json::Value;

use super::pools::{NODE_POOL_LABEL, NodeFacts};
use crate::diagnosis::{Checksum, Missing, Mode, Node, Origin, Pool, Rendered, Verdict};
use crate::evidence::{Evidence, Object, Side, Token};
use crate::messages::failed_rollout;
use common::json::Json;
use common::words::{count, shell_word};
use mco::api::Resource;
use mco::kind::Kind;

const CURRENT_VERSION: &str = "hypershift.openshift.io/nodePoolCurrentConfigVersion";
/// A version is so many hex digits.
const VERSION_LENGTH: usize = 8;

/// The namespace of the control plane of a NodePool's or HostedCluster's cluster.
pub fn control_plane_namespace(object: &Object) -> String {
    let cluster = object.value["spec"]["clusterName"]
        .as_str()
        .unwrap_or(object.name());
    mco::control_plane_namespace(object.namespace(), cluster)
}

pub fn judge(evidence: &Evidence, missing: &mut Vec<Missing>) -> Vec<Pool> {
    evidence
        .all(Side::Cluster, Kind::NODE_POOL)
        .map(|object| judge_one(evidence, &NodePool::new(evidence, object), missing))
        .collect()
}

fn judge_one(evidence: &Evidence, node_pool: &NodePool, missing: &mut Vec<Missing>) -> Pool {
    let name = node_pool.object.name();
    let target = node_pool.target();
    let nodes: Vec<Node> = evidence
        .all(Side::Cluster, Kind::NODE)
        .filter(|node| node.labels()[NODE_POOL_LABEL] == name)
        .map(|node| row(node, target))
        .collect();
    let running = node_pool.running(&nodes);
    let (verdict, state) = node_pool.rule(&nodes);
    let mut pool = Pool {
        verdict,
        summary: format!("NodePool {name} {state}"),
        bootstrap: node_pool.rendered(running),
        cluster: node_pool.rendered(target),
        ..Pool::new(name, Mode::Hosted)
    };
    if verdict == Verdict::Drift {
        match node_pool.token(running).zip(node_pool.token(target)) {
            Some((running, target)) => {
                super::cause::explain_versions(&mut pool, node_pool.object, running, target);
            }
            None => missing.push(missing_tokens(node_pool.object)),
        }
    }
    if nodes.is_empty() {
        missing.push(missing_nodes(node_pool.object));
    }
    Pool { nodes, ..pool }
}

/// A NodePool, with the versions of its config that are at hand.
struct NodePool<'a> {
    object: &'a Object,
    tokens: Vec<&'a Token>,
}

impl<'a> NodePool<'a> {
    fn new(evidence: &'a Evidence, object: &'a Object) -> Self {
        let namespace = control_plane_namespace(object);
        let is_own =
            |token: &&Token| token.namespace == namespace && token.node_pool == object.name();
        let tokens = evidence.tokens.iter().filter(is_own).collect();
        Self { object, tokens }
    }

    fn token(&self, version: Option<&str>) -> Option<&'a Token> {
        let mut tokens = self.tokens.iter().copied();
        tokens.find(|token| Some(token.version.as_str()) == version)
    }

    fn condition(&self, kind: &str) -> Option<&'a Value> {
        let mut conditions = self.object.value.list("status.conditions").iter();
        conditions.find(|condition| condition["type"] == kind)
    }

    fn has(&self, kind: &str, status: &str) -> bool {
        self.condition(kind)
            .is_some_and(|condition| condition["status"] == status)
    }

    fn has_failed(&self) -> bool {
        failed_rollout(&self.object.value).is_some()
    }

    /// Whether a rollout has begun and not completed.
    fn is_between_versions(&self) -> bool {
        self.has("UpdatingConfig", "True")
            || self.has("UpdatingVersion", "True")
            || self.has_failed()
    }

    /// The version whose rollout last completed.
    fn current(&self) -> Option<&'a str> {
        let version = self.object.value["metadata"]["annotations"][CURRENT_VERSION].as_str();
        version.filter(|version| !version.is_empty())
    }

    fn target(&self) -> Option<&'a str> {
        if self.current().is_some() && !self.is_between_versions() {
            return self.current();
        }
        let stated = self.stated_target();
        let is_new =
            |token: &&Token| Some(token.version.as_str()) != self.current() && !token.expiring;
        let newest = self
            .tokens
            .iter()
            .copied()
            .filter(is_new)
            .max_by_key(|token| &token.created);
        match self.token(stated).or(newest) {
            Some(token) => Some(&token.version),
            None => stated,
        }
    }

    /// The hash in the condition is of the config without its release, and so not always a Secret's suffix.
    fn stated_target(&self) -> Option<&'a str> {
        // After a failure the message is a node's reason, with whatever digests that quotes.
        let condition = self
            .condition("UpdatingConfig")
            .filter(|_| !self.has_failed())?;
        let hash = regex!(r"(?-u)\b[0-9a-f]{8}\b").find(condition.text("message"))?;
        Some(hash.as_str())
    }

    /// The version that its nodes run, or the one that some of them are left on.
    fn running<'n>(&self, nodes: &'n [Node]) -> Option<&'n str>
    where
        'a: 'n,
    {
        if self.is_between_versions() && self.current().is_some() {
            return self.current();
        }
        let lagging = nodes.iter().find(|node| node.stuck);
        lagging
            .and_then(|node| node.current.as_deref())
            .or(self.current())
    }

    /// The verdict, and the rest of a sentence that starts with the pool's name.
    fn rule(&self, nodes: &[Node]) -> (Verdict, String) {
        if self.has_failed() {
            return (
                Verdict::Drift,
                "has not reached its target config: its rollout in place failed.".into(),
            );
        }
        let behind = nodes.iter().filter(|node| node.stuck).count();
        if behind > 0 {
            let state = format!("has {} behind its target config.", count(behind, "node"));
            return (Verdict::Drift, state);
        }
        if self.is_between_versions() && self.current().is_some() {
            return (Verdict::Drift, "has not reached its target config.".into());
        }
        for kind in ["ValidMachineConfig", "ValidGeneratedPayload"] {
            if let Some(condition) = self.condition(kind).filter(|it| it["status"] == "False") {
                let state = format!("reports {kind}=False: {}", condition.text("message"));
                return (Verdict::Inconclusive, state);
            }
        }
        let is_confirmed = self.condition("UpdatingConfig").is_some() || !nodes.is_empty();
        if self.current().is_some() && is_confirmed {
            return (Verdict::Clean, "runs its target config.".into());
        }
        (
            Verdict::Inconclusive,
            "does not say yet which config its nodes run.".into(),
        )
    }

    fn rendered(&self, version: Option<&str>) -> Rendered {
        match self.token(version) {
            Some(token) => Rendered {
                name: Some(token.version.clone()),
                origin: Origin::Cluster,
                checksum: Checksum::Unknown,
                file: Some(token.file.clone()),
            },
            None => Rendered::absent(version),
        }
    }
}

fn row(object: &Object, target: Option<&str>) -> Node {
    let node = super::drift::node(&NodeFacts {
        name: object.name(),
        object: Some(object),
        ..NodeFacts::default()
    });
    // A node that is replaced rather than updated keeps the rendered name that it was born with, not a version.
    let version = node
        .current
        .as_deref()
        .filter(|version| version.len() == VERSION_LENGTH);
    Node {
        stuck: version.is_some() && version != target,
        ..node
    }
}

fn gather_advice(node_pool: &Object) -> String {
    let cluster = format!(
        "{}/{}",
        node_pool.namespace(),
        node_pool.value.text("spec.clusterName")
    );
    format!(
        "Run `bootdrift gather --hosted-cluster {}`.",
        shell_word(&cluster)
    )
}

fn missing_tokens(node_pool: &Object) -> Missing {
    let (name, namespace) = (node_pool.name(), control_plane_namespace(node_pool));
    Missing {
        what: format!("the Secrets token-{name}-* in {namespace}, which hold the two configs"),
        how: format!(
            "{} A hypershift dump has no Secrets, and an old version's Secret is deleted two hours after a rollout starts.",
            gather_advice(node_pool)
        ),
    }
}

fn missing_nodes(node_pool: &Object) -> Missing {
    Missing {
        what: format!("the guest cluster's Nodes of NodePool {}", node_pool.name()),
        how: format!(
            "{} The guest's API has to be reachable.",
            gather_advice(node_pool)
        ),
    }
}

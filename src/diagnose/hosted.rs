//! HyperShift: compares the config that each NodePool's nodes run with its target config.

use regex::regex;

use super::cluster::control_plane_namespace;
use super::pools::{NODE_POOL_LABEL, NodeFacts};
use crate::diagnosis::{Checksum, Missing, Mode, Node, Origin, Pool, Rendered, Verdict};
use crate::evidence::{Evidence, Object, Side, Token};
use crate::messages::failed_rollout;
use common::json::Json;
use common::words::{count, shell_word};
use mco::api::Resource;
use mco::kind::Kind;

const CURRENT_VERSION: &str = "hypershift.openshift.io/nodePoolCurrentConfigVersion";
/// The number of hex digits in a config version.
const VERSION_LENGTH: usize = 8;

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
        .map(|node| node_row(node, target))
        .collect();
    let running = node_pool.running(&nodes);
    let (verdict, state) = node_pool.verdict(&nodes);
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

/// A NodePool, with the versions of its config that the input includes.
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

    fn has_failed(&self) -> bool {
        failed_rollout(&self.object.value).is_some()
    }

    /// Whether a rollout has begun and not completed.
    fn is_between_versions(&self) -> bool {
        self.object.has_condition("UpdatingConfig")
            || self.object.has_condition("UpdatingVersion")
            || self.has_failed()
    }

    /// The version whose rollout last completed.
    fn current(&self) -> Option<&'a str> {
        let version = self.object.annotations()[CURRENT_VERSION].as_str();
        version.filter(|version| !version.is_empty())
    }

    fn target(&self) -> Option<&'a str> {
        if self.current().is_some() && !self.is_between_versions() {
            return self.current();
        }
        let stated = self.stated_target();
        let is_new =
            |token: &&Token| Some(token.version.as_str()) != self.current() && !token.expiring;
        let new = self.tokens.iter().copied().filter(is_new);
        let newest = new.max_by_key(|token| &token.created);
        match self.token(stated).or(newest) {
            Some(token) => Some(&token.version),
            None => stated,
        }
    }

    /// The hash in the condition covers the config without its release, so it is not always a Secret's suffix.
    fn stated_target(&self) -> Option<&'a str> {
        // After a failure the message is a node's reason, which may quote other digests.
        let condition = self.object.condition("UpdatingConfig");
        let message = condition.filter(|_| !self.has_failed())?.message();
        let hash = regex!(r"(?-u)\b[0-9a-f]{8}\b").find(message)?;
        Some(hash.as_str())
    }

    /// The version that its nodes run, or the one that some of them still run.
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
    fn verdict(&self, nodes: &[Node]) -> (Verdict, String) {
        if self.has_failed() {
            let state = "has not reached its target config: its in-place rollout failed.";
            return (Verdict::Drift, state.into());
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
            if let Some(condition) = self.object.condition(kind).filter(|it| it.is_false()) {
                let state = format!("reports {kind}=False: {}", condition.message());
                return (Verdict::Inconclusive, state);
            }
        }
        let is_confirmed = self.object.condition("UpdatingConfig").is_some() || !nodes.is_empty();
        if self.current().is_some() && is_confirmed {
            return (Verdict::Clean, "runs its target config.".into());
        }
        let state = "does not report yet which config its nodes run.";
        (Verdict::Inconclusive, state.into())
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

fn node_row(object: &Object, target: Option<&str>) -> Node {
    let node = super::drift::node(&NodeFacts {
        name: object.name(),
        object: Some(object),
        ..NodeFacts::default()
    });
    // A node that is replaced rather than updated has the name of its first rendered config, and not a version.
    let current = node.current.as_deref();
    let version = current.filter(|version| version.len() == VERSION_LENGTH);
    Node {
        stuck: version.is_some() && version != target,
        ..node
    }
}

fn gather_advice(node_pool: &Object) -> String {
    let name = node_pool.value.text("spec.clusterName");
    let cluster = shell_word(&format!("{}/{name}", node_pool.namespace()));
    format!("Run `bootdrift gather --hosted-cluster {cluster}`.")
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
            "{} The guest cluster's API must be reachable.",
            gather_advice(node_pool)
        ),
    }
}

//! Pods' logs.

use futures_util::future::join_all;
use serde_json::Value;

use super::activity;
use super::client::{Api, DAEMON};
use super::cluster::Cluster;
use super::objects::FetchError;
use crate::bundle::Content;
use crate::collector::SourceWriter;
use crate::profile::Logs;
use common::json::Json;
use mco::api::{Node, NodeState, Pod, Resource};
use mco::kind::Kind;

/// There is a daemon on every node. Those of the control plane and of degraded nodes come first.
const MAX_PODS: usize = 24;
const BOUNDS: &str = "tailLines=5000&limitBytes=4000000";

#[derive(Clone, Copy)]
struct Log<'a> {
    namespace: &'a str,
    pod: &'a str,
    container: &'a str,
    /// The log of the container's run before its last restart.
    previous: bool,
}

pub async fn collect(cluster: &Cluster, wanted: &Logs, source: &SourceWriter) {
    let namespace = &wanted.namespace;
    let (pods, nodes) = tokio::join!(cluster.pods(namespace), cluster.nodes());
    let mut pods = match pods {
        Ok(pods) => pods,
        Err(error) => return source.add(&format!("logs/{namespace}"), error.as_content()),
    };
    let is_on_node = |pod: &Value| wanted.node.as_ref().is_none_or(|it| it == Pod(pod).node());
    pods.retain(|pod| is_on_node(pod) && !logs_of(pod, wanted).is_empty());
    pods.sort_by_cached_key(|pod| rank(pod, &nodes));
    for pod in pods.iter().skip(MAX_PODS) {
        let reason = format!("only the logs of {MAX_PODS} pods are collected");
        source.add(
            &format!("logs/{namespace}/{}", pod.name()),
            Content::NotThere(reason),
        );
    }
    pods.truncate(MAX_PODS);
    if !pods.is_empty() {
        // The end of a long log does not say which node it is from.
        let list = activity::as_file(Kind::POD, &pods);
        source.add(&format!("logs/{namespace}/pods.json"), list);
    }
    let logs = pods.iter().flat_map(|pod| logs_of(pod, wanted));
    join_all(logs.map(|log| log.save(&cluster.api, source))).await;
}

/// The pods that matter most sort first.
fn rank(pod: &Value, nodes: &[Value]) -> (bool, bool, bool) {
    let node = nodes
        .iter()
        .find(|node| pod["spec"]["nodeName"] == node.name())
        .unwrap_or(&Value::Null);
    (
        pod.name().starts_with(DAEMON),
        !Node(node).is_control_plane(),
        Node(node).state() == Some(NodeState::Done),
    )
}

fn logs_of<'a>(pod: &'a Value, wanted: &'a Logs) -> Vec<Log<'a>> {
    let mut logs = Vec::new();
    for container in pod.list("spec.containers") {
        let container = container.text("name");
        let pattern = wanted.containers.as_ref();
        if pattern.is_some_and(|pattern| !pattern.0.is_match(container)) {
            continue;
        }
        let log = Log {
            namespace: &wanted.namespace,
            pod: pod.name(),
            container,
            previous: false,
        };
        logs.push(log);
        let has_restarted = |status: &Value| {
            status["name"] == container && status["restartCount"].as_u64() > Some(0)
        };
        if pod
            .list("status.containerStatuses")
            .iter()
            .any(has_restarted)
        {
            logs.push(Log {
                previous: true,
                ..log
            });
        }
    }
    logs
}

impl Log<'_> {
    async fn save(self, api: &Api, source: &SourceWriter) {
        let Self {
            namespace,
            pod,
            container,
            previous,
        } = self;
        let url = format!(
            "/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&previous={previous}&{BOUNDS}"
        );
        // A request to a node that is down fails slowly, so it is not repeated.
        let content = match api.get_once(&url).await {
            Ok(bytes) => Content::of_bytes(bytes),
            Err(error) => FetchError::from(error).as_content(),
        };
        let ending = if previous { "previous.log" } else { "log" };
        source.add(
            &format!("logs/{namespace}/{pod}/{container}.{ending}"),
            content,
        );
    }
}

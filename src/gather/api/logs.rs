//! Pods' logs.

use anyhow::Result;
use futures_util::future::join_all;
use serde_json::Value;

use super::client::Api;
use crate::bundle::Content;
use crate::gather::ledger::Source;
use crate::gather::profile::Logs;
use crate::json::Json;
use crate::mco;

/// There is a daemon on every node. Those of the control plane and of degraded nodes come first.
const MOST_PODS: usize = 24;
const BOUNDS: &str = "tailLines=5000&limitBytes=4000000";

pub async fn collect(api: &Api, wanted: &Logs, source: &Source, nodes: &[Value]) -> Result<()> {
    let namespace = &wanted.namespace;
    let is_wanted = |container: &&Value| {
        wanted
            .containers
            .as_ref()
            .is_none_or(|pattern| pattern.0.is_match(container.text("name")))
    };
    let mut pods = super::list(api, "pods", Some(namespace), None).await?;
    pods.retain(|pod| {
        pod.list("spec.containers")
            .iter()
            .any(|container| is_wanted(&container))
    });
    pods.sort_by_cached_key(|pod| {
        let node = nodes
            .iter()
            .find(|node| node["metadata"]["name"] == pod["spec"]["nodeName"])
            .unwrap_or(&Value::Null);
        let state = node["metadata"]["annotations"][format!("{}state", mco::PREFIX)].text("");
        (
            pod.text("metadata.name").starts_with(super::DAEMON),
            !super::is_control_plane(node),
            state == "Done",
        )
    });
    for pod in pods.iter().skip(MOST_PODS) {
        let reason = format!("only the logs of {MOST_PODS} pods are taken");
        source.add(
            &format!("logs/{namespace}/{}", pod.text("metadata.name")),
            Content::NotThere(reason),
        );
    }
    let one = async |pod: &str, container: &str, previous: bool| {
        // A node that is down fails slowly, and asking again would not bring it up.
        let log = api.get_once(&format!("/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&previous={previous}&{BOUNDS}")).await;
        let file = format!(
            "logs/{namespace}/{pod}/{container}{}.log",
            if previous { ".previous" } else { "" }
        );
        source.add(
            &file,
            log.map_or_else(super::absence, |bytes| Content::File { bytes, mode: None }),
        );
    };
    let mut requests = Vec::new();
    for pod in pods.iter().take(MOST_PODS) {
        for container in pod
            .list("spec.containers")
            .iter()
            .filter(is_wanted)
            .map(|container| container.text("name"))
        {
            let restarted = |status: &Value| {
                status["name"] == container && status["restartCount"].as_u64() > Some(0)
            };
            requests.push(one(pod.text("metadata.name"), container, false));
            if pod.list("status.containerStatuses").iter().any(restarted) {
                requests.push(one(pod.text("metadata.name"), container, true));
            }
        }
    }
    join_all(requests).await;
    Ok(())
}

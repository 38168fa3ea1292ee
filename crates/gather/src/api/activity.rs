//! What the cluster is doing: what may block a drain, and the records of reboots. Only the needed fields are saved.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::objects::{self, RenderedConfigs};
use crate::bundle::Content;
use crate::collector::SourceWriter;
use crate::profile::{InApi, Objects};
use common::json::list_items;
use mco::OPERATOR_NAMESPACE;
use mco::api::{Node, Resource, trimmed};
use mco::kind::Kind;

pub async fn collect(cluster: &Cluster, wanted: &InApi, source: &SourceWriter) {
    if wanted.drains {
        of_drains(cluster, source).await;
    }
    if wanted.reboots {
        of_reboots(cluster, source).await;
    }
}

/// The pods of the nodes that are being drained, and the budgets in their namespaces.
async fn of_drains(cluster: &Cluster, source: &SourceWriter) {
    let nodes = cluster.nodes().await;
    let draining = nodes.iter().filter(|node| Node(node).is_draining());
    let pods = draining.map(async |node| {
        let wanted = Objects {
            fields: Some(format!("spec.nodeName={}", node.name())),
            ..Objects::of(Kind::POD)
        };
        let path = format!("core/pods/{}.json", node.name());
        let pods = read(cluster, &wanted, &path, source).await?;
        source.add(&path, as_file(Kind::POD, &pods));
        Some(pods)
    });
    let pods: Vec<Value> = join_all(pods)
        .await
        .into_iter()
        .flatten()
        .flatten()
        .collect();
    let namespaces: BTreeSet<_> = pods.iter().map(Value::namespace).collect();
    if namespaces.is_empty() {
        return;
    }
    let wanted = Objects::of(Kind::DISRUPTION_BUDGET);
    if let Some(mut budgets) = read(cluster, &wanted, &wanted.file(), source).await {
        budgets.retain(|budget| namespaces.contains(budget.namespace()));
        source.add(&wanted.file(), as_file(Kind::DISRUPTION_BUDGET, &budgets));
    }
}

/// The events about nodes and pools, and the MachineConfigNodes.
async fn of_reboots(cluster: &Cluster, source: &SourceWriter) {
    // The kubelet's events about a Node are in `default`. So are the operator's, in early releases.
    let events = ["default", OPERATOR_NAMESPACE].map(|namespace| {
        let wanted = Objects {
            namespace: Some(namespace.into()),
            fields: Some("involvedObject.kind!=Pod".into()),
            ..Objects::of(Kind::EVENT)
        };
        (Kind::EVENT, wanted)
    });
    let of_nodes = Kind::MACHINE_CONFIG_NODE;
    let lists = events
        .into_iter()
        .chain([(of_nodes, Objects::of(of_nodes))]);
    let saves = lists.map(async |(kind, wanted)| {
        if let Some(items) = read(cluster, &wanted, &wanted.file(), source).await {
            source.add(&wanted.file(), as_file(kind, &items));
        }
    });
    join_all(saves).await;
}

/// The items of a list. If it cannot be read to its end, the reason is recorded at `path`.
async fn read(
    cluster: &Cluster,
    wanted: &Objects,
    path: &str,
    source: &SourceWriter,
) -> Option<Vec<Value>> {
    let list = objects::fetch(&cluster.api, wanted, &mut RenderedConfigs::new()).await;
    list.inspect_err(|error| source.add(path, error.as_content()))
        .map(list_items)
        .ok()
}

/// A list of the items, each with only the fields that bootdrift reads.
pub fn as_file(kind: Kind, items: &[Value]) -> Content {
    let items: Vec<_> = items.iter().filter_map(|it| trimmed(kind, it)).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": items});
    Content::of_bytes(objects::as_saved(&list))
}

//! The API's part of a profile, and what other sources need to look up in it.

mod client;
mod kubeconfig;
mod logs;
mod objects;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use http::StatusCode;
use serde_json::Value;

pub use client::Api;
pub use kubeconfig::Kubeconfig;

use super::HostedCluster;
use super::ledger::Source;
use super::profile::{InApi, Objects};
use crate::bundle::Content;
use crate::json::{Json, list_items};
use crate::mco::{OPERATOR_NAMESPACE, data_url};
use client::Refusal;
use objects::Cut;

const DAEMON: &str = "machine-config-daemon";

/// Every request stands alone: a kind that is lacking or forbidden is recorded, and the rest go on.
pub async fn collect(
    api: &Api,
    wanted: &InApi,
    source: &Source,
    nodes: impl Future<Output = &[Value]>,
) {
    source.reached(&api.route, None);
    let file = |document: Value| Content::File {
        bytes: format!("{document:#}\n").into_bytes(),
        mode: None,
    };
    let save = async |objects: &Objects| match objects::fetch(api, objects).await {
        Ok(document) => source.add(&objects.file(), file(document)),
        Err(Cut { error, partial }) => {
            source.add(&objects.file(), absence(error));
            partial.into_iter().for_each(|list| {
                source.add(
                    &objects.file().replace(".json", ".partial.json"),
                    file(list),
                )
            });
        }
    };
    let logs = async {
        let nodes = if wanted.logs.is_empty() {
            &[]
        } else {
            nodes.await
        };
        let of_namespace = async |logs| {
            if let Err(error) = logs::collect(api, logs, source, nodes).await {
                source.add(&format!("logs/{}", logs.namespace), absence(error));
            }
        };
        join_all(wanted.logs.iter().map(of_namespace)).await
    };
    tokio::join!(join_all(wanted.objects.iter().map(save)), logs);
}

fn absence(error: anyhow::Error) -> Content {
    match Refusal::status_of(&error) {
        Some(StatusCode::NOT_FOUND) => Content::NotThere("this cluster does not have it".into()),
        _ => Content::Failed(format!("{error:#}")),
    }
}

/// Objects of the core group, for use here and not for the bundle.
pub async fn list(
    api: &Api,
    plural: &str,
    namespace: Option<&str>,
    labels: Option<&str>,
) -> Result<Vec<Value>> {
    let wanted = Objects {
        labels: labels.map(str::to_owned),
        ..Objects::core(plural, namespace)
    };
    objects::fetch(api, &wanted)
        .await
        .map(list_items)
        .map_err(|cut| cut.error)
}

pub fn is_control_plane(node: &Value) -> bool {
    ["master", "control-plane", "arbiter"].iter().any(|role| {
        node["metadata"]["labels"]
            .get(format!("node-role.kubernetes.io/{role}"))
            .is_some()
    })
}

pub async fn daemon_pod(api: &Api, node: &str) -> Result<String> {
    let pods = list(
        api,
        "pods",
        Some(OPERATOR_NAMESPACE),
        Some(&format!("k8s-app={DAEMON}")),
    )
    .await?;
    let pod = pods
        .iter()
        .filter(|pod| pod["spec"]["nodeName"] == node)
        .max_by_key(|pod| pod["status"]["phase"] == "Running");
    Ok(pod
        .context("the node has none")?
        .text("metadata.name")
        .to_owned())
}

/// The admin kubeconfig that the management cluster keeps for a hosted cluster. It is used, and not saved.
pub async fn guest_kubeconfig(management: &Api, hosted: &HostedCluster) -> Result<Kubeconfig> {
    let get = async |kind: Objects, name: &str| {
        let wanted = Objects {
            name: Some(name.to_owned()),
            ..kind
        };
        objects::fetch(management, &wanted).await.map_err(|cut| {
            cut.error
                .context(format!("reading {}/{name}", wanted.plural))
        })
    };
    let in_namespace = |plural| Objects::core(plural, Some(&hosted.namespace));
    let clusters = Objects {
        api: "hypershift.openshift.io/v1beta1".into(),
        older: vec!["v1alpha1".into()],
        ..in_namespace("hostedclusters")
    };
    let cluster = get(clusters, &hosted.name).await?;
    let name = cluster
        .at("status.kubeconfig.name")
        .as_str()
        .context("the hosted cluster has no kubeconfig yet")?;
    let secret = get(in_namespace("secrets"), name).await?;
    Kubeconfig::foreign(
        &data_url::from_base64(secret.text("data.kubeconfig").as_bytes()).unwrap_or_default(),
    )
}

//! A cluster's objects. The lists that several sources need are asked for once.

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::client::{Api, DAEMON};
use super::kubeconfig::Kubeconfig;
use super::objects::{self, FetchError, RenderedConfigs};
use crate::hosted::HostedCluster;
use crate::profile::Objects;
use common::json::{Json, list_items};
use mco::api::Resource;
use mco::kind::Kind;
use mco::{OPERATOR_NAMESPACE, data_url};

pub struct Cluster {
    pub api: Api,
    nodes: OnceCell<Result<Value, FetchError>>,
    operator_pods: OnceCell<Result<Value, FetchError>>,
}

impl Cluster {
    pub fn new(api: Api) -> Self {
        Self {
            api,
            nodes: OnceCell::new(),
            operator_pods: OnceCell::new(),
        }
    }

    async fn fetch(&self, wanted: &Objects) -> Result<Value, FetchError> {
        self.fetch_split(wanted, &mut RenderedConfigs::new()).await
    }

    /// The rendered configs of a long list of MachineConfigs are moved to `rendered`.
    pub(super) async fn fetch_split(
        &self,
        wanted: &Objects,
        rendered: &mut RenderedConfigs,
    ) -> Result<Value, FetchError> {
        let fetch = objects::fetch(&self.api, wanted, rendered);
        if wanted.is_all_of(&Objects::of(Kind::NODE)) {
            self.nodes.get_or_init(|| fetch).await.clone()
        } else if wanted.is_all_of(&Objects::pods(OPERATOR_NAMESPACE)) {
            self.operator_pods.get_or_init(|| fetch).await.clone()
        } else {
            fetch.await
        }
    }

    /// The Nodes. If the request fails there are none, and the bundle records why.
    pub async fn nodes(&self) -> Vec<Value> {
        let list = self.fetch(&Objects::of(Kind::NODE)).await;
        list.map(list_items).unwrap_or_default()
    }

    pub(super) async fn pods(&self, namespace: &str) -> Result<Vec<Value>, FetchError> {
        self.fetch(&Objects::pods(namespace)).await.map(list_items)
    }

    pub async fn operator_pods(&self) -> Result<Vec<Value>> {
        let pods = self.pods(OPERATOR_NAMESPACE).await;
        pods.map_err(|error| anyhow!(error.reason))
    }

    pub async fn daemon_pod(&self, node: &str) -> Result<String> {
        let pod = self
            .operator_pods()
            .await?
            .into_iter()
            .filter(|pod| pod.labels()["k8s-app"] == DAEMON)
            .filter(|pod| pod["spec"]["nodeName"] == node)
            .max_by_key(|pod| pod["status"]["phase"] == "Running")
            .context("the node has no daemon pod")?;
        Ok(pod.name().to_owned())
    }

    /// The admin kubeconfig that this management cluster keeps for a hosted cluster. It is used, and not saved.
    pub async fn guest_kubeconfig(&self, hosted: &HostedCluster) -> Result<Kubeconfig> {
        let get = async |kind: Kind, name: &str| {
            let wanted = Objects {
                namespace: Some(hosted.namespace.clone()),
                name: Some(name.to_owned()),
                ..Objects::of(kind)
            };
            let found = self.fetch(&wanted).await;
            found.map_err(|error| anyhow!("reading {}/{name}: {}", kind.plural, error.reason))
        };
        let cluster = get(Kind::HOSTED_CLUSTER, &hosted.name).await?;
        let name = cluster
            .at("status.kubeconfig.name")
            .as_str()
            .context("the hosted cluster has no kubeconfig yet")?;
        let secret = get(Kind::SECRET, name).await?;
        let text = data_url::from_base64(secret.text("data.kubeconfig").as_bytes());
        Kubeconfig::foreign(&text.unwrap_or_default())
    }
}

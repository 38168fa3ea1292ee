//! Which nodes are read, and by which route: the control plane, and the degraded nodes of any role.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::address::Address;
use super::collector::{Collector, SourceWriter};
use super::host::{self, Shell};
use super::plan::Plan;
use super::routes::Routes;
use super::timeout::Timeout;
use mco::api::{Annotation, Node, Resource};

/// Each node's source and folder in a bundle start with this.
pub const NODES: &str = "nodes/";
/// Without `survey`, the most degraded nodes that are read. Many such nodes usually have the same change.
const MOST_DEGRADED: usize = 10;

pub struct NodeReader<'a> {
    pub plan: &'a Plan,
    pub timeout: &'a Timeout,
    pub routes: &'a Routes<'a>,
    pub collector: &'a Collector,
}

impl NodeReader<'_> {
    pub async fn read_all(&self) {
        if !self.plan.profile.node.is_empty() {
            tokio::join!(self.control_plane(), self.degraded());
        }
    }

    /// The nodes that the plan names. If it names none, the control plane that the API lists.
    async fn control_plane(&self) {
        let named = self.plan.nodes.iter();
        let mut wanted: Vec<_> = named.map(|it| (it.label(), Some(it.clone()))).collect();
        if wanted.is_empty() {
            let listed = self.listed().await.into_iter();
            let listed = listed.filter(|node| self.is_with_control_plane(node));
            wanted.extend(listed.map(|node| (node.name().to_owned(), Address::of_object(&node))));
        }
        let one = async |(name, address): &(String, Option<Address>)| {
            let read = async |source: &SourceWriter| {
                self.by_ssh_or_pod(name, address.as_ref(), source).await
            };
            self.collector.read(&format!("{NODES}{name}"), read).await;
        };
        join_all(wanted.iter().map(one)).await;
    }

    /// With `survey`, every other degraded node. Without, or with `api_only`, some that report a changed file.
    async fn degraded(&self) {
        let wants_all = self.plan.profile.node.survey && !self.plan.api_only;
        let mut nodes = self.listed().await;
        nodes.retain(|node| {
            let is_wanted = reports_a_change(node) || (wants_all && Node(node).is_degraded());
            is_wanted && !self.is_with_control_plane(node)
        });
        if !wants_all {
            nodes.sort_by_key(|node| !Node(node).is_control_plane());
            nodes.truncate(MOST_DEGRADED);
        }
        let one = async |node: &Value| {
            let read = async |source: &SourceWriter| self.by_pod_or_ssh(node, source).await;
            let name = format!("{NODES}{}", node.name());
            self.collector.read(&name, read).await;
        };
        let all = stream::iter(&nodes);
        all.for_each_concurrent(MOST_DEGRADED, one).await;
    }

    /// The Nodes, except this machine. If the API is unreachable, its own source reports that.
    async fn listed(&self) -> Vec<Value> {
        // With a hosted cluster, the API is the management cluster's.
        if self.plan.hosted.is_some() {
            return Vec::new();
        }
        let Ok(cluster) = self.routes.cluster().await else {
            return Vec::new();
        };
        let local = self.plan.local.as_deref().map(local_name);
        let mut nodes = cluster.nodes().await;
        nodes.retain(|node| Some(node.name()) != local.as_deref());
        nodes
    }

    /// Whether `control_plane` reads this Node.
    fn is_with_control_plane(&self, node: &Value) -> bool {
        match self.plan.nodes.as_slice() {
            [] => !self.plan.api_only && Node(node).is_control_plane(),
            named => named.iter().any(|it| is_named(node, &it.host)),
        }
    }

    async fn by_ssh_or_pod(
        &self,
        name: &str,
        address: Option<&Address>,
        source: &SourceWriter,
    ) -> Result<()> {
        let names = [name, address.map_or(name, |address| &address.host)];
        let Err(failure) = self.by_ssh(names, address, source).await else {
            return Ok(());
        };
        if !self.routes.may_reach_api() || self.timeout.is_stopped() {
            return Err(failure);
        }
        source.show("SSH failed, trying its daemon's pod");
        self.by_pod(names, source)
            .await
            .map_err(|error| anyhow!("{failure:#}; through its daemon's pod: {error:#}"))
    }

    /// The API has just answered, so the pod is the likelier route.
    async fn by_pod_or_ssh(&self, node: &Value, source: &SourceWriter) -> Result<()> {
        let names = [node.name(); 2];
        let Err(failure) = self.by_pod(names, source).await else {
            return Ok(());
        };
        if self.plan.api_only || self.timeout.is_stopped() {
            return Err(failure);
        }
        source.show("its daemon's pod failed, trying SSH");
        self.by_ssh(names, Address::of_object(node).as_ref(), source)
            .await
            .map_err(|error| anyhow!("through its daemon's pod: {failure:#}; over SSH: {error:#}"))
    }

    async fn by_ssh(
        &self,
        names: [&str; 2],
        address: Option<&Address>,
        source: &SourceWriter,
    ) -> Result<()> {
        let address = address.context("its Node has no address")?;
        let connection = self.routes.node(address).await?;
        self.collect(&Shell::ssh(&connection, self.timeout), names, source)
            .await
    }

    async fn by_pod(&self, names: [&str; 2], source: &SourceWriter) -> Result<()> {
        let cluster = self.routes.cluster().await;
        let cluster = cluster.map_err(|_| anyhow!("the API is unreachable"))?;
        let node = named(cluster.nodes().await, names);
        let node = node.context("no Node has this name or address")?;
        let pod = cluster.daemon_pod(node.name()).await?;
        let timeout = self.plan.for_pods(self.timeout);
        self.collect(&Shell::pod(&cluster.api, pod, &timeout), names, source)
            .await
    }

    /// A node that reports a changed file is surveyed under any profile.
    async fn collect(
        &self,
        shell: &Shell<'_>,
        names: [&str; 2],
        source: &SourceWriter,
    ) -> Result<()> {
        let wanted = &self.plan.profile.node;
        host::collect(shell, wanted, source).await?;
        if !wanted.survey
            && named(self.listed().await, names).is_some_and(|it| reports_a_change(&it))
        {
            host::survey(shell, source).await?;
        }
        Ok(())
    }
}

fn reports_a_change(node: &Value) -> bool {
    Node(node).is_degraded() && mco::disk::reports_a_change(node.annotation(Annotation::Reason))
}

fn named(nodes: Vec<Value>, names: [&str; 2]) -> Option<Value> {
    let mut nodes = nodes.into_iter();
    nodes.find(|node| names.iter().any(|name| is_named(node, name)))
}

fn is_named(node: &Value, name: &str) -> bool {
    node.name() == name
        || Node(node)
            .addresses()
            .iter()
            .any(|known| known["address"] == name)
}

/// The name of the machine whose disk is at `root`.
pub fn local_name(root: &Path) -> String {
    let files = [
        root.join("proc/sys/kernel/hostname"),
        root.join("etc/hostname"),
    ];
    let stated = files
        .iter()
        .filter_map(|file| std::fs::read_to_string(file).ok())
        .map(|name| name.trim().to_owned());
    let folder = root
        .file_name()
        .map(|name| name.to_string_lossy().into_owned());
    stated
        .chain(folder)
        .find(|name| !name.is_empty())
        .unwrap_or_else(|| "local".into())
}

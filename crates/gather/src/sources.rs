//! Reads all sources at once, each with its fallback.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use futures_util::future::join_all;
use serde_json::Value;

use super::address::Address;
use super::api::{self, Api, Cluster};
use super::collector::{Collector, SourceWriter};
use super::host::{self, Shell};
use super::plan::Plan;
use super::routes::Routes;
use super::timeout::Timeout;
use mco::api::{Node, Resource};

// The sources' names, which are also their folders in a bundle.
pub const BOOTSTRAP: &str = "bootstrap";
pub const CONFIG_SERVER: &str = "config-server";
pub const CLUSTER: &str = "cluster";
/// Each node's name starts with this.
pub const NODES: &str = "nodes/";

struct Sources<'a> {
    plan: &'a Plan,
    timeout: &'a Timeout,
    collector: &'a Collector,
    routes: Routes<'a>,
}

pub async fn all(plan: &Plan, timeout: &Timeout, collector: &Collector) {
    let all = Sources {
        plan,
        timeout,
        collector,
        routes: Routes::new(plan, timeout),
    };
    tokio::join!(
        all.jump(),
        all.bootstrap(),
        all.local(),
        all.control_plane(),
        all.cluster(),
        all.guest()
    );
}

impl Sources<'_> {
    /// Returns whether the source was read completely.
    async fn source(
        &self,
        name: &str,
        read: impl AsyncFnOnce(&SourceWriter) -> Result<()>,
    ) -> bool {
        let source = self.collector.open(name);
        source.show("connecting");
        let result = read(&source).await;
        let was_read = result.is_ok();
        source.finish(result);
        was_read
    }

    fn is_stopped(&self) -> bool {
        self.timeout.stop.borrow().is_some()
    }

    /// Nothing is read from it, but its key is recorded like any other host's.
    async fn jump(&self) {
        let read = async |source: &SourceWriter| {
            let connection = &self.routes.jump().await?.connection;
            source.reached(&connection.route, Some(&connection.host_key));
            Ok(())
        };
        if self.plan.jump.is_some() {
            self.source("jump", read).await;
        }
    }

    async fn bootstrap(&self) {
        let plan = self.plan;
        if plan.profile.bootstrap.is_empty() || plan.local.is_some() {
            return;
        }
        let by_ssh = async |source: &SourceWriter| {
            let shell = Shell::ssh(&self.routes.bootstrap().await?.connection, self.timeout);
            host::collect(&shell, &plan.profile.bootstrap, source).await
        };
        if plan.bootstrap.is_some() && self.source(BOOTSTRAP, by_ssh).await {
            return;
        }
        let by_https = async |source: &SourceWriter| {
            self.routes.config_server().await?.add_to(source);
            Ok(())
        };
        if (plan.bootstrap.is_some() || plan.pointer.is_some()) && !self.is_stopped() {
            self.source(CONFIG_SERVER, by_https).await;
        }
    }

    async fn local(&self) {
        let Some(root) = &self.plan.local else { return };
        let (shell, profile) = (Shell::local(root, self.timeout), &self.plan.profile);
        let has = |paths: &[&str]| paths.iter().any(|path| root.join(path).exists());
        let is_bootstrap = has(&[
            "etc/mcc",
            "etc/mcs",
            "opt/openshift/manifests",
            "opt/openshift/auth",
        ]);
        if is_bootstrap {
            self.source(BOOTSTRAP, async |source| {
                host::collect(&shell, &profile.bootstrap, source).await
            })
            .await;
        }
        // A single node that bootstraps in place is both.
        if !is_bootstrap || has(&["etc/machine-config-daemon", &mco::SERVED_CONFIG[1..]]) {
            let name = format!("{NODES}{}", local_name(root));
            self.source(&name, async |source| {
                host::collect(&shell, &profile.node, source).await
            })
            .await;
        }
    }

    async fn control_plane(&self) {
        if self.plan.profile.node.is_empty() {
            return;
        }
        let mut wanted: Vec<_> = self
            .plan
            .nodes
            .iter()
            .map(|address| (address.label(), Some(address.clone())))
            .collect();
        if wanted.is_empty() && self.plan.hosted.is_none() {
            wanted = self.listed_control_plane().await;
        }
        let one = async |(name, address): &(String, Option<Address>)| {
            self.source(&format!("{NODES}{name}"), async |source| {
                self.node(name, address.as_ref(), source).await
            })
            .await;
        };
        join_all(wanted.iter().map(one)).await;
    }

    /// The control plane's Nodes by name, each with its address. If the API is unreachable, its own source reports that.
    async fn listed_control_plane(&self) -> Vec<(String, Option<Address>)> {
        let Ok(cluster) = self.routes.cluster().await else {
            return Vec::new();
        };
        let local = self.plan.local.as_deref().map(local_name);
        let mut listed = Vec::new();
        for node in cluster.nodes().await {
            let name = node.name();
            if Node(&node).is_control_plane() && Some(name) != local.as_deref() {
                listed.push((name.to_owned(), Address::of_object(&node)));
            }
        }
        listed
    }

    async fn node(
        &self,
        name: &str,
        address: Option<&Address>,
        source: &SourceWriter,
    ) -> Result<()> {
        let by_ssh = async {
            let connection = self
                .routes
                .node(address.context("its Node has no address")?)
                .await?;
            host::collect(
                &Shell::ssh(&connection, self.timeout),
                &self.plan.profile.node,
                source,
            )
            .await
        };
        let Err(failure) = by_ssh.await else {
            return Ok(());
        };
        if !self.routes.may_reach_api() || self.is_stopped() {
            return Err(failure);
        }
        source.show("SSH failed, trying its daemon's pod");
        let host = address.map_or(name, |address| &address.host);
        self.node_by_pod([name, host], source)
            .await
            .map_err(|error| anyhow!("{failure:#}; through its daemon's pod: {error:#}"))
    }

    async fn node_by_pod(&self, names: [&str; 2], source: &SourceWriter) -> Result<()> {
        let cluster = self.routes.cluster().await;
        let cluster = cluster.map_err(|_| anyhow!("the API is unreachable"))?;
        let nodes = cluster.nodes().await;
        let node = nodes
            .iter()
            .find(|node| names.iter().any(|name| is_named(node, name)))
            .context("no Node has this name or address")?;
        let pod = cluster.daemon_pod(node.name()).await?;
        let shell = Shell::pod(&cluster.api, pod, self.timeout);
        host::collect(&shell, &self.plan.profile.node, source).await
    }

    async fn cluster(&self) {
        let read = async |source: &SourceWriter| {
            let cluster = self.routes.cluster().await?;
            api::collect(cluster, &self.plan.profile.cluster, source).await;
            Ok(())
        };
        if self.routes.may_reach_api() && !self.plan.profile.cluster.is_empty() {
            self.source(CLUSTER, read).await;
        }
    }

    async fn guest(&self) {
        let Some(hosted) = self
            .plan
            .hosted
            .as_ref()
            .filter(|_| !self.plan.profile.guest.is_empty())
        else {
            return;
        };
        let read = async |source: &SourceWriter| {
            let management = self.routes.cluster().await;
            let management =
                management.map_err(|_| anyhow!("the management cluster is unreachable"))?;
            let kubeconfig = management.guest_kubeconfig(hosted).await?;
            let guest = Cluster::new(Api::connect(kubeconfig, None, self.timeout).await?);
            api::collect(&guest, &self.plan.profile.guest, source).await;
            Ok(())
        };
        self.source("guest", read).await;
    }
}

fn is_named(node: &Value, name: &str) -> bool {
    node.name() == name
        || Node(node)
            .addresses()
            .iter()
            .any(|known| known["address"] == name)
}

/// The name of the machine whose disk is at `root`.
fn local_name(root: &Path) -> String {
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

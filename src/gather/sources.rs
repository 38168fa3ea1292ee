//! The sources of one gathering, all at once, each with its fallback.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::api::{self, Api};
use super::host::{self, Shell};
use super::ledger::{Ledger, Source};
use super::patience::Patience;
use super::routes::Routes;
use super::{Address, Plan, install_dir};
use crate::json::Json;

struct Sources<'a> {
    plan: &'a Plan,
    patience: &'a Patience,
    ledger: &'a Ledger,
    routes: Routes<'a>,
    nodes: OnceCell<Vec<Value>>,
}

pub async fn all(plan: &Plan, patience: &Patience, ledger: &Ledger) {
    let all = Sources {
        plan,
        patience,
        ledger,
        routes: Routes::new(plan, patience),
        nodes: OnceCell::new(),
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
    async fn source(&self, name: &str, read: impl AsyncFnOnce(&Source) -> Result<()>) {
        let source = self.ledger.open(name);
        source.say("connecting");
        let result = read(&source).await;
        source.finish(result);
    }

    /// Nothing is read from it, but its key is recorded like any other host's.
    async fn jump(&self) {
        let read = async |source: &Source| {
            let connection = &self.routes.jump().await?.connection;
            source.reached(&connection.route, Some(&connection.host_key));
            Ok(())
        };
        if self.plan.jump.is_some() {
            self.source("jump", read).await;
        }
    }

    async fn bootstrap(&self) {
        let read = async |source: &Source| {
            let shell = Shell::ssh(&self.routes.bootstrap().await?.connection, self.patience);
            host::collect(&shell, &self.plan.profile.bootstrap, source).await
        };
        if self.plan.bootstrap.is_some() {
            self.source("bootstrap", read).await;
        }
    }

    async fn local(&self) {
        let Some(root) = &self.plan.local else { return };
        let (shell, profile) = (Shell::local(root, self.patience), &self.plan.profile);
        let has = |paths: &[&str]| paths.iter().any(|path| root.join(path).exists());
        let is_bootstrap = has(&[
            "etc/mcc",
            "etc/mcs",
            "opt/openshift/manifests",
            "opt/openshift/auth",
        ]);
        if is_bootstrap {
            self.source("bootstrap", async |source| {
                host::collect(&shell, &profile.bootstrap, source).await
            })
            .await;
        }
        // A single node that bootstraps in place is both.
        if !is_bootstrap || has(&["etc/machine-config-daemon", &crate::mco::SERVED_CONFIG[1..]]) {
            let name = format!("nodes/{}", local_name(root));
            self.source(&name, async |source| {
                host::collect(&shell, &profile.node, source).await
            })
            .await;
        }
    }

    /// The cluster's Nodes, or none. The `cluster` source says why.
    async fn nodes(&self) -> &[Value] {
        let list = async {
            api::list(self.routes.api().await.ok()?, "nodes", None, None)
                .await
                .ok()
        };
        self.nodes
            .get_or_init(async || list.await.unwrap_or_default())
            .await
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
            let local = self.plan.local.as_deref().map(local_name);
            let found = self
                .nodes()
                .await
                .iter()
                .filter(|node| api::is_control_plane(node));
            let found = found.map(|node| {
                (
                    node.text("metadata.name").to_owned(),
                    install_dir::address_of(node),
                )
            });
            wanted.extend(found.filter(|(name, _)| Some(name) != local.as_ref()));
        }
        let one = async |(name, address): &(String, Option<Address>)| {
            self.source(&format!("nodes/{name}"), async |source| {
                self.node(name, address.as_ref(), source).await
            })
            .await;
        };
        join_all(wanted.iter().map(one)).await;
    }

    async fn node(&self, name: &str, address: Option<&Address>, source: &Source) -> Result<()> {
        let by_ssh = async {
            let connection = self
                .routes
                .node(address.context("its Node has no address")?)
                .await?;
            host::collect(
                &Shell::ssh(&connection, self.patience),
                &self.plan.profile.node,
                source,
            )
            .await
        };
        let Err(failure) = by_ssh.await else {
            return Ok(());
        };
        if !self.routes.may_reach_api() || self.patience.stop.borrow().is_some() {
            return Err(failure);
        }
        source.say("SSH failed, trying its daemon's pod");
        let by_pod = async {
            let api = self
                .routes
                .api()
                .await
                .map_err(|_| anyhow!("the API is out of reach"))?;
            let host = address.map_or(name, |address| &address.host);
            let node = self
                .nodes()
                .await
                .iter()
                .find(|node| is_named(node, name) || is_named(node, host));
            let pod = api::daemon_pod(
                api,
                node.context("no Node has this name or address")?
                    .text("metadata.name"),
            )
            .await?;
            host::collect(
                &Shell::pod(api, pod, self.patience),
                &self.plan.profile.node,
                source,
            )
            .await
        };
        by_pod
            .await
            .map_err(|error| anyhow!("{failure:#}; through its daemon's pod: {error:#}"))
    }

    async fn cluster(&self) {
        let read = async |source: &Source| {
            let api = self.routes.api().await?;
            api::collect(api, &self.plan.profile.cluster, source, self.nodes()).await;
            Ok(())
        };
        if self.routes.may_reach_api() && !self.plan.profile.cluster.is_empty() {
            self.source("cluster", read).await;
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
        let read = async |source: &Source| {
            let management = self.routes.api().await;
            ensure!(management.is_ok(), "the management cluster is out of reach");
            let api = Api::connect(
                api::guest_kubeconfig(management?, hosted).await?,
                None,
                self.patience,
            )
            .await?;
            api::collect(&api, &self.plan.profile.guest, source, async { &[][..] }).await;
            Ok(())
        };
        self.source("guest", read).await;
    }
}

fn is_named(node: &Value, name: &str) -> bool {
    node["metadata"]["name"] == name
        || node
            .list("status.addresses")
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

//! Reads all sources at once, each with its fallback.

use anyhow::anyhow;

use super::api::{self, Api, Cluster};
use super::collector::{Collector, SourceWriter};
use super::host::{self, Shell};
use super::nodes::{NODES, NodeReader, local_name};
use super::plan::Plan;
use super::routes::Routes;
use super::templates;
use super::timeout::Timeout;

// The sources' names, which are also their folders in a bundle.
pub const BOOTSTRAP: &str = "bootstrap";
pub const CONFIG_SERVER: &str = "config-server";
pub const CLUSTER: &str = "cluster";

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
        all.nodes(),
        all.cluster(),
        all.guest()
    );
}

impl Sources<'_> {
    /// Nothing is read from it, but its key is recorded like any other host's.
    async fn jump(&self) {
        let read = async |source: &SourceWriter| {
            let connection = &self.routes.jump().await?.connection;
            source.reached(&connection.route, Some(&connection.host_key));
            Ok(())
        };
        if self.plan.jump.is_some() {
            self.collector.read("jump", read).await;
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
        if plan.bootstrap.is_some() && self.collector.read(BOOTSTRAP, by_ssh).await {
            return;
        }
        let by_https = async |source: &SourceWriter| {
            self.routes.config_server().await?.add_to(source);
            Ok(())
        };
        if (plan.bootstrap.is_some() || plan.pointer.is_some()) && !self.timeout.is_stopped() {
            self.collector.read(CONFIG_SERVER, by_https).await;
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
            self.collector
                .read(BOOTSTRAP, async |source| {
                    host::collect(&shell, &profile.bootstrap, source).await
                })
                .await;
        }
        // A single node that bootstraps in place is both.
        if !is_bootstrap || has(&["etc/machine-config-daemon", &mco::SERVED_CONFIG[1..]]) {
            let name = format!("{NODES}{}", local_name(root));
            self.collector
                .read(&name, async |source| {
                    host::collect(&shell, &profile.node, source).await
                })
                .await;
        }
    }

    async fn nodes(&self) {
        let reader = NodeReader {
            plan: self.plan,
            timeout: self.timeout,
            routes: &self.routes,
            collector: self.collector,
        };
        reader.read_all().await;
    }

    async fn cluster(&self) {
        let read = async |source: &SourceWriter| {
            let cluster = self.routes.cluster().await?;
            let wanted = &self.plan.profile.cluster;
            let templates = async {
                if wanted.templates {
                    templates::collect(cluster, self.plan, self.timeout, source).await;
                }
            };
            tokio::join!(api::collect(cluster, wanted, source), templates);
            Ok(())
        };
        if self.routes.may_reach_api() && !self.plan.profile.cluster.is_empty() {
            self.collector.read(CLUSTER, read).await;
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
        self.collector.read("guest", read).await;
    }
}

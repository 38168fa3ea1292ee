//! The ways to a host, the API and the config server: directly, through the jump host, or through the bootstrap host.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::FutureExt;
use tokio::sync::OnceCell;

use super::address::Address;
use super::api::{Api, Cluster, Kubeconfig};
use super::config_server::{Place, Served};
use super::host::Shell;
use super::patience::{Attempt, Patience, first_of};
use super::plan::Plan;
use super::ssh::{Connection, Gateway};

/// How long a direct login has before a tunnel is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
/// The first goes through the load balancer. The second works until the bootstrap host's own API server is stopped.
const HOST_KUBECONFIGS: [&str; 2] = [
    "/opt/openshift/auth/kubeconfig",
    "/opt/openshift/auth/kubeconfig-loopback",
];

/// Something that is tried once, however many sources wait for it.
type Once<T> = OnceCell<Result<T, String>>;

async fn once<T>(cell: &Once<T>, make: impl Future<Output = Result<T>>) -> Result<&T> {
    let made = cell
        .get_or_init(|| make.map(|result| result.map_err(|error| format!("{error:#}"))))
        .await;
    made.as_ref().map_err(|reason| anyhow!(reason.clone()))
}

fn attempt<'a, T>(way: &'static str, work: impl Future<Output = Result<T>> + 'a) -> Attempt<'a, T> {
    work.map(move |result| result.context(way)).boxed_local()
}

/// Why a gateway failed is recorded once, under its own source.
fn if_in_reach(gateway: Result<&Rc<Gateway>>) -> Result<&Rc<Gateway>> {
    gateway.map_err(|_| anyhow!("it is out of reach"))
}

pub struct Routes<'a> {
    plan: &'a Plan,
    patience: &'a Patience,
    jump: Once<Rc<Gateway>>,
    bootstrap: Once<Rc<Gateway>>,
    cluster: Once<Cluster>,
}

impl<'a> Routes<'a> {
    pub fn new(plan: &'a Plan, patience: &'a Patience) -> Self {
        Self {
            plan,
            patience,
            jump: Once::new(),
            bootstrap: Once::new(),
            cluster: Once::new(),
        }
    }

    pub async fn jump(&self) -> Result<&Rc<Gateway>> {
        let login = async {
            let address = self.plan.jump.as_ref().context("no jump host was named")?;
            self.plan.ssh.login(address, None, self.patience).await
        };
        once(&self.jump, login).await
    }

    pub async fn bootstrap(&self) -> Result<&Rc<Gateway>> {
        let login = async {
            let address = self
                .plan
                .bootstrap
                .as_ref()
                .context("no bootstrap host was named")?;
            self.login(address, false).await
        };
        once(&self.bootstrap, login.boxed_local()).await
    }

    pub async fn node(&self, address: &Address) -> Result<Rc<Connection>> {
        let node = self.login(address, self.plan.bootstrap.is_some()).await?;
        Ok(node.connection.clone())
    }

    async fn login(&self, address: &Address, through_bootstrap: bool) -> Result<Rc<Gateway>> {
        let login = |gateway| self.plan.ssh.login(address, gateway, self.patience);
        let mut attempts = vec![login(None).boxed_local()];
        if self.plan.jump.is_some() {
            attempts.push(attempt("through the jump host", async {
                login(Some(if_in_reach(self.jump().await)?)).await
            }));
        }
        if through_bootstrap {
            attempts.push(attempt("through the bootstrap host", async {
                login(Some(if_in_reach(self.bootstrap().await)?)).await
            }));
        }
        first_of(attempts, HEAD_START).await
    }

    async fn tunnel(&self, gateway: Result<&Rc<Gateway>>) -> Result<Rc<Connection>> {
        let gateway = if_in_reach(gateway)?;
        self.plan.ssh.for_tunnel(gateway, self.patience).await
    }

    /// On the bootstrap host, or else where the machines ask. SSH has had its time, so this gets less.
    pub async fn config_server(&self) -> Result<Served> {
        let patience = &Patience {
            limit: self.patience.limit / 3,
            stop: self.patience.stop.clone(),
        };
        let pointer = self.plan.pointer.as_ref();
        let ask = async |place: Place<'_>, hop: Option<Rc<Connection>>| {
            let mut ways = vec![place.ask(hop.as_ref(), patience).boxed_local()];
            if self.plan.jump.is_some() {
                ways.push(attempt("through the jump host", async {
                    let tunnel = self.tunnel(self.jump().await).await?;
                    place.ask(Some(&tunnel), patience).await
                }));
            }
            first_of(ways, HEAD_START).await
        };
        let ask = &ask;
        let mut attempts = Vec::new();
        if let Some(address) = &self.plan.bootstrap {
            let on_host = async move {
                let (host, hop) = self.plan.ssh.way_to(address, patience).await?;
                ask(Place::on_host(host, pointer), hop).await
            };
            attempts.push(on_host.boxed_local());
        }
        if let Some(pointer) = pointer {
            attempts.push(ask(pointer.place(), None).boxed_local());
        }
        first_of(attempts, HEAD_START).await
    }

    fn local_bootstrap(&self) -> Option<&Path> {
        self.plan.local.as_deref().filter(|root| {
            HOST_KUBECONFIGS
                .iter()
                .any(|path| root.join(&path[1..]).exists())
        })
    }

    pub fn may_reach_api(&self) -> bool {
        self.plan.kubeconfig.is_some()
            || self.plan.bootstrap.is_some()
            || self.local_bootstrap().is_some()
    }

    /// The user's own kubeconfig has a third of a timeout to itself before the bootstrap host's is used.
    pub async fn cluster(&self) -> Result<&Cluster> {
        let connect = async {
            ensure!(self.may_reach_api(), "no kubeconfig was given");
            let mut attempts = Vec::new();
            if let Some(own) = &self.plan.kubeconfig {
                attempts.push(self.api_by_own_kubeconfig(own).boxed_local());
            }
            if self.plan.bootstrap.is_some() || self.local_bootstrap().is_some() {
                let ways =
                    HOST_KUBECONFIGS.map(|path| self.api_by_hosts_kubeconfig(path).boxed_local());
                let first = first_of(ways.into(), HEAD_START);
                attempts.push(attempt("from the bootstrap host", first));
            }
            let api = first_of(attempts, self.patience.limit / 3).await?;
            Ok(Cluster::new(api))
        };
        once(&self.cluster, connect).await
    }

    async fn api_by_own_kubeconfig(&self, own: &Kubeconfig) -> Result<Api> {
        let mut ways = vec![Api::connect(own.clone(), None, self.patience).boxed_local()];
        if self.plan.jump.is_some() {
            ways.push(attempt("through the jump host", async {
                let tunnel = self.tunnel(self.jump().await).await?;
                Api::connect(own.clone(), Some(&tunnel), self.patience).await
            }));
        }
        first_of(ways, HEAD_START).await
    }

    async fn api_by_hosts_kubeconfig(&self, path: &str) -> Result<Api> {
        if let Some(root) = self.local_bootstrap() {
            let found = Shell::local(root, self.patience).read(path).await?;
            return Api::connect(Kubeconfig::foreign(&found)?, None, self.patience).await;
        }
        // The file is read over the tunnel's own connection, because sshd may allow each only one session.
        let tunnel = self.tunnel(self.bootstrap().await).await?;
        let found = Shell::ssh(&tunnel, self.patience).read(path).await?;
        Api::connect(Kubeconfig::foreign(&found)?, Some(&tunnel), self.patience).await
    }
}

//! The routes to a host, the API and the config server: direct, through the jump host, or through the bootstrap host.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use itertools::Itertools;
use tokio::sync::OnceCell;

use super::address::Address;
use super::api::{Api, Cluster, Kubeconfig};
use super::config_server::{ConfigServer, ServedConfig};
use super::host::Shell;
use super::plan::Plan;
use super::ssh::{Connection, Gateway};
use super::timeout::Timeout;

/// How long a direct login runs before a tunnel is tried in parallel.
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

type Attempt<'a, T> = LocalBoxFuture<'a, Result<T>>;

/// The first attempt to succeed. Each starts when the one before has failed, or has had its head start.
async fn first_of<T>(attempts: Vec<Attempt<'_, T>>, head_start: Duration) -> Result<T> {
    let (mut waiting, mut running, mut failures) =
        (attempts.into_iter(), FuturesUnordered::new(), Vec::new());
    loop {
        running.extend(waiting.next());
        match tokio::time::timeout(head_start, running.next()).await {
            Ok(Some(Ok(success))) => return Ok(success),
            Ok(Some(Err(failure))) => failures.push(format!("{failure:#}")),
            Ok(None) => bail!(failures.iter().unique().join("; ")),
            Err(_) => {}
        }
    }
}

fn attempt<'a, T>(way: &'static str, work: impl Future<Output = Result<T>> + 'a) -> Attempt<'a, T> {
    work.map(move |result| result.context(way)).boxed_local()
}

/// Why a gateway failed is recorded once, under its own source.
fn if_reachable(gateway: Result<&Rc<Gateway>>) -> Result<&Rc<Gateway>> {
    gateway.map_err(|_| anyhow!("it is unreachable"))
}

pub struct Routes<'a> {
    plan: &'a Plan,
    timeout: &'a Timeout,
    jump: Once<Rc<Gateway>>,
    bootstrap: Once<Rc<Gateway>>,
    cluster: Once<Cluster>,
}

impl<'a> Routes<'a> {
    pub fn new(plan: &'a Plan, timeout: &'a Timeout) -> Self {
        Self {
            plan,
            timeout,
            jump: Once::new(),
            bootstrap: Once::new(),
            cluster: Once::new(),
        }
    }

    pub async fn jump(&self) -> Result<&Rc<Gateway>> {
        let login = async {
            let address = self.plan.jump.as_ref().context("no jump host was given")?;
            self.plan.ssh.login(address, None, self.timeout).await
        };
        once(&self.jump, login).await
    }

    pub async fn bootstrap(&self) -> Result<&Rc<Gateway>> {
        let login = async {
            let address = self
                .plan
                .bootstrap
                .as_ref()
                .context("no bootstrap host was given")?;
            self.login(address, false).await
        };
        once(&self.bootstrap, login.boxed_local()).await
    }

    pub async fn node(&self, address: &Address) -> Result<Rc<Connection>> {
        let node = self.login(address, self.plan.bootstrap.is_some()).await?;
        Ok(node.connection.clone())
    }

    async fn login(&self, address: &Address, through_bootstrap: bool) -> Result<Rc<Gateway>> {
        let login = |gateway| self.plan.ssh.login(address, gateway, self.timeout);
        let mut attempts = vec![login(None).boxed_local()];
        if self.plan.jump.is_some() {
            attempts.push(attempt("through the jump host", async {
                login(Some(if_reachable(self.jump().await)?)).await
            }));
        }
        if through_bootstrap {
            attempts.push(attempt("through the bootstrap host", async {
                login(Some(if_reachable(self.bootstrap().await)?)).await
            }));
        }
        first_of(attempts, HEAD_START).await
    }

    async fn tunnel(&self, gateway: Result<&Rc<Gateway>>) -> Result<Rc<Connection>> {
        let gateway = if_reachable(gateway)?;
        self.plan.ssh.for_tunnel(gateway, self.timeout).await
    }

    /// On the bootstrap host, or else at the address in the pointer config. SSH has already timed out, so this waits less.
    pub async fn config_server(&self) -> Result<ServedConfig> {
        let timeout = &Timeout {
            limit: self.timeout.limit / 3,
            stop: self.timeout.stop.clone(),
        };
        let pointer = self.plan.pointer.as_ref();
        let ask = async |server: ConfigServer<'_>, hop: Option<Rc<Connection>>| {
            let mut ways = vec![server.ask(hop.as_ref(), timeout).boxed_local()];
            if self.plan.jump.is_some() {
                ways.push(attempt("through the jump host", async {
                    let tunnel = self.tunnel(self.jump().await).await?;
                    server.ask(Some(&tunnel), timeout).await
                }));
            }
            first_of(ways, HEAD_START).await
        };
        let ask = &ask;
        let mut attempts = Vec::new();
        if let Some(address) = &self.plan.bootstrap {
            let on_host = async move {
                let (host, hop) = self.plan.ssh.route_to(address, timeout).await?;
                ask(ConfigServer::on_host(host, pointer), hop).await
            };
            attempts.push(on_host.boxed_local());
        }
        if let Some(pointer) = pointer {
            attempts.push(ask(pointer.server(), None).boxed_local());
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

    /// The user's kubeconfig is tried first. The bootstrap host's is tried after a third of the timeout.
    pub async fn cluster(&self) -> Result<&Cluster> {
        let connect = async {
            ensure!(self.may_reach_api(), "no kubeconfig was given");
            let mut attempts = Vec::new();
            if let Some(own) = &self.plan.kubeconfig {
                attempts.push(self.api_by_own_kubeconfig(own).boxed_local());
            }
            if self.plan.bootstrap.is_some() || self.local_bootstrap().is_some() {
                let ways =
                    HOST_KUBECONFIGS.map(|path| self.api_by_host_kubeconfig(path).boxed_local());
                let first = first_of(ways.into(), HEAD_START);
                attempts.push(attempt("from the bootstrap host", first));
            }
            let api = first_of(attempts, self.timeout.limit / 3).await?;
            Ok(Cluster::new(api))
        };
        once(&self.cluster, connect).await
    }

    async fn api_by_own_kubeconfig(&self, own: &Kubeconfig) -> Result<Api> {
        let mut ways = vec![Api::connect(own.clone(), None, self.timeout).boxed_local()];
        if self.plan.jump.is_some() {
            ways.push(attempt("through the jump host", async {
                let tunnel = self.tunnel(self.jump().await).await?;
                Api::connect(own.clone(), Some(&tunnel), self.timeout).await
            }));
        }
        first_of(ways, HEAD_START).await
    }

    async fn api_by_host_kubeconfig(&self, path: &str) -> Result<Api> {
        if let Some(root) = self.local_bootstrap() {
            let found = Shell::local(root, self.timeout).read(path).await?;
            return Api::connect(Kubeconfig::foreign(&found)?, None, self.timeout).await;
        }
        // The file is read over the tunnel's own connection, because sshd may allow each only one session.
        let tunnel = self.tunnel(self.bootstrap().await).await?;
        let found = Shell::ssh(&tunnel, self.timeout).read(path).await?;
        Api::connect(Kubeconfig::foreign(&found)?, Some(&tunnel), self.timeout).await
    }
}

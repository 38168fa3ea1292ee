//! The ways to a host and to the API: directly, through the jump host, or through the bootstrap host.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::FutureExt;
use tokio::sync::OnceCell;

use super::api::{Api, Kubeconfig};
use super::host::Shell;
use super::patience::{Patience, first_of};
use super::ssh::{Connection, Gateway};
use super::{Address, Plan};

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

pub struct Routes<'a> {
    plan: &'a Plan,
    patience: &'a Patience,
    jump: Once<Rc<Gateway>>,
    bootstrap: Once<Rc<Gateway>>,
    api: Once<Api>,
}

impl<'a> Routes<'a> {
    pub fn new(plan: &'a Plan, patience: &'a Patience) -> Self {
        Self {
            plan,
            patience,
            jump: Once::new(),
            bootstrap: Once::new(),
            api: Once::new(),
        }
    }

    pub async fn jump(&self) -> Result<&Rc<Gateway>> {
        let login = async {
            let address = self.plan.jump.as_ref().context("no jump host was named")?;
            Ok(Gateway::new(
                self.plan.ssh.login(address, None, self.patience).await?,
            ))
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
            Ok(Gateway::new(self.login(address, false).await?))
        };
        once(&self.bootstrap, login.boxed_local()).await
    }

    pub async fn node(&self, address: &Address) -> Result<Rc<Connection>> {
        self.login(address, self.plan.bootstrap.is_some()).await
    }

    async fn login(&self, address: &Address, through_bootstrap: bool) -> Result<Rc<Connection>> {
        let login = |gateway| self.plan.ssh.login(address, gateway, self.patience);
        let mut attempts = vec![login(None).boxed_local()];
        if self.plan.jump.is_some() {
            let attempt = async {
                login(Some(
                    self.jump()
                        .await
                        .map_err(|_| anyhow!("it is out of reach"))?,
                ))
                .await
            };
            attempts.push(
                attempt
                    .map(|result| result.context("through the jump host"))
                    .boxed_local(),
            );
        }
        if through_bootstrap {
            let attempt = async {
                login(Some(
                    self.bootstrap()
                        .await
                        .map_err(|_| anyhow!("it is out of reach"))?,
                ))
                .await
            };
            attempts.push(
                attempt
                    .map(|result| result.context("through the bootstrap host"))
                    .boxed_local(),
            );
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
    pub async fn api(&self) -> Result<&Api> {
        let connect = async {
            ensure!(self.may_reach_api(), "no kubeconfig was given");
            let mut attempts = Vec::new();
            if let Some(own) = &self.plan.kubeconfig {
                let mut ways = vec![Api::connect(own.clone(), None, self.patience).boxed_local()];
                if self.plan.jump.is_some() {
                    let attempt = async { self.api_through(self.jump().await?, own.clone()).await };
                    ways.push(
                        attempt
                            .map(|result| result.context("through the jump host"))
                            .boxed_local(),
                    );
                }
                attempts.push(first_of(ways, HEAD_START).boxed_local());
            }
            if self.plan.bootstrap.is_some() || self.local_bootstrap().is_some() {
                let ways = HOST_KUBECONFIGS
                    .iter()
                    .map(|path| self.api_by_hosts_kubeconfig(path).boxed_local())
                    .collect();
                attempts.push(
                    first_of(ways, HEAD_START)
                        .map(|result| result.context("from the bootstrap host"))
                        .boxed_local(),
                );
            }
            first_of(attempts, self.patience.limit / 3).await
        };
        once(&self.api, connect).await
    }

    async fn api_by_hosts_kubeconfig(&self, path: &str) -> Result<Api> {
        if let Some(root) = self.local_bootstrap() {
            let found = Shell::local(root, self.patience).read(path).await?;
            return Api::connect(Kubeconfig::foreign(&found)?, None, self.patience).await;
        }
        let gateway = self
            .bootstrap()
            .await
            .map_err(|_| anyhow!("it is out of reach"))?;
        let found = Shell::ssh(&gateway.connection, self.patience)
            .read(path)
            .await?;
        self.api_through(gateway, Kubeconfig::foreign(&found)?)
            .await
    }

    async fn api_through(&self, gateway: &Gateway, kubeconfig: Kubeconfig) -> Result<Api> {
        let tunnel = self.plan.ssh.for_tunnel(gateway, self.patience).await?;
        Api::connect(kubeconfig, Some(&tunnel), self.patience).await
    }
}

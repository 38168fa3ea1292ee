//! Connects to a host and logs in.

use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures_util::FutureExt;
use itertools::Itertools;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

use super::config::{ResolvedHost, SshConfig};
use super::connection::Connection;
use super::keys::Keys;
use super::known_hosts::KnownHosts;
use super::tunnel;
use crate::address::Address;
use crate::timeout::Timeout;
use common::words::some_of;

/// sshd disconnects after six refused keys, so more keys need another connection.
const KEYS_PER_CONNECTION: usize = 5;
/// sshd starts to drop connections when ten have not logged in yet.
const LOGINS_AT_ONCE: usize = 6;

#[derive(Clone, Default)]
pub struct Ssh {
    /// The login for every host that is not named with one.
    pub user: Option<String>,
    pub keys: Keys,
    pub known_hosts: Arc<KnownHosts>,
    pub config: Arc<SshConfig>,
    /// For logins to the first hop of any `ProxyJump`.
    pub first_hops: Arc<LoginLimit>,
}

/// Limits how many logins to one host run at once.
pub struct LoginLimit(Semaphore);

impl Default for LoginLimit {
    fn default() -> Self {
        Self(Semaphore::new(LOGINS_AT_ONCE))
    }
}

/// A host to which we are logged in, and through which others may be reached.
pub struct Gateway {
    pub connection: Rc<Connection>,
    /// How to log in there again.
    target: ResolvedHost,
    via: Option<Rc<Gateway>>,
    login_limit: LoginLimit,
}

impl Ssh {
    /// The keys that the config names for these hosts, and for the hops before them.
    pub fn identity_files_of(&self, hosts: &[&Address]) -> Vec<PathBuf> {
        let targets = hosts.iter().filter_map(|host| self.target(host).ok());
        targets
            .flat_map(|target| target.all_identity_files())
            .collect()
    }

    fn target(&self, address: &Address) -> Result<ResolvedHost> {
        self.config.target(address, self.user.as_deref())
    }

    /// Where the config says that a host is, and a new connection to the last hop before it, if it has one.
    pub(crate) async fn route_to(
        &self,
        address: &Address,
        timeout: &Timeout,
    ) -> Result<(String, Option<Rc<Connection>>)> {
        let target = self.target(address)?;
        let hop = self.hop_before(&target, None, timeout).await?;
        Ok((target.address.host, hop))
    }

    /// A gateway replaces the host's `ProxyJump`.
    pub(crate) async fn login(
        &self,
        address: &Address,
        via: Option<&Rc<Gateway>>,
        timeout: &Timeout,
    ) -> Result<Rc<Gateway>> {
        let mut target = self.target(address)?;
        let (connection, user) = self.enter(&target, via, timeout).await?;
        target.users = vec![user];
        Ok(Rc::new(Gateway {
            connection,
            target,
            via: via.cloned(),
            login_limit: LoginLimit::default(),
        }))
    }

    /// A connection opens one channel at a time, and a dead target would hold up the rest. So each target has its own.
    pub(crate) async fn for_tunnel(
        &self,
        gateway: &Gateway,
        timeout: &Timeout,
    ) -> Result<Rc<Connection>> {
        let _permit = gateway.login_limit.0.acquire().await?;
        let again = self.enter(&gateway.target, gateway.via.as_ref(), timeout);
        Ok(again.boxed_local().await?.0)
    }

    /// Returns the connection, and the user name that worked.
    async fn enter(
        &self,
        target: &ResolvedHost,
        via: Option<&Rc<Gateway>>,
        timeout: &Timeout,
    ) -> Result<(Rc<Connection>, String)> {
        let keys = self.keys.in_order(&target.identity_files);
        ensure!(
            !keys.is_empty(),
            "no SSH key was found: pass --key, or start an SSH agent"
        );
        let mut refusals = Vec::new();
        for user in &target.users {
            for batch in keys.chunks(KEYS_PER_CONNECTION) {
                let connection = self.connect(target, user, via, timeout).await?;
                for key in batch {
                    let offer = self.keys.offer(*key, user, &connection);
                    match timeout.wait(offer).await.context("logging in")? {
                        Ok(()) => return Ok((Rc::new(connection), user.clone())),
                        Err(refusal) => refusals.push(format!("{refusal:#}")),
                    }
                }
            }
        }
        let refusals: Vec<_> = refusals.into_iter().unique().collect();
        bail!(
            "{}@{} accepted no key: {} (a FIPS host refuses Ed25519)",
            target.users.join(" or "),
            target.address,
            some_of(&refusals, 5)
        )
    }

    async fn hop_before(
        &self,
        target: &ResolvedHost,
        via: Option<&Rc<Gateway>>,
        timeout: &Timeout,
    ) -> Result<Option<Rc<Connection>>> {
        if let Some(gateway) = via {
            return self.for_tunnel(gateway, timeout).await.map(Some);
        }
        let Some(proxy) = &target.proxy else {
            return Ok(None);
        };
        let _permit = match proxy.proxy {
            None => Some(self.first_hops.0.acquire().await?),
            Some(_) => None,
        };
        let entered = self.enter(proxy, None, timeout).boxed_local().await;
        Ok(Some(entered.context("following its ProxyJump")?.0))
    }

    async fn connect(
        &self,
        target: &ResolvedHost,
        user: &str,
        via: Option<&Rc<Gateway>>,
        timeout: &Timeout,
    ) -> Result<Connection> {
        let address = &target.address;
        let (host, port) = (&address.host, address.port.unwrap_or(Address::SSH_PORT));
        let mut route = format!("SSH to {user}@{address}");
        let socket = match self.hop_before(target, via, timeout).await? {
            None => dial(host, port, timeout).await,
            Some(hop) => {
                route += &format!(" through {}", hop.address);
                tunnel::to_socket(&hop, host, port, timeout).await
            }
        };
        let socket = socket.with_context(|| format!("connecting to {address}"))?;
        let known = self.known_hosts.of(address)?;
        let handshake = Connection::handshake(socket, &known, address, route);
        timeout
            .wait(handshake)
            .await
            .flatten()
            .with_context(|| format!("starting an SSH session with {address}"))
    }
}

async fn dial(host: &str, port: u16, timeout: &Timeout) -> Result<OwnedFd> {
    let stream = timeout.wait(TcpStream::connect((host, port))).await??;
    stream.set_nodelay(true)?;
    Ok(stream.into_std()?.into())
}

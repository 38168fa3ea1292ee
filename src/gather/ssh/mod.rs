//! SSH logins, directly or through another host. Keys are used here, and never forwarded.

mod connection;
mod keys;
mod known_hosts;
mod tunnel;

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use futures_util::FutureExt;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

pub use connection::Connection;
pub use keys::Keys;
pub use known_hosts::KnownHosts;

use super::Address;
use super::patience::Patience;

/// sshd hangs up after six refused keys, so more take another connection.
const KEYS_PER_CONNECTION: usize = 5;
/// sshd starts to drop connections when ten have not logged in yet.
const LOGINS_AT_ONCE: usize = 6;

pub struct Ssh {
    pub user: String,
    pub keys: Keys,
    pub known_hosts: KnownHosts,
}

/// A host that has let us in, and through which others may be reached.
pub struct Gateway {
    pub connection: Rc<Connection>,
    logins: Semaphore,
}

impl Gateway {
    pub fn new(connection: Rc<Connection>) -> Rc<Self> {
        Rc::new(Self {
            connection,
            logins: Semaphore::new(LOGINS_AT_ONCE),
        })
    }
}

impl Ssh {
    pub async fn login(
        &self,
        address: &Address,
        via: Option<&Rc<Gateway>>,
        patience: &Patience,
    ) -> Result<Rc<Connection>> {
        let (user, keys) = (
            address.user.as_ref().unwrap_or(&self.user),
            self.keys.in_order(),
        );
        ensure!(
            !keys.is_empty(),
            "no SSH key is at hand: pass --key, or start an agent"
        );
        let mut refusals = Vec::new();
        for batch in keys.chunks(KEYS_PER_CONNECTION) {
            let connection = self.connect(address, user, via, patience).await?;
            for key in batch {
                match patience
                    .wait(self.keys.offer(*key, user, &connection))
                    .await
                    .context("logging in")?
                {
                    Ok(()) => return Ok(Rc::new(connection)),
                    Err(refusal) => refusals.push(format!("{refusal:#}")),
                }
            }
        }
        bail!(
            "{user}@{address} took no key: {} (a FIPS host refuses Ed25519)",
            crate::words::some_of(&refusals, 5)
        )
    }

    /// A connection opens one channel at a time, and a dead target would hold up the rest. So each target has its own.
    pub async fn for_tunnel(
        &self,
        gateway: &Gateway,
        patience: &Patience,
    ) -> Result<Rc<Connection>> {
        let _turn = gateway.logins.acquire().await?;
        self.login(
            &gateway.connection.address,
            gateway.connection.via.as_ref(),
            patience,
        )
        .boxed_local()
        .await
    }

    async fn connect(
        &self,
        address: &Address,
        user: &str,
        via: Option<&Rc<Gateway>>,
        patience: &Patience,
    ) -> Result<Connection> {
        let (host, port) = (address.host.as_str(), address.port);
        let (socket, route) = match via {
            None => {
                let stream = patience
                    .wait(TcpStream::connect((host, port)))
                    .await
                    .and_then(|stream| Ok(stream?));
                let stream = stream.with_context(|| format!("connecting to {address}"))?;
                stream.set_nodelay(true)?;
                (
                    stream.into_std()?.into(),
                    format!("SSH to {user}@{address}"),
                )
            }
            Some(gateway) => {
                let outer = self.for_tunnel(gateway, patience).await?;
                let socket = tunnel::to_socket(&outer, host, port, patience).await;
                (
                    socket.with_context(|| format!("connecting to {address}"))?,
                    format!("SSH to {user}@{address} through {}", outer.address),
                )
            }
        };
        let known = self.known_hosts.of(address)?;
        let handshake = Connection::handshake(socket, &known, address, via, route);
        patience
            .wait(handshake)
            .await
            .flatten()
            .with_context(|| format!("greeting {address}"))
    }
}

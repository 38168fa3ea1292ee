//! Port forwarding: a TCP connection that a host makes for us, as a local socket.

use std::io::{ErrorKind, Write};
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::rc::Rc;

use anyhow::Result;
use ssh2::Channel;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, UnixStream};
use tokio::task::spawn_local;

use super::connection::Connection;
use crate::timeout::Timeout;

async fn open(connection: &Rc<Connection>, host: &str, port: u16) -> Result<Channel> {
    let host = host.to_owned();
    connection
        .request(move |session| session.channel_direct_tcpip(&host, port, None))
        .await
}

/// For another SSH session, which needs a file descriptor.
pub(super) async fn to_socket(
    connection: &Rc<Connection>,
    host: &str,
    port: u16,
    timeout: &Timeout,
) -> Result<OwnedFd> {
    let channel = timeout.wait(open(connection, host, port)).await??;
    let ((ours, theirs), connection) = (UnixStream::pair()?, connection.clone());
    spawn_local(async move { pump(&connection, channel, ours).await });
    Ok(theirs.into_std()?.into())
}

impl Connection {
    /// A loopback port of this machine that leads to `host:port` as the other end sees it.
    pub async fn forward(self: &Rc<Self>, host: &str, port: u16) -> Result<SocketAddr> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (local, connection, host) =
            (listener.local_addr()?, self.clone(), Rc::<str>::from(host));
        spawn_local(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (connection, host) = (connection.clone(), host.clone());
                // Whoever connected sees a failure as the end of the stream.
                spawn_local(async move {
                    stream.set_nodelay(true)?;
                    pump(&connection, open(&connection, &host, port).await?, stream).await
                });
            }
        });
        Ok(local)
    }
}

/// Copies both ways until either side ends.
async fn pump(
    connection: &Connection,
    mut channel: Channel,
    mut socket: impl AsyncRead + AsyncWrite + Unpin,
) -> Result<()> {
    let (mut inward, mut outward) = (vec![0; 128 << 10], vec![0; 32 << 10]);
    let mut unsent = 0..0;
    loop {
        let received = connection.take(&channel, 0, &mut inward)?;
        socket.write_all(&inward[..received]).await?;
        // After a write that would block, libssh2 has to be given the same bytes again.
        let sent = match (!unsent.is_empty()).then(|| channel.write(&outward[unsent.clone()])) {
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => 0,
            written => written.transpose()?.unwrap_or(0),
        };
        unsent.start += sent;
        if channel.eof() {
            return Ok(());
        }
        let busy = received + sent > 0;
        tokio::select! {
            biased;
            read = socket.read(&mut outward), if unsent.is_empty() => match read? {
                0 => return Ok(()),
                read => unsent = 0..read,
            },
            () = std::future::ready(()), if busy => {}
            () = connection.idle() => {}
        }
    }
}

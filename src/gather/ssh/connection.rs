//! One libssh2 session in non-blocking mode, driven by tokio, so that any wait can be given up.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ssh2::{BlockDirections, Channel, ErrorCode, MethodType, Session};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::{Mutex, Notify};

use super::Gateway;
use super::known_hosts::{Known, fingerprint};
use crate::gather::Address;
use crate::gather::host::Output;
use crate::gather::patience::Patience;

/// libssh2 may hold data that the socket no longer shows. No wait is longer than this before it is asked again.
const POLL: Duration = Duration::from_millis(50);

pub struct Connection {
    pub(super) session: Session,
    socket: AsyncFd<OwnedFd>,
    /// A call for one channel may have read another's data.
    activity: Notify,
    /// libssh2 keeps the state of opening a channel in the session.
    opening: Mutex<()>,
    pub(super) address: Address,
    pub(super) via: Option<Rc<Gateway>>,
    pub route: String,
    pub host_key: String,
}

fn would_block(error: &ssh2::Error) -> bool {
    error.code() == ErrorCode::Session(libssh2_sys::LIBSSH2_ERROR_EAGAIN)
}

impl Connection {
    pub(super) async fn handshake(
        socket: OwnedFd,
        known: &Known<'_>,
        address: &Address,
        via: Option<&Rc<Gateway>>,
        route: String,
    ) -> Result<Self> {
        let mut session = Session::new()?;
        session.set_blocking(false);
        session.set_tcp_stream(socket.try_clone()?);
        session.method_pref(MethodType::HostKey, &known.algorithms())?;
        let connection = Self {
            session: session.clone(),
            // SAFETY: an `OwnedFd` is open, and the same, for as long as it lives.
            socket: unsafe { AsyncFd::register(socket) }.map_err(io::Error::from)?,
            activity: Notify::new(),
            opening: Mutex::new(()),
            address: address.clone(),
            via: via.cloned(),
            route,
            host_key: String::new(),
        };
        connection.call(|| session.handshake()).await.map_err(plainly)?;
        let (key, _) = session.host_key().context("it showed no host key")?;
        known.check(key)?;
        Ok(Self { host_key: fingerprint(key), ..connection })
    }

    /// Until the session may have something new.
    pub(super) async fn idle(&self) {
        let sending =
            matches!(self.session.block_directions(), BlockDirections::Outbound | BlockDirections::Both);
        let interest = if sending { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        tokio::select! {
            Ok(mut ready) = self.socket.ready(interest) => {
                ready.clear_ready();
                self.activity.notify_waiters();
            }
            () = self.activity.notified() => {}
            () = tokio::time::sleep(POLL) => {}
        }
    }

    /// Repeats a call of libssh2's until it no longer would block.
    pub(super) async fn call<T>(
        &self,
        mut call: impl FnMut() -> Result<T, ssh2::Error>,
    ) -> Result<T, ssh2::Error> {
        loop {
            match call() {
                Err(error) if would_block(&error) => self.idle().await,
                result => return result,
            }
        }
    }

    /// It goes on even if the caller gives up, or the next caller would be handed this channel.
    pub(super) async fn open(
        self: &Rc<Self>,
        open: impl Fn(&Session) -> Result<Channel, ssh2::Error> + 'static,
    ) -> Result<Channel> {
        let this = self.clone();
        let opening = tokio::task::spawn_local(async move {
            let _turn = this.opening.lock().await;
            this.call(|| open(&this.session)).await
        });
        opening.await?.map_err(plainly)
    }

    /// What one of a channel's streams holds now, which may be nothing.
    pub(super) fn take(&self, channel: &Channel, stream: i32, buffer: &mut [u8]) -> Result<usize> {
        match channel.stream(stream).read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
            Err(_) => Err(anyhow!("the connection was cut")),
            Ok(read) => {
                if read > 0 {
                    self.activity.notify_waiters();
                }
                Ok(read)
            }
        }
    }

    /// Runs a command without a terminal. Both streams share one window, so both are drained.
    pub async fn execute(
        self: &Rc<Self>,
        command: &str,
        output: &mut Output,
        patience: &Patience,
    ) -> Result<()> {
        let mut channel = patience.wait(self.open(Session::channel_session)).await??;
        patience.wait(self.call(|| channel.exec(command))).await?.map_err(plainly)?;
        let mut buffer = vec![0; 128 << 10];
        let mut more = async |output: &mut Output| loop {
            let read = self.take(&channel, 0, &mut buffer)?;
            output.push_stdout(&buffer[..read])?;
            let complained = self.take(&channel, ssh2::EXTENDED_DATA_STDERR, &mut buffer)?;
            output.push_stderr(&buffer[..complained])?;
            if read + complained > 0 || channel.eof() {
                return anyhow::Ok(!channel.eof());
            }
            self.idle().await;
        };
        while patience.wait(more(output)).await?? {
            tokio::task::yield_now().await;
        }
        Ok(())
    }
}

/// An error without libssh2's number.
pub(super) fn plainly(error: ssh2::Error) -> anyhow::Error {
    anyhow!("{}", error.message())
}

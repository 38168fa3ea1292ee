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

use super::known_hosts::HostEntries;
use crate::address::Address;
use crate::output::ScriptOutput;
use crate::timeout::Timeout;

/// libssh2 may have buffered data that the socket no longer shows. So it is polled at least this often.
const POLL: Duration = Duration::from_millis(50);
/// How often a session is asked for, each time after a longer pause.
const SESSION_TRIES: u32 = 6;

pub struct Connection {
    pub(super) session: Session,
    socket: AsyncFd<OwnedFd>,
    /// A call for one channel may have read another's data.
    activity: Notify,
    /// Held while a request waits for its reply. libssh2 keeps the state of opening a channel in the session, and a
    /// channel that is waiting for its own reply fails when it reads another's.
    request_lock: Mutex<()>,
    pub(super) address: Address,
    pub route: String,
    pub host_key: String,
}

fn would_block(error: &ssh2::Error) -> bool {
    error.code() == ErrorCode::Session(libssh2_sys::LIBSSH2_ERROR_EAGAIN)
}

impl Connection {
    pub(super) async fn handshake(
        socket: OwnedFd,
        known: &HostEntries<'_>,
        address: &Address,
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
            request_lock: Mutex::new(()),
            address: address.clone(),
            route,
            host_key: String::new(),
        };
        connection
            .call(|| session.handshake())
            .await
            .map_err(without_code)?;
        let (key, _) = session.host_key().context("it sent no host key")?;
        Ok(Self {
            host_key: known.check(key)?,
            ..connection
        })
    }

    /// Waits until the session may have new data.
    pub(super) async fn idle(&self) {
        let sending = matches!(
            self.session.block_directions(),
            BlockDirections::Outbound | BlockDirections::Both
        );
        let interest = if sending {
            Interest::READABLE | Interest::WRITABLE
        } else {
            Interest::READABLE
        };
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

    /// Every request that has a reply goes through here, one at a time. It goes on even if the caller gives up.
    /// Otherwise the next caller would get its reply.
    pub(super) async fn request<T: 'static>(
        self: &Rc<Self>,
        mut request: impl FnMut(&Session) -> Result<T, ssh2::Error> + 'static,
    ) -> Result<T> {
        let this = self.clone();
        let reply = tokio::task::spawn_local(async move {
            let _permit = this.request_lock.lock().await;
            this.call(|| request(&this.session)).await
        });
        reply.await?.map_err(without_code)
    }

    /// Reads what one of a channel's streams has now, which may be nothing.
    pub(super) fn take(&self, channel: &Channel, stream: i32, buffer: &mut [u8]) -> Result<usize> {
        match channel.stream(stream).read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
            Err(_) => Err(anyhow!("the connection was lost")),
            Ok(read) => {
                if read > 0 {
                    self.activity.notify_waiters();
                }
                Ok(read)
            }
        }
    }

    /// Under `MaxSessions 1`, sshd refuses a session until it has cleared away the last one, which takes it a moment.
    async fn open_session(self: &Rc<Self>) -> Result<Channel> {
        for tries in 1..SESSION_TRIES {
            if let Ok(channel) = self.request(Session::channel_session).await {
                return Ok(channel);
            }
            tokio::time::sleep(POLL * tries).await;
        }
        self.request(Session::channel_session).await
    }

    /// Runs a command without a terminal. Both streams share one window, so both are drained.
    pub async fn execute(
        self: &Rc<Self>,
        command: &str,
        output: &mut ScriptOutput,
        timeout: &Timeout,
    ) -> Result<()> {
        let channel = timeout.wait(self.open_session()).await??;
        let (mut starting, command) = (channel.clone(), command.to_owned());
        timeout
            .wait(self.request(move |_| starting.exec(&command)))
            .await??;
        let mut buffer = vec![0; 128 << 10];
        let mut more = async |output: &mut ScriptOutput| loop {
            let read = self.take(&channel, 0, &mut buffer)?;
            output.push_stdout(&buffer[..read])?;
            let read_stderr = self.take(&channel, ssh2::EXTENDED_DATA_STDERR, &mut buffer)?;
            output.push_stderr(&buffer[..read_stderr])?;
            if read + read_stderr > 0 || channel.eof() {
                return anyhow::Ok(!channel.eof());
            }
            self.idle().await;
        };
        while timeout.wait(more(output)).await?? {
            tokio::task::yield_now().await;
        }
        // An open channel counts against `MaxSessions`. The output is complete even if closing fails.
        let mut closing = channel.clone();
        let _ = timeout.wait(self.request(move |_| closing.close())).await;
        Ok(())
    }
}

/// An error without libssh2's number.
pub(super) fn without_code(error: ssh2::Error) -> anyhow::Error {
    anyhow!("{}", error.message())
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;
    use crate::ssh::{Keys, Ssh, SshConfig};

    /// Every waiter is woken all the time, so that a reply is read by whichever comes first.
    #[tokio::test]
    #[ignore = "needs the lab: see docs/development.md"]
    async fn commands_that_share_a_connection_each_get_their_own_reply() {
        let key = std::env::var_os("LAB_KEY").expect("scripts/run_lab.py --load sets LAB_KEY");
        let keys = Keys::load(&[key.into()], &SshConfig::default(), None).unwrap();
        let ssh = Ssh {
            keys,
            ..Ssh::default()
        };
        let (_running, stop) = tokio::sync::watch::channel(None);
        let timeout = Timeout {
            limit: Duration::from_secs(60),
            stop,
        };
        let rounds = async {
            let connection = ssh
                .login(&"192.0.2.10".parse().unwrap(), None, &timeout)
                .await
                .unwrap()
                .connection
                .clone();
            let woken = connection.clone();
            tokio::task::spawn_local(async move {
                loop {
                    woken.activity.notify_waiters();
                    tokio::task::yield_now().await;
                }
            });
            let echo = async |word: &str| {
                let mut output = ScriptOutput::default();
                connection
                    .execute(&format!("printf {word}"), &mut output, &timeout)
                    .await
                    .unwrap();
                assert_eq!(output.stdout, word.as_bytes());
            };
            for _ in 0..30 {
                join_all(["one", "two", "three", "four"].map(echo)).await;
            }
        };
        tokio::task::LocalSet::new().run_until(rounds).await;
    }
}

//! The keys to offer: files that were named, the agent's, and the usual ones in `~/.ssh`.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use libssh2_sys::{LIBSSH2_ERROR_AUTHENTICATION_FAILED, LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED};
use regex::regex;
use ssh2::{Agent, ErrorCode, Session};

use super::Connection;
use crate::document;
use crate::mco::data_url;
use crate::words::visible;

const USUAL: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];
const PASSPHRASE_VARIABLE: &str = "BOOTDRIFT_KEY_PASSPHRASE";

enum Key {
    File {
        name: String,
        pem: String,
        passphrase: Option<String>,
    },
    Agent {
        name: String,
        blob: Vec<u8>,
    },
}

#[derive(Default)]
pub struct Keys {
    keys: Vec<Key>,
    /// The key that last let us in.
    best: Cell<usize>,
    /// Keys that were left out, each with the cause.
    pub warnings: Vec<String>,
}

impl Keys {
    /// The usual keys' passphrases are asked for only if SSH is `needed` and neither a file nor the agent gave a key.
    pub fn load(named: &[PathBuf], installers: Option<String>, needed: bool) -> Result<Self> {
        let mut keys = Self::default();
        for path in named {
            keys.add_file(path, true)
                .with_context(|| format!("reading the key {}", path.display()))?;
        }
        let from_agent = Session::new()
            .and_then(|session| agent_of(&session)?.identities())
            .unwrap_or_default();
        let ask = needed && named.is_empty() && from_agent.is_empty();
        keys.keys.extend(installers.map(|pem| Key::File {
            name: "the installer's key".into(),
            pem,
            passphrase: None,
        }));
        keys.keys.extend(from_agent.iter().map(|key| Key::Agent {
            name: format!("the agent's {}", key.comment()),
            blob: key.blob().to_vec(),
        }));
        let usual = std::env::home_dir()
            .into_iter()
            .flat_map(|home| USUAL.map(|name| home.join(".ssh").join(name)));
        for path in usual.filter(|path| path.exists() && !named.contains(path)) {
            if let Err(error) = keys.add_file(&path, ask) {
                keys.warnings
                    .push(format!("reading the key {}: {error:#}", path.display()));
            }
        }
        Ok(keys)
    }

    fn add_file(&mut self, path: &Path, ask: bool) -> Result<()> {
        let lines: Vec<_> = document::decode(&std::fs::read(path)?)
            .lines()
            .map(|line| format!("{}\n", line.trim()))
            .collect();
        let pem = lines.concat().trim_start().to_owned();
        ensure!(
            pem.contains("PRIVATE KEY-----"),
            "it is not a private key in OpenSSH's or PEM format"
        );
        let mut passphrase = std::env::var(PASSPHRASE_VARIABLE)
            .ok()
            .filter(|_| is_encrypted(&pem));
        if is_encrypted(&pem) && passphrase.is_none() {
            if !ask {
                return Ok(());
            }
            let answer = rpassword::prompt_password(format!(
                "Passphrase for {}: ",
                visible(&path.to_string_lossy())
            ));
            passphrase = answer.ok().filter(|answer| !answer.is_empty());
            if passphrase.is_none() {
                self.warnings.push(format!(
                    "{} needs a passphrase, from a terminal or {PASSPHRASE_VARIABLE}",
                    path.display()
                ));
                return Ok(());
            }
        }
        // The folder is left out because this name may end up in a bundle.
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        self.keys.push(Key::File {
            name,
            pem,
            passphrase,
        });
        Ok(())
    }

    pub(super) fn in_order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.keys.len()).collect();
        order.sort_by_key(|at| *at != self.best.get());
        order
    }

    pub(super) async fn offer(&self, at: usize, user: &str, connection: &Connection) -> Result<()> {
        let session = &connection.session;
        let (name, result) = match &self.keys[at] {
            Key::File {
                name,
                pem,
                passphrase,
            } => (
                name,
                connection
                    .call(|| session.userauth_pubkey_memory(user, None, pem, passphrase.as_deref()))
                    .await,
            ),
            Key::Agent { name, blob } => {
                let agent = agent_of(session)?;
                let key = agent
                    .identities()?
                    .into_iter()
                    .find(|key| key.blob() == blob)
                    .context("a key has left the agent")?;
                (name, connection.call(|| agent.userauth(user, &key)).await)
            }
        };
        result
            .map(|()| self.best.set(at))
            .map_err(|error| match (error.code(), &self.keys[at]) {
                (
                    ErrorCode::Session(
                        LIBSSH2_ERROR_AUTHENTICATION_FAILED | LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED,
                    ),
                    _,
                ) => anyhow!("{name} was refused"),
                (
                    _,
                    Key::File {
                        passphrase: Some(_),
                        ..
                    },
                ) => {
                    anyhow!("{name} did not open; is its passphrase right?")
                }
                _ => anyhow!("{name}: {}", error.message()),
            })
    }
}

fn agent_of(session: &Session) -> Result<Agent, ssh2::Error> {
    let mut agent = session.agent()?;
    agent.connect()?;
    agent.list_identities()?;
    Ok(agent)
}

/// PEM says so in its armour. OpenSSH's own format names its cipher first.
fn is_encrypted(pem: &str) -> bool {
    let body = regex!(r"OPENSSH PRIVATE KEY-----([^-]+)")
        .captures(pem)
        .and_then(|found| data_url::from_base64(found[1].as_bytes()));
    body.map_or(pem.contains("ENCRYPTED"), |body| {
        !body.starts_with(b"openssh-key-v1\0\0\0\0\x04none")
    })
}

//! The keys to offer: files that were named, the installer's, the agent's, and those in `~/.ssh`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use libssh2_sys::{LIBSSH2_ERROR_AUTHENTICATION_FAILED, LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED};
use ssh2::{Agent, ErrorCode, Session};

use super::config::SshConfig;
use super::connection::Connection;
use common::words::visible;
use mco::document;

const USUAL: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];
const PASSPHRASE_VARIABLE: &str = "BOOTDRIFT_KEY_PASSPHRASE";

/// Where a key comes from, in the order in which keys are offered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum KeyOrigin {
    Named,
    /// An `IdentityFile`. It is offered only to the hosts that it is configured for.
    Configured,
    Installer,
    Agent,
    Usual,
}

enum KeyData {
    Pem {
        pem: String,
        passphrase: Option<String>,
    },
    InAgent {
        public: Vec<u8>,
    },
}

struct Key {
    /// It may end up in a bundle, so it has no folder in it.
    name: String,
    origin: KeyOrigin,
    path: Option<PathBuf>,
    data: KeyData,
}

#[derive(Clone, Default)]
pub struct Keys {
    keys: Vec<Arc<Key>>,
    /// One more than the index of the key that was last accepted, or 0.
    best: Arc<AtomicUsize>,
    /// Keys that were left out, each with the cause.
    pub warnings: Vec<String>,
}

impl Keys {
    /// `needed` holds the identity files of the hosts that are known so far, if SSH will be needed at all. Passphrases
    /// of keys that were not `named` are asked for only then, and only if neither a file nor the agent gave a key.
    pub fn load(named: &[PathBuf], config: &SshConfig, needed: Option<&[PathBuf]>) -> Result<Self> {
        let mut keys = Self::default();
        for path in named {
            keys.add_file(path, KeyOrigin::Named, true)?;
        }
        keys.add_agents();
        let ask = needed.is_some() && keys.keys.is_empty() && named.is_empty();
        let usual: Vec<_> = std::env::home_dir()
            .into_iter()
            .flat_map(|home| USUAL.map(|name| home.join(".ssh").join(name)))
            .collect();
        let configured = config.identity_files();
        for path in usual.iter().chain(&configured).unique() {
            // A public key as an IdentityFile picks one of the agent's.
            let is_public = path.extension().is_some_and(|ending| ending == "pub");
            if is_public || !path.exists() || named.contains(path) {
                continue;
            }
            let (origin, matters) = if usual.contains(path) {
                (KeyOrigin::Usual, true)
            } else {
                let matters = needed.is_some_and(|needed| needed.contains(path));
                (KeyOrigin::Configured, matters)
            };
            if let Err(error) = keys.add_file(path, origin, ask && matters)
                && matters
            {
                keys.warnings.push(format!("{error:#}"));
            }
        }
        Ok(keys)
    }

    /// The installer's own key for the bootstrap host, if it has made one.
    pub fn add_installers(&mut self, pem: Option<String>) {
        let Some(pem) = pem else { return };
        self.keys.push(Arc::new(Key {
            name: "the installer's key".into(),
            origin: KeyOrigin::Installer,
            path: None,
            data: KeyData::Pem {
                pem,
                passphrase: None,
            },
        }));
    }

    fn add_agents(&mut self) {
        let identities = Session::new().and_then(|session| agent_of(&session)?.identities());
        for identity in identities.unwrap_or_default() {
            self.keys.push(Arc::new(Key {
                name: format!("the agent's {}", identity.comment()),
                origin: KeyOrigin::Agent,
                path: None,
                data: KeyData::InAgent {
                    public: identity.blob().to_vec(),
                },
            }));
        }
    }

    fn add_file(&mut self, path: &Path, origin: KeyOrigin, ask: bool) -> Result<()> {
        let pem = read_pem(path).with_context(|| format!("reading the key {}", path.display()))?;
        let mut passphrase = None;
        if is_encrypted(&pem) {
            passphrase = std::env::var(PASSPHRASE_VARIABLE).ok();
            if passphrase.is_none() && ask {
                passphrase = self.prompt_passphrase(path);
            }
            if passphrase.is_none() {
                return Ok(());
            }
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.keys.push(Arc::new(Key {
            name: name.into_owned(),
            origin,
            path: Some(path.to_owned()),
            data: KeyData::Pem { pem, passphrase },
        }));
        Ok(())
    }

    fn prompt_passphrase(&mut self, path: &Path) -> Option<String> {
        let shown = path.to_string_lossy();
        let answer = rpassword::prompt_password(format!("Passphrase for {}: ", visible(&shown)));
        let answer = answer.ok().filter(|answer| !answer.is_empty());
        if answer.is_none() {
            self.warnings.push(format!(
                "{shown} needs a passphrase, from a terminal or {PASSPHRASE_VARIABLE}"
            ));
        }
        answer
    }

    /// The keys for a host with these identity files.
    pub(super) fn in_order(&self, identity_files: &[PathBuf]) -> Vec<usize> {
        let best = self.best.load(Ordering::Relaxed);
        let mut ranked = Vec::new();
        for (at, key) in self.keys.iter().enumerate() {
            let path = key.path.as_ref();
            let origin = if path.is_some_and(|path| identity_files.contains(path)) {
                key.origin.min(KeyOrigin::Configured)
            } else if key.origin == KeyOrigin::Configured {
                continue;
            } else {
                key.origin
            };
            ranked.push((at + 1 != best, origin, at));
        }
        ranked.into_iter().sorted().map(|(.., at)| at).collect()
    }

    pub(super) async fn offer(&self, at: usize, user: &str, connection: &Connection) -> Result<()> {
        let (key, session) = (&self.keys[at], &connection.session);
        let answer = match &key.data {
            KeyData::Pem { pem, passphrase } => {
                let offer =
                    || session.userauth_pubkey_memory(user, None, pem, passphrase.as_deref());
                connection.call(offer).await
            }
            KeyData::InAgent { public } => {
                let agent = agent_of(session)?;
                let identity = agent
                    .identities()?
                    .into_iter()
                    .find(|identity| identity.blob() == public)
                    .context("the key is no longer in the agent")?;
                connection.call(|| agent.userauth(user, &identity)).await
            }
        };
        answer.map_err(|error| key.explain(&error))?;
        self.best.store(at + 1, Ordering::Relaxed);
        Ok(())
    }
}

impl Key {
    fn explain(&self, error: &ssh2::Error) -> anyhow::Error {
        let name = &self.name;
        let refusals = [
            LIBSSH2_ERROR_AUTHENTICATION_FAILED,
            LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED,
        ];
        if refusals.map(ErrorCode::Session).contains(&error.code()) {
            return anyhow!("{name} was refused");
        }
        match self.data {
            KeyData::Pem {
                passphrase: Some(_),
                ..
            } => anyhow!("{name} could not be decrypted; is its passphrase right?"),
            _ => anyhow!("{name}: {}", error.message()),
        }
    }
}

fn read_pem(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path)?;
    let pem = document::decode(&bytes)
        .trim()
        .lines()
        .map(str::trim)
        .join("\n")
        + "\n";
    ensure!(
        pem.contains("PRIVATE KEY-----"),
        "it is not a private key in OpenSSH's or PEM format"
    );
    Ok(pem)
}

fn agent_of(session: &Session) -> Result<Agent, ssh2::Error> {
    let mut agent = session.agent()?;
    agent.connect()?;
    agent.list_identities()?;
    Ok(agent)
}

/// Formats other than OpenSSH's own say so in their PEM header.
fn is_encrypted(pem: &str) -> bool {
    match ssh_key::PrivateKey::from_openssh(pem) {
        Ok(key) => key.is_encrypted(),
        Err(_) => pem.contains("ENCRYPTED"),
    }
}

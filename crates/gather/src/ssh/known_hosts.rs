//! Host keys. An unknown key is accepted, as these hosts are minutes old. A key that differs from `known_hosts` is not.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssh_key::known_hosts::{Entry, HostPatterns, Marker};
use ssh_key::{HashAlg, PublicKey};
use ssh2::{CheckResult, KnownHostFileKind, Session};

use crate::address::Address;
use mco::document;

/// Each type of key, and the algorithms that present it.
const ALGORITHMS: [(&str, &str); 5] = [
    ("ssh-ed25519", "ssh-ed25519"),
    ("ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"),
    ("ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"),
    ("ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"),
    ("ssh-rsa", "rsa-sha2-512,rsa-sha2-256"),
];

struct KnownHost {
    entry: Entry,
    location: String,
}

#[derive(Default)]
pub struct KnownHosts(Vec<KnownHost>);

/// The lines that apply to one host.
pub struct HostEntries<'a> {
    recorded: Vec<&'a KnownHost>,
    revoked: Vec<&'a KnownHost>,
}

impl KnownHosts {
    /// The named file, or else the usual ones. They are only ever read.
    pub fn load(named: Option<PathBuf>) -> Result<Self> {
        let usual = || {
            let own = std::env::home_dir().map(|home| home.join(".ssh/known_hosts"));
            own.into_iter()
                .chain(["/etc/ssh/ssh_known_hosts".into()])
                .filter(|path| path.exists())
                .collect()
        };
        let mut known = Self::default();
        for path in named.map_or_else(usual, |path| vec![path]) {
            let bytes =
                std::fs::read(&path).with_context(|| format!("reading {}", path.display()))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            known.add(&name, &document::decode(&bytes));
        }
        Ok(known)
    }

    /// A line without a key is skipped, as in `ssh`.
    fn add(&mut self, file: &str, text: &str) {
        for (line, number) in text.lines().zip(1..) {
            if let Some(Ok(entry)) = ssh_key::KnownHosts::new(line).next() {
                let location = format!("line {number} of {file}");
                self.0.push(KnownHost { entry, location });
            }
        }
    }

    pub(super) fn of(&self, address: &Address) -> Result<HostEntries<'_>> {
        let host = address.host.to_lowercase();
        let name = match address.unusual_port() {
            None => host,
            Some(port) => format!("[{host}]:{port}"),
        };
        let session = Session::new()?;
        let marked = |marker: Option<Marker>| {
            let lines = self.0.iter();
            lines.filter(move |line| line.entry.marker() == marker.as_ref())
        };
        Ok(HostEntries {
            recorded: marked(None)
                .filter(|line| line.matches(&name, &session))
                .collect(),
            revoked: marked(Some(Marker::Revoked)).collect(),
        })
    }
}

impl KnownHost {
    fn matches(&self, name: &str, session: &Session) -> bool {
        let HostPatterns::Patterns(patterns) = self.entry.host_patterns() else {
            return self.matches_hash(name, session).unwrap_or(false);
        };
        let mut excluded = patterns.iter().filter_map(|each| each.strip_prefix('!'));
        patterns
            .iter()
            .any(|pattern| matches_pattern(pattern, name))
            && !excluded.any(|pattern| matches_pattern(pattern, name))
    }

    /// libssh2 compares hashed names. For a key that no host has, it reports a mismatch only if the name matches.
    fn matches_hash(&self, name: &str, session: &Session) -> Result<bool> {
        let mut hosts = session.known_hosts()?;
        hosts.read_str(&self.entry.to_string(), KnownHostFileKind::OpenSSH)?;
        Ok(matches!(hosts.check(name, b"none"), CheckResult::Mismatch))
    }

    fn has_key(&self, key: &PublicKey) -> bool {
        self.entry.public_key().key_data() == key.key_data()
    }
}

fn matches_pattern(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern.eq_ignore_ascii_case(name);
    }
    globset::Glob::new(&pattern.replace('[', "\\[").replace(']', "\\]"))
        .is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

impl HostEntries<'_> {
    /// The recorded key types come first. Otherwise the host could send another of its keys and seem to have changed.
    pub fn algorithms(&self) -> String {
        let is_recorded = |kind: &str| {
            let mut keys = self.recorded.iter().map(|line| line.entry.public_key());
            keys.any(|key| key.algorithm().as_str() == kind)
        };
        ALGORITHMS
            .iter()
            .sorted_by_key(|(kind, _)| !is_recorded(kind))
            .map(|(_, algorithms)| algorithms)
            .join(",")
    }

    /// Returns the fingerprint, if the key is accepted.
    pub fn check(&self, key: &[u8]) -> Result<String> {
        let key = PublicKey::from_bytes(key).context("reading its host key")?;
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        if let Some(line) = self.revoked.iter().find(|line| line.has_key(&key)) {
            bail!("its host key {fingerprint} is revoked by {}", line.location);
        }
        ensure!(
            self.recorded.is_empty() || self.recorded.iter().any(|line| line.has_key(&key)),
            "its host key {fingerprint} does not match {}; if an earlier install had this address, pass --ignore-known-hosts",
            self.recorded[0].location
        );
        Ok(fingerprint.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An Ed25519 key of one byte, repeated.
    fn key(byte: u8) -> Vec<u8> {
        [b"\0\0\0\x0bssh-ed25519\0\0\0\x20".as_slice(), &[byte; 32]].concat()
    }

    #[test]
    fn only_a_changed_or_revoked_key_is_refused() {
        let [recorded, other, revoked] = [1, 2, 3].map(key);
        let written = |key: &[u8]| PublicKey::from_bytes(key).unwrap().to_openssh().unwrap();
        let (ours, bad) = (written(&recorded), written(&revoked));
        let mut known = KnownHosts::default();
        known.add(
            "known_hosts",
            &format!(
                "# b {ours}\ngarbage\na,192.0.2.1 {ours}\n[b]:2222 {ours}\n*.lab,!free.lab {ours}\n\
                 @revoked * {bad}\n@cert-authority * {ours}"
            ),
        );
        let accepts =
            |host: &str, key: &[u8]| known.of(&host.parse().unwrap()).unwrap().check(key).is_ok();
        for host in ["a", "192.0.2.1:22", "b:2222", "x.lab"] {
            assert!(accepts(host, &recorded) && !accepts(host, &other), "{host}");
        }
        for host in ["b", "a:2222", "free.lab"] {
            assert!(accepts(host, &other) && !accepts(host, &revoked), "{host}");
        }
    }
}

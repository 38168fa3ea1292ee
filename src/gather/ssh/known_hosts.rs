//! Host keys. An unknown one is accepted, as these hosts are minutes old. One that contradicts `known_hosts` is not.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use sha2::{Digest, Sha256};
use ssh2::{CheckResult, KnownHostFileKind, Session};

use crate::document;
use crate::gather::Address;
use crate::mco::data_url;

/// Each type of key, and the algorithms that present it.
const ALGORITHMS: [(&str, &str); 5] = [
    ("ssh-ed25519", "ssh-ed25519"),
    ("ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"),
    ("ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"),
    ("ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"),
    ("ssh-rsa", "rsa-sha2-512,rsa-sha2-256"),
];

struct Line {
    revoked: bool,
    hosts: String,
    kind: String,
    key: Vec<u8>,
    place: String,
}

#[derive(Default)]
pub struct KnownHosts(Vec<Line>);

/// The lines that bear on one host.
pub struct Known<'a>(Vec<&'a Line>);

pub fn fingerprint(key: &[u8]) -> String {
    format!(
        "SHA256:{}",
        data_url::to_base64(&Sha256::digest(key)).trim_end_matches('=')
    )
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
        let mut lines = Vec::new();
        for path in named.map_or_else(usual, |path| vec![path]) {
            let bytes =
                std::fs::read(&path).with_context(|| format!("reading {}", path.display()))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let text = document::decode(&bytes);
            lines.extend(text.lines().zip(1..).filter_map(|(line, number)| {
                Line::parse(line, format!("line {number} of {name}"))
            }));
        }
        Ok(Self(lines))
    }

    pub(super) fn of(&self, address: &Address) -> Result<Known<'_>> {
        let host = address.host.to_lowercase();
        let name = if address.port == Address::SSH_PORT {
            host
        } else {
            format!("[{host}]:{}", address.port)
        };
        let session = Session::new()?;
        Ok(Known(
            self.0
                .iter()
                .filter(|line| line.revoked || line.names(&name, &session))
                .collect(),
        ))
    }
}

impl Line {
    /// Comments, certificate authorities and whatever else is not a plain key give nothing.
    fn parse(line: &str, place: String) -> Option<Self> {
        let mut words = line.split_whitespace().peekable();
        let revoked = words.next_if_eq(&"@revoked").is_some();
        let (hosts, kind, key) = words
            .next_tuple()
            .filter(|(hosts, _, _)| !hosts.starts_with(['#', '@']))?;
        Some(Self {
            revoked,
            hosts: hosts.into(),
            kind: kind.into(),
            key: data_url::from_base64(key.as_bytes())?,
            place,
        })
    }

    fn names(&self, name: &str, session: &Session) -> bool {
        if self.hosts.starts_with('|') {
            // libssh2 knows how names are hashed. Asked about a key that no host has, it tells whether the name is there.
            let line = format!(
                "{} {} {}",
                self.hosts,
                self.kind,
                data_url::to_base64(&self.key)
            );
            let hosts = session.known_hosts().and_then(|mut hosts| {
                hosts
                    .read_str(&line, KnownHostFileKind::OpenSSH)
                    .map(|()| hosts)
            });
            return hosts
                .is_ok_and(|hosts| matches!(hosts.check(name, b"none"), CheckResult::Mismatch));
        }
        let fits = |pattern: &str| match pattern.contains(['*', '?']) {
            true => globset::Glob::new(&pattern.replace('[', "\\[").replace(']', "\\]"))
                .is_ok_and(|glob| glob.compile_matcher().is_match(name)),
            false => pattern.eq_ignore_ascii_case(name),
        };
        self.hosts.split(',').any(fits)
            && !self
                .hosts
                .split(',')
                .filter_map(|pattern| pattern.strip_prefix('!'))
                .any(fits)
    }
}

impl Known<'_> {
    /// The types on record come first, or the host would show another of its keys and seem to have changed.
    pub fn algorithms(&self) -> String {
        let unknown = |(kind, _): &&(&str, &str)| {
            self.0.iter().all(|line| line.revoked || line.kind != *kind)
        };
        ALGORITHMS
            .iter()
            .sorted_by_key(unknown)
            .map(|(_, algorithms)| algorithms)
            .join(",")
    }

    pub fn check(&self, key: &[u8]) -> Result<()> {
        let (revoked, recorded): (Vec<&Line>, Vec<&Line>) =
            self.0.iter().partition(|line| line.revoked);
        if let Some(line) = revoked.iter().find(|line| line.key == key) {
            bail!(
                "its host key {} is revoked by {}",
                fingerprint(key),
                line.place
            );
        }
        ensure!(
            recorded.is_empty() || recorded.iter().any(|line| line.key == key),
            "its host key {} contradicts {}; if an earlier install had this address, pass --ignore-known-hosts",
            fingerprint(key),
            recorded[0].place
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_contradiction_is_refused() {
        let text = "# a b c\ngarbage\na,192.0.2.1 ssh-rsa QQ==\n[b]:2222 ssh-rsa QQ==\n*.lab,!free.lab ssh-rsa QQ==\n@revoked * ssh-rsa Ug==";
        let known = KnownHosts(
            text.lines()
                .filter_map(|line| Line::parse(line, String::new()))
                .collect(),
        );
        let accepts =
            |host: &str, key: &[u8]| known.of(&host.parse().unwrap()).unwrap().check(key).is_ok();
        for host in ["a", "192.0.2.1", "b:2222", "x.lab"] {
            assert!(accepts(host, b"A") && !accepts(host, b"B"), "{host}");
        }
        for host in ["b", "a:2222", "free.lab"] {
            assert!(accepts(host, b"B") && !accepts(host, b"R"), "{host}");
        }
        assert!(
            known
                .of(&"a".parse().unwrap())
                .unwrap()
                .algorithms()
                .starts_with("rsa-sha2-512")
        );
    }
}

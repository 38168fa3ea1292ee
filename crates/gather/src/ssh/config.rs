//! `~/.ssh/config`: its `HostName`, `User`, `Port`, `IdentityFile` and `ProxyJump`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use regex::regex;
use ssh2_config::{DefaultAlgorithms, HostParams, ParseRule};

use crate::address::Address;
use mco::document;

/// The login of every CoreOS host.
const CORE: &str = "core";
const MAX_HOPS: usize = 8;

#[derive(Default)]
pub struct SshConfig(ssh2_config::SshConfig);

/// A host, with its settings from the command line and the config.
#[derive(Clone, Debug)]
pub struct ResolvedHost {
    pub address: Address,
    /// The logins to try, in order.
    pub users: Vec<String>,
    pub identity_files: Vec<PathBuf>,
    /// The last hop of its `ProxyJump`.
    pub proxy: Option<Box<ResolvedHost>>,
}

impl SshConfig {
    pub fn usual_path() -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(".ssh/config")).filter(|path| path.exists())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&document::decode(&std::fs::read(path)?));
        read().with_context(|| format!("reading {}", path.display()))
    }

    /// The parser gets only the lines that we use. In other lines it refuses values that `ssh` accepts.
    fn parse(text: &str) -> Result<Self> {
        let followed =
            regex!(r"(?i)\A\s*(host|hostname|user|port|identityfile|proxyjump|include)[\s=]");
        let mut kept = String::new();
        for line in text.lines() {
            if regex!(r"(?i)\A\s*match\s+all\s*\z").is_match(line) {
                kept += "Host *\n";
            } else if regex!(r"(?i)\A\s*match[\s=]").is_match(line) {
                // Its conditions may run programs, so its block applies to no host.
                kept += "Host !*\n";
            } else if followed.is_match(line) {
                kept += &format!("{line}\n");
            }
        }
        let rules = ParseRule::ALLOW_UNKNOWN_FIELDS | ParseRule::ALLOW_UNSUPPORTED_FIELDS;
        let config = ssh2_config::SshConfig::default().parse(&mut kept.as_bytes(), rules)?;
        Ok(Self(config))
    }

    pub(super) fn identity_files(&self) -> Vec<PathBuf> {
        let hosts = self.0.get_hosts().iter();
        hosts.flat_map(|host| files_of(&host.params)).collect()
    }

    /// `user` is that of `--user`.
    pub(super) fn target(&self, address: &Address, user: Option<&str>) -> Result<ResolvedHost> {
        let mut address = address.clone();
        address.user = address.user.or(user.map(str::to_owned));
        self.resolve(&address, None, 0)
    }

    /// `after` is the hop before this one in a `ProxyJump` of several.
    fn resolve(
        &self,
        named: &Address,
        after: Option<ResolvedHost>,
        depth: usize,
    ) -> Result<ResolvedHost> {
        ensure!(
            depth <= MAX_HOPS,
            "ProxyJump goes in a loop, through {named}"
        );
        let params = self.params_of(&named.host);
        let host = match &params.host_name {
            Some(name) => name.replace("%h", &named.host),
            None => named.host.clone(),
        };
        let users = match &named.user {
            Some(user) => vec![user.clone()],
            None => {
                // `Host *` often names a person's login, which no CoreOS host has.
                let own = std::env::var("USER").ok().filter(|_| depth > 0);
                let configured = params.user.clone().or(own);
                configured
                    .into_iter()
                    .chain([CORE.into()])
                    .dedup()
                    .collect()
            }
        };
        let mut proxy = after;
        if proxy.is_none() {
            let hops = params.proxy_jump.iter().flatten();
            for hop in hops.filter(|hop| !hop.eq_ignore_ascii_case("none")) {
                let address: Address = hop
                    .trim_start_matches("ssh://")
                    .parse()
                    .with_context(|| format!("reading the ProxyJump of {named}"))?;
                // Under `Host *`, a jump host would be its own jump host.
                if address.host == named.host {
                    break;
                }
                proxy = Some(self.resolve(&address, proxy, depth + 1)?);
            }
        }
        Ok(ResolvedHost {
            address: Address {
                user: None,
                host,
                port: named.port.or(params.port),
            },
            users,
            identity_files: files_of(&params),
            proxy: proxy.map(Box::new),
        })
    }

    fn params_of(&self, host: &str) -> HostParams {
        let mut params = HostParams::new(&DefaultAlgorithms::default());
        for block in self.0.intersecting_hosts(host) {
            // In an included file, the parser adds the lines under a `Match` to the block before it.
            let mut unknown = block.params.ignored_fields.keys();
            if !unknown.any(|field| field.eq_ignore_ascii_case("match")) {
                params.overwrite_if_none(&block.params);
            }
        }
        params
    }
}

impl ResolvedHost {
    /// Its own identity files, and those of the hops before it.
    pub(super) fn all_identity_files(&self) -> Vec<PathBuf> {
        std::iter::successors(Some(self), |target| target.proxy.as_deref())
            .flat_map(|target| target.identity_files.clone())
            .collect()
    }
}

fn files_of(params: &HostParams) -> Vec<PathBuf> {
    let expanded = |path: &PathBuf| match (path.strip_prefix("%d"), std::env::home_dir()) {
        (Ok(below), Some(home)) => home.join(below),
        _ => path.clone(),
    };
    params
        .identity_file
        .iter()
        .flatten()
        .map(expanded)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "AddKeysToAgent confirm\n\
        Host boot\n  HostName %h.example\n  Port=2222\n  User admin\n  IdentityFile /keys/boot\n  ProxyJump a@one,two:23\n\
        Match exec true\n  User wrong\n  Port 1\n\
        Host one\n  ProxyJump none\n\
        Host *\n  ProxyJump gate\n  User alice\n";

    fn target(host: &str, user: Option<&str>) -> ResolvedHost {
        let config = SshConfig::parse(CONFIG).unwrap();
        config.target(&host.parse().unwrap(), user).unwrap()
    }

    fn hops(target: &ResolvedHost) -> Vec<String> {
        std::iter::successors(Some(target), |target| target.proxy.as_deref())
            .map(|target| format!("{}@{}", target.users[0], target.address))
            .collect()
    }

    #[test]
    fn a_block_gives_the_name_port_login_key_and_hops() {
        let boot = target("boot", None);
        assert_eq!(
            hops(&boot),
            ["admin@boot.example:2222", "alice@two:23", "a@one"]
        );
        assert_eq!(boot.identity_files, [Path::new("/keys/boot")]);
    }

    #[test]
    fn the_command_line_wins_and_core_is_the_last_resort() {
        let named = target("me@boot:22", Some("root"));
        assert_eq!(hops(&named)[0], "me@boot.example");
        assert_eq!(target("boot", Some("root")).users, ["root"]);
        assert_eq!(target("other", None).users, ["alice", "core"]);
    }

    #[test]
    fn a_jump_host_does_not_lead_to_itself() {
        assert_eq!(hops(&target("other", None)), ["alice@other", "alice@gate"]);
        let circle = SshConfig::parse("Host a\nProxyJump b\nHost b\nProxyJump a").unwrap();
        let error = circle.target(&"a".parse().unwrap(), None).unwrap_err();
        assert!(error.to_string().contains("in a loop"));
    }
}

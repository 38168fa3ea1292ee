//! Where to collect from: the command line after it has been checked.

use std::fmt;
use std::net::Ipv6Addr;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
use regex::regex;

use super::{Kubeconfig, Profile, Ssh};

pub struct Plan {
    pub profile: Profile,
    pub bootstrap: Option<Address>,
    /// Found through the API when empty.
    pub nodes: Vec<Address>,
    pub jump: Option<Address>,
    /// Where this machine's own disk is, if that is to be read.
    pub local: Option<PathBuf>,
    pub kubeconfig: Option<Kubeconfig>,
    pub hosted: Option<HostedCluster>,
    pub ssh: Ssh,
    /// How long one host or request may be silent.
    pub patience: Duration,
    pub timeout: Duration,
}

/// `[USER@]HOST[:PORT]`. An IPv6 address needs brackets only before a port.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub user: Option<String>,
    pub host: String,
    pub port: u16,
}

impl Address {
    pub const SSH_PORT: u16 = 22;

    /// The name of its folder in a bundle.
    pub fn label(&self) -> String {
        if self.port == Self::SSH_PORT {
            self.host.clone()
        } else {
            format!("{}_{}", self.host, self.port)
        }
    }
}

impl FromStr for Address {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (user, rest) = text
            .split_once('@')
            .map_or((None, text), |(user, rest)| (Some(user.to_owned()), rest));
        if rest.parse::<Ipv6Addr>().is_ok() {
            return Ok(Self {
                user,
                host: rest.to_owned(),
                port: Self::SSH_PORT,
            });
        }
        let parts = regex!(r"(?-u)\A(?:\[([0-9a-fA-F:.]+(?:%\w+)?)\]|(\w[\w.-]*))(?::([0-9]+))?\z")
            .captures(rest);
        let parts = parts.context("expected HOST, HOST:PORT or [IPV6]:PORT")?;
        let host = parts
            .get(1)
            .or(parts.get(2))
            .map_or("", |host| host.as_str())
            .to_owned();
        let port = parts
            .get(3)
            .map_or(Ok(Self::SSH_PORT), |port| port.as_str().parse());
        Ok(Self {
            user,
            host,
            port: port
                .ok()
                .filter(|port| *port > 0)
                .context("a port is a number from 1 to 65535")?,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.port, self.host.contains(':')) {
            (Self::SSH_PORT, _) => f.write_str(&self.host),
            (port, true) => write!(f, "[{}]:{port}", self.host),
            (port, false) => write!(f, "{}:{port}", self.host),
        }
    }
}

#[derive(Clone)]
pub struct HostedCluster {
    pub namespace: String,
    pub name: String,
}

impl HostedCluster {
    pub fn control_plane(&self) -> String {
        crate::mco::control_plane_namespace(&self.namespace, &self.name)
    }
}

impl FromStr for HostedCluster {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = regex!(r"\A([a-z0-9-]+)/([a-z0-9.-]+)\z")
            .captures(text)
            .context("expected NAMESPACE/NAME")?;
        Ok(Self {
            namespace: parts[1].to_owned(),
            name: parts[2].to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_addresses() {
        let parts = |text: &str| {
            text.parse::<Address>()
                .ok()
                .map(|address| (address.host, address.port))
        };
        assert_eq!(
            parts("master-0.example"),
            Some(("master-0.example".into(), 22))
        );
        assert_eq!(
            parts("ec2-user@192.0.2.1:2222"),
            Some(("192.0.2.1".into(), 2222))
        );
        assert_eq!(parts("2001:db8::22"), Some(("2001:db8::22".into(), 22)));
        assert_eq!(
            parts("[2001:db8::1]:2222"),
            Some(("2001:db8::1".into(), 2222))
        );
        for bad in ["", "a b", "host:", "host:0", "host:70000", "../x", "-o"] {
            assert_eq!(parts(bad), None, "{bad}");
        }
    }
}

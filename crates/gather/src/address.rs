//! A host, as the user or the installer names it.

use std::fmt;
use std::net::Ipv6Addr;
use std::num::NonZeroU16;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use http::uri::Authority;
use serde_json::Value;

use common::json::Json;

const FORMS: &str = "expected HOST, HOST:PORT or [IPV6]:PORT";
/// The types in `status.addresses`, best first.
const ADDRESS_TYPES: [&str; 5] = [
    "ExternalIP",
    "InternalIP",
    "ExternalDNS",
    "InternalDNS",
    "Hostname",
];

/// `[USER@]HOST[:PORT]`. An IPv6 address needs brackets only before a port.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub(crate) user: Option<String>,
    pub(crate) host: String,
    pub(crate) port: Option<u16>,
}

impl Address {
    pub(crate) const SSH_PORT: u16 = 22;

    /// The best address of a Machine or a Node.
    pub(crate) fn of_object(object: &Value) -> Option<Self> {
        let is_link_local = |address: &str| {
            address
                .parse()
                .is_ok_and(|address: Ipv6Addr| address.is_unicast_link_local())
        };
        let of_type = |kind| {
            let listed = object.list("status.addresses").iter();
            listed
                .filter(|known| known["type"] == kind)
                .map(|known| known.text("address"))
                .filter(|address| !is_link_local(address))
                .find_map(|address| address.parse().ok())
        };
        ADDRESS_TYPES.into_iter().find_map(of_type)
    }

    /// The port, unless it is 22.
    pub(crate) fn unusual_port(&self) -> Option<u16> {
        self.port.filter(|port| *port != Self::SSH_PORT)
    }

    /// The name of its folder in a bundle.
    pub fn label(&self) -> String {
        match self.unusual_port() {
            None => self.host.clone(),
            Some(port) => format!("{}_{port}", self.host),
        }
    }
}

/// A URL's host without the brackets of an IPv6 address.
pub fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

impl FromStr for Address {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (user, host_and_port) = match text.rsplit_once('@') {
            Some((user, host_and_port)) => (Some(user.to_owned()), host_and_port),
            None => (None, text),
        };
        if host_and_port.parse::<Ipv6Addr>().is_ok() {
            return Ok(Self {
                user,
                host: host_and_port.to_owned(),
                port: None,
            });
        }
        let authority: Authority = host_and_port.parse().ok().context(FORMS)?;
        let host = without_brackets(authority.host());
        ensure!(
            host.starts_with(|first: char| first.is_ascii_alphanumeric() || "_:".contains(first)),
            FORMS
        );
        let port = authority.port_u16().and_then(NonZeroU16::new);
        ensure!(
            port.is_some() || authority.host() == host_and_port,
            "a port is a number from 1 to 65535"
        );
        Ok(Self {
            user,
            host: host.to_owned(),
            port: port.map(NonZeroU16::get),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.unusual_port() {
            None => f.write_str(&self.host),
            Some(port) if self.host.contains(':') => write!(f, "[{}]:{port}", self.host),
            Some(port) => write!(f, "{}:{port}", self.host),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_addresses() {
        for (text, host, port) in [
            ("master-0.example", "master-0.example", None),
            ("ec2-user@192.0.2.1:2222", "192.0.2.1", Some(2222)),
            ("2001:db8::22", "2001:db8::22", None),
            ("[2001:db8::1]:22", "2001:db8::1", Some(22)),
            ("[fe80::1%eth0]", "fe80::1%eth0", None),
        ] {
            let address: Address = text.parse().unwrap();
            assert_eq!((address.host.as_str(), address.port), (host, port));
        }
        for bad in ["", "a b", "host:", "host:0", "host:70000", "../x", "-o"] {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }
}

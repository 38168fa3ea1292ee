//! SSH logins, directly or through other hosts. Keys are used here, and never forwarded.

mod config;
mod connection;
mod keys;
mod known_hosts;
mod login;
mod tunnel;

pub use config::SshConfig;
pub use connection::Connection;
pub use keys::Keys;
pub use known_hosts::KnownHosts;
pub use login::{Gateway, Ssh};

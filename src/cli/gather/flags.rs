//! The flags that `gather` and `watch` share.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::seconds;
use crate::cli::artifacts;
use crate::cli::secrets::Strict;
use crate::live::{Destination, Login, Request};
use crate::redact::Secrecy;
use gather::{Address, HostedCluster, Profile};

#[derive(clap::Args)]
pub struct Flags {
    /// Take the kubeconfig, addresses, keys and manifests from this install directory
    #[arg(long, value_name = "INSTALL_DIR", help_heading = "Sources")]
    dir: Option<PathBuf>,
    /// The bootstrap host. It is also the jump host for nodes or an API that cannot be reached directly
    #[arg(
        long,
        value_name = "HOST[:PORT]",
        help_heading = "Sources",
        conflicts_with = "local"
    )]
    bootstrap: Option<Address>,
    /// A node to read; may be repeated [default: the control-plane nodes that the API lists]
    #[arg(long, value_name = "HOST[:PORT]", help_heading = "Sources")]
    master: Vec<Address>,
    /// The cluster to read [default: the install directory's, $KUBECONFIG, or ~/.kube/config if no host is named]
    #[arg(long, value_name = "FILE", help_heading = "Sources")]
    kubeconfig: Option<PathBuf>,
    /// Read this machine's disk, on the bootstrap host or a node
    #[arg(long, help_heading = "Sources")]
    local: bool,
    /// The root of the disk, for --local and for the script that gather prints
    #[arg(
        long,
        value_name = "DIR",
        default_value = "/",
        help_heading = "Sources"
    )]
    pub root: PathBuf,
    /// A HyperShift cluster; the kubeconfig must be for its management cluster
    #[arg(long, value_name = "NAMESPACE/NAME", help_heading = "Sources")]
    hosted_cluster: Option<HostedCluster>,
    /// What to collect: default, node-disk, hypershift or a file; may be repeated
    #[arg(long, value_name = "NAME|FILE", help_heading = "Sources")]
    profile: Vec<String>,

    /// A private key; may be repeated. The agent and ~/.ssh are tried as well
    #[arg(long, value_name = "FILE", help_heading = "SSH")]
    key: Vec<PathBuf>,
    /// The SSH user, for hosts not given as USER@HOST [default: the SSH config's, then core]
    #[arg(long, value_name = "NAME", help_heading = "SSH")]
    user: Option<String>,
    /// Take host names, users, ports, keys and jump hosts from this file [default: ~/.ssh/config]
    #[arg(long, value_name = "FILE", help_heading = "SSH")]
    ssh_config: Option<PathBuf>,
    /// A jump host, for hosts that cannot be reached directly
    #[arg(long, value_name = "[USER@]HOST[:PORT]", help_heading = "SSH")]
    jump: Option<Address>,
    /// Check host keys against this file [default: ~/.ssh/known_hosts and the system's]
    #[arg(long, value_name = "FILE", help_heading = "SSH")]
    known_hosts: Option<PathBuf>,
    /// Accept a host key that does not match known_hosts, for example when an install reuses an address
    #[arg(long, conflicts_with = "known_hosts", help_heading = "SSH")]
    ignore_known_hosts: bool,

    /// Give up on a host or request that does not answer for this long [default: 15, or half of --timeout if that is less]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    host_timeout: Option<u32>,
    /// Where to write the bundle [default: bootdrift-TIME.tar.gz]
    #[arg(short, long, value_name = "FILE", conflicts_with = "artifacts")]
    output: Option<PathBuf>,
    /// Write the bundle and the JUnit, HTML and JSON reports into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "keep_secrets")]
    pub artifacts: Option<PathBuf>,
    /// Replace the bundle if it exists
    #[arg(long)]
    force: bool,
    /// Do not redact the bundle
    #[arg(long, conflicts_with = "strict")]
    pub keep_secrets: bool,
    #[command(flatten)]
    strict: Strict,
}

impl Flags {
    pub fn profile(&self) -> Result<Profile> {
        let hosted = self.hosted_cluster.as_ref();
        if !self.profile.is_empty() {
            return Profile::load(&self.profile, hosted);
        }
        let name = if hosted.is_some() {
            "hypershift"
        } else {
            "default"
        };
        Profile::load(&[name.into()], hosted)
    }

    pub fn request(&self) -> Result<Request> {
        let profile = self.profile()?;
        ensure!(
            self.local || self.root.as_os_str() == "/",
            "--root needs --local"
        );
        ensure!(
            self.root.is_dir(),
            "{} is not a folder",
            self.root.display()
        );
        Ok(Request {
            profile,
            dir: self.dir.clone(),
            bootstrap: self.bootstrap.clone(),
            nodes: self.master.clone(),
            jump: self.jump.clone(),
            kubeconfig: self.kubeconfig.clone(),
            local: self.local.then(|| self.root.canonicalize()).transpose()?,
            hosted: self.hosted_cluster.clone(),
            host_timeout: self.host_timeout.map(seconds),
            login: Login {
                user: self.user.clone(),
                keys: self.key.clone(),
                config: self.ssh_config.clone(),
                known_hosts: self.known_hosts.clone(),
                ignore_known_hosts: self.ignore_known_hosts,
            },
        })
    }

    pub fn destination(&self) -> Result<Destination> {
        let path = match &self.artifacts {
            Some(folder) => Some(artifacts::prepare(folder)?),
            None => self.output.clone(),
        };
        let secrecy = if self.keep_secrets {
            Secrecy::Waived
        } else {
            self.strict.secrecy()
        };
        Ok(Destination {
            path,
            force: self.force,
            secrecy,
        })
    }
}

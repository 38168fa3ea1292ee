//! `gather`'s flags, and the plan that they come to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::cli::output;
use crate::gather::{
    Address, HostedCluster, InstallDir, Keys, KnownHosts, Kubeconfig, Plan, Profile, Ssh,
};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(15);

/// Collect both sides of an install into one redacted tarball, and print the verdict
#[derive(clap::Args)]
#[command(after_help = "\
Nothing is written or changed on a host or in a cluster. The exit code is 0 if a bundle was written,
even a partial one, and 2 if nothing could be gathered.

Examples:
  bootdrift gather --dir ./install
  bootdrift gather --bootstrap 192.0.2.10 --key ~/.ssh/cluster
  bootdrift gather --kubeconfig ./install/auth/kubeconfig --profile node-disk
  bootdrift gather --hosted-cluster clusters/example
  sudo bootdrift gather --local")]
pub struct Args {
    /// Take the kubeconfig, addresses, keys and manifests from this install directory
    #[arg(long, value_name = "INSTALL_DIR", help_heading = "Sources")]
    pub dir: Option<PathBuf>,
    /// The bootstrap host; also the way to nodes and to an API that cannot be reached from here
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
    /// [default: the install directory's, $KUBECONFIG, or ~/.kube/config if no host is named]
    #[arg(long, value_name = "FILE", help_heading = "Sources")]
    kubeconfig: Option<PathBuf>,
    /// Read this machine's disk, on the bootstrap host or a node
    #[arg(long, help_heading = "Sources")]
    local: bool,
    /// Where --local and --print-script find the disk
    #[arg(
        long,
        value_name = "DIR",
        default_value = "/",
        help_heading = "Sources"
    )]
    pub root: PathBuf,
    /// A HyperShift cluster; the kubeconfig is its management cluster's
    #[arg(long, value_name = "NAMESPACE/NAME", help_heading = "Sources")]
    hosted_cluster: Option<HostedCluster>,
    /// What to collect: default, node-disk, hypershift or a file; may be repeated
    #[arg(long, value_name = "NAME|FILE", help_heading = "Sources")]
    profile: Vec<String>,

    /// A private key; may be repeated. The agent and ~/.ssh are tried as well
    #[arg(long, value_name = "FILE", help_heading = "SSH")]
    key: Vec<PathBuf>,
    /// The login, for hosts not given as USER@HOST
    #[arg(
        long,
        value_name = "NAME",
        default_value = "core",
        help_heading = "SSH"
    )]
    user: String,
    /// A host through which to reach those that do not answer directly
    #[arg(long, value_name = "[USER@]HOST[:PORT]", help_heading = "SSH")]
    jump: Option<Address>,
    /// Check host keys against this file [default: ~/.ssh/known_hosts and the system's]
    #[arg(long, value_name = "FILE", help_heading = "SSH")]
    known_hosts: Option<PathBuf>,
    /// Accept a host key that contradicts known_hosts, as when an install reuses an address
    #[arg(long, conflicts_with = "known_hosts", help_heading = "SSH")]
    ignore_known_hosts: bool,

    /// Stop after this long, and keep what has arrived
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Give up a host or request that is silent for this long [default: 15, or half of --timeout if that is less]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    host_timeout: Option<u32>,
    /// Where to write the bundle [default: bootdrift-TIME.tar.gz]
    #[arg(short, long, value_name = "FILE", conflicts_with = "artifacts")]
    pub output: Option<PathBuf>,
    /// Write the bundle and the JUnit, HTML and JSON reports into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "keep_secrets")]
    pub artifacts: Option<PathBuf>,
    /// Replace the bundle if it exists
    #[arg(long)]
    pub force: bool,
    /// Do not redact the bundle; `restore` needs such a one
    #[arg(long)]
    pub keep_secrets: bool,
    /// Gather nothing, and print the profile as a shell script to run on a host
    #[arg(long)]
    pub print_script: bool,
}

impl Args {
    pub fn profile(&self) -> Result<Profile> {
        let default = [if self.hosted_cluster.is_some() {
            "hypershift"
        } else {
            "default"
        }
        .to_owned()];
        Profile::load(
            if self.profile.is_empty() {
                &default
            } else {
                &self.profile
            },
            self.hosted_cluster.as_ref(),
        )
    }

    /// This may ask for a passphrase.
    pub fn plan(&self) -> Result<Plan> {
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
        let dir = self
            .dir
            .as_deref()
            .map(InstallDir::read)
            .transpose()?
            .unwrap_or_default();
        let bootstrap = self
            .bootstrap
            .clone()
            .or(dir.bootstrap)
            .filter(|_| !self.local);
        let nodes: Vec<_> = if self.master.is_empty() {
            &dir.masters
        } else {
            &self.master
        }
        .iter()
        .unique_by(|node| node.label())
        .cloned()
        .collect();
        let names_hosts = bootstrap.is_some() || !nodes.is_empty();
        let kubeconfig = match self.kubeconfig(dir.kubeconfig, names_hosts) {
            // One that nobody asked for must not keep the hosts from being read.
            Err(error) if self.kubeconfig.is_none() && (names_hosts || self.local) => {
                output::complain("warning", &format!("{error:#}"));
                None
            }
            result => result?,
        };
        ensure!(
            names_hosts || self.local || kubeconfig.is_some(),
            "nothing to gather from: pass --dir, --bootstrap, --master, --kubeconfig or --local"
        );
        let keys = Keys::load(&self.key, dir.key, names_hosts || self.jump.is_some())?;
        dir.warnings
            .iter()
            .chain(&keys.warnings)
            .for_each(|warning| output::complain("warning", warning));
        let known_hosts = if self.ignore_known_hosts {
            KnownHosts::default()
        } else {
            KnownHosts::load(self.known_hosts.clone())?
        };
        let seconds = |seconds: u32| Duration::from_secs(seconds.into());
        Ok(Plan {
            profile,
            bootstrap,
            nodes,
            jump: self.jump.clone(),
            local: self.local.then(|| self.root.canonicalize()).transpose()?,
            kubeconfig,
            hosted: self.hosted_cluster.clone(),
            ssh: Ssh {
                user: self.user.clone(),
                keys,
                known_hosts,
            },
            patience: self
                .host_timeout
                .map_or(DEFAULT_PATIENCE.min(seconds(self.timeout) / 2), seconds),
            timeout: seconds(self.timeout),
        })
    }

    /// `~/.kube/config` is often another cluster's, so it is used only when nothing else says where to look.
    fn kubeconfig(
        &self,
        installers: Option<PathBuf>,
        names_hosts: bool,
    ) -> Result<Option<Kubeconfig>> {
        let mut paths = Vec::from_iter(self.kubeconfig.clone().or(installers));
        if paths.is_empty() && self.dir.is_none() {
            let home = std::env::home_dir()
                .filter(|_| !names_hosts && !self.local)
                .map(|home| home.join(".kube/config"));
            let listed = std::env::var_os("KUBECONFIG").filter(|listed| !listed.is_empty());
            paths = listed.map_or(Vec::from_iter(home), |listed| {
                std::env::split_paths(&listed).collect()
            });
            paths.retain(|path| path.exists());
        }
        (!paths.is_empty())
            .then(|| Kubeconfig::own(&paths))
            .transpose()
    }
}

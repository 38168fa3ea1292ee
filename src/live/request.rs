//! What the user asked to gather, and the plan for it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::{HOST_TIMEOUT, Warn, installer};
use gather::bundle::Item;
use gather::install_dir::ClusterAccess;
use gather::{
    Address, HostedCluster, Keys, KnownHosts, Kubeconfig, Plan, Pointer, Profile, Ssh, SshConfig,
};

pub struct Request {
    pub profile: Profile,
    pub dir: Option<PathBuf>,
    pub bootstrap: Option<Address>,
    pub nodes: Vec<Address>,
    pub jump: Option<Address>,
    pub kubeconfig: Option<PathBuf>,
    /// Where this machine's own disk is, if that is to be read.
    pub local: Option<PathBuf>,
    pub hosted: Option<HostedCluster>,
    pub host_timeout: Option<Duration>,
    pub login: Login,
}

/// How to log in to hosts.
pub struct Login {
    pub user: Option<String>,
    pub keys: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    pub known_hosts: Option<PathBuf>,
    pub ignore_known_hosts: bool,
}

impl Request {
    pub fn install_dir(&self, warn: Warn) -> Result<ClusterAccess> {
        let Some(folder) = &self.dir else {
            return Ok(ClusterAccess::default());
        };
        let dir = ClusterAccess::read(folder)?;
        dir.warnings.iter().for_each(|warning| warn(warning));
        Ok(dir)
    }

    /// Flags override the install directory. The plan has no keys yet.
    pub fn plan(&self, dir: &ClusterAccess, timeout: Duration, warn: Warn) -> Result<Plan> {
        let mut plan = self.plan_for_hosts(dir, timeout);
        let has_hosts = plan.names_hosts() || self.local.is_some();
        match self.kubeconfig(dir, has_hosts) {
            Ok(kubeconfig) => plan.kubeconfig = kubeconfig,
            // A bad kubeconfig that the user did not name must not prevent reading the hosts.
            Err(error) if self.kubeconfig.is_none() && has_hosts => warn(&format!("{error:#}")),
            Err(error) => return Err(error),
        }
        Ok(plan)
    }

    /// The plan without a kubeconfig.
    pub fn plan_for_hosts(&self, dir: &ClusterAccess, timeout: Duration) -> Plan {
        let nodes = if self.nodes.is_empty() {
            &dir.masters
        } else {
            &self.nodes
        };
        let bootstrap = self.bootstrap.as_ref().or(dir.bootstrap.as_ref());
        Plan {
            profile: self.profile.clone(),
            bootstrap: bootstrap.filter(|_| self.local.is_none()).cloned(),
            nodes: nodes
                .iter()
                .unique_by(|node| node.label())
                .cloned()
                .collect(),
            jump: self.jump.clone(),
            pointer: dir.pointer.as_ref().and_then(Pointer::of),
            local: self.local.clone(),
            hosted: self.hosted.clone(),
            host_timeout: self.host_timeout.unwrap_or(HOST_TIMEOUT.min(timeout / 2)),
            ..Plan::default()
        }
    }

    /// `~/.kube/config` is often another cluster's, so it is used only when nothing else says where to look.
    fn kubeconfig(&self, dir: &ClusterAccess, has_hosts: bool) -> Result<Option<Kubeconfig>> {
        if let Some(path) = self.kubeconfig.as_ref().or(dir.kubeconfig.as_ref()) {
            return Kubeconfig::own(std::slice::from_ref(path)).map(Some);
        }
        if self.dir.is_some() {
            return Ok(None);
        }
        let is_listed = std::env::var_os("KUBECONFIG").is_some_and(|listed| !listed.is_empty());
        let paths = Kubeconfig::current_files();
        if paths.is_empty() || (has_hosts && !is_listed) {
            return Ok(None);
        }
        Kubeconfig::own(&paths).map(Some)
    }

    /// The bootstrap files of the install directory.
    pub fn installers_files(&self, warn: Warn) -> Vec<Item> {
        match &self.dir {
            Some(folder) => installer::files_in(folder, warn),
            None => Vec::new(),
        }
    }

    /// Which flag to add, if nothing says where the bootstrap host is.
    pub fn advice<'a>(&self, dir: &'a ClusterAccess) -> Option<&'a str> {
        let is_needed = self.bootstrap.is_none() && self.local.is_none();
        dir.advice.as_deref().filter(|_| is_needed)
    }
}

impl Login {
    /// Reads the keys, the config and `known_hosts`. If SSH is `expected`, this may ask for a passphrase.
    pub fn prepare(&self, plan: &Plan, expected: bool, warn: Warn) -> Result<Ssh> {
        let mut ssh = Ssh {
            user: self.user.clone(),
            config: Arc::new(self.config(warn)?),
            ..Ssh::default()
        };
        if !self.ignore_known_hosts {
            ssh.known_hosts = Arc::new(KnownHosts::load(self.known_hosts.clone())?);
        }
        let hosts = plan.nodes.iter().chain(&plan.bootstrap).chain(&plan.jump);
        let identity_files = ssh.identity_files_of(&hosts.collect::<Vec<_>>());
        let needed = (expected || plan.jump.is_some()).then_some(identity_files.as_slice());
        ssh.keys = Keys::load(&self.keys, &ssh.config, needed)?;
        ssh.keys.warnings.iter().for_each(|warning| warn(warning));
        Ok(ssh)
    }

    fn config(&self, warn: Warn) -> Result<SshConfig> {
        if let Some(named) = &self.config {
            return SshConfig::read(named);
        }
        let Some(usual) = SshConfig::usual_path() else {
            return Ok(SshConfig::default());
        };
        Ok(SshConfig::read(&usual).unwrap_or_else(|error| {
            warn(&format!("{error:#}; continuing without it"));
            SshConfig::default()
        }))
    }
}

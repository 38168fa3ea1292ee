//! What to collect, and from where.

use std::path::PathBuf;
use std::time::Duration;

use super::address::Address;
use super::api::Kubeconfig;
use super::config_server::Pointer;
use super::hosted::HostedCluster;
use super::profile::Profile;
use super::ssh::Ssh;
use super::timeout::Timeout;

/// How long `api_only` waits for an answer from a pod.
const POD_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Plan {
    pub profile: Profile,
    pub bootstrap: Option<Address>,
    /// Found through the API when empty.
    pub nodes: Vec<Address>,
    pub jump: Option<Address>,
    /// Where the control plane's machines ask for their config.
    pub pointer: Option<Pointer>,
    /// Where this machine's own disk is, if that is to be read.
    pub local: Option<PathBuf>,
    pub kubeconfig: Option<Kubeconfig>,
    pub hosted: Option<HostedCluster>,
    pub ssh: Ssh,
    /// How long to wait for an answer from one host or request.
    pub host_timeout: Duration,
    /// A command waits for the result, and can do without what needs `exec`. So it uses no SSH, reads only the nodes
    /// that report a changed file, and gives up early on a pod.
    pub api_only: bool,
}

impl Plan {
    pub fn names_hosts(&self) -> bool {
        self.bootstrap.is_some() || !self.nodes.is_empty()
    }

    pub(crate) fn for_pods(&self, usual: &Timeout) -> Timeout {
        Timeout {
            limit: if self.api_only {
                POD_TIMEOUT
            } else {
                usual.limit
            },
            stop: usual.stop.clone(),
        }
    }

    pub fn has_a_source(&self) -> bool {
        self.names_hosts()
            || self.pointer.is_some()
            || self.local.is_some()
            || self.kubeconfig.is_some()
    }
}

//! What an install directory says about how to reach its cluster.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::folder::Folder;
use super::{hosts, state};
use crate::address::Address;

#[derive(Default)]
pub struct ClusterAccess {
    pub kubeconfig: Option<PathBuf>,
    /// In an agent or single-node install this host becomes a control-plane node, and is in `masters` too.
    pub bootstrap: Option<Address>,
    pub masters: Vec<Address>,
    /// If there is no `bootstrap`: why not, and which flag to add.
    pub advice: Option<String>,
    /// The installer's own key for the bootstrap host, as PEM.
    pub key: Option<String>,
    /// The Ignition config that points the control plane at the config server.
    pub pointer: Option<Value>,
    /// The files that could not be read, each with the cause.
    pub warnings: Vec<String>,
}

impl ClusterAccess {
    /// The installer may be writing at this moment, so a file that cannot be read is only a warning.
    pub fn read(root: &Path) -> Result<Self> {
        let mut folder = Folder::open(root)?;
        let state = folder.document_or_warn(state::NAME);
        let hosts = hosts::find(&mut folder, &state);
        let pointers = [
            folder.document_or_warn("master.ign"),
            state::master_pointer(&state).clone(),
        ];
        Ok(Self {
            kubeconfig: Some(root.join("auth/kubeconfig")).filter(|path| path.exists()),
            advice: hosts.bootstrap.is_none().then(|| {
                format!(
                    "{} has no address of the bootstrap host{}: add --bootstrap HOST",
                    root.display(),
                    hosts.why_none
                )
            }),
            bootstrap: hosts.bootstrap,
            masters: hosts.masters,
            key: state::bootstrap_key(&state),
            pointer: pointers.into_iter().find(Value::is_object),
            warnings: folder.warnings,
        })
    }
}

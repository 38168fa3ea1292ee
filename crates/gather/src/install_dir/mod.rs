//! The one reader of install directories, and of the installer's state file.

mod access;
mod folder;
mod hosts;
mod manifests;
mod outside;
pub mod state;

pub use access::ClusterAccess;
pub use folder::read_file;
pub use manifests::{CLUSTER_CONFIG, Directory, InstallStage, KUBE_CA, ON_BOOTSTRAP};
pub use outside::Outside;

/// The folders of manifests. On the bootstrap host the second is copied over the first.
const FOLDERS: [&str; 2] = ["manifests", "openshift"];
/// The Ignition config of the bootstrap host.
pub const BOOTSTRAP_CONFIG: &str = "bootstrap.ign";

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Relative to the install directory: `openshift/chrony.yaml`.
    pub path: String,
    pub bytes: Vec<u8>,
}

fn is_git(entry: &walkdir::DirEntry) -> bool {
    entry.file_name() == ".git"
}

#[cfg(test)]
mod tests;

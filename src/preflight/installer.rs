//! The installers that take extra manifests.

use super::folder::FolderKind;

/// The program that will read the folder.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Installer {
    /// You copy the files into openshift/ after `openshift-install create manifests`
    OpenshiftInstall,
    /// The Agent-based Installer
    Agent,
    /// The Assisted Installer, which ZTP uses
    #[value(alias = "ztp")]
    Assisted,
}

impl Installer {
    pub(super) fn folder_kind(self) -> FolderKind {
        match self {
            Self::OpenshiftInstall => FolderKind::Repository,
            Self::Agent => FolderKind::Agent,
            Self::Assisted => FolderKind::Assisted,
        }
    }
}

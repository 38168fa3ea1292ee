//! What the assisted installer's service refuses (`internal/manifests` of assisted-service). An agent install
//! runs that service on the rendezvous host, and registers each manifest with it.

use super::findings::{Findings, InstallOutcome, Issue};
use super::folder::{Folder, FolderKind};
use common::limits::MIB;
use mco::draft::draft;

pub fn check(folder: &Folder, findings: &mut Findings) {
    for (name, manifest) in &folder.manifests {
        let (why, remedy) = if name.contains(' ') {
            ("its name has a space", "Rename it.")
        } else if name.starts_with('.') {
            ("its name starts with a dot", "Rename it, or delete it.")
        } else if manifest.size > MIB {
            (
                "it is larger than 1 MiB",
                "Compress its files with gzip, or deliver the large ones in an image.",
            )
        } else {
            continue;
        };
        let issue = |summary| Issue::new("refused-file", &manifest.location(0), summary, remedy);
        match folder.kind {
            FolderKind::Agent => findings.fail(
                InstallOutcome::CreationFails,
                issue(draft!(
                    "The rendezvous host refuses this manifest, so the install never starts: {}.",
                    why
                )),
            ),
            FolderKind::Assisted => findings.fail(
                InstallOutcome::CreationFails,
                issue(draft!(
                    "The Assisted Installer refuses this manifest, so the install never starts: {}.",
                    why
                )),
            ),
            FolderKind::Repository => findings.warn(issue(draft!(
                "The Assisted Installer and the Agent-based Installer refuse this manifest: {}.",
                why
            ))),
            FolderKind::Complete | FolderKind::Consumed => {}
        }
    }
}

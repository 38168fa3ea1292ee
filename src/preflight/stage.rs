//! Says what could not be judged at this stage of the install directory.

use super::findings::{Findings, InstallOutcome, Issue};
use super::folder::Folder;
use super::location::Location;
use common::words::shell_word;
use gather::install_dir::{Directory, InstallStage};
use mco::draft::{Draft, draft, path};

pub fn report(directory: &Directory, folder: &Folder, findings: &mut Findings) {
    let root = path(shell_word(&directory.root.to_string_lossy()));
    let create = draft!("`openshift-install create manifests --dir {}`", root);
    let (summary, remedy) = match directory.stage {
        InstallStage::Configured => (
            draft!("The directory has no manifests yet."),
            draft!(
                "Keep a copy of install-config.yaml, because the installer consumes it. Run {}, add your own manifests, and run preflight again.",
                create
            ),
        ),
        InstallStage::Extra if folder.manifests.is_empty() => (
            draft!("Nothing was judged. The installer would not read any of the files here."),
            draft!("Give the folder that has the manifests directly in it."),
        ),
        InstallStage::Extra => (
            draft!("Only your own manifests were judged. The installer creates the others later."),
            Draft::default(),
        ),
        InstallStage::Agent if folder.manifests.is_empty() => (
            draft!(
                "Nothing was judged. openshift/ has no manifests, and the Agent-based Installer creates its own later, on the rendezvous host."
            ),
            draft!(
                "Put your manifests into openshift/, and run preflight again. If you have none, preflight has nothing to check."
            ),
        ),
        _ if folder.manifests.is_empty() => (
            draft!("Nothing was judged. The installer would not read any of the files here."),
            draft!(
                "Run {}, add your own manifests to openshift/, and run preflight again.",
                create
            ),
        ),
        InstallStage::Consumed(container) if findings.outcome != InstallOutcome::Installs => (
            draft!(
                "The installer has already consumed the manifests, so they were read from {}.",
                container
            ),
            draft!(
                "Create a new install directory, and fix the files there after `openshift-install create manifests`."
            ),
        ),
        InstallStage::Agent => (
            draft!(
                "Only your own manifests were judged. The Agent-based Installer creates the others later, on the rendezvous host."
            ),
            Draft::default(),
        ),
        InstallStage::Manifests if !folder.is_complete() => (
            draft!(
                "Only your own manifests were judged. The directory does not include those of the installer."
            ),
            draft!(
                "Run preflight again after {} and before the install.",
                create
            ),
        ),
        InstallStage::Consumed(_) | InstallStage::Manifests => return,
    };
    let issue = Issue::new("stage", &Location::file(""), summary, remedy);
    if directory.stage == InstallStage::Configured || folder.manifests.is_empty() {
        findings.doubt(issue);
    } else {
        findings.note(issue);
    }
}

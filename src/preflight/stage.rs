//! Says what could not be judged at this stage of the install directory.

use super::findings::{Findings, Issue, Outcome};
use super::folder::Folder;
use super::location::Location;
use crate::intake::install_dir::{Directory, Stage};
use common::words::shell_word;
use mco::draft::{Draft, draft, quote};

pub fn report(directory: &Directory, folder: &Folder, findings: &mut Findings) {
    let root = quote(shell_word(&directory.root.to_string_lossy()));
    let create = draft!("`openshift-install create manifests --dir {}`", root);
    let (summary, remedy) = match directory.stage {
        Stage::Configured => (
            draft!("The directory has no manifests yet."),
            draft!(
                "Keep a copy of install-config.yaml, because the installer consumes it. Run {}, add your own manifests, and run preflight again.",
                create
            ),
        ),
        Stage::Agent if folder.manifests.is_empty() => (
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
        Stage::Consumed(container) if findings.outcome != Outcome::Installs => (
            draft!(
                "The installer has already consumed the manifests, so they were read from {}.",
                container
            ),
            draft!(
                "Create a new install directory, and fix the files there after `openshift-install create manifests`."
            ),
        ),
        Stage::Agent => (
            draft!(
                "Only your own manifests were judged. The Agent-based Installer creates the others later, on the rendezvous host."
            ),
            Draft::default(),
        ),
        Stage::Manifests if !folder.is_complete() => (
            draft!(
                "Only your own manifests were judged. The directory does not include those of the installer."
            ),
            draft!(
                "Run preflight again after {} and before the install.",
                create
            ),
        ),
        Stage::Consumed(_) | Stage::Manifests => return,
    };
    let issue = Issue::new("stage", &Location::file(""), summary, remedy);
    if directory.stage == Stage::Configured || folder.manifests.is_empty() {
        findings.doubt(issue);
    } else {
        findings.note(issue);
    }
}

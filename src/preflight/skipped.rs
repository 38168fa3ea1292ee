//! The files that the installer skips, and whether that matters.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::findings::{FileEntry, Findings, Issue};
use super::folder::{Folder, FolderKind, SkipReason, SkippedFile};
use super::location::Location;
use mco::api::Resource;
use mco::draft::{Draft, draft};
use mco::kind::Kind;
use mco::lint::is_butane;
use mco::reach::{self, Influence, Judgement, Reach};
use mco::release::Release;

const CHECK: &str = "unread-file";

/// Warns about each file with an object that no other file has. A README or a backup gets only a note.
pub fn report(folder: &Folder, release: Release, findings: &mut Findings) {
    let read = Vec::from_iter(folder.objects());
    let named = folder.objects().filter(|object| !object.name().is_empty());
    let names = BTreeSet::from_iter(named.map(|object| (object.kind_name(), object.name())));
    for skipped in &folder.skipped {
        let is_here = |object: &Value| match skipped.reason {
            _ if is_butane(object) => names.contains(&(Kind::MACHINE_CONFIG.name, object.name())),
            SkipReason::Overwritten | SkipReason::AddedLate(_) => read.contains(&object),
            _ => names.contains(&(object.kind_name(), object.name())),
        };
        let (kept, lost): (Vec<&Value>, Vec<&Value>) =
            skipped.objects().partition(|it| is_here(it));
        let is_copy = lost.is_empty() && !kept.is_empty();
        let doubt = skipped
            .may_yet_be_added(folder, release)
            .filter(|_| !is_copy);

        let location = skipped.manifest.location(0);
        let (summary, remedy) = skipped.explain(folder.kind);
        if let Some(reason) = doubt {
            let summary = draft!("{} The file {}, so it was not judged.", summary, reason);
            let remedy = draft!(
                "{} If it is not meant for this install, move it out of the directory.",
                remedy
            );
            findings.not_judged(Issue::new(CHECK, &location, summary, remedy));
            findings.account(FileEntry::file(
                &location.path,
                Judgement::NotJudged,
                draft!("It {}.", reason),
            ));
            continue;
        }
        findings.account(FileEntry::file(
            &location.path,
            Judgement::Unrelated,
            summary.clone(),
        ));
        if skipped.reason == SkipReason::Outside {
            continue;
        }
        if lost.is_empty() {
            findings.note(Issue::new(CHECK, &location, summary, ""));
        } else {
            let summary = draft!(
                "{} The objects in this file never reach the cluster.",
                summary
            );
            findings.warn(Issue::new(CHECK, &location, summary, remedy));
        }
    }
    for unsure in &folder.unsure {
        let summary = match unsure.message.clone() {
            message if message.is_empty() => draft!("It {}.", unsure.reason),
            message => draft!("It {} ({}).", unsure.reason, Draft::from(message)),
        };
        let location = Location::file(&unsure.path);
        findings.account(FileEntry::file(
            &unsure.path,
            Judgement::NotJudged,
            summary.clone(),
        ));
        findings.not_judged(Issue::new(
            "not-judged",
            &location,
            summary,
            unsure.remedy.clone(),
        ));
    }
    let manifests = folder.manifests.values();
    for manifest in manifests.filter(|manifest| manifest.documents.is_run_together) {
        findings.warn(Issue::new(
            "run-together",
            &manifest.location(0),
            "Two objects follow each other without `---`, so the second overwrites the first.",
            "Put each object in a separate file.",
        ));
    }
}

impl SkippedFile {
    /// Its Kubernetes objects and Butane configs.
    fn objects(&self) -> impl Iterator<Item = &Value> {
        self.manifest.documents.all.iter().filter(|object| {
            is_butane(object) || !(object.kind_name().is_empty() || object.name().is_empty())
        })
    }

    fn is_butane(&self) -> bool {
        let name = self.manifest.path.to_ascii_lowercase();
        self.objects().any(is_butane) || name.ends_with(".bu") || name.ends_with(".butane")
    }

    /// How the file could reach a node, if a step before the install may still turn it into a manifest. If the
    /// installer runs next, only the input of another tool can become one. In a repository, any file can.
    fn may_yet_be_added(&self, folder: &Folder, release: Release) -> Option<Draft> {
        if folder.kind == FolderKind::Consumed || self.reason == SkipReason::Overwritten {
            return None;
        }
        if self.is_butane() {
            return Some("is a Butane config whose MachineConfig is missing".into());
        }
        if self.reason == SkipReason::Outside {
            return None;
        }
        let path = Path::new(&self.manifest.path);
        let Reach::NotJudged(found) = reach::file(path, &self.bytes, release) else {
            return None;
        };
        let is_finished =
            self.manifest.documents.unreadable.is_none() && self.objects().count() > 0;
        let is_source = !is_finished && found.influence != Influence::Unlisted;
        let is_open = matches!(folder.kind, FolderKind::Repository | FolderKind::Assisted);
        (is_source || is_open).then_some(found.reason)
    }

    /// Why the installer skips the file, and the remedy.
    fn explain(&self, kind: FolderKind) -> (Draft, Draft) {
        let folders = match kind {
            FolderKind::Agent => "openshift/",
            _ => "manifests/ or openshift/",
        };
        let summary = match self.reason {
            SkipReason::Extension(ends) => {
                draft!("The installer reads only files that end in {}.", ends)
            }
            SkipReason::Subfolder => draft!("The installer does not read subfolders."),
            SkipReason::Outside => draft!("The installer reads manifests only in {}.", folders),
            SkipReason::Hidden => {
                draft!("The bootstrap host does not copy a file whose name starts with a dot.")
            }
            SkipReason::Overwritten => draft!(
                "On the bootstrap host, the file of the same name in openshift/ overwrites it."
            ),
            SkipReason::NotForAgent => {
                draft!("The Agent-based Installer reads openshift/, but not manifests/.")
            }
            SkipReason::AddedLate(container) => draft!(
                "This file was written after the installer consumed the manifests, so it is not in {}.",
                container
            ),
        };
        let remedy = match self.reason {
            _ if self.is_butane() && kind != FolderKind::Consumed => draft!(
                "Translate it with `butane`, and save the output in openshift/ as a .yaml file."
            ),
            SkipReason::Extension(_) => {
                draft!("If it is a finished manifest, rename it to end in .yaml.")
            }
            SkipReason::Subfolder => draft!("Move it up, beside the other manifests."),
            SkipReason::Outside => Draft::default(),
            SkipReason::Hidden => draft!("Remove the dot."),
            SkipReason::Overwritten => draft!("Rename one of the two."),
            SkipReason::NotForAgent => draft!("Move it into openshift/."),
            SkipReason::AddedLate(_) => draft!(
                "Create the install directory again, and add the file after `openshift-install create manifests`."
            ),
        };
        (summary, remedy)
    }
}

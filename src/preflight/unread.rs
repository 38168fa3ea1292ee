//! The files that the installer passes over, and whether that matters.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::account::Entry;
use super::documents::{self, title};
use super::findings::{Fault, Findings};
use super::folder::{Folder, Manifest, Stage};
use mco::api::Resource;
use mco::reach::judgement::Judgement;
use mco::reach::{self, Reach, Why};
use mco::release::Release;

const CHECK: &str = "unread-file";

/// A file that reaches neither reader.
pub struct Unread {
    pub manifest: Manifest,
    pub bytes: Vec<u8>,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// It lacks these endings.
    Extension(&'static str),
    Subfolder,
    Hidden,
    /// `openshift/` has a file of its name.
    Overwritten,
    NotForAgent,
    /// The installer had moved the manifests into this file.
    AddedLate(&'static str),
    /// It is in neither of the two folders.
    Outside,
}

/// Warns of each file that holds an object which no other file brings. A README or a backup is only noted.
pub fn report(folder: &Folder, release: Release, findings: &mut Findings) {
    let read = Vec::from_iter(folder.objects());
    let titles: BTreeSet<String> = folder.objects().map(title).collect();
    for unread in &folder.unread {
        let is_here = |object: &Value| match unread.cause {
            _ if documents::is_butane(object) => {
                titles.contains(&format!("MachineConfig/{}", object.name()))
            }
            Cause::Overwritten | Cause::AddedLate(_) => read.contains(&object),
            _ => titles.contains(&title(object)),
        };
        let (kept, lost): (Vec<&Value>, Vec<&Value>) = unread.objects().partition(|it| is_here(it));
        let is_copy = lost.is_empty() && !kept.is_empty();
        let doubt = unread
            .may_yet_be_added(folder, release)
            .filter(|_| !is_copy);

        let place = unread.manifest.place(0);
        let (summary, remedy) = unread.explain(folder.stage);
        if let Some(reason) = doubt {
            let summary = format!("{summary} The file {reason}, and was not judged.");
            let remedy = format!("{remedy} If it is not meant for this install, move it away.");
            findings.not_judged(Fault::new(CHECK, &place, &summary, remedy));
            findings.account(Entry::file(
                &place.path,
                Judgement::NotJudged,
                format!("It {reason}."),
            ));
            continue;
        }
        findings.account(Entry::file(&place.path, Judgement::Unrelated, &summary));
        if unread.cause == Cause::Outside {
            continue;
        }
        if lost.is_empty() {
            findings.note(Fault::new(CHECK, &place, summary, ""));
        } else {
            let summary = format!("{summary} What it holds never reaches the cluster.");
            findings.warn(Fault::new(CHECK, &place, summary, remedy));
        }
    }
    let manifests = folder.manifests.values();
    for manifest in manifests.filter(|manifest| manifest.documents.is_run_together) {
        findings.warn(Fault::new(
            "run-together",
            &manifest.place(0),
            "Two objects follow each other without `---`, so the second overwrites the first.",
            "Give each object a file of its own.",
        ));
    }
}

impl Unread {
    /// Its Kubernetes objects and Butane configs.
    fn objects(&self) -> impl Iterator<Item = &Value> {
        self.manifest.documents.all.iter().filter(|object| {
            documents::is_butane(object)
                || !(object.kind_name().is_empty() || object.name().is_empty())
        })
    }

    fn is_butane(&self) -> bool {
        let name = self.manifest.path.to_ascii_lowercase();
        self.objects().any(documents::is_butane)
            || name.ends_with(".bu")
            || name.ends_with(".butane")
    }

    /// How the file could reach a node, if a step before the install may still turn it into a manifest. Where the
    /// installer runs next, that is so only of a source for another tool. In a repository it is so of any file.
    fn may_yet_be_added(&self, folder: &Folder, release: Release) -> Option<String> {
        if folder.stage == Stage::Consumed || self.cause == Cause::Overwritten {
            return None;
        }
        if self.is_butane() {
            return Some("is a Butane config whose MachineConfig is not here".to_owned());
        }
        if self.cause == Cause::Outside {
            return None;
        }
        let path = Path::new(&self.manifest.path);
        let Reach::NotJudged(found) = reach::file(path, &self.bytes, release) else {
            return None;
        };
        let is_finished =
            self.manifest.documents.unreadable.is_none() && self.objects().count() > 0;
        let is_source = !is_finished && found.why != Why::Unlisted;
        (is_source || folder.stage == Stage::Repository).then_some(found.reason)
    }

    fn explain(&self, stage: Stage) -> (String, String) {
        let folders = match stage {
            Stage::Agent => "openshift/",
            _ => "manifests/ or openshift/",
        };
        let both = |summary: &str, remedy: &str| (summary.to_owned(), remedy.to_owned());
        let (summary, remedy) = match self.cause {
            Cause::Extension(ends) => (
                format!("The installer reads only files that end in {ends}."),
                "If it is a finished manifest, rename it to end in .yaml.".to_owned(),
            ),
            Cause::Subfolder => (
                "The installer reads no subfolder.".to_owned(),
                format!("Move it up, into {folders} itself."),
            ),
            Cause::Outside => (
                format!("The installer reads no manifest outside {folders}."),
                String::new(),
            ),
            Cause::Hidden => both("The bootstrap host does not copy a file whose name starts with a dot.", "Remove the dot."),
            Cause::Overwritten => both("On the bootstrap host, the file of the same name in openshift/ overwrites it.", "Rename one of the two."),
            Cause::NotForAgent => both("The agent-based installer reads openshift/, and not manifests/.", "Move it into openshift/."),
            Cause::AddedLate(container) => (
                format!("The installer had consumed the manifests before this was written: {container} does not have it."),
                "Make the install directory again, and add the file after `openshift-install create manifests`.".to_owned(),
            ),
        };
        if self.is_butane() && stage != Stage::Consumed {
            let remedy =
                "Translate it with `butane`, and save the output in openshift/ as a .yaml file.";
            return (summary, remedy.to_owned());
        }
        (summary, remedy)
    }
}

//! The answer for a whole directory: its stage and release settled, its findings placed and redacted.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::account::Entry;
use super::findings::{Fault, Findings, Outcome, Place};
use super::folder::Folder;
use super::unread::Cause;
use super::{judge_folder, stated};
use crate::diagnosis::{Cluster, Diagnosis, Finding, Severity};
use crate::intake::install_dir::{Directory, Outside, Stage};
use crate::redact::{Redactor, Secrecy};
use common::words::{count, shell_word};
use mco::reach::judgement::Judgement;
use mco::release::{Release, fact};

/// The JSON report is this type as it stands.
#[derive(Serialize)]
pub struct Forecast {
    pub schema: u32,
    pub cluster: Cluster,
    /// `X.Y`, or null if nothing names it.
    pub release: Option<String>,
    /// `--release`, or the file that names it.
    pub release_from: Option<String>,
    pub outcome: Outcome,
    pub summary: String,
    /// How many manifests were judged.
    pub manifests: usize,
    /// Errors first. Each `file` is a path from the current folder.
    pub findings: Vec<Finding>,
    /// What became of each file and object.
    pub files: Vec<Entry>,
}

pub fn forecast(
    directory: &Directory,
    outside: &Outside,
    asked: Option<Release>,
    secrecy: Secrecy,
) -> Result<Forecast> {
    let mut folder = match directory.stage {
        Stage::Agent => Folder::of_agent(&directory.files),
        Stage::Consumed(container) => {
            Folder::consumed(&directory.files, &directory.left_behind, container)
        }
        Stage::Configured | Stage::Manifests => Folder::of(&directory.files),
    };
    for file in &outside.butane {
        folder.pass_over(file, Cause::Outside);
    }
    let stated = stated::release(&folder).or(directory.recorded_release);
    let named = asked.map(|release| (release, "--release")).or(stated);
    let release = named.map(|(release, _)| release);
    let mut findings = match release {
        Some(release) => in_release(&folder, release),
        None => in_any_release(&folder),
    };
    report_stage(directory, &folder, &mut findings);
    let empty = folder
        .empty
        .iter()
        .map(|path| (path, "It holds no object."));
    let beside = outside
        .names
        .iter()
        .map(|name| (name, "It is not among the manifests."));
    for (path, why) in empty.chain(beside) {
        findings.account(Entry::file(path, Judgement::Unrelated, why));
    }

    let Findings {
        outcome,
        mut list,
        mut entries,
        ..
    } = findings;
    list.sort_by_key(|finding| finding.severity);
    let redactor = Redactor::knowing(&Vec::from_iter(folder.objects()), secrecy)?;
    for finding in &mut list {
        finding.summary = redactor.text(&finding.summary);
        finding.remedy = redactor.text(&finding.remedy);
        finding.file = finding
            .file
            .as_deref()
            .map(|path| from_here(&directory.root, path));
    }
    entries.sort_by(|a, b| a.file.cmp(&b.file));
    for entry in &mut entries {
        entry.file = from_here(&directory.root, &entry.file);
        entry.object = entry.object.as_deref().map(|object| redactor.text(object));
        entry.reason = entry.reason.as_deref().map(|reason| redactor.text(reason));
    }
    Ok(Forecast {
        schema: Diagnosis::SCHEMA,
        cluster: stated::cluster(&folder, release),
        release: release.map(|release| release.to_string()),
        release_from: named.map(|(_, source)| source.to_owned()),
        outcome,
        summary: summary(outcome, &list),
        manifests: folder.manifests.len(),
        findings: list,
        files: entries,
    })
}

fn in_release(folder: &Folder, release: Release) -> Findings {
    let mut findings = judge_folder(folder, release);
    if !release.has(fact::PREFLIGHT_KNOWS) || release > Release::NEWEST {
        let summary = format!(
            "bootdrift knows the rules of {} to {}, and {release} may have others.",
            Release::known()
                .find(|it| it.has(fact::PREFLIGHT_KNOWS))
                .unwrap_or(Release::NEWEST),
            Release::NEWEST
        );
        unsettle(&mut findings, summary, "Weigh the other findings yourself.");
    }
    findings
}

/// An outcome stands only if every release gives it.
fn in_any_release(folder: &Folder) -> Findings {
    let is_tried = |it: &Release| it.has(fact::PREFLIGHT_TRIES) && it.changes_a_fact();
    let tried: Vec<Release> = Release::known().filter(is_tried).collect();
    let mut all: Vec<Findings> = tried
        .iter()
        .map(|release| judge_folder(folder, *release))
        .collect();
    let agree = all
        .iter()
        .all(|findings| findings.outcome == all[0].outcome);
    let worst = (0..all.len())
        .max_by_key(|at| all[*at].outcome)
        .unwrap_or_default();
    let mut findings = all.swap_remove(worst);
    if !agree {
        let summary = format!(
            "Nothing here names the release, and the outcome depends on it. The other findings are for {}.",
            tried[worst]
        );
        unsettle(
            &mut findings,
            summary,
            "Add `--release X.Y`, with the version that `openshift-install version` prints.",
        );
    }
    findings
}

/// Takes back the outcome: what would be errors are only warnings.
fn unsettle(findings: &mut Findings, summary: String, remedy: &str) {
    for finding in &mut findings.list {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    findings.outcome = Outcome::Unknown;
    findings.doubt(Fault::new("release", &Place::file(""), summary, remedy));
    findings.list.rotate_right(1);
}

fn report_stage(directory: &Directory, folder: &Folder, findings: &mut Findings) {
    let here = Place::file("");
    let create = format!(
        "openshift-install create manifests --dir {}",
        shell_word(&directory.root.to_string_lossy())
    );
    match directory.stage {
        Stage::Configured => {
            let remedy = format!(
                "Keep a copy of install-config.yaml, which the installer consumes. Run `{create}`, add your own manifests, and run preflight again."
            );
            findings.doubt(Fault::new(
                "stage",
                &here,
                "The directory has no manifests yet.",
                remedy,
            ));
        }
        Stage::Agent if folder.manifests.is_empty() => {
            let summary = "Nothing was judged: openshift/ has no manifest, and an agent install makes its own on the rendezvous host.";
            let remedy = "Put your manifests into openshift/, and run preflight again. If you have none, preflight has nothing to check.";
            findings.doubt(Fault::new("stage", &here, summary, remedy));
        }
        _ if folder.manifests.is_empty() => {
            let summary = "Nothing was judged: the installer would read none of the files here.";
            let remedy = format!(
                "Run `{create}`, add your own manifests to openshift/, and run preflight again."
            );
            findings.doubt(Fault::new("stage", &here, summary, remedy));
        }
        Stage::Consumed(container) if findings.outcome != Outcome::Installs => {
            let summary = format!(
                "The manifests were read from {container}, into which the installer has moved them."
            );
            let remedy = "Make a new install directory, and fix the files there after `openshift-install create manifests`.";
            findings.note(Fault::new("stage", &here, summary, remedy));
        }
        Stage::Agent => {
            let summary = "Only your own manifests were judged: an agent install makes the others on the rendezvous host.";
            findings.note(Fault::new("stage", &here, summary, ""));
        }
        Stage::Manifests if !folder.is_whole() => {
            let summary = "Only your own manifests were judged: the installer's are not here.";
            let remedy = format!("Run preflight again between `{create}` and the install.");
            findings.note(Fault::new("stage", &here, summary, remedy));
        }
        Stage::Consumed(_) | Stage::Manifests => {}
    }
}

/// A CI annotation needs a path without `./`.
fn from_here(root: &Path, path: &str) -> String {
    let whole = root.join(path);
    whole
        .strip_prefix(".")
        .unwrap_or(&whole)
        .to_string_lossy()
        .into_owned()
}

fn summary(outcome: Outcome, findings: &[Finding]) -> String {
    let sentence = match outcome {
        Outcome::Installs => {
            "Bootstrap and the cluster will render the same config for the control plane."
        }
        Outcome::Unknown => "The directory does not show how the install will end.",
        Outcome::Drifts => {
            "The control plane will boot from a config that the cluster never renders, and its pool will be Degraded."
        }
        Outcome::CreationFails => {
            "The bootstrap host will not get every manifest into the cluster, and the install will time out."
        }
        Outcome::RenderFails => {
            "The bootstrap host will render no config, so no control-plane node will boot."
        }
    };
    match findings
        .iter()
        .filter(|finding| finding.severity == Severity::Warning)
        .count()
    {
        warnings if warnings > 0 && outcome == Outcome::Installs => {
            format!("{sentence} But see {}.", count(warnings, "warning"))
        }
        _ => sentence.to_owned(),
    }
}

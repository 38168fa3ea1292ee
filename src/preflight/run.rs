//! Judges an install directory, and builds the redacted report.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::exact::Supplies;
use super::findings::{FileEntry, Findings, InstallOutcome};
use super::folder::{Folder, FolderKind, SkipReason};
use super::installer::Installer;
use super::sides::PoolNames;
use super::{judge, stage, stated};
use crate::diagnosis::{Cluster, Diagnosis};
use crate::finding::{Finding, Severity};
use crate::redact::{DraftFinding, Redacted, Secrecy, Wording};
use common::words::count;
use gather::install_dir::{Directory, InstallStage, Outside};
use mco::draft::{Draft, quote};
use mco::reach::Judgement;
use mco::release::Release;
use mco::template::Payload;

/// The result. The JSON report has exactly these fields.
#[derive(Serialize)]
pub struct Preflight {
    pub schema: u32,
    pub cluster: Cluster,
    /// `X.Y`, or null if nothing names it.
    pub release: Option<String>,
    /// `--release`, or the file that names it.
    pub release_from: Option<String>,
    pub outcome: InstallOutcome,
    pub summary: String,
    /// How many manifests were judged.
    pub manifests: usize,
    /// Errors first. Each `file` is a path from the current folder.
    pub findings: Vec<Finding>,
    /// The judgement of each file and object.
    pub files: Vec<FileEntry>,
    /// Empty without a payload.
    pub pools: Vec<PoolNames>,
}

pub fn folder_of(directory: &Directory, installer: Option<Installer>) -> Folder {
    let mut folder = match directory.stage {
        InstallStage::Agent => Folder::of_agent(&directory.files),
        InstallStage::Consumed(container) => {
            Folder::consumed(&directory.files, &directory.left_behind, container)
        }
        _ => Folder::of(&directory.files),
    };
    // Any other directory shows which installer it is for.
    match installer.filter(|_| folder.kind == FolderKind::Repository) {
        Some(Installer::Agent) => folder = Folder::of_agent(&directory.files),
        Some(Installer::Assisted) => {
            folder = Folder::new(FolderKind::Assisted);
            for file in &directory.files {
                folder.add_extra(file.path.split_once('/').unwrap_or_default().1, file);
            }
        }
        Some(Installer::OpenshiftInstall) | None => {}
    }
    folder
}

pub fn run(
    directory: &Directory,
    outside: &Outside,
    asked: Option<Release>,
    payload: Option<&Payload>,
    installer: Option<Installer>,
    secrecy: Secrecy,
) -> Result<Preflight> {
    run_on(
        folder_of(directory, installer),
        directory,
        outside,
        asked,
        payload,
        secrecy,
    )
}

/// `folder` is what the installer takes of `directory`.
pub fn run_on(
    mut folder: Folder,
    directory: &Directory,
    outside: &Outside,
    asked: Option<Release>,
    payload: Option<&Payload>,
    secrecy: Secrecy,
) -> Result<Preflight> {
    for file in &outside.butane {
        folder.skip(file, SkipReason::Outside);
    }
    let stated = stated::release(&folder).or(directory.recorded_release);
    let of_payload = payload.and_then(|payload| Some((payload.release()?, "--payload")));
    let named = (asked.map(|release| (release, "--release")))
        .or(of_payload)
        .or(stated);
    ensure!(
        named.is_some() || payload.is_none(),
        "neither the directory nor the payload names the release; add `--release X.Y`"
    );
    let supplies = payload.map(|payload| Supplies::of(directory, payload));
    let release = named.map(|(release, _)| release);
    let (mut findings, sides) = judge::in_stated_release(&folder, release, supplies);
    if let Some(supplies) = supplies {
        supplies.check_release(stated, &mut findings);
    }
    stage::report(directory, &folder, &mut findings);
    let empty = folder
        .empty
        .iter()
        .map(|path| (path, "It contains no object."));
    let beside = outside
        .names
        .iter()
        .map(|name| (name, "It is not a manifest."));
    for (path, why) in empty.chain(beside) {
        findings.account(FileEntry::file(path, Judgement::Unrelated, why));
    }

    let skipped = folder
        .skipped
        .iter()
        .map(|skipped| &skipped.manifest.documents);
    let objects = folder
        .objects()
        .chain(skipped.flat_map(|documents| &documents.all));
    let redacted = Redacted::new(folder.clone(), &objects.collect_vec(), secrecy)?;
    let named = named.map(|(release, source)| (release, quote(source)));
    Ok(Preflight {
        pools: sides.pools(redacted.redactor()),
        ..conclude(
            &redacted,
            findings,
            named,
            supplies,
            (&directory.root, folder.lines()),
        )
    })
}

/// `named` is the release, and where it was found.
fn conclude(
    folder: &Redacted<Folder>,
    findings: Findings,
    named: Option<(Release, Draft)>,
    supplies: Option<Supplies>,
    (root, lines): (&Path, HashMap<Draft, usize>),
) -> Preflight {
    let (release, release_from) = named.unzip();
    let wording = folder.wording(|folder| {
        let Findings { list, entries, .. } = judge::in_stated_release(folder, release, supplies).0;
        let reasons = entries.into_iter().filter_map(|entry| entry.reason);
        list.into_iter()
            .flat_map(DraftFinding::drafts)
            .chain(reasons)
            .collect()
    });
    let text = |draft: Draft| wording.text(&draft);
    let list = worded(&findings.list, &wording, root, &lines);
    let files = findings.entries.into_iter().map(|entry| FileEntry {
        file: from_here(root, &text(entry.file)),
        object: entry.object.map(text),
        judgement: entry.judgement,
        reason: entry.reason.map(text),
    });
    Preflight {
        schema: Diagnosis::SCHEMA,
        cluster: stated::cluster(folder, release),
        release: release.map(|release| release.to_string()),
        release_from: release_from.map(text),
        outcome: findings.outcome,
        summary: summary(findings.outcome, &list),
        manifests: folder.manifests.len(),
        findings: list,
        files: files.sorted_by(|a, b| a.file.cmp(&b.file)).collect(),
        pools: Vec::new(),
    }
}

/// Errors first. Each `file` becomes a path from the current folder.
pub fn worded(
    drafts: &[DraftFinding],
    wording: &Wording,
    root: &Path,
    lines: &HashMap<Draft, usize>,
) -> Vec<Finding> {
    let list = drafts.iter().map(|draft| {
        let finding = wording.finding(draft);
        let file = finding.file.as_deref().map(|path| from_here(root, path));
        finding
            .with_file(file)
            .with_line(lines.get(&draft.subject).copied())
    });
    list.sorted_by_key(|finding| finding.severity).collect()
}

/// A CI annotation needs a path without `./`.
fn from_here(root: &Path, path: &str) -> String {
    let path = root.join(path);
    path.strip_prefix(".")
        .unwrap_or(&path)
        .to_string_lossy()
        .into_owned()
}

pub(super) fn summary(outcome: InstallOutcome, findings: &[Finding]) -> String {
    let sentence = match outcome {
        InstallOutcome::Installs => {
            "Bootstrap and the cluster will render the same config for the control plane."
        }
        InstallOutcome::Unknown => {
            "The result of the install cannot be predicted from this directory."
        }
        InstallOutcome::Drifts => {
            "The control plane will boot from a config that the cluster never renders, and its pool will be degraded."
        }
        InstallOutcome::CreationFails => {
            "The bootstrap host cannot create every manifest in the cluster, so the install will time out."
        }
        InstallOutcome::RenderFails => {
            "The bootstrap host cannot render a config, so the control plane nodes will not boot."
        }
    };
    match findings
        .iter()
        .filter(|finding| finding.severity == Severity::Warning)
        .count()
    {
        warnings if warnings > 0 && outcome == InstallOutcome::Installs => {
            format!("{sentence} But see {}.", count(warnings, "warning"))
        }
        _ => sentence.to_owned(),
    }
}

//! A folder of extra manifests under any name, as ZTP and the Assisted Installer keep them.
//!
//! A plain file reaches the installer as it is. What a kustomization, a chart or a Butane config gives is judged as if
//! each object were saved in a file of its own.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::findings::InstallOutcome;
use super::folder::{Folder, FolderKind, ManifestFile, Unsure};
use super::installer::Installer;
use super::run::{self, Preflight};
use crate::finding::{Finding, Severity};
use crate::intake::manifests::{Action, Contents, Delivery, Manifest, Manifests, OtherFile};
use crate::redact::Secrecy;
use common::json::Json;
use common::limits::FILE_BYTES;
use gather::install_dir::{Directory, File, InstallStage, Outside, read_file};
use mco::api::Resource;
use mco::draft::Draft;
use mco::kind::Kind;
use mco::release::Release;

/// `found` is what the reader of manifests found in `root`.
pub fn run_on_extra(
    root: &Path,
    found: &Manifests,
    installer: Option<Installer>,
    release: Option<Release>,
) -> Result<Preflight> {
    let is_unbuilt = |file: &OtherFile| {
        matches!(
            file.contents,
            Contents::Unbuilt(_) | Contents::Unparsable { .. }
        )
    };
    ensure!(
        !found.objects.is_empty() || found.other_files.iter().any(is_unbuilt),
        "{} is not an install directory, and has no manifests",
        root.display()
    );
    let directory = Directory::without_files(InstallStage::Extra);
    let judge = |installer: Installer| {
        let folder = folder(root, found, installer.folder_kind())?;
        run::run_on(
            folder,
            &directory,
            &Outside::default(),
            release,
            None,
            Secrecy::Usual,
        )
    };
    match installer {
        Some(installer) => judge(installer),
        None => Ok(agreed(
            judge(Installer::OpenshiftInstall)?,
            [judge(Installer::Agent)?, judge(Installer::Assisted)?],
        )),
    }
}

/// An outcome counts only if every installer gives it.
fn agreed(first: Preflight, others: [Preflight; 2]) -> Preflight {
    if others.iter().all(|other| other.outcome == first.outcome) {
        return first;
    }
    let worse = |worst: Preflight, other: Preflight| match other.outcome > worst.outcome {
        true => other,
        false => worst,
    };
    let mut worst = others.into_iter().fold(first, worse);
    for finding in &mut worst.findings {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    let finding = Finding::new(
        Severity::Warning,
        "installer",
        "the folder",
        "The outcome depends on the installer. The other findings are for the one that does worst.",
        "Add `--installer` with openshift-install, agent or assisted.",
    );
    worst.findings.insert(0, finding);
    worst.outcome = InstallOutcome::Unknown;
    worst.summary = run::summary(worst.outcome, &worst.findings);
    worst
}

fn folder(root: &Path, found: &Manifests, kind: FolderKind) -> Result<Folder> {
    let mut extra = Extra {
        root,
        folder: Folder::new(kind),
    };
    let by_file = found
        .objects
        .iter()
        .into_group_map_by(|it| it.origin.file.as_deref());
    for (path, manifests) in by_file.into_iter().sorted_by_key(|it| it.0) {
        let path = path.unwrap_or_default();
        if manifests.iter().all(|it| it.delivery == Delivery::Written) {
            extra.add_file(Path::new(path), read_file(Path::new(path), FILE_BYTES)?);
        } else {
            for (at, manifest) in manifests.into_iter().enumerate() {
                extra.add_object(path, at, manifest);
            }
        }
    }
    found
        .other_files
        .iter()
        .for_each(|file| extra.add_other(file));
    Ok(extra.folder)
}

struct Extra<'a> {
    root: &'a Path,
    folder: Folder,
}

impl Extra<'_> {
    fn add_file(&mut self, path: &Path, bytes: Vec<u8>) {
        let name = path
            .strip_prefix(self.root)
            .unwrap_or(path)
            .to_string_lossy();
        let path = path.display().to_string();
        self.folder.add_extra(&name, &File { path, bytes });
    }

    fn add_object(&mut self, path: &str, at: usize, manifest: &Manifest) {
        let object = &manifest.object;
        if let Some(unresolved) = &manifest.unresolved {
            return self.doubt(path, unresolved.reason(), unresolved.remedy().into());
        }
        if ![Delivery::Written, Delivery::Built].contains(&manifest.delivery) {
            let reason = "wraps objects, and an installer does not unwrap them";
            let remedy =
                "Give the installer the plain objects, and apply the wrapper after the install.";
            self.doubt(path, reason.into(), remedy.into());
        }
        if holds_manifests(manifest) {
            for (name, text) in object.members("data") {
                let beside = Path::new(path).with_file_name(name);
                let path = if beside.is_file() {
                    beside.display().to_string()
                } else {
                    path.to_owned()
                };
                let bytes = text.text("").into();
                self.folder.add_extra(name, &File { path, bytes });
            }
        } else if !matches!(manifest.action, Action::Delete | Action::Nothing(_)) {
            let written = ManifestFile::written(path, at, object.clone(), manifest.origin.line);
            let name = format!("built-{:06}.yaml", self.folder.manifests.len());
            self.folder.manifests.insert(name, written);
        }
    }

    fn add_other(&mut self, file: &OtherFile) {
        let path = file.path.display().to_string();
        match &file.contents {
            Contents::Unrelated | Contents::Unlisted(_) => {}
            Contents::Read(bytes)
            | Contents::Unparsable { bytes, .. }
            | Contents::Incomplete { bytes, .. } => self.add_file(&file.path, bytes.clone()),
            Contents::Unread(reason) => self.doubt(&path, reason.clone(), Draft::default()),
            Contents::UnusedValues => self.doubt(
                &path,
                "has values, and the chart was built without them".into(),
                "If the cluster uses it, add it with `--values`.".into(),
            ),
            Contents::Unbuilt(failure) => self.folder.unsure.push(Unsure {
                path,
                reason: failure.reason.clone(),
                message: failure.message.clone(),
                remedy: failure.remedy.clone(),
            }),
        }
    }

    fn doubt(&mut self, path: &str, reason: Draft, remedy: Draft) {
        self.folder.unsure.push(Unsure {
            path: path.to_owned(),
            reason,
            message: String::new(),
            remedy,
        });
    }
}

/// ZTP gives the Assisted Installer a ConfigMap that kustomize makes, with one key for each manifest.
fn holds_manifests(manifest: &Manifest) -> bool {
    let is_manifest = |(name, text): (&String, &serde_json::Value)| {
        let first = mco::document::first(text.text("")).unwrap_or_default();
        [".yaml", ".yml", ".json"]
            .iter()
            .any(|end| name.ends_with(end))
            && !first.kind_name().is_empty()
    };
    manifest.delivery == Delivery::Built
        && Kind::of(&manifest.object) == Some(Kind::CONFIG_MAP)
        && manifest.object.members("data").any(is_manifest)
}

//! The manifests of an install directory, wherever the installer has put them by now.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use regex::regex;
use serde_json::Value;

use super::folder::{Folder, read_file, reading};
use super::{BOOTSTRAP_CONFIG, FOLDERS, File, is_git, state};
use common::json::Json;
use common::limits;
use mco::api::Resource;
use mco::document;
use mco::release::Release;
use mco::view::{self, Body};

/// The installer treats `manifests/` as its own only if this file exists.
pub const CLUSTER_CONFIG: &str = "manifests/cluster-config.yaml";
/// Where the bootstrap host has its copy of the install directory.
pub const ON_BOOTSTRAP: &str = "/opt/openshift/";
/// The CA of the API server's client certificates.
pub const KUBE_CA: &str = "tls/kube-apiserver-complete-client-ca-bundle.crt";
const IGNITION_FILES: [&str; 2] = [BOOTSTRAP_CONFIG, "bootstrap-in-place-for-live-iso.ign"];

#[derive(Clone, Debug, PartialEq)]
pub enum InstallStage {
    /// The installer has written no manifest yet, and neither has the user.
    Configured,
    /// The folders hold the manifests: the user's, and after `create manifests` the installer's too.
    Manifests,
    /// The installer has moved them into the file of this name.
    Consumed(&'static str),
    /// The agent-based installer's folder. The installer's own manifests are made later, on the rendezvous host.
    Agent,
    /// It is no install directory, but only a folder of the user's manifests.
    Extra,
}

pub struct Directory {
    /// As the user gave it.
    pub root: PathBuf,
    pub stage: InstallStage,
    /// Whatever is in the two folders, or was when the installer consumed them.
    pub files: Vec<File>,
    /// Files that are in the two folders although the installer has consumed the manifests.
    pub left_behind: Vec<File>,
    /// The one certificate of the bootstrap config that a render reads and no manifest has.
    pub certificates: Vec<File>,
    /// The release that the installer's own records name, and the file that has it.
    pub recorded_release: Option<(Release, &'static str)>,
}

impl Directory {
    pub fn without_files(stage: InstallStage) -> Self {
        Self {
            root: PathBuf::new(),
            stage,
            files: Vec::new(),
            left_behind: Vec::new(),
            certificates: Vec::new(),
            recorded_release: None,
        }
    }

    /// Whether the folder has a file or a folder that only an install directory has.
    pub fn is_at(root: &Path) -> bool {
        let own = [
            "install-config.yaml",
            "agent-config.yaml",
            "cluster-manifests",
            state::NAME,
        ];
        let mut names = FOLDERS.iter().chain(&IGNITION_FILES).chain(&own);
        names.any(|name| root.join(name).exists())
    }

    pub fn read(root: &Path) -> Result<Self> {
        let folder = Folder::open(root)?;
        let mut directory = Self {
            root: root.to_owned(),
            files: on_disk(root)?,
            ..Self::without_files(InstallStage::Manifests)
        };
        if !directory
            .files
            .iter()
            .any(|file| file.path == CLUSTER_CONFIG)
        {
            directory.find_manifests(&folder)?;
        }
        if directory.recorded_release.is_none() {
            directory.recorded_release = logged_release(root);
        }
        Ok(directory)
    }

    /// For a directory whose `manifests/` is not the installer's.
    fn find_manifests(&mut self, folder: &Folder) -> Result<()> {
        for name in IGNITION_FILES {
            if let Some(config) = folder.document(name)? {
                return self.consumed(name, &config);
            }
        }
        let state = folder.document(state::NAME)?.unwrap_or_default();
        if let Some(config) = state::bootstrap_config(&state) {
            return self.consumed(state::NAME, config);
        }
        if folder.is_agent(&state) {
            self.stage = InstallStage::Agent;
            self.recorded_release = agent_release(folder, &state)?;
            if !self
                .files
                .iter()
                .any(|file| file.path.starts_with("openshift/"))
            {
                self.files.extend(state::extra_manifests(&state));
            }
        } else if self.files.is_empty() {
            if !folder.has("install-config.yaml") && state.is_null() {
                bail!(
                    "{} is not an install directory: it has no install-config.yaml, manifests/, openshift/ or bootstrap.ign",
                    self.root.display()
                );
            }
            self.stage = InstallStage::Configured;
        }
        Ok(())
    }

    fn consumed(&mut self, name: &'static str, config: &Value) -> Result<()> {
        let path = self.root.join(name);
        let inside = files_in(config, is_manifest).with_context(|| reading(&path))?;
        self.certificates = files_in(config, |it| it == KUBE_CA).with_context(|| reading(&path))?;
        ensure!(
            !inside.is_empty(),
            "{} contains no manifests",
            path.display()
        );
        self.left_behind = std::mem::replace(&mut self.files, inside);
        self.left_behind.retain(|file| !self.files.contains(file));
        self.stage = InstallStage::Consumed(name);
        Ok(())
    }
}

/// The installer names the agent's ClusterImageSet after its own version.
fn agent_release(folder: &Folder, state: &Value) -> Result<Option<(Release, &'static str)>> {
    const IMAGE_SET: &str = "cluster-manifests/cluster-image-set.yaml";
    let of = |set: &Value| {
        let tag = set.text("spec.releaseImage").rsplit(':').next();
        let name = set.name().trim_start_matches("openshift-");
        tag.and_then(Release::parse).or(Release::parse(name))
    };
    Ok(match folder.document(IMAGE_SET)? {
        Some(set) => of(&set).map(|release| (release, IMAGE_SET)),
        None => of(state::image_set(state)).map(|release| (release, state::NAME)),
    })
}

fn is_manifest(path: &str) -> bool {
    let folder = path.split_once('/').map(|(folder, _)| folder);
    folder.is_some_and(|folder| FOLDERS.contains(&folder))
}

/// Some of the files that a bootstrap config has in its copy of the install directory.
fn files_in(config: &Value, is_wanted: fn(&str) -> bool) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for file in config.list("storage.files") {
        let Some(path) = file.text("path").strip_prefix(ON_BOOTSTRAP) else {
            continue;
        };
        if !is_wanted(path) {
            continue;
        }
        let path = path.to_owned();
        match view::contents(&file["contents"]) {
            Body::Bytes(bytes) => files.push(File { path, bytes }),
            Body::Unknown(reason) => bail!("{path}: {reason}"),
        }
    }
    Ok(files)
}

fn on_disk(root: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let mut total = 0;
    for folder in FOLDERS
        .map(|name| root.join(name))
        .iter()
        .filter(|folder| folder.is_dir())
    {
        let walk = walkdir::WalkDir::new(folder).follow_links(true);
        for entry in walk
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_git(entry))
        {
            let entry = entry.with_context(|| reading(folder))?;
            if !entry.path().is_file() {
                continue;
            }
            let bytes = read_file(entry.path(), limits::FILE_BYTES)?;
            total += bytes.len();
            ensure!(
                total <= limits::FILE_BYTES,
                "the manifests of {} are larger than the limit of {} MiB",
                root.display(),
                limits::FILE_BYTES / limits::MIB
            );
            let path = entry
                .path()
                .strip_prefix(root)?
                .to_string_lossy()
                .into_owned();
            files.push(File { path, bytes });
        }
    }
    Ok(files)
}

/// Each run of the installer starts its log with its version. The log is a last resort, so a bad one is no error.
fn logged_release(root: &Path) -> Option<(Release, &'static str)> {
    const LOG: &str = ".openshift_install.log";
    let path = Some(root.join(LOG)).filter(|path| path.is_file())?;
    let bytes = read_file(&path, limits::FILE_BYTES).ok()?;
    let log = document::decode(&bytes);
    let last_run = regex!(r#"OpenShift Installer ([^\s"]+)"#)
        .captures_iter(&log)
        .last()?;
    Some((Release::parse(&last_run[1])?, LOG))
}

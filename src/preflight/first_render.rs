//! Only the bootstrap render, on the release's own templates.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::exact::{ExactSide, Supplies};
use super::findings::InstallOutcome;
use super::folder::Folder;
use super::{host, judge, run, stated};
use crate::diagnosis::Cluster;
use crate::finding::Finding;
use crate::redact::{DraftFinding, Redacted, Secrecy};
use gather::install_dir::{Directory, File};
use mco::release::Release;
use mco::template::Payload;

pub struct FirstRender {
    pub cluster: Cluster,
    pub release: Release,
    pub is_refused: bool,
    /// It is not redacted.
    pub result: Option<ExactSide>,
    pub findings: Vec<Finding>,
}

impl FirstRender {
    pub fn of_install(
        directory: &Directory,
        payload: &Payload,
        asked: Option<Release>,
    ) -> Result<Self> {
        let folder = run::folder_of(directory, None);
        let stated = stated::release(&folder).or(directory.recorded_release);
        let release = asked.or(payload.release()).or(stated.map(|it| it.0));
        let supplies = Supplies::of(directory, payload);
        Self::of(folder, &directory.root, supplies, release)
    }

    /// `files` are those of the bootstrap host's `/etc/mcc/bootstrap`, which is at `root`.
    pub fn of_host(
        root: &Path,
        files: &[File],
        payload: &Payload,
        asked: Option<Release>,
    ) -> Result<Self> {
        let folder = host::folder(files);
        let stated = stated::release(&folder).map(|it| it.0);
        let release = asked.or(payload.release()).or(stated);
        let supplies = Supplies {
            payload,
            certificates: &[],
            is_on_host: true,
        };
        Self::of(folder, root, supplies, release)
    }

    fn of(
        folder: Folder,
        root: &Path,
        supplies: Supplies,
        release: Option<Release>,
    ) -> Result<Self> {
        let release = release
            .context("neither the input nor the payload names the release; add `--release X.Y`")?;
        let (mut findings, result) = judge::at_bootstrap(&folder, supplies, release);
        supplies.check_release(stated::release(&folder), &mut findings);
        let objects = folder.objects().collect_vec();
        let redacted = Redacted::new(folder.clone(), &objects, Secrecy::Usual)?;
        let wording = redacted.wording(|folder| {
            let list = judge::at_bootstrap(folder, supplies, release).0.list;
            list.into_iter().flat_map(DraftFinding::drafts).collect()
        });
        Ok(Self {
            cluster: stated::cluster(&redacted, Some(release)),
            release,
            is_refused: findings.outcome == InstallOutcome::RenderFails,
            result,
            findings: run::worded(&findings.list, &wording, root, &folder.lines()),
        })
    }
}

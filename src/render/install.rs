//! The bootstrap render of a folder of manifests: an install directory, or the bootstrap host's copy of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::result::{Found, PoolName, Render};
use crate::preflight::FirstRender;
use common::limits;
use gather::install_dir::{Directory, File, read_file};
use mco::release::Release;
use mco::render::Side;
use mco::template::Payload;

const ON_HOST: &str = "etc/mcc/bootstrap";
/// The operator writes it into that folder.
const CONTROLLER_CONFIG: &str = "machineconfigcontroller-controllerconfig.yaml";

/// The bootstrap host's `/etc/mcc/bootstrap`, if `path` is that folder or the host's disk.
pub fn bootstrap_host_folder(path: &Path) -> Option<PathBuf> {
    let mut folders = [path.to_owned(), path.join(ON_HOST)].into_iter();
    folders.find(|folder| folder.join(CONTROLLER_CONFIG).is_file())
}

pub fn of_install(
    directory: &Directory,
    payload: &Payload,
    release: Option<Release>,
) -> Result<Render> {
    FirstRender::of_install(directory, payload, release).map(conclude)
}

pub fn of_bootstrap_host(
    folder: &Path,
    payload: &Payload,
    release: Option<Release>,
) -> Result<Render> {
    FirstRender::of_host(folder, &files_in(folder)?, payload, release).map(conclude)
}

/// The render skips subfolders.
fn files_in(folder: &Path) -> Result<Vec<File>> {
    let reading = |path: &Path| format!("reading {}", path.display());
    let (mut files, mut total) = (Vec::new(), 0);
    for entry in fs::read_dir(folder).with_context(|| reading(folder))? {
        let entry = entry.with_context(|| reading(folder))?;
        let path = entry.path();
        if !path.is_file() {
            continue;
        }
        let bytes = read_file(&path, limits::FILE_BYTES)?;
        total += bytes.len();
        ensure!(
            total <= limits::FILE_BYTES,
            "the files of {} are larger than the limit of {} MiB",
            folder.display(),
            limits::FILE_BYTES / limits::MIB
        );
        let path = entry.file_name().to_string_lossy().into_owned();
        files.push(File { path, bytes });
    }
    Ok(files)
}

fn conclude(first: FirstRender) -> Render {
    let is_certain = first.result.as_ref().is_some_and(|it| it.is_certain);
    let rendered = first.result.map(|it| it.rendered);
    let pools = rendered.iter().flat_map(|rendered| {
        rendered.pools.keys().map(move |pool| PoolName {
            name: pool.clone(),
            config: rendered.name(pool).filter(|_| is_certain),
        })
    });
    Render::from(Found {
        cluster: first.cluster,
        release: first.release,
        side: Side::Bootstrap,
        is_refused: first.is_refused,
        pools: pools.collect(),
        rendered,
        findings: first.findings,
    })
}

//! Reads the manifests of a change, and previews it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::day2::preview::{self, Manifest, Preview, Request};
use crate::evidence::Evidence;
use crate::mco::effect::Effect;
use crate::redact::{self, Secrecy};
use crate::{document, limits};

/// What `oc apply` reads of a folder.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub fn run(
    clear: Evidence,
    request: &Request,
    limit: Option<Effect>,
    secrecy: Secrecy,
) -> Result<Preview> {
    let forecast = preview::forecast(&clear, request)?;
    let manifests: Vec<_> = request.apply.iter().map(|it| &it.object).collect();
    let [evidence] = redact::hide_with([clear], &manifests, secrecy)?;
    Ok(preview::conclude(&evidence, forecast, limit))
}

/// The objects in files, in folders at any depth, and on standard input for `-`.
pub fn manifests(paths: &[PathBuf]) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for path in paths {
        let before = manifests.len();
        if path.as_os_str() == "-" {
            let read = parse(std::io::stdin().lock(), None);
            manifests.extend(read.context("reading standard input")?);
        } else {
            for file in files(path)? {
                let name = file.display().to_string();
                let opened = File::open(&file).map_err(anyhow::Error::from);
                let read = opened.and_then(|opened| parse(opened, Some(&name)));
                manifests.extend(read.with_context(|| format!("reading {name}"))?);
            }
        }
        let has_objects = manifests.len() > before;
        ensure!(has_objects, "`--apply {}` holds no object", path.display());
    }
    Ok(manifests)
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(is_shown) {
        let entry = entry.with_context(|| format!("reading {}", path.display()))?;
        let extension = entry.path().extension().unwrap_or_default();
        if EXTENSIONS.iter().any(|known| extension == *known) && entry.path().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn parse(reader: impl Read, file: Option<&str>) -> Result<Vec<Manifest>> {
    let mut bytes = Vec::new();
    let most = limits::FILE_BYTES;
    reader.take(most as u64 + 1).read_to_end(&mut bytes)?;
    let mebibytes = most / limits::MIB;
    ensure!(
        bytes.len() <= most,
        "larger than the limit of {mebibytes} MiB"
    );
    Manifest::all_of(document::parse_saved(&document::decode(&bytes))?, file)
}

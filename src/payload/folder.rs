//! Reads a payload from a folder, laid out as the user or `oc` has left it.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde_json::Value;
use walkdir::WalkDir;

use common::bounded;
use common::limits::{MIB, TEMPLATE_FILES, TEMPLATES_BYTES};
use mco::document;
use mco::template::{ImageReferences, Payload, Templates};

pub const TEMPLATES: &str = "templates";
pub const REFERENCES: &str = "image-references";
/// It is in the name of each of a release's manifests that lists feature gates.
pub const GATES: &str = "featureGate-";

/// What `oc image extract` leaves depends on its `--path`.
const PLACES_OF_TEMPLATES: [&str; 4] = [TEMPLATES, "mcc/templates", "etc/mcc/templates", ""];
const FOLDERS_OF_MANIFESTS: [&str; 3] = ["", "release-manifests", "manifests"];
/// A release's `image-references` has 0.2 MiB, and it has about ten lists of feature gates.
const MANIFEST_BYTES: usize = 2 * MIB;
const MOST_GATE_FILES: usize = 64;

pub fn read(root: &Path) -> Result<Payload> {
    ensure!(root.is_dir(), "it is not a folder");
    let places = PLACES_OF_TEMPLATES.map(|place| root.join(place));
    let templates = places.iter().find(|place| place.join("master").is_dir());
    let templates = templates.with_context(|| {
        format!(
            "it has no templates/master; copy {} of the release's machine-config-operator image into it",
            Templates::FOLDER
        )
    })?;
    let files = FOLDERS_OF_MANIFESTS.map(|folder| root.join(folder).join(REFERENCES));
    let references = files
        .iter()
        .find(|file| file.is_file())
        .map(|file| read_references(file).with_context(|| format!("reading {}", file.display())));
    let gates = FOLDERS_OF_MANIFESTS.map(|folder| read_gates(&root.join(folder)));
    Ok(Payload {
        templates: read_templates(templates)?,
        references: references.transpose()?,
        image: None,
        gates: gates.into_iter().flatten_ok().try_collect()?,
    })
}

/// Links are refused: through one, any file of this machine could become part of a config that is printed.
pub fn read_templates(folder: &Path) -> Result<Templates> {
    let mut files = BTreeMap::new();
    let mut bytes_left = TEMPLATES_BYTES;
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry = entry?;
        let path = entry.path();
        // The operator reads no file beside the roles' folders.
        if entry.file_type().is_dir() || (entry.depth() == 1 && !path.is_dir()) {
            continue;
        }
        ensure!(
            entry.file_type().is_file(),
            "{} is a link or a special file; templates must be plain files",
            path.display()
        );
        ensure!(
            files.len() < TEMPLATE_FILES,
            "there are more than {TEMPLATE_FILES} templates"
        );
        let bytes = match read_file(path, bytes_left) {
            Err(bounded::ReadError::TooLarge { .. }) => return Err(too_large()),
            result => result.with_context(|| format!("reading {}", path.display()))?,
        };
        bytes_left -= bytes.len();
        let name = path.strip_prefix(folder)?.to_str();
        let name = name.with_context(|| format!("the name {} is not UTF-8", path.display()))?;
        files.insert(name.to_owned(), bytes);
    }
    Templates::new(files).map_err(anyhow::Error::msg)
}

pub fn too_large() -> anyhow::Error {
    anyhow!(
        "the templates are larger than the limit of {} MiB",
        TEMPLATES_BYTES / MIB
    )
}

/// The file may also be the output of `oc adm release info -o json`.
fn read_references(file: &Path) -> Result<ImageReferences> {
    let value = read_document(file)?;
    ImageReferences::parse(value.get("references").unwrap_or(&value)).map_err(anyhow::Error::msg)
}

/// The FeatureGates among the release's manifests in `folder`, in the order of their names.
pub fn read_gates(folder: &Path) -> Result<Vec<Value>> {
    let entries = WalkDir::new(folder).max_depth(1).sort_by_file_name();
    let files = entries.into_iter().flatten().filter(|entry| {
        entry.file_name().to_string_lossy().contains(GATES) && entry.path().is_file()
    });
    let files = files.map(walkdir::DirEntry::into_path).collect_vec();
    ensure!(
        files.len() <= MOST_GATE_FILES,
        "there are more than {MOST_GATE_FILES} lists of feature gates"
    );
    let read =
        |file: &PathBuf| read_document(file).with_context(|| format!("reading {}", file.display()));
    files.iter().map(read).collect()
}

fn read_document(file: &Path) -> Result<Value> {
    document::first(&document::decode(&read_file(file, MANIFEST_BYTES)?))
}

fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>, bounded::ReadError> {
    let file = File::open(path)?;
    bounded::read_sized(&file, Some(file.metadata()?.len()), limit)
}

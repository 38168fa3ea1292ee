//! Reads a payload from a folder, laid out as the user or `oc` has left it.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use walkdir::WalkDir;

use common::bounded;
use common::limits::{MIB, TEMPLATE_FILES, TEMPLATES_BYTES};
use mco::document;
use mco::template::{ImageReferences, Payload, Templates};

pub const TEMPLATES: &str = "templates";
pub const REFERENCES: &str = "image-references";

/// What `oc image extract` leaves depends on its `--path`.
const PLACES_OF_TEMPLATES: [&str; 4] = [TEMPLATES, "mcc/templates", "etc/mcc/templates", ""];
const FOLDERS_OF_REFERENCES: [&str; 3] = ["", "release-manifests", "manifests"];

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
    let files = FOLDERS_OF_REFERENCES.map(|folder| root.join(folder).join(REFERENCES));
    let references = files
        .iter()
        .find(|file| file.is_file())
        .map(|file| read_references(file).with_context(|| format!("reading {}", file.display())));
    Ok(Payload {
        templates: read_templates(templates)?,
        references: references.transpose()?,
        image: None,
        gates: Vec::new(),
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
    let value = document::first(&document::decode(&read_file(file, TEMPLATES_BYTES)?))?;
    ImageReferences::parse(value.get("references").unwrap_or(&value)).map_err(anyhow::Error::msg)
}

fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>, bounded::ReadError> {
    let file = File::open(path)?;
    bounded::read_sized(&file, Some(file.metadata()?.len()), limit)
}

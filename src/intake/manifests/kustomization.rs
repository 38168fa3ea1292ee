//! What kustomizations refer to. This only finds the user's files: `oc kustomize` does the building.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::budget::peek;
use super::objects;
use common::json::{self, Json};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub struct Kustomization {
    pub file: PathBuf,
    pub folder: PathBuf,
    /// Null if the file cannot be parsed.
    pub document: Value,
}

/// Each kustomization is read once, by the real path of its folder.
#[derive(Default)]
pub struct Kustomizations(HashMap<PathBuf, Rc<Kustomization>>);

pub fn is_its_file(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    let mut files = FILE_NAMES.iter().map(|name| folder.join(name));
    files.find(|file| file.is_file())
}

/// The path with no link, `.` or `..` in it, if it exists.
pub fn real(path: &Path) -> PathBuf {
    Path::new(".")
        .join(path)
        .canonicalize()
        .unwrap_or_else(|_| path.to_owned())
}

/// `prod/../base` as `base`, unless a link makes those two different.
pub fn shortened(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() && !short.is_symlink() => {
                short.pop();
            }
            part => short.push(part),
        }
    }
    short
}

impl Kustomization {
    pub fn path(&self, entry: &str) -> PathBuf {
        shortened(&self.folder.join(entry))
    }

    /// The files and folders that it takes objects from.
    pub fn resources(&self) -> impl Iterator<Item = PathBuf> {
        let lists = ["bases", "resources", "components"].map(|key| self.document.list(key));
        let entries = lists.into_iter().flatten().filter_map(Value::as_str);
        entries.map(|entry| self.path(entry))
    }

    /// It only adds to another kustomization.
    pub fn is_component(&self) -> bool {
        self.document["kind"] == "Component"
    }

    /// The real path of every file or folder that it names, in any field.
    pub fn mentions(&self) -> HashSet<PathBuf> {
        let texts = json::leaves("", &self.document)
            .into_iter()
            .filter_map(|(_, it)| it.as_str());
        // A generator's file may be written as `key=path`.
        let entries = texts.map(|text| text.split_once('=').map_or(text, |(_, path)| path));
        let paths = entries
            .filter(|entry| !entry.is_empty())
            .map(|entry| self.folder.join(entry));
        paths.filter_map(|path| path.canonicalize().ok()).collect()
    }
}

impl Kustomizations {
    pub fn get(&mut self, folder: &Path) -> Option<Rc<Kustomization>> {
        let file = file_in(folder)?;
        let known = self.0.entry(real(folder)).or_insert_with(|| {
            let first = objects::documents(&peek(&file))
                .into_iter()
                .flatten()
                .next();
            Rc::new(Kustomization {
                file: shortened(&file),
                folder: folder.to_owned(),
                document: first.unwrap_or_default().0,
            })
        });
        Some(known.clone())
    }

    /// `top` and all the local ones that it is built on. Each comes before those that it uses.
    pub fn tree(&mut self, top: &Rc<Kustomization>) -> Vec<Rc<Kustomization>> {
        let mut tree = vec![top.clone()];
        let mut seen = BTreeSet::from([top.file.clone()]);
        let mut next = 0;
        while let Some(parent) = tree.get(next).cloned() {
            let children = parent.resources().filter_map(|path| self.get(&path));
            tree.extend(children.filter(|child| seen.insert(child.file.clone())));
            next += 1;
        }
        tree
    }
}

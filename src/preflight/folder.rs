//! The one flat folder that both readers get: what the installer picks up, joined as `bootkube.sh` joins it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::documents::Documents;
use super::findings::Place;
use super::unread::{Cause, Unread};
use crate::intake::install_dir::{CLUSTER_CONFIG, File};
use mco::goyaml::{self, Folding};

#[derive(Clone)]
pub struct Manifest {
    /// Inside the install directory.
    pub path: String,
    /// The number that its first document has in the user's file.
    first: usize,
    pub documents: Documents,
    /// In bytes, as the installer hands it on.
    pub size: usize,
}

impl Manifest {
    fn of(file: &File) -> Self {
        Self {
            path: file.path.clone(),
            first: 0,
            documents: Documents::of(&file.bytes),
            size: file.bytes.len(),
        }
    }

    pub fn place(&self, document: usize) -> Place {
        Place {
            path: self.path.clone(),
            document: self.first + document,
        }
    }

    /// A manifest for each document that is not empty, written anew.
    fn split(self) -> Vec<Manifest> {
        if self.documents.unreadable.is_some() {
            return vec![self];
        }
        let alone = |(at, object): (usize, &Value)| Manifest {
            path: self.path.clone(),
            first: at,
            documents: Documents {
                is_run_together: self.documents.is_run_together && at == 0,
                ..Documents::written(object.clone())
            },
            size: goyaml::emit(object, Folding::At80).len(),
        };
        self.documents.objects().map(alone).collect()
    }
}

/// What will happen to the folder next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// It has the installer's own manifests, and the installer takes it as it is.
    Whole,
    /// The installer has taken it already.
    Consumed,
    /// The agent-based installer takes it, and adds its own manifests later.
    Agent,
    /// It has only the user's files. Some other step will bring them to an installer.
    Repository,
}

pub struct Folder {
    pub stage: Stage,
    /// By file name, the order in which both readers go.
    pub manifests: BTreeMap<String, Manifest>,
    pub unread: Vec<Unread>,
    /// The paths of the files in which the agent-based installer finds no document.
    pub empty: Vec<String>,
}

impl Folder {
    fn new(stage: Stage) -> Self {
        Self {
            stage,
            manifests: BTreeMap::new(),
            unread: Vec::new(),
            empty: Vec::new(),
        }
    }

    pub fn of(files: &[File]) -> Self {
        let mut folder = match files.iter().any(|file| file.path == CLUSTER_CONFIG) {
            true => Self::new(Stage::Whole),
            false => Self::new(Stage::Repository),
        };
        let mut files: Vec<&File> = files.iter().collect();
        files.sort_by_key(|file| &file.path);
        let mut by_name = BTreeMap::new();
        for file in files {
            let (parent, name) = file.path.split_once('/').unwrap_or(("", &file.path));
            let endings = [".yaml", ".yml", ".json"];
            if name.contains('/') {
                folder.pass_over(file, Cause::Subfolder);
            } else if !endings.iter().any(|end| name.ends_with(end)) {
                folder.pass_over(file, Cause::Extension(".yaml, .yml or .json"));
            } else if parent == "openshift" && name.starts_with('.') {
                folder.pass_over(file, Cause::Hidden);
            } else if let Some(earlier) = by_name.insert(name, file) {
                folder.pass_over(earlier, Cause::Overwritten);
            }
        }
        let read = |(name, file): (&str, &File)| (name.to_owned(), Manifest::of(file));
        folder.manifests = by_name.into_iter().map(read).collect();
        folder
    }

    /// The agent-based installer takes only YAML from only `openshift/`, and writes each document of `NAME.yaml` to a
    /// file of its own, from `NAME-0.yaml` on.
    pub fn of_agent(files: &[File]) -> Self {
        let mut folder = Self::new(Stage::Agent);
        for file in files {
            let name = file.path.strip_prefix("openshift/");
            match name.map(|name| name.rsplit_once('.').unwrap_or((name, ""))) {
                None => folder.pass_over(file, Cause::NotForAgent),
                Some((stem, _)) if stem.contains('/') => folder.pass_over(file, Cause::Subfolder),
                Some((stem, end @ ("yaml" | "yml"))) => {
                    let parts = Manifest::of(file).split();
                    if parts.is_empty() {
                        folder.empty.push(file.path.clone());
                    }
                    let names = (0..).map(|number| format!("{stem}-{number}.{end}"));
                    folder.manifests.extend(names.zip(parts));
                }
                Some(_) => folder.pass_over(file, Cause::Extension(".yaml or .yml")),
            }
        }
        folder
    }

    /// The installer has moved `files` into `container`. The `late` ones are not in it.
    pub fn consumed(files: &[File], late: &[File], container: &'static str) -> Self {
        let mut folder = Self::of(files);
        folder.stage = Stage::Consumed;
        // The installer leaves behind what it does not read, whenever that was written.
        folder.unread.extend(Self::of(late).unread);
        for file in late {
            if !folder.unread.iter().any(|it| it.manifest.path == file.path) {
                folder.pass_over(file, Cause::AddedLate(container));
            }
        }
        folder
    }

    pub fn pass_over(&mut self, file: &File, cause: Cause) {
        self.unread.push(Unread {
            manifest: Manifest::of(file),
            bytes: file.bytes.clone(),
            cause,
        });
    }

    /// Whether the installer's own manifests are in it.
    pub fn is_whole(&self) -> bool {
        let unread = self.unread.iter().map(|unread| &unread.manifest);
        (self.manifests.values().chain(unread)).any(|manifest| manifest.path == CLUSTER_CONFIG)
    }

    /// Those of all manifests.
    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        let manifests = self.manifests.values();
        manifests.flat_map(|manifest| manifest.documents.objects().map(|(_, object)| object))
    }
}

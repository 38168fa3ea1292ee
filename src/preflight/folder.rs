//! The one flat folder that both readers get: what the installer picks up, joined as `bootkube.sh` joins it.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::documents::Documents;
use super::location::Location;
use crate::redact::{Redactable, Redactor};
use gather::install_dir::{CLUSTER_CONFIG, File};
use mco::draft::Draft;
use mco::goyaml::{self, Folding};

#[derive(Clone)]
pub struct ManifestFile {
    /// Inside the install directory.
    pub path: String,
    /// The number that its first document has in the user's file.
    first: usize,
    pub documents: Documents,
    /// In bytes, as the installer passes it on.
    pub size: usize,
}

impl ManifestFile {
    pub fn of(file: &File) -> Self {
        Self {
            path: file.path.clone(),
            first: 0,
            documents: Documents::of(&file.bytes),
            size: file.bytes.len(),
        }
    }

    /// An object that a program or a wrapper gives. It is the user's file's object number `at`.
    pub fn written(path: &str, at: usize, object: Value, line: Option<usize>) -> Self {
        Self {
            path: path.to_owned(),
            first: at,
            size: goyaml::emit(&object, Folding::At80).len(),
            documents: Documents::written(object, line),
        }
    }

    pub fn location(&self, document: usize) -> Location {
        Location {
            path: self.path.clone(),
            document: self.first + document,
        }
    }

    /// A manifest for each document that is not empty, written again.
    fn split(self) -> Vec<ManifestFile> {
        if self.documents.unreadable.is_some() {
            return vec![self];
        }
        let alone = |(at, object): (usize, &Value)| {
            let line = self.documents.lines.get(at).copied();
            let mut alone = Self::written(&self.path, at, object.clone(), line);
            alone.documents.is_run_together = self.documents.is_run_together && at == 0;
            alone
        };
        self.documents.objects().map(alone).collect()
    }
}

/// What will happen to the folder next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FolderKind {
    /// It has the installer's own manifests, and the installer takes it as it is.
    Complete,
    /// The installer has taken it already.
    Consumed,
    /// The agent-based installer takes it, and adds its own manifests later.
    Agent,
    /// It has only the user's files. Some other step will bring them to an installer.
    Repository,
    /// The Assisted Installer takes the user's files, and adds its own manifests later.
    Assisted,
}

/// Something that the installer may get in another form than the one that was judged.
#[derive(Clone)]
pub struct Unsure {
    pub path: String,
    /// A clause that follows the file's name.
    pub reason: Draft,
    /// What a program said about it, or "".
    pub message: String,
    pub remedy: Draft,
}

/// A file that reaches neither reader.
#[derive(Clone)]
pub struct SkippedFile {
    pub manifest: ManifestFile,
    pub bytes: Vec<u8>,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SkipReason {
    /// Its name has none of these extensions.
    Extension(&'static str),
    Subfolder,
    Hidden,
    /// `openshift/` has a file of its name.
    Overwritten,
    NotForAgent,
    /// The installer had moved the manifests into this file.
    AddedLate(&'static str),
    /// It is in neither of the two folders.
    Outside,
}

#[derive(Clone)]
pub struct Folder {
    pub kind: FolderKind,
    /// By file name, which is the order of both readers.
    pub manifests: BTreeMap<String, ManifestFile>,
    pub skipped: Vec<SkippedFile>,
    /// The paths of the files in which the agent-based installer finds no document.
    pub empty: Vec<String>,
    pub unsure: Vec<Unsure>,
}

impl Folder {
    pub fn new(kind: FolderKind) -> Self {
        Self {
            kind,
            manifests: BTreeMap::new(),
            skipped: Vec::new(),
            empty: Vec::new(),
            unsure: Vec::new(),
        }
    }

    pub fn of(files: &[File]) -> Self {
        let mut folder = match files.iter().any(|file| file.path == CLUSTER_CONFIG) {
            true => Self::new(FolderKind::Complete),
            false => Self::new(FolderKind::Repository),
        };
        let mut files: Vec<&File> = files.iter().collect();
        files.sort_by_key(|file| &file.path);
        let mut by_name = BTreeMap::new();
        for file in files {
            let (parent, name) = file.path.split_once('/').unwrap_or(("", &file.path));
            let endings = [".yaml", ".yml", ".json"];
            if name.contains('/') {
                folder.skip(file, SkipReason::Subfolder);
            } else if !endings.iter().any(|end| name.ends_with(end)) {
                folder.skip(file, SkipReason::Extension(".yaml, .yml or .json"));
            } else if parent == "openshift" && name.starts_with('.') {
                folder.skip(file, SkipReason::Hidden);
            } else if let Some(earlier) = by_name.insert(name, file) {
                folder.skip(earlier, SkipReason::Overwritten);
            }
        }
        let read = |(name, file): (&str, &File)| (name.to_owned(), ManifestFile::of(file));
        folder.manifests = by_name.into_iter().map(read).collect();
        folder
    }

    /// The agent-based installer takes only YAML from only `openshift/`, and writes each document of `NAME.yaml` to a
    /// file of its own, from `NAME-0.yaml` on.
    pub fn of_agent(files: &[File]) -> Self {
        let mut folder = Self::new(FolderKind::Agent);
        for file in files {
            match file.path.strip_prefix("openshift/") {
                Some(name) => folder.add_extra(name, file),
                None => folder.skip(file, SkipReason::NotForAgent),
            }
        }
        folder
    }

    /// Adds one of the user's files, which has this name in the folder that the installer reads.
    pub fn add_extra(&mut self, name: &str, file: &File) {
        let (stem, end) = name.rsplit_once('.').unwrap_or((name, ""));
        let manifest = ManifestFile::of(file);
        // The Assisted Installer splits only a file that has several documents.
        let is_split = match self.kind {
            FolderKind::Agent => true,
            FolderKind::Assisted => manifest.documents.objects().count() > 1,
            _ => false,
        };
        match (end, self.kind) {
            _ if name.contains('/') => self.skip(file, SkipReason::Subfolder),
            ("yaml" | "yml", _) if is_split => {
                let parts = manifest.split();
                if parts.is_empty() {
                    self.empty.push(file.path.clone());
                }
                let names = (0..).map(|number| format!("{stem}-{number}.{end}"));
                self.manifests.extend(names.zip(parts));
            }
            (_, FolderKind::Agent) => self.skip(file, SkipReason::Extension(".yaml or .yml")),
            ("yaml" | "yml" | "json", _) => drop(self.manifests.insert(name.to_owned(), manifest)),
            _ => self.skip(file, SkipReason::Extension(".yaml, .yml or .json")),
        }
    }

    /// The line of each document, by the label of its location.
    pub fn lines(&self) -> HashMap<Draft, usize> {
        let manifests = self.manifests.values();
        let lines = manifests.flat_map(|manifest| {
            let lines = manifest.documents.lines.iter().enumerate();
            lines.map(|(at, line)| (manifest.location(at).label(), *line))
        });
        lines.collect()
    }

    /// The installer has moved `files` into `container`. The `late` ones are not in it.
    pub fn consumed(files: &[File], late: &[File], container: &'static str) -> Self {
        let mut folder = Self::of(files);
        folder.kind = FolderKind::Consumed;
        // The installer does not consume what it does not read, so such a file may be older.
        folder.skipped.extend(Self::of(late).skipped);
        for file in late {
            if !folder
                .skipped
                .iter()
                .any(|it| it.manifest.path == file.path)
            {
                folder.skip(file, SkipReason::AddedLate(container));
            }
        }
        folder
    }

    pub fn skip(&mut self, file: &File, reason: SkipReason) {
        self.skipped.push(SkippedFile {
            manifest: ManifestFile::of(file),
            bytes: file.bytes.clone(),
            reason,
        });
    }

    /// Whether the installer's own manifests are in it.
    pub fn is_complete(&self) -> bool {
        let skipped = self.skipped.iter().map(|skipped| &skipped.manifest);
        (self.manifests.values().chain(skipped)).any(|manifest| manifest.path == CLUSTER_CONFIG)
    }

    /// The objects of all manifests.
    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        let manifests = self.manifests.values();
        manifests.flat_map(|manifest| manifest.documents.objects().map(|(_, object)| object))
    }
}

impl Redactable for Folder {
    fn redact(&mut self, redactor: &Redactor) {
        for unsure in &mut self.unsure {
            unsure.message = redactor.text(&unsure.message);
        }
        for skipped in &mut self.skipped {
            // Only the search for hidden objects reads them, and it answers in fixed words.
            skipped.bytes = Vec::new();
        }
        let skipped = self.skipped.iter_mut().map(|skipped| &mut skipped.manifest);
        for manifest in self.manifests.values_mut().chain(skipped) {
            manifest.path = redactor.text(&manifest.path);
            let Documents { all, loaded, .. } = &mut manifest.documents;
            for object in all.iter_mut().chain(loaded) {
                redactor.value(object);
            }
        }
    }
}

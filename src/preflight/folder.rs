//! The one flat folder that both readers get: what the installer picks up, joined as `bootkube.sh` joins it.

use std::collections::{BTreeMap, BTreeSet};

use super::documents::{self, Documents, title};
use super::findings::{Fault, Findings, Place};
use crate::intake::install_dir::{CLUSTER_CONFIG, File};
use crate::json::Json;

#[derive(Clone)]
pub struct Manifest {
    /// Inside the install directory.
    pub path: String,
    /// The number that its first document has in the user's file.
    first: usize,
    pub documents: Documents,
}

impl Manifest {
    fn of(file: &File) -> Self {
        Self {
            path: file.path.clone(),
            first: 0,
            documents: Documents::of(&file.bytes),
        }
    }

    pub fn place(&self, document: usize) -> Place {
        Place {
            path: self.path.clone(),
            document: self.first + document,
        }
    }

    /// A manifest for each document.
    fn split(&self) -> Vec<(usize, Manifest)> {
        if self.documents.unreadable.is_some() {
            return vec![(0, self.clone())];
        }
        let alone = |(at, object): (usize, &serde_json::Value)| {
            let documents = Documents {
                is_run_together: self.documents.is_run_together && at == 0,
                ..Documents::written(object.clone())
            };
            let path = self.path.clone();
            (
                at,
                Manifest {
                    path,
                    first: at,
                    documents,
                },
            )
        };
        self.documents.objects().map(alone).collect()
    }
}

/// Why a file reaches neither reader.
enum Unread {
    Extension(&'static str),
    Subfolder,
    Hidden,
    /// `openshift/` has a file of its name.
    Overwritten,
    NotForAgent,
    AddedLate(&'static str),
}

#[derive(Default)]
pub struct Folder {
    /// By file name, the order in which both readers go.
    pub manifests: BTreeMap<String, Manifest>,
    unread: Vec<(Manifest, Unread)>,
}

impl Folder {
    pub fn of(files: &[File]) -> Self {
        let mut folder = Self::default();
        let mut files: Vec<&File> = files.iter().collect();
        files.sort_by_key(|file| &file.path);
        for file in files {
            let (parent, name) = file.path.split_once('/').unwrap_or(("", &file.path));
            let unread = if name.contains('/') {
                Some(Unread::Subfolder)
            } else if ![".yaml", ".yml", ".json"]
                .iter()
                .any(|end| name.ends_with(end))
            {
                Some(Unread::Extension(".yaml, .yml or .json"))
            } else if parent == "openshift" && name.starts_with('.') {
                Some(Unread::Hidden)
            } else {
                None
            };
            folder.add(name, Manifest::of(file), unread);
        }
        folder
    }

    /// The agent-based installer takes only YAML from only `openshift/`, and gives each document a file of its own.
    pub fn of_agent(files: &[File]) -> Self {
        let mut folder = Self::default();
        for file in files {
            let manifest = Manifest::of(file);
            let name = file.path.strip_prefix("openshift/");
            match name.map(|name| name.rsplit_once('.').unwrap_or((name, ""))) {
                None => folder.unread.push((manifest, Unread::NotForAgent)),
                Some((stem, _)) if stem.contains('/') => {
                    folder.unread.push((manifest, Unread::Subfolder))
                }
                Some((stem, end @ ("yaml" | "yml"))) => {
                    for (at, part) in manifest.split() {
                        folder.add(&format!("{stem}-{at}.{end}"), part, None);
                    }
                }
                Some(_) => folder
                    .unread
                    .push((manifest, Unread::Extension(".yaml or .yml"))),
            }
        }
        folder
    }

    /// Adds files that are not in `container`, into which the installer has moved the manifests.
    pub fn with_late(mut self, files: &[File], container: &'static str) -> Self {
        let late = Self::of(files);
        self.unread.extend(late.unread);
        let manifests = late.manifests.into_values();
        self.unread
            .extend(manifests.map(|manifest| (manifest, Unread::AddedLate(container))));
        self
    }

    fn add(&mut self, name: &str, manifest: Manifest, unread: Option<Unread>) {
        if let Some(why) = unread {
            self.unread.push((manifest, why));
        } else if let Some(earlier) = self.manifests.insert(name.to_owned(), manifest) {
            self.unread.push((earlier, Unread::Overwritten));
        }
    }

    /// Whether the installer's own manifests are in it.
    pub fn is_whole(&self) -> bool {
        let unread = self.unread.iter().map(|(manifest, _)| manifest);
        self.manifests
            .values()
            .chain(unread)
            .any(|manifest| manifest.path == CLUSTER_CONFIG)
    }

    /// Warns of each file that holds an object which no other file brings. A README or a backup is only noted.
    pub fn report_unread(&self, findings: &mut Findings) {
        let objects = || {
            self.manifests
                .values()
                .flat_map(|manifest| &manifest.documents.all)
        };
        let titles: BTreeSet<String> = objects().map(title).collect();
        for (manifest, why) in &self.unread {
            let butane = manifest.documents.all.iter().any(documents::is_butane);
            let is_lost = |(_, object): (usize, &serde_json::Value)| match why {
                _ if butane => {
                    !titles.contains(&format!("MachineConfig/{}", object.text("metadata.name")))
                }
                _ if object.text("kind").is_empty() || object.text("metadata.name").is_empty() => {
                    false
                }
                Unread::Overwritten | Unread::AddedLate(_) => {
                    objects().all(|other| other != object)
                }
                _ => !titles.contains(&title(object)),
            };
            let (summary, mut remedy) = explain(why);
            if butane {
                remedy =
                    "Translate it with `butane`, and save the output beside it as a .yaml file."
                        .to_owned();
            }
            if manifest.documents.objects().any(is_lost) {
                let summary = format!("{summary} What it holds never reaches the cluster.");
                findings.warn(Fault::new(
                    "unread-file",
                    &manifest.place(0),
                    summary,
                    remedy,
                ));
            } else {
                findings.note(Fault::new("unread-file", &manifest.place(0), summary, ""));
            }
        }
        for manifest in self
            .manifests
            .values()
            .filter(|manifest| manifest.documents.is_run_together)
        {
            findings.warn(Fault::new(
                "run-together",
                &manifest.place(0),
                "Two objects follow each other without `---`, so the second overwrites the first.",
                "Give each object a file of its own.",
            ));
        }
    }
}

fn explain(why: &Unread) -> (String, String) {
    let both = |summary: &str, remedy: &str| (summary.to_owned(), remedy.to_owned());
    match why {
        Unread::Extension(ends) => (
            format!("The installer reads only files that end in {ends}."),
            "Rename it to end in .yaml.".to_owned(),
        ),
        Unread::Subfolder => both("The installer reads no subfolder.", "Move it up, into manifests/ or openshift/ itself."),
        Unread::Hidden => both("The bootstrap host does not copy a file whose name starts with a dot.", "Remove the dot."),
        Unread::Overwritten => both("On the bootstrap host, the file of the same name in openshift/ overwrites it.", "Rename one of the two."),
        Unread::NotForAgent => both("The agent-based installer reads openshift/, and not manifests/.", "Move it into openshift/."),
        Unread::AddedLate(container) => (
            format!("The installer had consumed the manifests before this was written: {container} does not have it."),
            "Make the install directory again, and add the file after `openshift-install create manifests`.".to_owned(),
        ),
    }
}

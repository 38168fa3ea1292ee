//! Reads files, folders and standard input into manifests.

mod built;

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::budget::{Budget, peek};
use super::file::{Contents, OtherFile};
use super::kustomization::{self, Kustomizations};
use super::lines::Lines;
use super::listing::{Listing, Role};
use super::manifest::{Delivery, Manifest, Origin};
use super::{Manifests, Options, helm, objects, overlays, wrappers};
use mco::api::Resource;
use mco::draft::{draft, quote};
use mco::kind::Kind;
use mco::lint::is_butane;
use mco::reach::{self, Reach};
use mco::release::Release;

/// The manifests in each of `paths`. `-` is standard input.
pub fn read(paths: &[PathBuf], options: &Options) -> Result<Vec<Manifests>> {
    let mut reader = Reader {
        options,
        budget: Budget::new(),
        kustomizations: Kustomizations::default(),
        lines: HashMap::new(),
        found: Manifests::default(),
    };
    let read_one = |path: &PathBuf| {
        reader.path(path)?;
        Ok(std::mem::take(&mut reader.found))
    };
    paths.iter().map(read_one).collect()
}

struct Reader<'a> {
    options: &'a Options,
    budget: Budget,
    kustomizations: Kustomizations,
    /// Of the files in which a program's output is looked up.
    lines: HashMap<String, Lines>,
    found: Manifests,
}

impl Reader<'_> {
    fn path(&mut self, path: &Path) -> Result<()> {
        let is_main_file = kustomization::is_its_file(path) || path.ends_with(helm::CHART_FILE);
        if path.as_os_str() == "-" {
            let read = self.budget.read(std::io::stdin().lock());
            read.and_then(|bytes| self.named(None, bytes))
                .context("reading standard input")
        } else if path.is_dir() {
            self.folder(path)
        } else if is_main_file && path.is_file() {
            let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
            self.folder(folder.unwrap_or(Path::new(".")))
        } else {
            let read = File::open(path)
                .map_err(Into::into)
                .and_then(|file| self.budget.read(file));
            read.and_then(|bytes| self.named(Some(path), bytes))
                .with_context(|| reading(path))
        }
    }

    /// A file that the user named must hold manifests.
    fn named(&mut self, path: Option<&Path>, bytes: Vec<u8>) -> Result<()> {
        match (self.plain(path, bytes)?, path.filter(|path| path.is_file())) {
            (Plain::Butane, Some(path)) => self.translate(&[path.to_owned()]),
            (Plain::Butane, None) => bail!("this is a Butane config; give its file by name"),
            (Plain::Other(Contents::Unparsable { error, .. }), _) => bail!(error),
            (Plain::Other(Contents::Incomplete { why, .. }), _) => bail!(why.unredacted()),
            (Plain::Objects | Plain::Other(_), _) => Ok(()),
        }
    }

    fn folder(&mut self, folder: &Path) -> Result<()> {
        let listing = Listing::of(folder, self.options, &mut self.kustomizations)?;
        let mut butane_configs = Vec::new();
        for (path, role) in listing.files {
            match self.file(&path, role).with_context(|| reading(&path))? {
                Plain::Objects => {}
                Plain::Butane => butane_configs.push(path),
                Plain::Other(contents) => self.other(path, contents),
            }
        }
        let tops = overlays::tops(&listing.kustomizations, folder, &mut self.kustomizations);
        self.kustomize(&tops)?;
        for chart in listing.charts {
            self.chart(&chart).with_context(|| reading(&chart))?;
        }
        self.translate(&butane_configs)
    }

    fn file(&mut self, path: &Path, role: Role) -> Result<Plain> {
        let contents = match role {
            Role::Butane => return Ok(Plain::Butane),
            Role::Unread(contents) => contents,
            Role::Unlisted => Contents::Unlisted(self.budget.read(peek(path).as_slice())?),
            Role::Other => match File::open(path) {
                Ok(file) => Contents::Read(self.budget.read(file)?),
                Err(error) => {
                    Contents::Unread(draft!("cannot be opened: {}", quote(error.to_string())))
                }
            },
            Role::Manifest { is_unrelated } => {
                let bytes = self.budget.read(File::open(path)?)?;
                match self.plain(Some(path), bytes)? {
                    Plain::Other(_) if is_unrelated => Contents::Unrelated,
                    Plain::Other(
                        Contents::Unparsable { bytes, .. } | Contents::Incomplete { bytes, .. },
                    ) if reach::is_for_another_tool(path, &bytes) => Contents::Read(bytes),
                    plain => return Ok(plain),
                }
            }
        };
        Ok(Plain::Other(contents))
    }

    /// Adds the objects of a file that `oc apply` can read as it is.
    fn plain(&mut self, path: Option<&Path>, bytes: Vec<u8>) -> Result<Plain> {
        let documents = match self.budget.parse(|| objects::documents(&bytes))? {
            Ok(documents) if documents.is_empty() => return Ok(Plain::Other(Contents::Unrelated)),
            Ok(documents) if is_butane(&documents[0].0) => return Ok(Plain::Butane),
            Ok(documents) => documents,
            Err(refusal) => {
                let error = format!("{refusal}. {}", refusal.remedy());
                return Ok(Plain::Other(Contents::Unparsable { bytes, error }));
            }
        };
        if let Some(why) = documents
            .iter()
            .find_map(|(it, _)| objects::why_incomplete(it))
        {
            return Ok(Plain::Other(Contents::Incomplete { bytes, why }));
        }
        let file = path
            .map(|path| Origin::of_file(path, &bytes))
            .unwrap_or_default();
        let lines = LazyCell::new(|| Lines::of(&bytes));
        for (document, line) in documents {
            let whole = Manifest::new(document, Delivery::Written, file.at(Some(line)));
            for (mut manifest, is_inner) in self.unwrap(whole)? {
                if is_inner {
                    manifest.origin.line = lines.find(&manifest.object, line).or(Some(line));
                }
                self.keep(manifest)?;
            }
        }
        Ok(Plain::Objects)
    }

    fn unwrap(&self, whole: Manifest) -> Result<Vec<(Manifest, bool)>> {
        self.budget
            .parse(|| wrappers::unwrap(whole, &self.options.parameters))
    }

    fn keep(&mut self, mut manifest: Manifest) -> Result<()> {
        let object = &manifest.object;
        if self.options.shrinks_unrelated && is_always_unrelated(object) {
            let metadata = json!({"name": object.name(), "namespace": object.namespace()});
            manifest.object = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata});
        }
        self.budget.keep(&manifest.object)?;
        self.found.objects.push(manifest);
        Ok(())
    }

    fn other(&mut self, path: PathBuf, contents: Contents) {
        self.found.other_files.push(OtherFile { path, contents });
    }
}

/// What a file turned out to be.
enum Plain {
    Objects,
    Butane,
    Other(Contents),
}

/// In every release and every cluster. Secrets and ConfigMaps stay, because redaction learns from them.
fn is_always_unrelated(object: &Value) -> bool {
    let is_workload = Kind::of(object).is_none_or(|kind| kind == Kind::DEPLOYMENT);
    let is_harmless =
        object.kind_name() == "CustomResourceDefinition" || objects::is_of_harmless_kind(object);
    is_workload && is_harmless && reach::object(object, Release::NEWEST) == Reach::Unrelated
}

fn reading(path: &Path) -> String {
    format!("reading {}", path.display())
}

//! Builds a kustomization with `oc kustomize`, and finds the file that each object is written in.
//!
//! kustomize can annotate objects with their origin, but only if the kustomization asks for it. A second kustomization
//! around the user's repeats the slowest part of the build, and gives neither lines nor patches. So the objects are
//! looked up by name in the files that the kustomizations list.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use itertools::Itertools;
use serde_json::Value;

use super::budget::peek;
use super::file::BuildFailure;
use super::kustomization::Kustomization;
use super::lines::Lines;
use super::manifest::Origin;
use super::objects;
use super::unresolved::RUN_PLUGINS;
use common::json::Json;
use mco::api::Resource;

pub const NAME: &str = "oc kustomize";

/// Plugins stay off, because they run the repository's own programs.
pub fn command(tree: &[Rc<Kustomization>]) -> Result<Command, BuildFailure> {
    let charts = tree
        .iter()
        .flat_map(|it| it.document.list("helmCharts"))
        .collect_vec();
    let has_old_charts = tree
        .iter()
        .any(|it| !it.document["helmChartInflationGenerator"].is_null());
    if has_old_charts || charts.iter().any(|chart| !chart["repo"].is_null()) {
        return Err(BuildFailure::new(
            "uses a Helm chart that `oc kustomize` would download into your folder",
            "Save the output of `oc kustomize --enable-helm FOLDER`, and give that file instead.",
        ));
    }
    let mut command = Command::new("oc");
    command
        .arg("kustomize")
        .args((!charts.is_empty()).then_some("--enable-helm"));
    // With `./`, no path is taken for a flag or a URL.
    command.arg(Path::new(".").join(&tree[0].folder));
    command.env("GIT_TERMINAL_PROMPT", "0");
    Ok(command)
}

/// Gives a better remedy for what bootdrift leaves off on purpose.
pub fn explain(mut failure: BuildFailure, tree: &[Rc<Kustomization>]) -> BuildFailure {
    let has_generators = tree
        .iter()
        .any(|it| !it.document.list("generators").is_empty());
    if failure.message.contains("plugin") || has_generators && failure.message.contains("generator")
    {
        failure.reason = "needs a kustomize plugin, such as PolicyGenerator".into();
        failure.message.clear();
        failure.remedy = RUN_PLUGINS.into();
    } else if failure.message.contains("is not in or below") {
        failure.remedy = "If it may read files outside its folder, save the output of \
            `oc kustomize --load-restrictor LoadRestrictionsNone FOLDER`, and give that file instead."
            .into();
    }
    failure
}

struct Written {
    namespace: String,
    origin: Origin,
}

/// By kind, and then by name.
type Index<T> = HashMap<String, HashMap<String, Vec<T>>>;

/// Where the objects and patches of one build are written.
pub struct Sources {
    top: Origin,
    objects: Index<Written>,
    patches: Index<Origin>,
}

impl Sources {
    pub fn of(tree: &[Rc<Kustomization>]) -> Self {
        let mut sources = Self {
            top: Origin::of_file(&tree[0].file, &peek(&tree[0].file)),
            objects: Index::new(),
            patches: Index::new(),
        };
        for kustomization in tree.iter().rev() {
            for path in kustomization.resources() {
                for (object, origin) in written_in(&path) {
                    let namespace = object.namespace().to_owned();
                    entry(&mut sources.objects, object.kind_name(), object.name())
                        .push(Written { namespace, origin });
                }
            }
            sources.add_own(kustomization);
        }
        sources
    }

    /// The objects that the kustomization generates, and its patches.
    fn add_own(&mut self, kustomization: &Kustomization) {
        let document = &kustomization.document;
        let own = Origin::of_file(&kustomization.file, &peek(&kustomization.file));
        for (key, kind) in [
            ("configMapGenerator", "ConfigMap"),
            ("secretGenerator", "Secret"),
        ] {
            for generator in document.list(key) {
                entry(&mut self.objects, kind, generator.text("name")).push(Written {
                    namespace: generator.text("namespace").to_owned(),
                    origin: own.clone(),
                });
            }
        }
        for patch in ["patchesStrategicMerge", "patches", "patchesJson6902"]
            .iter()
            .flat_map(|key| document.list(key))
        {
            let file = patch
                .as_str()
                .or(patch["path"].as_str())
                .map(|path| kustomization.path(path));
            if let Some(name) = patch.at("target.name").as_str() {
                let origin = file.map_or(own.clone(), |file| Origin::of_file(&file, &peek(&file)));
                entry(&mut self.patches, patch.text("target.kind"), name).push(origin);
                continue;
            }
            let inline = objects::documents(patch.text("patch").as_bytes())
                .into_iter()
                .flatten();
            let inline = inline.map(|(object, _)| (object, own.clone()));
            for (object, origin) in file.iter().flat_map(|file| written_in(file)).chain(inline) {
                entry(&mut self.patches, object.kind_name(), object.name()).push(origin);
            }
        }
    }

    /// Where a built object is written, and its patches. One from a remote base or a chart gets the kustomization.
    pub fn find(&self, object: &Value) -> (Origin, Vec<Origin>) {
        let (kind, built_name) = (object.kind_name(), object.name());
        let found = self.objects.get(kind).and_then(|by_name| {
            let mut names = parts_of(built_name);
            names.find_map(|name| Some((name, by_name.get(name)?)))
        });
        let origin = found.and_then(|(_, all)| {
            let same_namespace = all.iter().find(|it| it.namespace == object.namespace());
            same_namespace.or(all.first()).map(|it| it.origin.clone())
        });
        let names = found
            .map(|(name, _)| name)
            .into_iter()
            .chain([built_name])
            .dedup();
        let patches = names.filter_map(|name| self.patches.get(kind)?.get(name));
        (
            origin.unwrap_or_else(|| self.top.clone()),
            patches.flatten().cloned().collect(),
        )
    }
}

/// What a name may have been before it got a prefix and a suffix, longest first.
fn parts_of(name: &str) -> impl Iterator<Item = &str> {
    /// The limit of Kubernetes.
    const LONGEST: usize = 253;
    let lengths = (1..=name.len())
        .rev()
        .filter(move |_| name.len() <= LONGEST);
    lengths.flat_map(move |length| {
        (0..=name.len() - length).filter_map(move |at| name.get(at..at + length))
    })
}

fn entry<'a, T>(index: &'a mut Index<T>, kind: &str, name: &str) -> &'a mut Vec<T> {
    let by_name = index.entry(kind.to_owned()).or_default();
    by_name.entry(name.to_owned()).or_default()
}

fn written_in(path: &Path) -> Vec<(Value, Origin)> {
    let bytes = peek(path);
    let file = Origin::of_file(path, &bytes);
    let lines = std::cell::LazyCell::new(|| Lines::of(&bytes));
    let mut written = Vec::new();
    for (document, line) in objects::documents(&bytes).into_iter().flatten() {
        match objects::items(&document) {
            None => written.push((document, file.at(Some(line)))),
            Some(items) => written.extend(items.into_iter().map(|item| {
                let origin = file.at(lines.find(&item, line));
                (item, origin)
            })),
        }
    }
    written
}

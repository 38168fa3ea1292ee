//! Adds what the user's programs build.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde_json::Value;

use super::{Reader, reading};
use crate::intake::manifests::budget::peek;
use crate::intake::manifests::file::{BuildFailure, Contents};
use crate::intake::manifests::lines::Lines;
use crate::intake::manifests::manifest::{Delivery, Manifest, Origin};
use crate::intake::manifests::overlays::{self, Top};
use crate::intake::manifests::tool::{self, Built};
use crate::intake::manifests::unresolved::Unresolved;
use crate::intake::manifests::{butane, helm, kustomize, objects};
use mco::api::Resource;

impl Reader<'_> {
    pub(super) fn kustomize(&mut self, tops: &[Top]) -> Result<()> {
        let mut builds: Vec<(&Top, Range<usize>)> = Vec::new();
        for batch in tops.chunks(rayon::current_num_threads()) {
            let commands = batch
                .iter()
                .map(|top| kustomize::command(&top.tree))
                .collect();
            for (top, built) in batch.iter().zip(run_all(kustomize::NAME, commands)) {
                let (file, first) = (&top.tree[0].file, self.found.objects.len());
                let added = built.and_then(|built| self.add_kustomized(top, built));
                added.with_context(|| reading(file))?;
                builds.push((top, first..self.found.objects.len()));
            }
        }
        overlays::mark(&mut self.found.objects, &builds);
        Ok(())
    }

    fn add_kustomized(&mut self, top: &Top, built: Built) -> Result<()> {
        let built = built.map_err(|failure| kustomize::explain(failure, &top.tree));
        let sources = LazyCell::new(|| kustomize::Sources::of(&top.tree));
        self.add_output(&top.tree[0].file, built, |object, _| sources.find(object))
    }

    pub(super) fn chart(&mut self, chart: &Path) -> Result<()> {
        let main_file = chart.join(helm::CHART_FILE);
        if helm::is_library(chart) {
            self.other(main_file, Contents::Unrelated);
            return Ok(());
        }
        if self.options.values.is_empty() {
            for file in helm::other_values(chart) {
                self.other(file, Contents::UnusedValues);
            }
        }
        let built = tool::build(helm::NAME, &mut helm::command(chart, self.options))?;
        let first = self.found.objects.len();
        let mut templates = helm::Templates::new(chart);
        self.add_output(&main_file, built, |object, piece| {
            (templates.find(object, piece), Vec::new())
        })?;
        for manifest in &mut self.found.objects[first..] {
            if self.options.helm_release.is_none()
                && helm::has_placeholder_release(&manifest.object)
            {
                manifest.unresolved.get_or_insert(Unresolved::HelmRelease);
            }
        }
        Ok(())
    }

    pub(super) fn translate(&mut self, configs: &[PathBuf]) -> Result<()> {
        let first = self.found.objects.len();
        for batch in configs.chunks(rayon::current_num_threads()) {
            let commands = batch
                .iter()
                .map(|config| Ok(butane::command(config)))
                .collect();
            for (config, built) in batch.iter().zip(run_all(butane::NAME, commands)) {
                let bytes = peek(config);
                let first = objects::documents(&bytes).into_iter().flatten().next();
                let (document, line) = first.unwrap_or((Value::Null, 1));
                let origin = Origin::of_file(config, &bytes).at(Some(line));
                let added = built.and_then(|built| {
                    let scope = butane::scope(&document);
                    let built = built.map_err(|failure| BuildFailure { scope, ..failure });
                    self.add_output(config, built, |_, _| (origin.clone(), Vec::new()))
                });
                added.with_context(|| reading(config))?;
            }
        }
        let translated = self.found.objects.split_off(first);
        let translated = butane::without_saved_copies(translated, &self.found.objects);
        self.found.objects.extend(translated);
        Ok(())
    }

    /// Adds what a program built from `file`. `find` gets an object and its piece of the output, and gives where the
    /// object and its patches are written.
    fn add_output(
        &mut self,
        file: &Path,
        built: Built,
        mut find: impl FnMut(&Value, &[u8]) -> (Origin, Vec<Origin>),
    ) -> Result<()> {
        let output = match built {
            Ok(output) => output,
            Err(failure) => {
                self.other(file.to_owned(), Contents::Unbuilt(failure));
                return Ok(());
            }
        };
        self.budget.count(&output)?;
        let before = (self.found.objects.len(), self.found.other_files.len());
        for piece in tool::documents(&output) {
            let documents = match self.budget.parse(|| objects::documents(piece))? {
                Ok(documents) => documents,
                Err(refusal) => bail!("what is built from it is {refusal}"),
            };
            for (document, _) in documents {
                if document.kind_name().is_empty() {
                    let reason = "gives a document that is not a Kubernetes object";
                    let remedy =
                        "Give each document a kind. In a Butane config, use `variant: openshift`.";
                    self.other(
                        file.to_owned(),
                        Contents::Unbuilt(BuildFailure::new(reason, remedy)),
                    );
                    continue;
                }
                let (origin, patches) = find(&document, piece);
                let whole = Manifest {
                    patches,
                    ..Manifest::new(document, Delivery::Built, origin)
                };
                for (mut manifest, is_inner) in self.unwrap(whole)? {
                    if is_inner {
                        self.move_to_own_line(&mut manifest);
                    }
                    self.keep(manifest)?;
                }
            }
        }
        if (self.found.objects.len(), self.found.other_files.len()) == before {
            self.other(file.to_owned(), Contents::Unrelated);
        }
        Ok(())
    }

    fn move_to_own_line(&mut self, manifest: &mut Manifest) {
        if let Origin {
            file: Some(file),
            line: Some(line),
            ..
        } = &mut manifest.origin
        {
            let lines = self.lines.entry(file.clone());
            let lines = lines.or_insert_with(|| Lines::of(&peek(Path::new(file))));
            *line = lines.find(&manifest.object, *line).unwrap_or(*line);
        }
    }
}

fn run_all(name: &'static str, commands: Vec<Result<Command, BuildFailure>>) -> Vec<Result<Built>> {
    let run = |command: Result<Command, BuildFailure>| match command {
        Ok(mut command) => tool::build(name, &mut command),
        Err(failure) => Ok(Err(failure)),
    };
    commands.into_par_iter().map(run).collect()
}

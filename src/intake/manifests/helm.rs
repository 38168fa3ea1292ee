//! Builds a chart with `helm template`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::regex;
use serde_json::Value;

use super::Options;
use super::budget::peek;
use super::kustomization::shortened;
use super::lines::Lines;
use super::manifest::Origin;
use super::objects;
use common::json::Json;
use mco::api::Resource;

pub const NAME: &str = "helm template";
pub const CHART_FILE: &str = "Chart.yaml";
/// What helm itself calls a release that has no name.
const NO_RELEASE: &str = "release-name";

pub fn command(chart: &Path, options: &Options) -> Command {
    let mut command = Command::new("helm");
    command.args(["template", "--skip-tests"]);
    for file in &options.values {
        // helm reads this flag as CSV, so that a comma separates two files.
        let file = Path::new(".").join(file).display().to_string();
        command.arg(format!("--values=\"{}\"", file.replace('"', "\"\"")));
    }
    command.args(["--", options.helm_release.as_deref().unwrap_or(NO_RELEASE)]);
    command.arg(Path::new(".").join(chart));
    command
}

/// A library has only helpers for other charts.
pub fn is_library(chart: &Path) -> bool {
    let documents = objects::documents(&peek(&chart.join(CHART_FILE))).unwrap_or_default();
    documents
        .iter()
        .any(|(chart, _)| chart["type"] == "library")
}

/// Files such as `values-prod.yaml`, which helm reads only if it is told to.
pub fn other_values(chart: &Path) -> Vec<PathBuf> {
    let is_values = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name != "values.yaml" && regex!(r"values.*\.ya?ml\z").is_match(&name)
    };
    let entries = Path::new(".")
        .join(chart)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let mut files = Vec::from_iter(
        entries
            .map(|entry| chart.join(entry.file_name()))
            .filter(is_values),
    );
    files.sort();
    files
}

/// Finds the template that made each object, by the comment that helm puts above it.
pub struct Templates<'a> {
    chart: &'a Path,
    known: HashMap<PathBuf, (Origin, Lines)>,
}

impl<'a> Templates<'a> {
    pub fn new(chart: &'a Path) -> Self {
        let known = HashMap::new();
        Self { chart, known }
    }

    /// An object from a packed subchart gets the chart's main file.
    pub fn find(&mut self, object: &Value, piece: &[u8]) -> Origin {
        let text = String::from_utf8_lossy(piece);
        let source = regex!(r"(?m)^# Source: [^/\n]+/(.+)$").captures(&text);
        let template = source
            .map(|found| self.chart.join(&found[1]))
            .filter(|it| it.is_file());
        let path = shortened(&template.unwrap_or_else(|| self.chart.join(CHART_FILE)));
        let (file, lines) = self.known.entry(path).or_insert_with_key(|path| {
            let bytes = peek(path);
            (Origin::of_file(path, &bytes), Lines::of(&bytes))
        });
        file.at(lines.find(object, 1))
    }
}

/// Labels and annotations often have the release's name, and those that a render reads do not.
pub fn has_placeholder_release(object: &Value) -> bool {
    let mut body = object.members("").filter(|(key, _)| *key != "metadata");
    object.name().contains(NO_RELEASE)
        || body.any(|(_, value)| value.to_string().contains(NO_RELEASE))
}

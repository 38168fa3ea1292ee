//! Reads testdata/recorded, which `scripts/record_renders.py` writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::json::Json;
use itertools::Itertools;
use mco::api::ROLE_LABEL;
use mco::kind::Kind;
use mco::release::{Release, fact};
use mco::render::Objects;
use mco::render::generators::tls::Ciphers;
use mco::{data_url, document};
use serde_json::{Value, json};

pub const REFUSED: &str = "refused";

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../testdata/recorded/{name}"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// What a folder holds, sorted. Nothing if there is no such folder.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries
        .map(|entry| entry.unwrap().path())
        .sorted()
        .collect()
}

/// One set of manifests, and what a release's real bootstrap render made of it.
pub struct Answer {
    pub set: String,
    /// The sorted names of the rendered configs with spaces between them, or `REFUSED`.
    pub names: String,
}

pub fn answers() -> BTreeMap<Release, Vec<Answer>> {
    let answer = |line: &str| {
        let (set, names) = line.split_once(' ').unwrap();
        Answer {
            set: set.to_owned(),
            names: names.to_owned(),
        }
    };
    let of_release = |file: PathBuf| {
        let release = file.file_stem().unwrap().to_str().unwrap().parse().unwrap();
        (release, read(&file).lines().map(answer).collect())
    };
    entries(&path("answers"))
        .into_iter()
        .map(of_release)
        .collect()
}

/// A set's own manifests.
pub fn manifests(set: &str) -> &'static [Value] {
    static SETS: LazyLock<Vec<Value>> = LazyLock::new(|| {
        let parse = |line| serde_json::from_str(line).unwrap();
        read(&path("sets.jsonl")).lines().map(parse).collect()
    });
    let found = SETS.iter().find(|each| each["name"] == set);
    found.expect(set).list("objects")
}

/// The manifests that every set has, and then these.
pub fn objects(manifests: &[Value]) -> Objects {
    static BASE: LazyLock<Vec<Value>> =
        LazyLock::new(|| serde_json::from_str(&read(&path("base.json"))).unwrap());
    let with_kind = |object: &Value| (Kind::of(object).unwrap(), object.clone());
    BASE.iter().chain(manifests).map(with_kind).collect()
}

/// The sources that the template controller makes of our templates, for the default TLS profile.
pub fn template_sources(release: Release) -> Vec<Value> {
    let mut sources = Vec::new();
    for role in ["master", "worker"] {
        for folder in entries(&path(&format!("templates/{role}"))) {
            let name = folder.file_name().unwrap().to_str().unwrap();
            let common = name.starts_with("00-").then(|| path("templates/common"));
            let templates = |section: &str| {
                let folders = common.iter().chain([&folder]);
                folders
                    .flat_map(|folder| entries(&folder.join("_base").join(section)))
                    .sorted_by(|a, b| a.file_name().cmp(&b.file_name()))
                    .map(|file| {
                        document::first(&fill(&read_template(&file, release), release)).unwrap()
                    })
            };
            let config = json!({
                "ignition": {"version": release.row().renders.to_string()},
                "storage": {"files": templates("files").map(ignition_file).collect_vec()},
                "systemd": {"units": templates("units").collect_vec()},
            });
            let metadata = json!({"name": name, "labels": {ROLE_LABEL: role}});
            sources.push(json!({"metadata": metadata, "spec": {"config": config}}));
        }
    }
    sources
}

/// A file in `templates-RELEASE` replaces the one in `templates`.
fn read_template(file: &Path, release: Release) -> String {
    let relative = file.strip_prefix(path("templates")).unwrap();
    let own = path(&format!("templates-{release}")).join(relative);
    read(if own.exists() { &own } else { file })
}

/// Runs the few actions that our templates have. Their lines are left out where a release has no TLS profile.
fn fill(template: &str, release: Release) -> String {
    if !release.has(fact::TLS_PROFILE_IN_TEMPLATES) {
        let lines = template.split_inclusive('\n');
        return lines.filter(|line| !line.contains("{{")).collect();
    }
    let tls = Ciphers::of(release).settings(&Value::Null);
    template
        .replace("{{.TLSMinVersion}}", tls.min_version)
        .replace(r#"{{join .TLSCipherSuites ","}}"#, &tls.ciphers.join(","))
        .replace("{{range $cipher := .TLSCipherSuites}}", "")
        .replace("{{$cipher}}{{end}}", &tls.ciphers.join("\n        - "))
}

fn ignition_file(mut template: Value) -> Value {
    let text = data_url::escape(template.text("contents.inline").as_bytes());
    template["contents"] = json!({"source": format!("data:,{text}")});
    template["overwrite"] = true.into();
    template
}

//! Reads testdata/recorded, which `scripts/record_renders.py` and `scripts/record_installs.py` write.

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
use mco::template::Templates;
use mco::{data_url, document};
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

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
    answers_in("answers")
}

/// The same for whole install directories, which went through the real operator first.
pub fn install_answers() -> BTreeMap<Release, Vec<Answer>> {
    answers_in("install-answers")
}

fn answers_in(folder: &str) -> BTreeMap<Release, Vec<Answer>> {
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
    entries(&path(folder)).into_iter().map(of_release).collect()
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

/// Texts by their relative paths.
pub type Files = BTreeMap<String, String>;

fn files_in(folder: &Path) -> Files {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let with_text = |file: DirEntry| {
        let name = file.path().strip_prefix(folder).unwrap();
        (name.to_str().unwrap().to_owned(), read(file.path()))
    };
    files.map(with_text).collect()
}

/// Our templates, as `scripts/recorded/templates.py` gives them to a release.
fn templates(release: Release) -> Files {
    let mut files = files_in(&path("templates"));
    files.extend(files_in(&path(&format!("templates-{release}"))));
    // Their only actions are for the TLS profile.
    if !release.has(fact::TLS_PROFILE_IN_TEMPLATES) {
        for text in files.values_mut() {
            *text = text
                .split_inclusive('\n')
                .filter(|line| !line.contains("{{"))
                .collect();
        }
    }
    files
}

/// The same, with those that use the operator's functions.
pub fn install_templates(release: Release) -> Files {
    let mut files = templates(release);
    for since in Release::known().filter(|since| *since <= release) {
        files.extend(files_in(&path(&format!("install-templates/{since}"))));
    }
    files
}

pub fn as_templates(files: Files) -> Templates {
    Templates::new(
        files
            .into_iter()
            .map(|(name, text)| (name, text.into()))
            .collect(),
    )
    .unwrap()
}

/// A folder for `--payload`.
pub fn payload(release: Release) -> Files {
    let manifests: Value =
        serde_json::from_str(&read(&path(&format!("payloads/{release}.json")))).unwrap();
    let templates = install_templates(release).into_iter();
    let templates = templates.map(|(name, text)| (format!("templates/{name}"), text));
    as_files(&manifests).chain(templates).collect()
}

/// The install directory of this name.
pub fn install(name: &str) -> Files {
    let base: Value = serde_json::from_str(&read(&path("install-base.json"))).unwrap();
    let lines = read(&path("installs.jsonl"));
    let mut installs = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let own = installs.find(|each| each["name"] == name).expect(name);
    as_files(&base).chain(as_files(&own["files"])).collect()
}

fn as_files(objects: &Value) -> impl Iterator<Item = (String, String)> {
    objects
        .members("")
        .map(|(name, object)| (name.clone(), object.to_string()))
}

/// The CA that the recorded installs use for everything.
pub fn certificate() -> String {
    read(&path("sample-ca.crt"))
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

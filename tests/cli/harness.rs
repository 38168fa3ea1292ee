use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use testing::recorded::Files;

pub const MCO: &str = "machineconfiguration.openshift.io";
pub const SERVED: &str = "nodes/master-0/etc/mcs-machine-config-content.json";
pub const CONFIGS: &str = "cluster/machineconfigs.json";
pub const POOLS: &str = "cluster/machineconfigpools.json";
pub const NODES: &str = "cluster/nodes.json";
pub const ALL: &str = "bootstrap nodes cluster";

/// A scratch copy of a sample, in which commands run.
pub struct Install(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Install {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn new(sample: &str) -> Self {
        let install = Self::empty();
        let sample = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("testdata")
            .join(sample);
        for entry in walkdir::WalkDir::new(&sample)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let copy = install
                .0
                .path()
                .join(entry.path().strip_prefix(&sample).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(entry.path(), &copy).unwrap();
            // A checkout's modes depend on its umask.
            let executable = copy.metadata().unwrap().permissions().mode() & 0o100 != 0;
            fs::set_permissions(
                &copy,
                fs::Permissions::from_mode(if executable { 0o755 } else { 0o644 }),
            )
            .unwrap();
        }
        install
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    pub fn text(&self, file: &str) -> String {
        String::from_utf8(self.bytes(file)).unwrap()
    }

    pub fn json(&self, file: &str) -> Value {
        serde_json::from_slice(&self.bytes(file)).unwrap()
    }

    pub fn write(&self, file: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
        self
    }

    pub fn write_all(&self, folder: &str, files: Files) -> &Self {
        for (name, text) in files {
            self.write(&format!("{folder}/{name}"), text);
        }
        self
    }

    pub fn remove(&self, file: &str) -> &Self {
        fs::remove_file(self.path(file)).unwrap();
        self
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) -> &Self {
        assert!(self.text(file).contains(old), "{file} has no {old}");
        self.write(file, self.text(file).replace(old, new))
    }

    /// Edits the items of a list.
    pub fn items(&self, file: &str, edit: impl FnOnce(&mut Vec<Value>)) -> &Self {
        let mut list = self.json(file);
        edit(list["items"].as_array_mut().unwrap());
        self.write(file, list.to_string())
    }

    /// The name that bootstrap rendered.
    pub fn bootstrap_name(&self) -> String {
        self.json(SERVED)["metadata"]["name"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Its files under these folders, by their paths below `root`.
    pub fn members(&self, folders: &str, root: &str) -> Vec<(String, Vec<u8>)> {
        let entries = folders
            .split(' ')
            .flat_map(|folder| walkdir::WalkDir::new(self.path(folder)).sort_by_file_name());
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let name = |path: &Path| {
            format!(
                "{root}{}",
                path.strip_prefix(self.0.path()).unwrap().display()
            )
        };
        files
            .map(|file| (name(file.path()), fs::read(file.path()).unwrap()))
            .collect()
    }

    /// Runs bootdrift through `sh`, where it is called `bootdrift`. No secret may be printed unasked.
    pub fn shell(&self, script: &str) -> Outcome {
        let folder = Path::new(env!("CARGO_BIN_EXE_bootdrift")).parent().unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", script])
            .current_dir(self.0.path())
            .stdin(Stdio::null());
        let done = command
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
            .env("HOME", self.0.path())
            .output()
            .unwrap();
        let [stdout, stderr] =
            [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            script.contains("--show-secrets") || !format!("{stdout}{stderr}").contains("FAKE-"),
            "{stdout}{stderr}"
        );
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome {
            status: done.status.code().unwrap(),
            stdout,
            stderr,
        }
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.shell(&format!("bootdrift {arguments}"))
    }

    /// The exit code, and the JSON report.
    pub fn ask(&self, arguments: &str) -> (i32, Report) {
        let outcome = self.run(&format!("{arguments} --format json"));
        (outcome.status, outcome.report())
    }

    pub fn diff(&self, inputs: &str) -> Report {
        self.run(&format!("diff --format json {inputs}")).report()
    }
}

impl Outcome {
    pub fn report(self) -> Report {
        Report(
            serde_json::from_str(&self.stdout)
                .unwrap_or_else(|_| panic!("no report: {}", self.stderr)),
        )
    }

    #[track_caller]
    pub fn refuses(self, cause: &str) {
        assert!(
            self.status == 2 && self.stderr.contains(cause),
            "status {}: {}",
            self.status,
            self.stderr
        );
    }
}

pub struct Report(pub Value);

impl Report {
    pub fn verdict(&self) -> &str {
        self.0["verdict"].as_str().unwrap()
    }

    pub fn pool(&self) -> &Value {
        &self.0["pools"][0]
    }

    fn joined(list: &Value, keys: &[&str]) -> Vec<String> {
        let row = |item: &Value| {
            keys.iter()
                .filter_map(|key| item[key].as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        list.as_array().unwrap().iter().map(row).collect()
    }

    pub fn changes(&self) -> Vec<String> {
        Self::joined(&self.pool()["changes"], &["id"])
    }

    pub fn causes(&self) -> Vec<String> {
        Self::joined(&self.pool()["causes"], &["confidence", "object", "field"])
    }

    /// The findings above a note.
    pub fn alarms(&self) -> Vec<String> {
        let all = Self::joined(&self.0["findings"], &["severity", "check", "subject"]);
        all.into_iter()
            .filter(|finding| !finding.starts_with("note"))
            .collect()
    }

    /// The entry of `pools` with this name.
    pub fn named_pool(&self, name: &str) -> &Value {
        let mut pools = self.0["pools"].as_array().unwrap().iter();
        pools.find(|pool| pool["name"] == name).unwrap()
    }

    #[track_caller]
    pub fn says(&self, part: &str, words: &str) -> &Self {
        assert!(
            self.0[part].to_string().contains(words),
            "no {words} in {:#}",
            self.0[part]
        );
        self
    }

    /// The answer for all of the drifted sample.
    #[track_caller]
    pub fn proves_no_proxy(&self) -> &Self {
        assert_eq!(
            (self.verdict(), self.changes()),
            ("drift", vec!["file:/etc/mco/proxy.env".into()]),
            "{}",
            self.0["inputs"]
        );
        assert_eq!(self.causes(), ["proven Proxy/cluster status.noProxy"]);
        self
    }
}

pub fn annotate(node: &mut Value, key: &str, value: &str) {
    node["metadata"]["annotations"][format!("{MCO}/{key}")] = json!(value);
}

pub fn tar(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        builder
            .append_data(&mut header, path, bytes.as_slice())
            .unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes)
}

/// A MachineConfig with one file.
pub fn config(name: &str, file: Value) -> Value {
    let config = json!({"ignition": {"version": "3.4.0"}, "storage": {"files": [file]}});
    json!({"apiVersion": format!("{MCO}/v1"), "kind": "MachineConfig", "metadata": {"name": name}, "spec": {"config": config}})
}

pub fn file(path: &str, bytes: impl AsRef<[u8]>) -> Value {
    json!({"path": path, "contents": {"source": format!("data:;base64,{}", base64(bytes))}})
}

//! A MachineConfig that keeps what was edited on a node.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::evidence::Config;
use common::json::Json;
use common::{bounded, limits};
use gather::bundle::confined;
use mco::api::ROLE_LABEL;
use mco::data_url;
use mco::disk::{self, Expected};
use mco::entries::{Entries, Id};
use mco::goyaml::{self, Folding};
use mco::kind::Kind;
use mco::view::Body;

#[derive(Default)]
pub struct Edits {
    /// The MachineConfig as YAML, or "" if no edit can go in one.
    pub manifest: String,
    /// The edited files that are not in it, each with the reason.
    pub skipped: Vec<String>,
}

/// `folder` has the edited files, each at its path on the node.
pub fn manifest(config: &Config, folder: &Path) -> Result<Edits> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    ensure!(
        !config.pool().is_empty() && !config.redacted,
        "{} is redacted or not a rendered config, so the edits cannot be found",
        config.name
    );
    let entries = Entries::of(config.spec());
    let mut edits = Edits::default();
    let (mut files, mut units, mut first) = (Vec::new(), Vec::new(), None);
    for (id, path, expected) in disk::validated(&entries) {
        let raw = entries.get(id).last().map_or(&Value::Null, |raw| &**raw);
        let kept = match read(&folder.join(confined(&path))) {
            Ok((bytes, mode)) => keep(id, raw, &expected, bytes, mode, &mut files, &mut units),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error.to_string()),
        };
        match kept {
            Ok(true) => first = first.or(Some(path)),
            Ok(false) => {}
            Err(reason) => edits.skipped.push(format!("{path}: {reason}")),
        }
    }
    if let Some(path) = first {
        let object = machine_config(config, &path, files, units);
        edits.manifest = goyaml::emit(&object, Folding::At80);
    }
    Ok(edits)
}

/// A link is not followed, because it would lead to a file of this machine.
fn read(file: &Path) -> io::Result<(Vec<u8>, u32)> {
    let metadata = file.symlink_metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let bytes = bounded::read(fs::File::open(file)?, limits::DISK_FILE_BYTES)?;
    // The daemon cannot set the other bits.
    Ok((bytes, metadata.permissions().mode() & 0o777))
}

/// Adds the file to `files` or `units`, if it differs from what is `expected`. Returns whether it did.
fn keep(
    id: &Id,
    raw: &Value,
    expected: &Expected,
    bytes: Vec<u8>,
    mode: u32,
    files: &mut Vec<Value>,
    units: &mut Vec<Value>,
) -> Result<bool, String> {
    let Expected::File {
        body, mode: wanted, ..
    } = expected
    else {
        return Err("the config masks this unit".into());
    };
    let is_same = matches!(body, Body::Bytes(own) if *own == bytes);
    if is_same && mode == *wanted {
        return Ok(false);
    }
    let (Id::Unit(unit) | Id::Dropin(unit, _)) = id else {
        // It keeps its owner. Some releases would inherit the compression of the file that it overrides.
        let mut file = raw.clone();
        let source = format!("data:;base64,{}", data_url::to_base64(&bytes));
        file["contents"] = json!({"source": source, "compression": ""});
        file["mode"] = mode.into();
        files.push(file);
        return Ok(true);
    };
    if is_same {
        return Err("a MachineConfig cannot set the mode of a unit".into());
    }
    let contents = String::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
    let at = units.iter().position(|it| it["name"] == **unit);
    let at = at.unwrap_or_else(|| {
        units.push(json!({"name": unit}));
        units.len() - 1
    });
    if let Id::Dropin(_, name) = id {
        let mut dropins = units[at].list("dropins").to_vec();
        dropins.push(json!({"name": name, "contents": contents}));
        units[at]["dropins"] = dropins.into();
    } else {
        units[at]["contents"] = contents.into();
    }
    Ok(true)
}

/// It is named after its first file, and sorts after the usual `99-master-…` and `99-worker-…`.
fn machine_config(config: &Config, path: &str, files: Vec<Value>, units: Vec<Value>) -> Value {
    let file = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    let words = file.split(|c: char| !c.is_ascii_alphanumeric());
    let words = ["99-zz", config.pool()]
        .into_iter()
        .chain(words.filter(|it| !it.is_empty()).take(6));
    let mut ignition =
        json!({"ignition": {"version": config.spec().text("config.ignition.version")}});
    if !files.is_empty() {
        ignition["storage"] = json!({"files": files});
    }
    if !units.is_empty() {
        ignition["systemd"] = json!({"units": units});
    }
    json!({
        "apiVersion": Kind::MACHINE_CONFIG.api_version(),
        "kind": Kind::MACHINE_CONFIG.name,
        "metadata": {"name": Vec::from_iter(words).join("-"), "labels": {ROLE_LABEL: config.pool()}},
        "spec": {"config": ignition},
    })
}

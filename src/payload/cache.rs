//! Keeps each payload in a folder that is named after its digest. Such a folder also works as `--payload DIR`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::folder::{self, GATES, REFERENCES, TEMPLATES};
use super::image::Digest;
use mco::template::Payload;

/// A template that was cut short or edited would give wrong names and no error.
const CHECKSUM: &str = "checksum";

/// None if the payload is not there, or has changed since it was saved.
pub fn get(digest: &Digest) -> Option<Payload> {
    let entry = root().ok()?.join(digest.file_name());
    let payload = folder::read(&entry).ok()?;
    let references = fs::read(entry.join(REFERENCES)).ok()?;
    let saved = fs::read_to_string(entry.join(CHECKSUM)).ok()?;
    (saved == checksum(&payload, &references)).then_some(payload)
}

/// Another run sees the whole entry or none of it.
pub fn put(digest: &Digest, payload: &Payload, references: &Value) -> Result<PathBuf> {
    let root = root()?;
    let entry = root.join(digest.file_name());
    let write = || -> Result<()> {
        fs::create_dir_all(&root)?;
        let draft = tempfile::tempdir_in(&root)?;
        for (name, bytes) in payload.templates.files() {
            let path = draft.path().join(TEMPLATES).join(name);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, bytes)?;
        }
        let references = serde_json::to_vec_pretty(references)?;
        fs::write(draft.path().join(REFERENCES), &references)?;
        for (number, gate) in payload.gates.iter().enumerate() {
            fs::write(
                draft.path().join(format!("{GATES}{number:02}.json")),
                gate.to_string(),
            )?;
        }
        let checksum = checksum(payload, &references);
        fs::write(draft.path().join(CHECKSUM), checksum)?;
        if entry.exists() && get(digest).is_none() {
            fs::remove_dir_all(&entry)?;
        }
        match fs::rename(draft.path(), &entry) {
            // Another run was faster.
            Err(_) if get(digest).is_some() => Ok(()),
            result => Ok(result?),
        }
    };
    write().with_context(|| format!("writing {}", entry.display()))?;
    Ok(entry)
}

fn root() -> Result<PathBuf> {
    let stated = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let base = stated
        .filter(|path| path.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .context("there is no home folder")?;
    Ok(base.join("bootdrift/payloads"))
}

fn checksum(payload: &Payload, references: &[u8]) -> String {
    let mut hash = Sha256::new();
    for (name, bytes) in payload.templates.files().chain([(REFERENCES, references)]) {
        hash.update(format!("{name}\0{}\0", bytes.len()));
        hash.update(bytes);
    }
    payload
        .gates
        .iter()
        .for_each(|gate| hash.update(gate.to_string()));
    hex::encode(hash.finalize())
}

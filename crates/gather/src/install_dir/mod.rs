//! What an install directory knows about reaching its cluster.

mod hosts;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

pub use hosts::address_of;

use super::Address;
use common::json::Json;
use mco::data_url;
use mco::document;

const STATE: &str = ".openshift_install_state.json";

#[derive(Default)]
pub struct InstallDir {
    pub kubeconfig: Option<PathBuf>,
    /// In an agent or single-node install this host becomes a control-plane node, and is among `masters` too.
    pub bootstrap: Option<Address>,
    pub masters: Vec<Address>,
    /// Where there is no `bootstrap`: why not, and which flag to add.
    pub advice: Option<String>,
    /// The installer's own key for the bootstrap host, as PEM.
    pub key: Option<String>,
    /// The Ignition config that points the control plane at the config server.
    pub pointer: Option<Value>,
    /// Its files that could not be read, each with the cause.
    pub warnings: Vec<String>,
}

impl InstallDir {
    /// The installer may be writing at this moment, so a file that cannot be read is only a warning.
    pub fn read(folder: &Path) -> Result<Self> {
        folder
            .read_dir()
            .with_context(|| format!("reading {}", folder.display()))?;
        let mut files = Files {
            folder,
            warnings: Vec::new(),
        };
        let state = files.document(STATE);
        let hosts = hosts::find(&mut files, &state);
        let key = data_url::from_base64(state["*tls.BootstrapSSHKeyPair"].text("Priv").as_bytes());
        let pointers = [
            files.document("master.ign"),
            state["*machine.Master"]["Config"].clone(),
        ];
        Ok(Self {
            kubeconfig: Some(folder.join("auth/kubeconfig")).filter(|path| path.exists()),
            advice: hosts.bootstrap.is_none().then(|| {
                format!(
                    "{} has no address of the bootstrap host{}: add --bootstrap HOST",
                    folder.display(),
                    hosts.why_none
                )
            }),
            bootstrap: hosts.bootstrap,
            masters: hosts.masters,
            key: key
                .and_then(|key| String::from_utf8(key).ok())
                .filter(|key| !key.is_empty()),
            pointer: pointers.into_iter().find(Value::is_object),
            warnings: files.warnings,
        })
    }
}

struct Files<'a> {
    folder: &'a Path,
    warnings: Vec<String>,
}

impl Files<'_> {
    fn has(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    /// The file's first document, or null.
    fn document(&mut self, name: &str) -> Value {
        let path = self.folder.join(name);
        if !path.is_file() {
            return Value::Null;
        }
        let read = || document::first(&document::decode(&std::fs::read(&path)?));
        read().unwrap_or_else(|error| {
            self.warnings
                .push(format!("reading {}: {error:#}", path.display()));
            Value::Null
        })
    }

    /// The documents of the files in `subfolder` whose names match, in the order of their names.
    fn matching(&mut self, subfolder: &str, pattern: &regex::Regex) -> Vec<Value> {
        let entries = self
            .folder
            .join(subfolder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<String> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.retain(|name| pattern.is_match(name));
        names.sort();
        names
            .iter()
            .map(|name| self.document(&format!("{subfolder}{name}")))
            .collect()
    }
}

#[cfg(test)]
mod tests;

//! What an install directory knows about reaching its cluster.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::regex;
use serde_json::Value;

use super::Address;
use crate::document;
use crate::json::Json;
use crate::mco::data_url;

const STATE: &str = ".openshift_install_state.json";

#[derive(Default)]
pub struct InstallDir {
    pub kubeconfig: Option<PathBuf>,
    pub bootstrap: Option<Address>,
    pub masters: Vec<Address>,
    /// The installer's own key for the bootstrap host, as PEM.
    pub key: Option<String>,
    /// Its files that could not be read, each with the cause.
    pub warnings: Vec<String>,
}

impl InstallDir {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files =
            files_in(folder).with_context(|| format!("reading {}", folder.display()))?;
        files.extend(files_in(&folder.join(".clusterapi_output")).unwrap_or_default());
        let mut dir = Self {
            kubeconfig: Some(folder.join("auth/kubeconfig")).filter(|path| path.exists()),
            ..Self::default()
        };
        for path in files {
            if let Err(error) = dir.learn_from(&path) {
                dir.warnings
                    .push(format!("reading {}: {error:#}", path.display()));
            }
        }
        Ok(dir)
    }

    fn learn_from(&mut self, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let first = || document::first(&document::decode(&std::fs::read(path)?));
        if name == STATE {
            let key =
                data_url::from_base64(first()?["*tls.BootstrapSSHKeyPair"].text("Priv").as_bytes());
            self.key = key
                .and_then(|key| String::from_utf8(key).ok())
                .filter(|key| !key.is_empty());
        } else if regex!(r"\AMachine-.*-bootstrap\.yaml\z").is_match(&name) {
            self.bootstrap = address_of(&first()?).or(self.bootstrap.take());
        } else if regex!(r"\AMachine-.*-master-[0-9]+\.yaml\z").is_match(&name) {
            self.masters.extend(address_of(&first()?));
        } else if name.ends_with(".tfvars.json") {
            let outputs = first()?;
            self.bootstrap = outputs
                .text("bootstrap_ip")
                .parse()
                .ok()
                .or(self.bootstrap.take());
            let masters = outputs
                .list("control_plane_ips")
                .iter()
                .filter_map(|address| address.text("").parse().ok());
            self.masters.extend(masters);
        }
        Ok(())
    }
}

fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = folder
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// The best address of a Machine or a Node.
pub fn address_of(object: &Value) -> Option<Address> {
    let addresses = object.list("status.addresses");
    let of_type = |kind| {
        addresses
            .iter()
            .filter(|known| known["type"] == kind)
            .find_map(|known| known.text("address").parse().ok())
    };
    [
        "ExternalIP",
        "InternalIP",
        "ExternalDNS",
        "InternalDNS",
        "Hostname",
    ]
    .into_iter()
    .find_map(of_type)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(&str, &str)]) -> InstallDir {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join(".clusterapi_output")).unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        InstallDir::read(folder.path()).unwrap()
    }

    #[test]
    fn a_machines_external_address_comes_first() {
        let machine = "status:\n  addresses:\n  - {type: InternalIP, address: 192.0.2.1}\n  - {type: ExternalIP, address: 192.0.2.2}";
        let dir = read(&[
            (".clusterapi_output/Machine-ns-a-bootstrap.yaml", machine),
            (".clusterapi_output/Machine-ns-a-master-0.yaml", "{"),
        ]);
        assert_eq!(dir.bootstrap.unwrap().host, "192.0.2.2");
        assert!(dir.warnings[0].contains("master-0.yaml"));
    }

    #[test]
    fn a_machine_may_be_copied_from_a_terminal() {
        let machine = "$ oc get machine -o yaml\nstatus:\n  addresses: [{type: InternalIP, address: 192.0.2.1}]\n$ ";
        let dir = read(&[(".clusterapi_output/Machine-ns-a-bootstrap.yaml", machine)]);
        assert_eq!(dir.bootstrap.unwrap().host, "192.0.2.1");
    }

    #[test]
    fn older_installs_have_terraform_outputs() {
        let dir = read(&[
            ("bootstrap.tfvars.json", r#"{"bootstrap_ip": "192.0.2.1"}"#),
            (
                "cluster.tfvars.json",
                r#"{"control_plane_ips": ["192.0.2.2", "192.0.2.3"]}"#,
            ),
            (STATE, r#"{"*tls.BootstrapSSHKeyPair": {"Priv": "UEVN"}}"#),
        ]);
        assert_eq!(
            (
                dir.bootstrap.unwrap().host.as_str(),
                dir.masters.len(),
                dir.key.as_deref()
            ),
            ("192.0.2.1", 2, Some("PEM"))
        );
    }
}

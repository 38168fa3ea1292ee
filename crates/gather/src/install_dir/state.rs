//! The installer's state file: every asset that it has made, under the name of its Go type.
//!
//! It holds every private key of the install. Only the SSH key for the bootstrap host is read, to log in there.

use serde_json::Value;

use super::File;
use common::json::Json;
use mco::data_url;

pub const NAME: &str = ".openshift_install_state.json";
const INSTALL_CONFIG: &str = "*installconfig.InstallConfig";
const AGENT_CONFIG: &str = "*agentconfig.AgentConfig";
const BOOTSTRAP: &str = "*bootstrap.Bootstrap";

pub fn is_state(document: &Value) -> bool {
    let assets = [INSTALL_CONFIG, AGENT_CONFIG, BOOTSTRAP];
    assets.iter().any(|asset| document.get(asset).is_some())
}

pub(super) fn is_agent(state: &Value) -> bool {
    state.get(AGENT_CONFIG).is_some()
}

/// The bootstrap host's Ignition config. Until the installer has made it, the folders on disk are newer than the
/// state file's copies of them.
pub fn bootstrap_config(state: &Value) -> Option<&Value> {
    [BOOTSTRAP, "*bootstrap.SingleNodeBootstrapInPlace"]
        .into_iter()
        .map(|asset| &state[asset]["Config"])
        .find(|config| config.is_object())
}

/// What the agent-based installer has consumed of `openshift/`.
pub fn extra_manifests(state: &Value) -> Vec<File> {
    let file = |file: &Value| {
        Some(File {
            path: file["Filename"].as_str()?.to_owned(),
            bytes: data_url::from_base64(file.text("Data").as_bytes())?,
        })
    };
    let files = state["*manifests.ExtraManifests"].list("FileList");
    files.iter().filter_map(file).collect()
}

pub(super) fn image_set(state: &Value) -> &Value {
    &state["*manifests.ClusterImageSet"]["Config"]
}

pub(super) fn install_config(state: &Value) -> &Value {
    &state[INSTALL_CONFIG]["config"]
}

/// The Ignition config that points the control plane at the config server.
pub(super) fn master_pointer(state: &Value) -> &Value {
    &state["*machine.Master"]["Config"]
}

/// The rendezvous address that the user gave. If there is none, the installer picks one when it makes the image.
pub(super) fn rendezvous_ip(state: &Value) -> &str {
    match state[AGENT_CONFIG].text("Config.rendezvousIP") {
        "" => state["*image.Ignition"].text("RendezvousIP"),
        given => given,
    }
}

/// The installer's own SSH key for the bootstrap host, as PEM.
pub(super) fn bootstrap_key(state: &Value) -> Option<String> {
    let key = data_url::from_base64(state["*tls.BootstrapSSHKeyPair"].text("Priv").as_bytes())?;
    String::from_utf8(key).ok().filter(|key| !key.is_empty())
}

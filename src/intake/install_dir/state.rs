//! The installer's state file: every asset that it has made, under the name of its Go type.
//!
//! It holds every private key of the install. Only manifests are ever taken out of it here.

use serde_json::Value;

use super::File;
use common::json::Json;
use mco::data_url;

pub const NAME: &str = ".openshift_install_state.json";

pub fn is_state(document: &Value) -> bool {
    let assets = ["*installconfig.InstallConfig", "*bootstrap.Bootstrap"];
    is_agent(document) || assets.iter().any(|asset| document.get(asset).is_some())
}

pub fn is_agent(state: &Value) -> bool {
    state.get("*agentconfig.AgentConfig").is_some()
}

/// The bootstrap host's Ignition config. Until the installer has made it, the folders on disk are newer than the
/// state file's copies of them.
pub fn bootstrap_config(state: &Value) -> Option<&Value> {
    [
        "*bootstrap.Bootstrap",
        "*bootstrap.SingleNodeBootstrapInPlace",
    ]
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

pub fn image_set(state: &Value) -> &Value {
    &state["*manifests.ClusterImageSet"]["Config"]
}

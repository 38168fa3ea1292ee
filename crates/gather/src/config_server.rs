//! The machine config server, which hands bootstrap's whole rendered config to whoever asks.
//!
//! It follows `pkg/server` of the operator. Of its answer only the rendered config is kept: the rest holds the
//! kubelet's credentials.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use http::{StatusCode, Uri};
use itertools::Itertools;
use serde_json::Value;

use super::address::without_brackets;
use super::api::{Api, Kubeconfig, Refusal};
use super::ledger::Source;
use super::patience::Patience;
use super::ssh::Connection;
use crate::bundle::Content;
use common::json::Json;
use mco::api::Resource;
use mco::name;
use mco::release::{Release, Spec, fact};
use mco::view::{self, Body};

const PORT: u16 = 22623;
const PATH: &str = "/config/master";
/// A server answers in its newest spec up to the one asked for, or refuses. Asked for less than 3.3, it moves kernel
/// arguments within the rendered config, whose checksum then fails.
fn specs_to_ask_for() -> Vec<Spec> {
    let rendered = Release::known().rev().map(|release| release.row().renders);
    let keeps_checksum = |spec: &Spec| !(Spec(3, 0)..Spec(3, 3)).contains(spec);
    rendered.filter(keeps_checksum).dedup().collect()
}

/// Where the server on the bootstrap host reads what it serves.
const FOLDER: &str = "etc/mcs/bootstrap/machine-configs";

/// What a pointer config says of the server.
#[derive(Clone)]
pub struct Pointer {
    url: Uri,
    /// PEM, or nothing.
    authorities: Vec<u8>,
}

impl Pointer {
    pub fn of(config: &Value) -> Option<Self> {
        let ignition = &config["ignition"];
        let sources = ["config.merge", "config.append"].map(|list| ignition.list(list));
        let url = sources
            .into_iter()
            .flatten()
            .filter_map(|source| source.text("source").parse::<Uri>().ok())
            .find(|url| url.scheme_str() == Some("https") && url.path() == PATH)?;
        let mut authorities = Vec::new();
        for authority in ignition.list("security.tls.certificateAuthorities") {
            if let Body::Bytes(pem) = view::contents(authority) {
                authorities.extend(pem);
                authorities.push(b'\n');
            }
        }
        Some(Self { url, authorities })
    }

    /// The internal load balancer, or whatever else the machines ask.
    pub(super) fn place(&self) -> Place<'_> {
        Place {
            host: self.host().to_owned(),
            port: self.url.port_u16().unwrap_or(443),
            pointer: Some(self),
        }
    }

    fn host(&self) -> &str {
        without_brackets(self.url.host().unwrap_or_default())
    }
}

/// Somewhere that the server may be.
pub struct Place<'a> {
    host: String,
    port: u16,
    /// It says which certificate the server has to show.
    pointer: Option<&'a Pointer>,
}

pub struct Served {
    route: String,
    name: String,
    config: Vec<u8>,
}

impl<'a> Place<'a> {
    pub fn on_host(host: String, pointer: Option<&'a Pointer>) -> Self {
        Self {
            host,
            port: PORT,
            pointer,
        }
    }

    /// The request carries no credential, so it is made even where the server's certificate cannot be checked.
    pub async fn ask(
        &self,
        tunnel: Option<&Rc<Connection>>,
        patience: &Patience,
    ) -> Result<Served> {
        let trust = self
            .pointer
            .filter(|pointer| !pointer.authorities.is_empty())
            .map(|pointer| (pointer.host(), pointer.authorities.as_slice()));
        let kubeconfig = Kubeconfig::anonymous(&self.host, self.port, trust)?;
        let server = Api::prepare(kubeconfig, tunnel, patience).await?;
        let (name, config) = ignition_from(&server)
            .await
            .and_then(|answer| bootstraps_config(&answer))
            .with_context(|| format!("asking {}", server.place))?;
        let caveat = if trust.is_some() { "" } else { ", unverified" };
        Ok(Served {
            route: format!("HTTPS to {}{caveat}", server.place),
            name,
            config,
        })
    }
}

impl Served {
    pub fn add_to(self, source: &Source) {
        source.reached(&self.route, None);
        let content = Content::File {
            bytes: self.config,
            mode: None,
        };
        source.add(&format!("{FOLDER}/{}.json", self.name), content);
    }
}

async fn ignition_from(server: &Api) -> Result<Vec<u8>> {
    let specs = specs_to_ask_for();
    for spec in &specs {
        let accept = format!("application/vnd.coreos.ignition+json;version={spec}");
        match server.get_as(PATH, &accept).await {
            Err(error) if Refusal::status_of(&error) == Some(StatusCode::BAD_REQUEST) => {}
            answer => return answer,
        }
    }
    bail!(
        "it serves none of the Ignition specs {}",
        specs.iter().join(", ")
    )
}

/// The name and the bytes of the rendered config inside a server's answer.
fn bootstraps_config(answer: &[u8]) -> Result<(String, Vec<u8>)> {
    let ignition: Value = serde_json::from_slice(answer).unwrap_or_default();
    ensure!(
        ignition.at("ignition.version").is_string(),
        "its answer is not an Ignition config"
    );
    let file = ignition
        .list("storage.files")
        .iter()
        .rfind(|file| file["path"] == mco::SERVED_CONFIG);
    let Some(Body::Bytes(bytes)) = file.map(|file| view::contents(&file["contents"])) else {
        bail!(
            "its answer lacks the whole rendered config, as it does {}",
            fact::SERVES_WHOLE_CONFIG.earlier()
        );
    };
    let config: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let name = config.name();
    ensure!(
        name::pool_of(name).is_some(),
        "its answer holds no rendered config"
    );
    // Only an API server gives an object a UID.
    ensure!(
        config.uid().is_empty(),
        "the cluster answers there now, and what it serves is not bootstrap's side"
    );
    Ok((name.to_owned(), bytes))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use mco::data_url;

    const NAME: &str = "rendered-master-0123456789abcdef0123456789abcdef";

    fn answer(metadata: Value) -> Vec<u8> {
        let file = |path: &str, text: String| {
            let source = format!("data:,{}", data_url::escape(text.as_bytes()));
            json!({"path": path, "contents": {"source": source}})
        };
        let files = [
            file("/etc/kubernetes/kubeconfig", "token: hunter2".into()),
            file(
                mco::SERVED_CONFIG,
                json!({"metadata": metadata}).to_string(),
            ),
        ];
        let ignition = json!({"ignition": {"version": "3.4.0"}, "storage": {"files": files}});
        ignition.to_string().into_bytes()
    }

    #[test]
    fn only_the_rendered_config_is_kept() {
        let metadata = json!({"name": NAME, "creationTimestamp": null});
        let (name, bytes) = bootstraps_config(&answer(metadata.clone())).unwrap();
        assert_eq!(name, NAME);
        assert_eq!(bytes, json!({"metadata": metadata}).to_string().as_bytes());
    }

    #[test]
    fn other_answers_are_refused_with_the_cause() {
        for (answer, cause) in [
            (answer(json!({"name": NAME, "uid": "1"})), "the cluster"),
            (answer(json!({"name": "../x"})), "no rendered config"),
            (br#"{"ignition": {"version": "2.2.0"}}"#.to_vec(), "4.4"),
            (b"<html>".to_vec(), "not an Ignition config"),
        ] {
            let error = bootstraps_config(&answer).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_pointer_of_either_spec_names_the_server() {
        for list in ["merge", "append"] {
            let sources = json!([
                {"source": "https://other.example/extra.ign"},
                {"source": "https://[2001:db8::5]:22623/config/master"},
            ]);
            let pointer = Pointer::of(&json!({"ignition": {"config": {list: sources}}})).unwrap();
            let place = pointer.place();
            assert_eq!((place.host.as_str(), place.port), ("2001:db8::5", PORT));
        }
    }
}

//! The machine config server, which serves bootstrap's complete rendered config to any client.
//!
//! It follows `pkg/server` of the operator. Only the rendered config is kept from its response, because the rest
//! contains the kubelet's credentials.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use http::{StatusCode, Uri};
use itertools::Itertools;
use serde_json::Value;

use super::address::without_brackets;
use super::api::{Api, HttpError, Kubeconfig};
use super::collector::SourceWriter;
use super::ssh::Connection;
use super::timeout::Timeout;
use crate::bundle::Content;
use common::json::Json;
use mco::api::Resource;
use mco::name;
use mco::release::{Release, Spec, fact};
use mco::view::{self, Body};

const PORT: u16 = 22623;
const PATH: &str = "/config/master";
/// A server answers in its newest spec up to the requested one, or refuses. For specs 3.0 to 3.2 it moves kernel
/// arguments within the rendered config, and then the checksum fails.
fn specs_to_ask_for() -> Vec<Spec> {
    let rendered = Release::known().rev().map(|release| release.row().renders);
    let keeps_checksum = |spec: &Spec| !(Spec(3, 0)..Spec(3, 3)).contains(spec);
    rendered.filter(keeps_checksum).dedup().collect()
}

/// Where the server on the bootstrap host reads what it serves.
const FOLDER: &str = "etc/mcs/bootstrap/machine-configs";

/// What a pointer config says about the server.
#[derive(Clone)]
pub struct Pointer {
    url: Uri,
    /// PEM. It may be empty.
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

    /// The server that the machines use, which is usually the internal load balancer.
    pub(super) fn server(&self) -> ConfigServer<'_> {
        ConfigServer {
            host: self.host().to_owned(),
            port: self.url.port_u16().unwrap_or(443),
            pointer: Some(self),
        }
    }

    fn host(&self) -> &str {
        without_brackets(self.url.host().unwrap_or_default())
    }
}

/// An address at which the server may run.
pub struct ConfigServer<'a> {
    host: String,
    port: u16,
    /// It says which certificate the server must have.
    pointer: Option<&'a Pointer>,
}

pub struct ServedConfig {
    route: String,
    name: String,
    config: Vec<u8>,
}

impl<'a> ConfigServer<'a> {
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
        timeout: &Timeout,
    ) -> Result<ServedConfig> {
        let certificate = self
            .pointer
            .filter(|pointer| !pointer.authorities.is_empty())
            .map(|pointer| (pointer.host(), pointer.authorities.as_slice()));
        let kubeconfig = Kubeconfig::anonymous(&self.host, self.port, certificate)?;
        let server = Api::prepare(kubeconfig, tunnel, timeout).await?;
        let (name, config) = ignition_from(&server)
            .await
            .and_then(|answer| rendered_config_in(&answer))
            .with_context(|| format!("connecting to {}", server.endpoint))?;
        let unverified = if certificate.is_some() {
            ""
        } else {
            ", unverified"
        };
        Ok(ServedConfig {
            route: format!("HTTPS to {}{unverified}", server.endpoint),
            name,
            config,
        })
    }
}

impl ServedConfig {
    pub fn add_to(self, source: &SourceWriter) {
        source.reached(&self.route, None);
        let content = Content::of_bytes(self.config);
        source.add(&format!("{FOLDER}/{}.json", self.name), content);
    }
}

async fn ignition_from(server: &Api) -> Result<Vec<u8>> {
    let specs = specs_to_ask_for();
    for spec in &specs {
        let accept = format!("application/vnd.coreos.ignition+json;version={spec}");
        match server.get_as(PATH, &accept).await {
            Err(error) if HttpError::status_of(&error) == Some(StatusCode::BAD_REQUEST) => {}
            answer => return answer,
        }
    }
    bail!(
        "it serves none of the Ignition specs {}",
        specs.iter().join(", ")
    )
}

/// The name and the bytes of the rendered config inside a server's answer.
fn rendered_config_in(answer: &[u8]) -> Result<(String, Vec<u8>)> {
    let ignition: Value = serde_json::from_slice(answer).unwrap_or_default();
    ensure!(
        ignition.at("ignition.version").is_string(),
        "its response is not an Ignition config"
    );
    let file = ignition
        .list("storage.files")
        .iter()
        .rfind(|file| file["path"] == mco::SERVED_CONFIG);
    let Some(Body::Bytes(bytes)) = file.map(|file| view::contents(&file["contents"])) else {
        bail!(
            "its response does not include the rendered config, which is normal {}",
            fact::SERVES_WHOLE_CONFIG.earlier()
        );
    };
    let config: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let name = config.name();
    ensure!(
        name::pool_of(name).is_some(),
        "its response contains no rendered config"
    );
    // Only an API server gives an object a UID.
    ensure!(
        config.uid().is_empty(),
        "the cluster answers there now, so the config that it serves is not bootstrap's"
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
        let (name, bytes) = rendered_config_in(&answer(metadata.clone())).unwrap();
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
            let error = rendered_config_in(&answer).unwrap_err().to_string();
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
            let server = pointer.server();
            assert_eq!((server.host.as_str(), server.port), ("2001:db8::5", PORT));
        }
    }
}

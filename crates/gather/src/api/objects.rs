//! Objects and lists of them, page by page.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use http::StatusCode;
use serde_json::{Value, json};

use super::client::{Api, HttpError};
use crate::bundle::{Compressed, Content, IN_OWN_FILES};
use crate::profile::Objects;
use common::json::{Json, list_items, plain};
use common::limits;
use mco::api::Resource;
use mco::data_url::escape;
use mco::kind::Kind;
use mco::name;

/// A rendered config can be a megabyte.
const PAGE: usize = 100;
/// A server may never stop sending continue tokens.
const MAX_PAGES: usize = 1000;

/// Why an object or a list is missing or incomplete.
#[derive(Clone)]
pub struct FetchError {
    pub reason: String,
    /// The cluster does not have it, which is not an error.
    pub is_not_found: bool,
    /// The pages that arrived. `metadata.continue` is set, which marks the list as incomplete.
    pub partial: Option<Value>,
}

impl From<anyhow::Error> for FetchError {
    fn from(error: anyhow::Error) -> Self {
        Self {
            reason: format!("{error:#}"),
            is_not_found: HttpError::status_of(&error) == Some(StatusCode::NOT_FOUND),
            partial: None,
        }
    }
}

impl FetchError {
    pub fn as_content(&self) -> Content {
        if self.is_not_found {
            Content::NotThere("this cluster does not have it".into())
        } else {
            Content::Failed(self.reason.clone())
        }
    }
}

/// The rendered configs that were taken out of a long list, by name. They are most of what a cluster sends.
pub type RenderedConfigs = BTreeMap<String, Compressed>;

/// An object or a list as it is saved.
pub fn as_saved(document: &Value) -> Vec<u8> {
    format!("{document:#}\n").into_bytes()
}

/// One object, or a list in which each item states its kind, from the newest version that the cluster has.
pub async fn fetch(
    api: &Api,
    wanted: &Objects,
    rendered: &mut RenderedConfigs,
) -> Result<Value, FetchError> {
    let mut result = Err(anyhow!("no API version was given").into());
    for url in wanted.urls() {
        result = match wanted.name {
            Some(_) => page(api, &url)
                .await
                .map(|(object, _)| object)
                .map_err(FetchError::from),
            None => pages(api, &url, wanted, rendered).await,
        };
        if !result.as_ref().is_err_and(|error| error.is_not_found) {
            break;
        }
    }
    result
}

/// The response, and its size in bytes.
async fn page(api: &Api, url: &str) -> Result<(Value, usize)> {
    let body = api.get(url).await?;
    let answer = serde_json::from_slice::<Value>(&body).ok();
    let answer = answer.filter(|answer| answer["kind"].is_string());
    Ok((
        answer.context("the response is not a Kubernetes object")?,
        body.len(),
    ))
}

fn list(items: Vec<Value>, metadata: Value, rendered: &RenderedConfigs) -> Value {
    let mut list = json!({"apiVersion": "v1", "kind": "List", "metadata": metadata});
    list["items"] = Value::Array(items);
    if !rendered.is_empty() {
        list[IN_OWN_FILES] = rendered.keys().map(String::as_str).collect();
    }
    list
}

fn take_rendered(items: &mut Vec<Value>, rendered: &mut RenderedConfigs) {
    let is_render = |item: &mut Value| name::pool_of(item.name()).is_some();
    for render in items.extract_if(.., is_render) {
        let name = render.name().to_owned();
        rendered.insert(name, Compressed::of(&as_saved(&render)));
    }
}

async fn pages(
    api: &Api,
    url: &str,
    wanted: &Objects,
    rendered: &mut RenderedConfigs,
) -> Result<Value, FetchError> {
    let (mut items, mut token, mut restarted) = (Vec::new(), String::new(), false);
    let mut received = 0;
    let mut error = anyhow!("the list has more than {MAX_PAGES} pages");
    let [labels, fields] = [&wanted.labels, &wanted.fields]
        .map(|selector| escape(selector.as_deref().unwrap_or_default().as_bytes()));
    for _ in 0..MAX_PAGES {
        let from = escape(token.as_bytes());
        let request = format!(
            "{url}?limit={PAGE}&labelSelector={labels}&fieldSelector={fields}&continue={from}"
        );
        match page(api, &request).await {
            Ok((page, size)) => {
                token = page.text("metadata.continue").to_owned();
                items.extend(
                    list_items(page)
                        .into_iter()
                        .filter(|item| item.is_object() && is_kept(item, wanted)),
                );
                received += size;
                if received > limits::CONFIG_LIST_BYTES && wanted.are(Kind::MACHINE_CONFIG) {
                    take_rendered(&mut items, rendered);
                }
                if token.is_empty() {
                    return Ok(list(items, json!({}), rendered));
                }
            }
            // The token has expired.
            Err(gone) if HttpError::status_of(&gone) == Some(StatusCode::GONE) && !restarted => {
                (items, token, received, restarted) = (Vec::new(), String::new(), 0, true);
                rendered.clear();
            }
            Err(failure) => {
                error = failure;
                break;
            }
        }
    }
    Err(FetchError {
        partial: (!items.is_empty())
            .then(|| list(items, json!({"continue": "cut short"}), rendered)),
        ..FetchError::from(error)
    })
}

fn is_kept(item: &Value, wanted: &Objects) -> bool {
    wanted
        .only
        .iter()
        .all(|(path, pattern)| !item.at(path).is_null() && pattern.0.is_match(plain(item.at(path))))
}

//! Objects and lists of them, page by page.

use anyhow::{Context, Result, anyhow};
use http::StatusCode;
use serde_json::{Value, json};

use super::client::{Api, Refusal};
use crate::bundle::Content;
use crate::gather::profile::Objects;
use crate::json::{Json, list_items, plain};
use crate::mco::data_url::escape;

/// A rendered config can be a megabyte.
const PAGE: usize = 100;
/// A server that never stops handing out tokens must not keep us for ever.
const MOST_PAGES: usize = 1000;

/// Why something is not at hand, or only in part.
#[derive(Clone)]
pub struct Cut {
    pub reason: String,
    /// The cluster does not have it, which is no fault.
    pub is_lacking: bool,
    /// The list as far as it came. It has `metadata.continue` set, which marks it as incomplete.
    pub partial: Option<Value>,
}

impl From<anyhow::Error> for Cut {
    fn from(error: anyhow::Error) -> Self {
        Self {
            reason: format!("{error:#}"),
            is_lacking: Refusal::status_of(&error) == Some(StatusCode::NOT_FOUND),
            partial: None,
        }
    }
}

impl Cut {
    pub fn as_content(&self) -> Content {
        if self.is_lacking {
            Content::NotThere("this cluster does not have it".into())
        } else {
            Content::Failed(self.reason.clone())
        }
    }
}

/// One object, or a list in which each item states its kind, from the newest version that the cluster has.
pub async fn fetch(api: &Api, wanted: &Objects) -> Result<Value, Cut> {
    let mut result = Err(anyhow!("no version was named").into());
    for url in wanted.urls() {
        result = match wanted.name {
            Some(_) => page(api, &url).await.map_err(Cut::from),
            None => pages(api, &url, wanted).await,
        };
        if !result.as_ref().is_err_and(|cut| cut.is_lacking) {
            break;
        }
    }
    result
}

async fn page(api: &Api, url: &str) -> Result<Value> {
    let answer = serde_json::from_slice::<Value>(&api.get(url).await?).ok();
    answer
        .filter(|answer| answer["kind"].is_string())
        .context("the answer is not a Kubernetes object")
}

async fn pages(api: &Api, url: &str, wanted: &Objects) -> Result<Value, Cut> {
    let (mut items, mut token, mut restarted) = (Vec::new(), String::new(), false);
    let list = |items, metadata| json!({"apiVersion": "v1", "kind": "List", "metadata": metadata, "items": Value::Array(items)});
    let mut error = anyhow!("the list has more than {MOST_PAGES} pages");
    let labels = escape(wanted.labels.as_deref().unwrap_or_default().as_bytes());
    for _ in 0..MOST_PAGES {
        let from = escape(token.as_bytes());
        let request = format!("{url}?limit={PAGE}&labelSelector={labels}&continue={from}");
        match page(api, &request).await {
            Ok(page) => {
                token = page.text("metadata.continue").to_owned();
                items.extend(
                    list_items(page)
                        .into_iter()
                        .filter(|item| item.is_object() && is_kept(item, wanted)),
                );
                if token.is_empty() {
                    return Ok(list(items, json!({})));
                }
            }
            // The token has expired.
            Err(gone) if Refusal::status_of(&gone) == Some(StatusCode::GONE) && !restarted => {
                (items, token, restarted) = (Vec::new(), String::new(), true);
            }
            Err(failure) => {
                error = failure;
                break;
            }
        }
    }
    Err(Cut {
        partial: (!items.is_empty()).then(|| list(items, json!({"continue": "cut short"}))),
        ..Cut::from(error)
    })
}

fn is_kept(item: &Value, wanted: &Objects) -> bool {
    wanted
        .only
        .iter()
        .all(|(path, pattern)| !item.at(path).is_null() && pattern.0.is_match(plain(item.at(path))))
}

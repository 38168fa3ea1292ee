//! The API's part of a profile, and what other sources need to look up in it.

mod activity;
mod client;
mod cluster;
mod kubeconfig;
mod logs;
mod objects;

use futures_util::future::join_all;
use serde_json::Value;

pub use client::{Api, DAEMON, HttpError};
pub use cluster::Cluster;
pub use kubeconfig::Kubeconfig;

use crate::bundle::Content;
use crate::collector::SourceWriter;
use crate::profile::{InApi, Objects};
use mco::kind::Kind;

/// The kinds that name rendered configs.
const NAMING: [Kind; 3] = [Kind::NODE, Kind::POOL, Kind::CLUSTER_OPERATOR];

/// Requests are independent: a kind that is missing or forbidden is recorded, and the others go on.
pub async fn collect(cluster: &Cluster, wanted: &InApi, source: &SourceWriter) {
    source.reached(&format!("the API at {}", cluster.api.endpoint), None);
    let (mut naming, mut configs, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for objects in &wanted.objects {
        let group = if NAMING.iter().any(|kind| objects.are(*kind)) {
            &mut naming
        } else if objects.are(Kind::MACHINE_CONFIG) {
            &mut configs
        } else {
            &mut others
        };
        group.push(save(cluster, objects, source));
    }
    // Configs are listed last. Otherwise a config that was just rendered could seem to be missing.
    let names_then_configs = async {
        join_all(naming).await;
        join_all(configs).await;
    };
    let logs = wanted.logs.iter();
    let logs = logs.map(|logs| logs::collect(cluster, logs, source));
    tokio::join!(
        names_then_configs,
        join_all(others),
        join_all(logs),
        activity::collect(cluster, wanted, source)
    );
}

async fn save(cluster: &Cluster, objects: &Objects, source: &SourceWriter) {
    let file = |document: &Value| Content::of_bytes(objects::as_saved(document));
    let path = objects.file();
    let mut rendered = objects::RenderedConfigs::new();
    let fetched = cluster.fetch_split(objects, &mut rendered).await;
    for (name, render) in rendered {
        let folder = path.trim_end_matches(".json");
        source.add(
            &format!("{folder}/{name}.json"),
            Content::Compressed(render),
        );
    }
    match fetched {
        Ok(document) => source.add(&path, file(&document)),
        Err(error) => {
            source.add(&path, error.as_content());
            if let Some(list) = &error.partial {
                source.add(&path.replace(".json", ".partial.json"), file(list));
            }
        }
    }
}

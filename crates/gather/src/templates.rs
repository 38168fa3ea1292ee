//! The operator's templates. They are in its image, and not on any host.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::api::{Cluster, DAEMON};
use super::bundle::Content;
use super::collector::SourceWriter;
use super::host::{self, Shell};
use super::plan::Plan;
use super::timeout::Timeout;
use common::json::Json;
use mco::api::Resource;
use mco::template::Templates;

/// The controller's container, and the label of its pod.
const CONTROLLER: &str = "machine-config-controller";
/// The most pods that are tried.
const TRIES: usize = 3;

/// Adds all templates or none, because a part of them would render wrong configs.
pub async fn collect(cluster: &Cluster, plan: &Plan, timeout: &Timeout, source: &SourceWriter) {
    match from_any_pod(cluster, plan, &plan.for_pods(timeout)).await {
        Ok(Some(templates)) => {
            for (path, bytes) in templates.files() {
                let path = format!("{}/{path}", Templates::FOLDER);
                source.add(&path, Content::of_bytes(bytes.to_vec()));
            }
        }
        Ok(None) => {
            let reason = "no running pod of the operator has them".into();
            source.add(Templates::FOLDER, Content::NotThere(reason));
        }
        Err(error) => source.add(Templates::FOLDER, Content::Failed(format!("{error:#}"))),
    }
}

async fn from_any_pod(
    cluster: &Cluster,
    plan: &Plan,
    timeout: &Timeout,
) -> Result<Option<Templates>> {
    let (pods, nodes) = tokio::join!(cluster.operator_pods(), cluster.nodes());
    let pods = pods?;
    let (mut failures, start) = (Vec::new(), Instant::now());
    for (pod, container) in candidates(&pods, &nodes).into_iter().take(TRIES) {
        match copy(&Shell::container(&cluster.api, pod, container, timeout)).await {
            Ok(Some(templates)) => return Ok(Some(templates)),
            Ok(None) => {}
            Err(error) => failures.push(format!("{error:#}")),
        }
        if plan.api_only && start.elapsed() >= timeout.limit {
            break;
        }
    }
    if failures.is_empty() {
        return Ok(None);
    }
    bail!(failures.iter().unique().join("; "))
}

/// The running pods that have the templates, each with its container, best first.
///
/// During an upgrade, only a pod with the controller's image has the templates that the controller uses.
fn candidates<'a>(pods: &'a [Value], nodes: &[Value]) -> Vec<(&'a str, &'static str)> {
    let of = |app: &'static str| {
        let runs = move |pod: &&Value| {
            pod.labels()["k8s-app"] == app && pod.text("status.phase") == "Running"
        };
        pods.iter().filter(runs).map(move |pod| (pod, app))
    };
    let image = |(pod, container): (&'a Value, &str)| {
        let mut containers = pod.list("spec.containers").iter();
        containers
            .find(|it| it["name"] == container)
            .map(|it| it.text("image"))
    };
    let of_controller = of(CONTROLLER)
        .max_by_key(|(pod, _)| pod.created())
        .map(image);
    let is_down = |pod: &Value| {
        let mut own = nodes
            .iter()
            .filter(|node| pod["spec"]["nodeName"] == node.name());
        own.any(|node| node.condition("Ready").is_some_and(|it| !it.is_true()))
    };
    of(DAEMON)
        .chain(of(CONTROLLER))
        .sorted_by_key(|it| {
            (
                is_down(it.0),
                of_controller.is_some_and(|wanted| wanted != image(*it)),
            )
        })
        .map(|(pod, container)| (pod.name(), container))
        .collect()
}

/// None if the container has no such folder.
async fn copy(shell: &Shell<'_>) -> Result<Option<Templates>> {
    let folder = host::exact_path(Templates::FOLDER);
    let script = format!("[ ! -d {folder} ] || tar -chf - --hard-dereference -C {folder} .");
    let (output, status) = shell.run(&script).await;
    ensure!(status? == 0, "tar failed: {}", output.last_error());
    if output.stdout.is_empty() {
        return Ok(None);
    }
    let mut files = BTreeMap::new();
    for (path, content) in host::members(&output.stdout) {
        let Content::File { bytes, .. } = content else {
            bail!("{path} could not be read");
        };
        files.insert(path, bytes);
    }
    Templates::new(files).map(Some).map_err(|why| anyhow!(why))
}

//! The bootstrap files in the install directory, and in a single node's log bundle.
//!
//! Both also contain keys. Only the files that a diagnosis reads go into a bundle.

use std::path::Path;

use anyhow::Result;

use super::Warn;
use crate::evidence::Evidence;
use crate::intake;
use gather::bundle::{Bundle, Content, Item};
use gather::install_dir::{BOOTSTRAP_CONFIG, Directory, InstallStage, ON_BOOTSTRAP};

const SOURCE: &str = "install-dir";
const IGNITION_CONFIGS: [&str; 3] = [BOOTSTRAP_CONFIG, "master.ign", "worker.ign"];

const LOG_BUNDLE: &str = "/log-bundle-bootstrap.tar.gz";
/// Its folders of bootstrap files. The rest is journals, and lists from before the cluster rendered anything.
const IN_LOG_BUNDLE: [&str; 2] = ["/rendered-assets/", "/mcs/"];

/// The directory's Ignition configs, and its manifests wherever the installer has put them by now.
pub fn files_in(folder: &Path, warn: Warn) -> Vec<Item> {
    let mut items = Vec::new();
    for read in [ignition_configs, manifests] {
        match read(folder) {
            Ok((evidence, kept)) => {
                let unread = evidence.inputs.iter().flat_map(|input| &input.warnings);
                unread.for_each(|warning| warn(warning));
                items.extend(kept);
            }
            Err(error) => warn(&format!("{error:#}")),
        }
    }
    items
}

fn ignition_configs(folder: &Path) -> Result<(Evidence, Vec<Item>)> {
    let mut paths = IGNITION_CONFIGS.map(|name| folder.join(name)).to_vec();
    paths.retain(|path| path.exists());
    if paths.is_empty() {
        return Ok(Default::default());
    }
    intake::read_keeping(&paths, true)
}

fn manifests(folder: &Path) -> Result<(Evidence, Vec<Item>)> {
    let directory = Directory::read(folder)?;
    if directory.stage == InstallStage::Consumed(BOOTSTRAP_CONFIG) {
        return Ok(Default::default());
    }
    let items = directory.files.into_iter().map(|file| Item {
        path: format!("{SOURCE}{ON_BOOTSTRAP}{}", file.path),
        source: SOURCE.into(),
        managed: false,
        content: Content::of_bytes(file.bytes),
    });
    Ok(relevant(items.collect(), SOURCE))
}

/// Replaces each log bundle with the files in it that a diagnosis reads. If there are none, it stays.
pub fn unpack_log_bundles(bundle: &mut Bundle) {
    let mut unpacked = Vec::new();
    for archive in &mut bundle.items {
        if !archive.path.ends_with(LOG_BUNDLE) || archive.content.bytes().is_none() {
            continue;
        }
        let (_, mut members) = relevant(vec![archive.clone()], &archive.source);
        members.retain(|member| IN_LOG_BUNDLE.iter().any(|part| member.path.contains(part)));
        for mut member in members {
            member.path = member.path.replacen(".tar.gz/", "/", 1);
            unpacked.push(member);
            archive.content =
                Content::NotThere("its bootstrap files are unpacked in this bundle".into());
        }
    }
    bundle.items.extend(unpacked);
}

/// The items of one source that a diagnosis reads, or the files inside them. There may be none.
fn relevant(items: Vec<Item>, source: &str) -> (Evidence, Vec<Item>) {
    let bundle = Bundle {
        items,
        ..Bundle::empty()
    };
    let (evidence, kept) = intake::read_with(&[], Some(&bundle), true).unwrap_or_default();
    let root = format!("/{}/", bundle.name());
    let in_place = |item: Item| {
        Some(Item {
            path: item.path.split_once(&root)?.1.to_owned(),
            source: source.to_owned(),
            ..item
        })
    };
    (evidence, kept.into_iter().filter_map(in_place).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use mco::data_url;

    const CHRONY: &str = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata: {name: 50-chrony}\nspec: {}\n";
    const CREDENTIALS: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: cloud, namespace: kube-system}\ndata: {key: aHVudGVyMg==}\n";

    fn kept_of(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for inside in ["manifests", "openshift"] {
            std::fs::create_dir(folder.path().join(inside)).unwrap();
        }
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let items = files_in(folder.path(), &|warning| panic!("{warning}"));
        items.into_iter().map(|item| item.path).collect()
    }

    #[test]
    fn manifests_are_kept_once_at_every_stage_and_credentials_never() {
        let manifests = [
            ("openshift/chrony.yaml", CHRONY),
            ("manifests/cloud.yaml", CREDENTIALS),
        ];
        let files = manifests.map(|(path, text)| {
            let source = format!("data:,{}", data_url::escape(text.as_bytes()));
            json!({"path": format!("/opt/openshift/{path}"), "contents": {"source": source}})
        });
        let config = json!({"ignition": {"version": "3.2.0"}, "storage": {"files": files}});
        let state = json!({"*bootstrap.Bootstrap": {"Config": config}}).to_string();
        let config = config.to_string();
        let state = (gather::install_dir::state::NAME, state.as_str());
        let agent = [manifests[0], manifests[1], ("agent-config.yaml", "{}")];
        for stage in [
            &manifests[..],
            &agent,
            &[state, (BOOTSTRAP_CONFIG, &config)],
            &[state],
        ] {
            let kept = kept_of(stage);
            assert_eq!(kept.len(), 1, "{kept:?}");
            assert!(kept[0].ends_with("/opt/openshift/openshift/chrony.yaml"));
        }
    }
}

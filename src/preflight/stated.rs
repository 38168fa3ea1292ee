//! What the manifests say about the cluster: its release, name and platform.

use serde_json::Value;

use super::folder::Folder;
use crate::diagnosis::Cluster;
use crate::redact::Redacted;
use common::json::Json;
use mco::api::Resource;
use mco::document;
use mco::kind::Kind;
use mco::release::Release;

fn find<'a>(folder: &'a Folder, kind: Kind, name: &str) -> Option<(&'a str, &'a Value)> {
    folder.manifests.values().find_map(|manifest| {
        let object = manifest.documents.all.first()?;
        let is_it = Kind::of(object) == Some(kind) && object.name() == name;
        is_it.then_some((manifest.path.as_str(), object))
    })
}

/// The release, and the file that names it. The installer's own version comes before the channel, which people edit.
pub fn release(folder: &Folder) -> Option<(Release, &str)> {
    let installer = || {
        let (path, record) = find(folder, Kind::CONFIG_MAP, "openshift-install-manifests")?;
        Some((Release::parse(record.text("data.version"))?, path))
    };
    let channel = || {
        let (path, version) = find(folder, Kind::CLUSTER_VERSION, "version")?;
        Some((
            Release::parse(version.text("spec.channel").rsplit('-').next()?)?,
            path,
        ))
    };
    installer().or_else(channel)
}

pub fn cluster(folder: &Redacted<Folder>, release: Option<Release>) -> Cluster {
    let text = |kind, name, field| {
        let (_, object) = find(folder, kind, name)?;
        object.at(field).as_str().map(str::to_owned)
    };
    let install_config = text(Kind::CONFIG_MAP, "cluster-config-v1", "data.install-config");
    let install_config = install_config
        .and_then(|text| document::first(&text).ok())
        .unwrap_or_default();
    Cluster {
        name: install_config
            .at("metadata.name")
            .as_str()
            .map(str::to_owned),
        id: text(Kind::CLUSTER_VERSION, "version", "spec.clusterID"),
        version: release.map(|release| release.to_string()),
        platform: text(
            Kind::INFRASTRUCTURE,
            "cluster",
            "status.platformStatus.type",
        ),
    }
}

//! The JSON files that describe a bundle. Readers ignore fields that they do not know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Content, Item};

pub const FORMAT: &str = "bootdrift-bundle";
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: String,
    pub version: u32,
    pub tool: String,
    pub created: String,
    pub redacted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub converted: Option<Converted>,
    pub sources: Vec<SourceRecord>,
    pub items: Vec<ManifestItem>,
}

/// For a bundle that was converted from other inputs: what it records about them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Converted {
    /// The earliest and the latest time at which they may have been gathered.
    pub gathered: [String; 2],
    /// Their files that could not be read, each with the cause.
    pub unreadable: Vec<String>,
}

/// A host or an API, and how it was reached.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceRecord {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// `SHA256:…`, as `ssh-keygen -l` prints it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ManifestItem {
    pub path: String,
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// Why the item is not in the bundle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<String>,
    /// It is absent because reading failed, not because there is no such thing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

impl ManifestItem {
    pub(crate) fn of(item: &Item) -> Self {
        let mut entry = Self {
            path: item.path.clone(),
            source: item.source.clone(),
            size: item.content.size().map(|size| size as u64),
            failed: matches!(item.content, Content::Failed(_)),
            ..Self::default()
        };
        match &item.content {
            Content::File { bytes, .. } => entry.sha256 = Some(super::sha256(bytes)),
            Content::Compressed(file) => entry.sha256 = Some(file.sha256.clone()),
            Content::Link(target) => entry.link = Some(target.clone()),
            Content::NotThere(reason) | Content::Failed(reason) => {
                entry.absent = Some(reason.clone())
            }
        }
        entry
    }
}

/// Every path that a node's config names, as found on its disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    pub config: String,
    pub files: BTreeMap<String, SurveyedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum SurveyedFile {
    Absent,
    Link {
        target: String,
    },
    /// The contents are the config's, and were not sent.
    Same {
        mode: u32,
    },
    /// The contents are in the bundle, if they could be fetched.
    Differs {
        mode: u32,
    },
}

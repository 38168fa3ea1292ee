//! The tarball and its manifest. `docs/bundle.md` specifies both.

mod compressed;
mod manifest;

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

pub use compressed::Compressed;
pub use manifest::{
    Converted, FORMAT, Manifest, ManifestItem, SourceRecord, Survey, SurveyedFile, VERSION,
};

pub const MANIFEST: &str = "manifest.json";
/// Results that were computed before redaction, because they need the secrets.
pub const SETTLED: &str = "settled.json";
/// How a node's disk compares with its config, in the node's folder.
pub const SURVEY: &str = "disk-survey.json";

/// The key under which a List names its rendered configs that are saved in separate files.
pub const IN_OWN_FILES: &str = "inOwnFiles";

/// One thing that the profile asked for, whether or not it was collected.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its path in the bundle.
    pub path: String,
    /// Where it came from: `bootstrap`, `nodes/<name>`, `cluster`, `guest`, or an input's name.
    pub source: String,
    /// A file that a config manages. It is compared with that config, so redaction must not reformat it.
    pub managed: bool,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    File {
        bytes: Vec<u8>,
        mode: Option<u32>,
    },
    /// In the tarball it is a file like any other.
    Compressed(Compressed),
    /// A symbolic link is recorded in the manifest only, so that unpacking a bundle never follows one.
    Link(String),
    /// It does not exist, which is not an error: an old path, or a kind that this cluster does not have.
    NotThere(String),
    /// It may exist, but could not be read.
    Failed(String),
}

impl Content {
    /// A file that has no mode, such as an API response.
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self::File { bytes, mode: None }
    }

    /// A file's contents and mode, compressed or not.
    pub fn file(&self) -> Option<(Cow<'_, [u8]>, Option<u32>)> {
        match self {
            Self::File { bytes, mode } => Some((bytes.into(), *mode)),
            Self::Compressed(file) => Some((file.bytes().into(), None)),
            Self::Link(_) | Self::NotThere(_) | Self::Failed(_) => None,
        }
    }

    /// A file's size before compression.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Compressed(file) => Some(file.size),
            _ => self.bytes().map(<[u8]>::len),
        }
    }

    /// The contents of a file that is not compressed.
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::File { bytes, .. } = self {
            Some(bytes)
        } else {
            None
        }
    }
}

#[derive(Clone)]
pub struct Bundle {
    pub created: Timestamp,
    pub redacted: bool,
    pub sources: Vec<SourceRecord>,
    pub items: Vec<Item>,
    pub converted: Option<Converted>,
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Bundle {
    /// An empty bundle with the current time.
    pub fn empty() -> Self {
        Self {
            created: Timestamp::now(),
            redacted: false,
            sources: Vec::new(),
            items: Vec::new(),
            converted: None,
        }
    }

    /// The name of the bundle's top folder, and of its file by default.
    pub fn name(&self) -> String {
        format!("bootdrift-{}", self.created.strftime("%Y%m%dT%H%M%SZ"))
    }

    pub fn manifest(&self) -> Manifest {
        Manifest {
            format: FORMAT.into(),
            version: VERSION,
            tool: concat!("bootdrift ", env!("CARGO_PKG_VERSION")).into(),
            created: self.created.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            redacted: self.redacted,
            converted: self.converted.clone(),
            sources: self.sources.clone(),
            items: self.items.iter().map(ManifestItem::of).collect(),
        }
    }

    pub fn write(&self, out: impl Write) -> Result<()> {
        let mut tar = tar::Builder::new(GzEncoder::new(out, flate2::Compression::new(4)));
        let mut append = |path: &str, bytes: &[u8], mode: Option<u32>| {
            let mut header = tar::Header::new_gnu();
            // Without a type, some readers take a long name that is cut at a slash for a folder.
            header.set_entry_type(tar::EntryType::Regular);
            header.set_size(bytes.len() as u64);
            header.set_mode(mode.unwrap_or(0o600) & 0o777);
            header.set_mtime(self.created.as_second().unsigned_abs());
            header.set_uid(0);
            header.set_gid(0);
            tar.append_data(&mut header, format!("{}/{path}", self.name()), bytes)
        };
        append(
            MANIFEST,
            &serde_json::to_vec_pretty(&self.manifest())?,
            None,
        )?;
        for item in &self.items {
            if let Some((bytes, mode)) = item.content.file() {
                append(&item.path, &bytes, mode)?;
            }
        }
        Ok(tar.into_inner()?.finish()?.flush()?)
    }
}

/// `path` as a relative path that stays inside whatever folder it is joined to.
pub fn confined(path: &str) -> String {
    let parts = path
        .split(['/', '\0'])
        .filter(|part| !matches!(*part, "" | "."));
    parts
        .map(|part| if part == ".." { "_" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}
